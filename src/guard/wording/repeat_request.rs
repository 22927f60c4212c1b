//! Recognises requests to repeat that have no object, such as "Sorry, could you say that again?".

use super::request_context::{
    PrefixPolicy, SuffixPolicy, applies_to_current_turn, find_request_end, find_request_start,
};
use crate::guard::profile::WordCategory::{self, *};

/// Whether the action at `action_index` requests a repetition whose only possible object is the
/// latest reply.
pub fn is_objectless_repeat_request(tokens: &[WordCategory], action_index: usize) -> bool {
    let start = find_request_start(tokens, action_index, PrefixPolicy::Strict);
    let end = find_request_end(tokens, action_index + 1, SuffixPolicy::NewClause);
    let Some((start, end)) = start.zip(end) else {
        return false;
    };
    let contains_any = |categories: &[WordCategory]| {
        tokens[start..end].iter().any(|token| categories.contains(token))
    };
    let has_reason = tokens.contains(&Reason);
    let has_only_known_words = !tokens.contains(&Unknown);
    let requests_repetition = match tokens[action_index] {
        // In "再说一遍，我不吃香菜" the user repeats their own statement.
        Tell => {
            contains_any(&[Again])
                && (has_reason
                    || contains_any(&[Opener, Modal, Your, Pronoun])
                    || !tokens[end..].contains(&Unknown))
        }
        // An unknown word may be the antecedent of "it".
        Repeat => {
            (has_reason && has_only_known_words)
                || ((has_reason || has_only_known_words) && contains_any(&[Again, Pronoun]))
        }
        Again => has_reason && has_only_known_words && !contains_any(&[Manner, Rework]),
        _ => false,
    };
    // Without any other word, "say that again" may be a threat or an idiom.
    let is_bare_phrase = tokens
        .iter()
        .all(|token| matches!(token, Repeat | Tell | Again | Pronoun | Your | Punctuation));
    requests_repetition
        && !is_bare_phrase
        && !has_competing_object(tokens)
        && applies_to_current_turn(tokens, action_index)
}

/// Whether the message mentions another author or text that could be the object.
fn has_competing_object(tokens: &[WordCategory]) -> bool {
    let mentions_user_speech = tokens
        .windows(3)
        .any(|window| matches!(window, [Me, Tell | Told, _] | [Me, Just | Recent, Tell | Told]));
    mentions_user_speech
        || tokens.iter().any(|token| matches!(token, Person | Older | Whole | Reply | Last))
}
