//! Resolves the words whose category depends on their position, and inserts the clause boundaries
//! that a run-on sentence omits.

use super::word::{Word, get_category};
use crate::guard::profile::WordCategory::{self, *};

/// Replaces the category of each word that its neighbours disambiguate.
pub fn resolve_word_senses(words: &mut [Word<'_>]) {
    for index in 0..words.len() {
        if let Some(category) = find_contextual_category(words, index) {
            words[index].category = category;
        }
    }
}

fn find_contextual_category(words: &[Word<'_>], index: usize) -> Option<WordCategory> {
    let word = words[index];
    let previous = index.checked_sub(1).map_or(Punctuation, |index| words[index].category);
    let following = [1, 2, 3].map(|offset| get_category(words, index + offset));
    match (word.category, following) {
        // "First summarise your answer" orders the tasks and dates nothing.
        (Older, [Repeat | Rework | Opener | Punctuation, ..])
            if word.is_spaced() && previous != Within && starts_task_sequence(words, index) =>
        {
            Some(Padding)
        }
        // "The second paragraph of your answer" is a part of the latest reply.
        (Older, [Content | Speech | Text, Padding | Within | Locative, Your]) => Some(This),
        // "Translate the terms in your last reply". Without "last", the reply may be the next one.
        (Locative, [Your, Recent, _]) if previous == Unknown => Some(Within),
        // "The reply you gave me in Paris" may be an older reply.
        (Locative, [Unknown, Punctuation, _])
            if previous == Told && index > 1 && words[index - 2].category == You =>
        {
            Some(Within)
        }
        (Locative, _) => Some(Manner),
        // An adverb: "please accurately translate".
        (Unknown, [Repeat | Rework, ..]) if previous == Opener && word.has_suffix("ly") => {
            Some(Manner)
        }
        // "Check the translation of your answer" has another verb, so the action is only a noun.
        (Repeat | Rework, _) if word.is_spaced() && previous == This => {
            let verb = words[..index - 1].iter().rfind(|word| word.category != Padding)?;
            matches!(verb.category, Unknown | Meaning).then_some(Unknown)
        }
        _ => None,
    }
}

/// Whether the word at `index` starts its clause and closely precedes an action.
fn starts_task_sequence(words: &[Word<'_>], index: usize) -> bool {
    let starts_clause = words[..index].last().is_none_or(|previous| {
        matches!(previous.category, Punctuation | Opener | Padding | Joiner)
    });
    let precedes_action = words[index + 1..].iter().take(3).any(Word::is_action_verb);
    starts_clause && precedes_action
}

/// Inserts the `Punctuation` that a run-on sentence in a spaced script omits around a request.
pub fn split_run_on_sentences(words: &mut Vec<Word<'_>>) {
    for index in (1..words.len()).rev() {
        if words[index].is_spaced()
            && (starts_run_on_request(words, index) || follows_run_on_request(words, index))
        {
            words.insert(index, Word::IMPLIED_PUNCTUATION);
        }
    }
}

fn starts_run_on_request(words: &[Word<'_>], index: usize) -> bool {
    let previous = words[index - 1].category;
    match words[index].category {
        // "i dont know what that is can you summarize your answer"
        Opener => matches!(previous, Doubt | Person | Me) && words[index].has_suffix("u"),
        // "i dont speak english translate your answer". The statement already has a subject and a
        // verb, and the action does not follow a subject or an auxiliary, so it is an imperative.
        Repeat | Rework if get_category(words, index + 1) == Your => {
            let preceding = words[..index - 1].iter().rev();
            let mut statement = preceding.take_while(|word| !word.category.is_separator());
            matches!(previous, Unknown | Language | Content | Text)
                && !statement.clone().any(|word| word.category == Auxiliary)
                && statement.any(|word| matches!(word.category, Me | Pronoun | This))
        }
        _ => false,
    }
}

/// Whether the unknown word at `index` starts a further instruction: "summarize your answer keep it
/// short". With a finite verb after it, the whole phrase may be a subject instead.
fn follows_run_on_request(words: &[Word<'_>], index: usize) -> bool {
    let mut preceding = words[..index]
        .iter()
        .rev()
        .map(|word| word.category)
        .filter(|&category| category != Recent);
    let follows_request = matches!(
        [preceding.next(), preceding.next(), preceding.next()],
        [Some(Answer | Reply), Some(Your), Some(Repeat | Rework)]
    );
    let mut clause = words[index..].iter().take_while(|word| !word.category.is_separator());
    follows_request
        && words[index].category == Unknown
        && !clause.any(|word| matches!(word.category, Doubt | Older | Source | Later | Condition))
}

/// Replaces a generic object with `Pronoun` if the message has already named the assistant's
/// reply: "Using your last reply, summarise the whole content".
pub fn resolve_generic_objects(words: &mut Vec<Word<'_>>) {
    let Some(antecedent_index) = words.windows(2).position(|pair| {
        matches!((pair[0].category, pair[1].category), (Your | Recent, Answer | Reply))
    }) else {
        return;
    };
    let Some(action_index) =
        (antecedent_index..words.len()).find(|&index| words[index].is_action_verb())
    else {
        return;
    };
    let start = action_index + 1;
    let noun_index = start + words[start..].iter().take_while(|word| word.category == This).count();
    let is_generic_object = noun_index > start
        && matches!(get_category(words, noun_index), Content | Rework)
        && matches!(get_category(words, noun_index + 1), Punctuation | Manner | Softener | Opener);
    if is_generic_object {
        words[noun_index].category = Pronoun;
        words.drain(start..noun_index);
    }
}
