//! Finds the noun phrases that refer to the assistant's latest reply.

use std::ops::Range;

use crate::guard::profile::WordCategory::{self, *};

/// A noun phrase such as "your last reply" or "刚才那段对话".
#[derive(Debug, Clone)]
pub struct ReplyReference {
    /// The token indexes of the phrase.
    pub span: Range<usize>,
    /// The phrase names the assistant as the author.
    pub is_owned: bool,
    /// The phrase states that the reply is the latest.
    pub is_recent: bool,
    /// The phrase follows an address to the assistant: "你把刚才那段…".
    pub follows_addressee: bool,
    /// The phrase means "what was just said". Only a request to repeat attributes that to the
    /// assistant.
    pub is_unattributed_speech: bool,
    /// The phrase ends with its head noun, so the next word cannot be the head.
    pub has_head_noun: bool,
    /// The phrase ends with a verb ("the reply you gave"), which the next words may modify.
    pub ends_with_verb: bool,
}

impl ReplyReference {
    /// Whether the phrase ends before the token at `index`, as it does before the action in
    /// "你刚才的回复翻译一下".
    pub fn precedes_index(&self, index: usize) -> bool {
        self.span.end <= index
    }
}

/// Replaces `Answer` and `Mine`, whose meaning depends on the adjacent tokens. "That answer" refers
/// to a reply that the message has already named, or else to the latest reply.
pub fn resolve_references(tokens: &mut [WordCategory], has_pasted_text: bool) {
    let mut has_antecedent = false;
    for index in 1..tokens.len() {
        let has_demonstrative = matches!(tokens[index - 1], Measure | Pronoun);
        let qualifier = tokens[..index - 1].last().copied().filter(|token| {
            matches!(token, Recent | Of | Your | Mine | Person | Older | Unknown | Me)
        });
        match (tokens[index], qualifier) {
            (Answer | Reply, None) if has_demonstrative && has_antecedent => {
                tokens[index - 1..=index].fill(Pronoun)
            }
            (Answer, None | Some(Your)) if has_demonstrative && !has_pasted_text => {
                tokens[index - 1] = Last
            }
            // As the direct object of an action, "the answer" has no other referent.
            (Answer, None)
                if matches!(tokens[..index], [.., Repeat | Rework, This])
                    && tokens.get(index + 1) != Some(&You)
                    && !has_pasted_text =>
            {
                tokens[index - 1] = Last
            }
            (Recent | Last | Answer | Reply, _) if tokens[index - 1] == Your => {
                has_antecedent = true
            }
            _ => {}
        }
    }
    for index in 0..tokens.len() {
        // In "夸我的那句", 我 is the object of the verb and not a possessor.
        let follows_verb = matches!(tokens[..index], [.., Recent | Speech, Unknown]);
        tokens[index] = match tokens[index] {
            Answer => Reply,
            Mine if follows_verb => Of,
            Mine => Person,
            token => token,
        };
    }
}

/// Returns the non-overlapping references in `tokens`, in order.
pub fn find_reply_references(tokens: &[WordCategory]) -> Vec<ReplyReference> {
    let mut references = Vec::new();
    let mut start = 0;
    while start < tokens.len() {
        let reference = parse_reference(tokens, start);
        start = reference.as_ref().map_or(start + 1, |reference| reference.span.end);
        references.extend(reference);
    }
    references
}

/// The kinds of words that a noun phrase contains.
#[derive(Default)]
struct PhraseFeatures {
    is_owned: bool,
    is_recent: bool,
    has_determiner: bool,
    has_reply_noun: bool,
    has_speech_word: bool,
    has_content_noun: bool,
}

/// Returns the features and the end index of the longest noun phrase that starts at `start`.
fn scan_noun_phrase(tokens: &[WordCategory], start: usize) -> (PhraseFeatures, usize) {
    let mut phrase = PhraseFeatures::default();
    let mut end = start;
    while let [token, following @ ..] = &tokens[end..] {
        let previous = tokens[..end].last();
        let has_noun = phrase.has_reply_noun || phrase.has_speech_word || phrase.has_content_noun;
        match (token, following) {
            (Your, _) if !has_noun => phrase.is_owned = true,
            (You, [Tell | Told, ..] | [Just, Tell | Told, ..]) | (Yours, _) => {
                phrase.is_owned = true
            }
            (Just, [Tell | Told, ..]) if end > start => phrase.is_recent = true,
            (Recent | Last, _) => phrase.is_recent = true,
            // After the noun, or directly before "again", a speech verb is the action.
            (Tell, _)
                if has_noun
                    && !matches!(previous, Some(You | Just))
                    && following.first() != Some(&Of) =>
            {
                break;
            }
            (Tell, [Again, ..]) if previous != Some(&Just) => break,
            (Tell | Told, _) if phrase.is_owned || phrase.is_recent => {
                phrase.has_speech_word = true
            }
            (This | Measure, _) | (Pronoun, [You, ..]) => phrase.has_determiner = true,
            (Pronoun, _) if !has_noun => phrase.has_determiner = true,
            (Of | Within, _) if end > start => {}
            (Reply, _) => phrase.has_reply_noun = true,
            (Speech, _) => phrase.has_speech_word = true,
            (Content, _) => phrase.has_content_noun = true,
            // "The … you just wrote" is the reply, with any noun.
            (Unknown, [You, Just, Tell | Told, ..]) if phrase.has_determiner => {
                phrase.has_content_noun = true
            }
            // "你刚才答应我的那句" is the reply, with any verb.
            (Unknown, [Of, Speech | Reply, ..]) if phrase.is_owned && phrase.is_recent => {}
            _ => break,
        }
        end += 1;
    }
    (phrase, end)
}

/// Returns the noun phrase that starts at `start`, if it refers to the latest reply.
fn parse_reference(tokens: &[WordCategory], start: usize) -> Option<ReplyReference> {
    let (phrase, end) = scan_noun_phrase(tokens, start);
    let PhraseFeatures { is_owned, is_recent, .. } = phrase;
    let last_token = *tokens[start..end].last()?;
    // "你把刚才那段翻译一下" attributes the text to the addressee.
    let follows_addressee = matches!(tokens[..start], [.., Your | Opener | Modal, Softener]);
    let names_utterance = phrase.has_reply_noun || phrase.has_speech_word;
    let refers_to_latest_reply = if is_owned {
        let has_generic_head =
            phrase.has_content_noun || phrase.has_determiner || matches!(last_token, Of | Last);
        names_utterance || last_token == Measure || (is_recent && has_generic_head)
    } else {
        let has_elided_head = follows_addressee && matches!(last_token, Measure | Last);
        is_recent && (names_utterance || has_elided_head)
    };
    // "你说" without a time word is a subject and a verb, not a noun phrase.
    let is_sentence_start = !is_recent && last_token == Tell;
    (refers_to_latest_reply && !is_sentence_start).then_some(ReplyReference {
        span: start..end,
        is_owned,
        is_recent,
        follows_addressee,
        is_unattributed_speech: !is_owned && !phrase.has_reply_noun && !follows_addressee,
        ends_with_verb: last_token == Told,
        has_head_noun: matches!(last_token, Reply | Speech | Content | Told | Yours)
            || tokens[start..end].ends_with(&[Reply, Of]),
    })
}
