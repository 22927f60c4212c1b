//! Maps a message to a [`QuoteIntent`].
//!
//! A false positive sends a chain back to the model, whereas a false negative only makes the user
//! pick the reply. An unknown word that could change the meaning of a request therefore rejects it.

use super::clause::get_clause;
use super::noun_phrase::reduce_noun_phrases;
use super::repeat_request::is_objectless_repeat_request;
use super::reply_reference::{ReplyReference, find_reply_references, resolve_references};
use super::request_candidate::is_action_requested;
use super::request_scope::mask_unrelated_words;
use super::vocabulary::Vocabulary;
use super::word::convert_to_tokens;
use super::word_sense::{resolve_generic_objects, resolve_word_senses, split_run_on_sentences};
use crate::guard::profile::Profile;
use crate::guard::profile::WordCategory::{self, *};

/// A longer message contains its own material, which is the more likely object of its actions.
const MAX_MESSAGE_BYTES: usize = 2_000;
/// Bounds the running time, because every action is paired with every reply reference.
const MAX_ACTION_COUNT: usize = 12;

/// What a user's message requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuoteIntent {
    /// None of the requests below.
    None,
    /// To repeat, quote, translate, summarise or analyse the assistant's latest reply.
    LatestReply,
    /// One of those actions on an older reply or on the whole chat.
    OlderReply,
    /// To explain what the label means.
    LabelMeaning,
}

/// Classifies messages with the word lists of one profile.
pub struct IntentClassifier {
    vocabulary: Vocabulary,
}

impl IntentClassifier {
    pub fn new(profile: &Profile) -> Self {
        Self { vocabulary: Vocabulary::new(profile) }
    }

    pub fn classify_message(&self, text: &str) -> QuoteIntent {
        if text.len() > MAX_MESSAGE_BYTES {
            return QuoteIntent::None;
        }
        let normalized = self.vocabulary.normalize_message(text);
        let mut words = self.vocabulary.split_words(&normalized);
        // A colon, a line break or a quotation mark may introduce the text that "this" refers to.
        let has_pasted_text = text.trim().contains('\n')
            || words.iter().any(|word| word.category == QuoteMark || word.is_colon());
        reduce_noun_phrases(&mut words);
        split_run_on_sentences(&mut words);
        resolve_word_senses(&mut words);
        if !has_pasted_text {
            resolve_generic_objects(&mut words);
        }
        mask_unrelated_words(&mut words);
        let mut tokens = convert_to_tokens(&words);
        resolve_references(&mut tokens, has_pasted_text);
        classify_tokens(&tokens)
    }
}

fn classify_tokens(tokens: &[WordCategory]) -> QuoteIntent {
    let has_reported_speech = tokens.windows(2).any(|pair| matches!(pair, [Person, Tell | Told]));
    if tokens.contains(&Veto) || tokens.contains(&Source) || has_reported_speech {
        return QuoteIntent::None;
    }
    let references = find_reply_references(tokens);
    let action_indexes = find_actions(tokens, &references);
    let requests_latest_reply = |&action_index: &usize| {
        references.iter().any(|reference| is_action_requested(tokens, action_index, reference))
            || is_objectless_repeat_request(tokens, action_index)
    };
    if action_indexes.iter().any(|&action_index| targets_older_reply(tokens, action_index)) {
        QuoteIntent::OlderReply
    } else if action_indexes.iter().any(requests_latest_reply) {
        QuoteIntent::LatestReply
    } else if asks_label_meaning(tokens) {
        QuoteIntent::LabelMeaning
    } else {
        QuoteIntent::None
    }
}

/// Returns the indexes of the first `MAX_ACTION_COUNT` actions outside `references`.
fn find_actions(tokens: &[WordCategory], references: &[ReplyReference]) -> Vec<usize> {
    (0..tokens.len())
        .filter(|&index| is_action(tokens, index))
        .filter(|index| !references.iter().any(|reference| reference.span.contains(index)))
        .take(MAX_ACTION_COUNT)
        .collect()
}

fn is_action(tokens: &[WordCategory], index: usize) -> bool {
    match tokens[index] {
        Repeat | Rework | Again => true,
        Tell => get_clause(tokens, index).iter().any(|token| matches!(token, Again | Language)),
        Language => tokens[..index].last() == Some(&Manner),
        _ => false,
    }
}

/// Whether the action at `action_index` applies to an older reply or to the whole chat.
fn targets_older_reply(tokens: &[WordCategory], action_index: usize) -> bool {
    let clause = get_clause(tokens, action_index);
    let names_older_reply = clause.contains(&Older)
        && clause.iter().any(|token| matches!(token, Reply | Speech | Told | Your));
    tokens[action_index] != Again
        && (names_older_reply || clause.contains(&Whole))
        && !clause.iter().any(|token| matches!(token, Negation | Doubt))
}

/// Whether `Label` and `Meaning` are adjacent, ignoring function words, and nothing is negated.
fn asks_label_meaning(tokens: &[WordCategory]) -> bool {
    let is_significant = |token: &WordCategory| {
        !token.is_filler()
            && !matches!(token, This | Measure | Of | QuoteMark | Space | Content | Your | You)
    };
    let tokens: Vec<_> = tokens.iter().copied().filter(is_significant).collect();
    !tokens.contains(&Negation)
        && tokens.windows(2).any(|pair| matches!(pair, [Label, Meaning] | [Meaning, Label]))
}
