//! Decides whether a reply reference is the grammatical object of an action.

use super::clause::{get_clause, get_last_clause};
use super::reply_reference::ReplyReference;
use crate::guard::profile::WordCategory::{self, *};

/// The grammatical relation between an action and its object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attachment {
    /// The action and the reference form one phrase.
    Direct,
    /// The reference is the topic of an earlier phrase, and the action has no object of its own.
    Topic,
}

/// Returns how `reference` attaches to the action at `action_index`, or `None` if it does not.
pub fn find_attachment(
    tokens: &[WordCategory],
    action_index: usize,
    reference: &ReplyReference,
) -> Option<Attachment> {
    if is_excluded_by_prefix(tokens, action_index, reference)
        || has_older_date(tokens, reference)
        || (!reference.is_owned && may_have_other_author(tokens, action_index, reference))
    {
        return None;
    }
    if !reference.precedes_index(action_index) {
        let gap = &tokens[action_index + 1..reference.span.start];
        let is_attached = gap.iter().all(is_connective) || is_aspect_phrase(gap, reference);
        return is_attached.then_some(Attachment::Direct);
    }
    let gap = &tokens[reference.span.end..action_index];
    // In "你刚才的总结" the action word is the head noun of the reference.
    let is_action_noun = tokens[..reference.span.end].ends_with(&[Recent, Of])
        && !gap.iter().any(|token| token.is_request_marker());
    // In "I like your answer, can you translate it" the words before the reference are unrelated.
    let is_resumed_by_pronoun = reference.is_owned
        && gap.iter().any(|token| matches!(token, Punctuation | Opener))
        && has_pronoun_object(tokens, action_index);
    if is_action_noun {
        None
    } else if is_resumed_by_pronoun && is_topic(tokens, reference, gap, tokens[action_index]) {
        Some(Attachment::Topic)
    } else if gap.iter().all(is_connective) {
        Some(Attachment::Direct)
    } else {
        is_topic(tokens, reference, gap, tokens[action_index]).then_some(Attachment::Topic)
    }
}

fn has_pronoun_object(tokens: &[WordCategory], action_index: usize) -> bool {
    matches!(tokens[action_index..], [Repeat | Rework, Pronoun, ..])
}

/// Whether `token` may occur between an action and its direct object.
fn is_connective(token: &WordCategory) -> bool {
    token.is_filler()
        || token.is_separator()
        || matches!(token, Repeat | Rework | Tell | Joiner | Your)
}

/// Whether the preceding token negates `reference` ("not") or makes it a comparison ("like")
/// or a basis ("based on").
fn is_excluded_by_prefix(
    tokens: &[WordCategory],
    action_index: usize,
    reference: &ReplyReference,
) -> bool {
    let is_object_first = reference.precedes_index(action_index);
    let is_repeated_later = is_object_first && matches!(tokens[action_index], Repeat | Tell);
    match tokens[..reference.span.start] {
        // "The tone in your last reply" is a part of the reply.
        [.., Content | Speech, Manner] => false,
        [.., Manner] => !is_repeated_later,
        // "Based on your last reply, summarise it" has no other object.
        [.., Topic] => !(is_object_first && has_pronoun_object(tokens, action_index)),
        [.., Negation] => true,
        _ => false,
    }
}

/// Whether an `Older` token is in the clause of `reference`, or forms a phrase of its own, as in
/// "the reply above, from yesterday".
fn has_older_date(tokens: &[WordCategory], reference: &ReplyReference) -> bool {
    let is_date = |phrase: &[WordCategory]| {
        phrase.contains(&Older)
            && phrase.iter().all(|token| token.is_filler() || matches!(token, Older | Within | Of))
    };
    tokens.split(|token| token.is_separator()).any(is_date)
        || get_clause(tokens, reference.span.start).contains(&Older)
}

/// Whether the message names another person who may be the author of "the last message".
fn may_have_other_author(
    tokens: &[WordCategory],
    action_index: usize,
    reference: &ReplyReference,
) -> bool {
    let mut prefix = &tokens[..reference.span.end.max(action_index)];
    // Speech to be repeated belongs to the addressee, unless its own clause names an author.
    if reference.is_unattributed_speech || reference.follows_addressee {
        prefix = get_last_clause(prefix);
    }
    prefix.contains(&Person)
        || tokens.windows(2).any(|pair| matches!(pair, [Within, Person] | [Person, Of]))
}

/// Whether `gap`, the tokens between an action and `reference`, selects an aspect of the reply:
/// "the tone and word choice of" your last reply, or "how" it is structured.
fn is_aspect_phrase(gap: &[WordCategory], reference: &ReplyReference) -> bool {
    let is_aspect_word = |token: &WordCategory| {
        token.is_filler() || matches!(token, This | Content | Speech | Repeat | Rework)
    };
    let may_be_aspect_word = |token: &WordCategory| {
        is_aspect_word(token) || matches!(token, Unknown | Joiner | You | Told | Within)
    };
    let is_unambiguous = reference.is_owned && (reference.is_recent || reference.has_head_noun);
    let is_partitive = matches!(gap, [.., Padding | Within] | [.., Content, Manner])
        && gap.iter().all(may_be_aspect_word);
    gap.iter().all(is_aspect_word) || (is_unambiguous && (gap == [Doubt] || is_partitive))
}

/// Whether `reference` is still the topic at `action`, after the non-empty token sequence `gap`.
fn is_topic(
    tokens: &[WordCategory],
    reference: &ReplyReference,
    gap: &[WordCategory],
    action: WordCategory,
) -> bool {
    let previous_token = tokens[..reference.span.start].last();
    let has_other_owner = matches!(previous_token, Some(Of | Within | Person))
        || (!reference.is_owned && matches!(previous_token, Some(Me | Unknown)));
    let has_competing_topic = gap.iter().any(|token| matches!(token, Person | Older | Within))
        || gap.windows(2).any(|pair| matches!(pair, [This | Measure | Of | Recent | Last, Reply]));
    let ends_with_recent_determiner =
        matches!(tokens[..reference.span.end], [.., Recent, Of | Measure]);
    let is_from_assistant = reference.is_owned || reference.follows_addressee;
    // An unknown word after the reference may be its head noun. "你刚说的那本书" can be summarised
    // as a book, but it can be repeated only as text.
    let refers_to_reply = reference.has_head_noun
        || gap[0] != Unknown
        || (reference.is_owned && ends_with_recent_determiner)
        || (is_from_assistant && reference.is_recent && action != Rework);
    !has_other_owner && !has_competing_topic && refers_to_reply
}
