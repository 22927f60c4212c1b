//! Checks that the tokens around an action make it a request, and not a prohibition, a complaint or
//! a statement.
//!
//! The *core* of a request is its action, together with its object if the two form one phrase.

use super::clause::{get_first_phrase, get_last_clause};
use crate::guard::profile::WordCategory::{self, *};

/// Whether unknown words may occur before the core of a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PrefixPolicy {
    Strict,
    SkipUnknownWords,
}

/// What may follow the core of a request. Each variant also permits everything before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SuffixPolicy {
    /// Only a new clause.
    NewClause,
    /// A manner phrase: "into Klingon".
    MannerPhrase,
    /// Any words after a request marker.
    WordsAfterMarker,
    /// Any words, including a question: "分析一下你刚才的回答哪里有问题".
    AnyWords,
}

/// Whether `token` gives the following action a subject, a tense or a negation.
fn governs_action(token: &WordCategory) -> bool {
    matches!(token, Negation | Doubt | Me | Person | You | Tell | Told)
}

/// Returns the start index of the request whose core starts at `core_start`, or `None` if the
/// preceding tokens show that it is not a request.
pub fn find_request_start(
    tokens: &[WordCategory],
    core_start: usize,
    policy: PrefixPolicy,
) -> Option<usize> {
    let is_prefix_word =
        |token: &WordCategory| token.is_filler() || matches!(token, Your | Repeat | Rework);
    let boundary_index = tokens[..core_start].iter().rposition(|token| !is_prefix_word(token));
    let start = boundary_index.map_or(0, |index| index + 1);
    let prefix = &tokens[start..core_start];
    let opener = prefix.iter().find(|token| matches!(token, Opener | Modal));
    let skips_unknown_words = policy == PrefixPolicy::SkipUnknownWords;
    let mut preceding = tokens[..start].iter().rev();
    // In "我等等要自己把…" the user may be the subject, with unknown words before the action.
    let mut phrase = preceding.clone().take_while(|token| !token.is_separator());
    let may_be_user_plan = phrase.any(|&token| token == Me) && !prefix.contains(&Your);
    let is_valid = match preceding.next() {
        None => true,
        Some(Reason) => opener.is_some() || !matches!(preceding.next(), Some(Your | You)),
        Some(Punctuation) => {
            preceding.find(|token| !token.is_filler() && !token.is_separator()) != Some(&Negation)
        }
        Some(Space) if opener == Some(&Opener) => {
            !matches!(preceding.next(), Some(Negation | Person))
        }
        Some(Space) => {
            let subject = preceding.find(|token| !is_prefix_word(token) && **token != Space);
            !matches!(subject, Some(Negation | Doubt | Me | Person))
        }
        Some(Joiner) => {
            opener.is_some()
                || !preceding.take_while(|token| !token.is_separator()).any(governs_action)
        }
        Some(Done) => skips_unknown_words || prefix.iter().any(|token| token.is_request_marker()),
        Some(token) if governs_action(token) || *token == Recent => false,
        Some(_) if opener == Some(&Opener) => true,
        // In "no sense to repeat" the unknown words govern the action.
        Some(_) if tokens[start] == Manner && opener.is_none() => false,
        Some(_) if skips_unknown_words && opener.is_none() && !may_be_user_plan => {
            return find_request_start(tokens, start - 1, policy);
        }
        // The word before a modal such as "能" is its subject.
        Some(_) => false,
    };
    is_valid.then_some(start)
}

/// Returns the end index of the request whose core ends at `core_end`, or `None` if `policy` does
/// not permit the following tokens, which may be another object or a predicate.
pub fn find_request_end(
    tokens: &[WordCategory],
    core_end: usize,
    policy: SuffixPolicy,
) -> Option<usize> {
    let is_suffix_word =
        |token: &&WordCategory| token.is_filler() || matches!(token, Repeat | Rework | Content);
    let end = core_end + tokens[core_end..].iter().take_while(is_suffix_word).count();
    let suffix = &tokens[core_end..end];
    let remainder = get_first_phrase(&tokens[end..]);
    let has_predicate = remainder
        .iter()
        .take_while(|token| !matches!(token, Me | Joiner | Reason))
        .any(|token| matches!(token, Done | Doubt));
    let required_policy = match remainder {
        [] | [Reason | Joiner | Negation, ..] | [Me, Reason, ..] => SuffixPolicy::NewClause,
        [Me, ..] if tokens[end - 1] == Manner => SuffixPolicy::NewClause,
        [Me, ..] => SuffixPolicy::MannerPhrase,
        [Within, Recent, ..] => SuffixPolicy::MannerPhrase,
        [Of | Within | Done | Meaning, ..] => return None,
        _ if has_predicate => SuffixPolicy::AnyWords,
        _ if suffix.contains(&Manner) || suffix.contains(&Topic) => SuffixPolicy::MannerPhrase,
        _ if suffix.iter().any(|token| token.is_request_marker()) => SuffixPolicy::WordsAfterMarker,
        _ => SuffixPolicy::AnyWords,
    };
    (required_policy <= policy).then_some(end)
}

/// Whether the action at `action_index` is neither in quotation marks, retracted nor deferred.
pub fn applies_to_current_turn(tokens: &[WordCategory], action_index: usize) -> bool {
    let (before, after) = tokens.split_at(action_index);
    let is_quoted = before.iter().filter(|&&token| token == QuoteMark).count() % 2 == 1;
    let is_retracted = (0..after.len())
        .any(|index| after[index] == Negation && retracts_action(&after[index + 1..], after[0]));
    let is_deferred =
        get_last_clause(before).contains(&Later) || get_first_phrase(after).contains(&Later);
    !is_quoted && !is_retracted && !is_deferred
}

/// Whether a negation followed by `negated_tokens` retracts `action`. It does if it negates the same
/// kind of action or has no object: "不用了", "actually don't".
fn retracts_action(negated_tokens: &[WordCategory], action: WordCategory) -> bool {
    let first_negated =
        negated_tokens.iter().find(|token| !matches!(token, Padding | Pronoun | Again | Opener));
    let is_same_action = |token| {
        matches!(
            (action, token),
            (Rework | Language, Rework) | (Repeat | Tell | Again, Repeat | Tell | Told)
        )
    };
    get_first_phrase(negated_tokens).contains(&Done)
        || first_negated.is_none_or(|&token| {
            token.is_separator() || is_same_action(token) || matches!(token, Me | Joiner)
        })
}
