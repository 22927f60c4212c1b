//! Separates a request from the rest of its message.
//!
//! The grammar rejects a message that contains a condition, an external source or a date anywhere.
//! In "Repeat your last reply, then look at this screenshot" such a word belongs to another task, so
//! this pass replaces it with `Unknown`. `Veto` and `Negation` are kept, because they can retract
//! a request from any position.

use std::ops::Range;

use super::word::{Word, get_category};
use crate::guard::profile::WordCategory::*;

/// The maximum number of words from a possessor to its noun: "你刚才给的建议".
const MAX_POSSESSOR_DISTANCE: usize = 4;

/// An action and a noun for a reply in one clause.
struct RequestCore {
    span: Range<usize>,
    /// The clause names the assistant as the author.
    is_owned: bool,
}

/// Masks the words that are unrelated to the first request in `words`. A request after a colon may
/// be part of a pasted text, and keeps its context.
pub fn mask_unrelated_words(words: &mut Vec<Word<'_>>) {
    let Some(core) = find_request_core(words) else { return };
    if words[..core.span.start].iter().any(Word::is_colon) {
        return;
    }
    let next_task_start = (core.span.end..words.len()).find(|&index| starts_task(words, index));
    if core.is_owned {
        mask_other_sentences(words, &core.span);
        mask_unattached_sources(words, &core.span);
    }
    if let Some(start) = next_task_start {
        for word in &mut words[start..] {
            // Without a possessive, a person in the next task may be the author of the reply.
            let is_unrelated_person = word.category == Person && core.is_owned;
            if is_unrelated_person
                || matches!(word.category, Source | Condition | Older | Whole | Later)
            {
                word.category = Unknown;
            }
        }
        mask_actions(&mut words[start..]);
        words.insert(start, Word::IMPLIED_PUNCTUATION);
    }
}

fn find_request_core(words: &[Word<'_>]) -> Option<RequestCore> {
    let mut clause_start = 0;
    words.split(|word| word.category == Punctuation).find_map(|clause| {
        let offset = clause_start;
        clause_start += clause.len() + 1;
        let action_index = clause.iter().position(Word::is_action_verb)?;
        let noun_index = (1..clause.len()).find(|&index| {
            matches!(clause[index].category, Answer | Reply | Told)
                && clause[..index].iter().any(|word| {
                    matches!(word.category, Your | You | Recent | Last | This | Pronoun)
                })
        })?;
        let possessor_start = noun_index.saturating_sub(MAX_POSSESSOR_DISTANCE);
        let is_owned = clause[possessor_start..noun_index]
            .iter()
            .chain(clause.get(noun_index + 1))
            .any(|word| matches!(word.category, Your | You | Yours));
        let span = offset + action_index.min(noun_index)..offset + action_index.max(noun_index) + 1;
        Some(RequestCore { span, is_owned })
    })
}

/// Whether another task or a reason starts at `index`. A conjunction before a noun phrase ("and the
/// one before") extends the object instead.
fn starts_task(words: &[Word<'_>], index: usize) -> bool {
    let word = words[index];
    let previous = words[index - 1].category;
    let mut following = words[index + 1..].iter().map(|word| word.category);
    let first_word = following.find(|category| !matches!(category, Joiner | Padding | Again));
    let has_known_verb = matches!(first_word, Some(Opener | Softener | Repeat | Rework));
    let may_have_verb =
        has_known_verb || matches!(first_word, Some(Unknown | Tell | Meaning | Text | Reason));
    match word.category {
        _ if previous == Negation => false,
        Reason => may_have_verb || matches!(first_word, Some(Me | Pronoun | Person)),
        Joiner => may_have_verb,
        Again | Opener | Padding if previous.is_separator() => may_have_verb,
        // "复述刚才那条回复再看看这张图片"
        Again => !word.is_spaced() && matches!(previous, Answer | Reply) && has_known_verb,
        // The condition in "…，如果有遗漏请补充" has a request of its own.
        Condition => previous.is_separator() && following.any(|category| category == Opener),
        _ => false,
    }
}

/// Masks the conditions and third parties outside the sentence that contains `core`.
fn mask_other_sentences(words: &mut [Word<'_>], core: &Range<usize>) {
    let start = words[..core.start].iter().rposition(Word::is_sentence_end).unwrap_or(0);
    let end = (core.end..words.len()).find(|&index| words[index].is_sentence_end());
    for span in [0..start, end.unwrap_or(words.len())..words.len()] {
        if words[span.clone()].iter().any(|word| word.category == Condition) {
            mask_actions(&mut words[span.clone()]);
        }
        for word in &mut words[span] {
            if matches!(word.category, Condition | Person) {
                word.category = Unknown;
            }
        }
    }
}

/// Masks each `Source` that does not state where the reply is.
fn mask_unattached_sources(words: &mut [Word<'_>], core: &Range<usize>) {
    for index in 0..words.len() {
        if words[index].category != Source {
            continue;
        }
        let gap = if index < core.start {
            &words[index + 1..core.start]
        } else {
            &words[core.end.min(index)..index]
        };
        let has_new_clause = gap.iter().any(|word| {
            word.is_sentence_end() || matches!(word.category, Reason | Joiner | Again | Me)
        });
        // "As an email" is the output format.
        let is_indefinite = index >= core.end + 2
            && words[index].is_spaced()
            && get_category(words, index - 2) == Manner
            && matches!(get_category(words, index - 1), Padding | Mine);
        if has_new_clause || is_indefinite {
            words[index].category = Unknown;
        }
    }
}

/// Masks the actions in `words`, whose own context is masked. A negated action is kept, because it
/// may retract the request.
fn mask_actions(words: &mut [Word<'_>]) {
    let mut is_negated = false;
    for word in words {
        is_negated = word.category == Negation || (is_negated && word.category != Punctuation);
        if word.is_action_verb() && !is_negated {
            word.category = Unknown;
        }
    }
}
