//! Reduces the noun phrases that name the assistant's own text to the tokens of "your reply" or
//! "the reply you gave", so that the grammar needs no rule for each noun or modifier.

use std::ops::Range;

use super::word::{Word, get_category};
use crate::guard::profile::WordCategory::*;

/// The maximum number of words between a possessive or a determiner and its noun.
const MAX_MODIFIER_COUNT: usize = 4;
/// The maximum number of words in the topic of "你关于…的解释".
const MAX_TOPIC_WORD_COUNT: usize = 16;

/// Rewrites each such noun phrase in `words`.
pub fn reduce_noun_phrases(words: &mut Vec<Word<'_>>) {
    let mut index = 0;
    while index < words.len() {
        if is_misspelled_possessive(words, index) {
            words[index].category = Your;
        }
        let modifiers = match words[index].category {
            Your if words[index].is_spaced() => find_spaced_modifiers(words, index + 1),
            Your => find_unspaced_modifiers(words, index + 1),
            This | Pronoun => find_spaced_modifiers(words, index + 1)
                .filter(|modifiers| find_relative_verb(words, modifiers.end + 1).is_some()),
            _ => None,
        };
        if let Some(modifiers) = modifiers {
            reduce_phrase(words, modifiers);
        }
        resolve_mention_verb(words, index);
        index += 1;
    }
}

/// Makes the word after `modifiers` a `Reply`, and removes the modifiers that the grammar ignores.
fn reduce_phrase(words: &mut Vec<Word<'_>>, modifiers: Range<usize>) {
    let head = &mut words[modifiers.end];
    if head.category != Answer {
        head.category = Reply;
    }
    let retained: Vec<_> = words[modifiers.clone()]
        .iter()
        .map(|&word| if word.category == Mention { Word { category: Told, ..word } } else { word })
        .filter(|word| matches!(word.category, Recent | Last | Of | Measure | Tell | Told))
        .collect();
    words.splice(modifiers, retained);
}

/// Whether the word at `index` is "you" typed for "your": "translate you last answer".
fn is_misspelled_possessive(words: &[Word<'_>], index: usize) -> bool {
    words[index].category == You
        && words[..index].last().is_some_and(Word::is_action_verb)
        && matches!(get_category(words, index + 1), Recent | Answer | Text)
}

/// Returns the span from `start` to the head noun of "your [detailed step-by-step] explanation".
fn find_spaced_modifiers(words: &[Word<'_>], start: usize) -> Option<Range<usize>> {
    let mut head_index = None;
    // Before any noun or unknown word, a `Manner` word is an adjective and not a preposition.
    let mut allows_adjective = true;
    for (index, word) in words.iter().enumerate().skip(start).take(MAX_MODIFIER_COUNT + 1) {
        match word.category {
            Answer | Reply | Text => head_index = Some(index),
            // "Your summary" and "your email" are texts, but "your answer summarize" has a verb.
            Rework | Source if head_index.is_none() => head_index = Some(index),
            _ if head_index.is_some() => break,
            Recent | Language => continue,
            This | Manner | Padding if allows_adjective => continue,
            // A final "s" may be a possessive: "your opponent's answer".
            Unknown if word.is_spaced() && !word.has_suffix("s") => {}
            _ => break,
        }
        allows_adjective = false;
    }
    head_index.map(|head_index| start..head_index)
}

/// Returns the span from `start` to the head noun of "你[刚才给的详细]解释" or "你[关于…的]解释".
fn find_unspaced_modifiers(words: &[Word<'_>], start: usize) -> Option<Range<usize>> {
    // Without 的 or a determiner, the word after 你 is a verb: "你解释一下".
    let mut has_particle = words[start - 1].text.ends_with('的');
    let mut is_in_topic = false;
    for (index, word) in words.iter().enumerate().skip(start).take(MAX_TOPIC_WORD_COUNT) {
        match word.category {
            Of => (has_particle, is_in_topic) = (true, false),
            Unknown | This | Content | Text | Language if is_in_topic => {}
            Topic if !has_particle && !words[index].is_spaced() => is_in_topic = true,
            Measure | This => has_particle = true,
            Told => has_particle |= word.text.ends_with('的'),
            Recent | Last | Tell | Mention => {}
            Manner | Language if has_particle => {}
            Unknown | Padding if has_particle && is_compound_modifier(words, index) => {}
            Answer | Reply | Text | Source if has_particle => return Some(start..index),
            Rework if has_particle && is_action_noun(words, index) => return Some(start..index),
            _ => return None,
        }
    }
    None
}

/// Whether the character at `index` is in the first part of a compound noun: "你的[旅行]计划".
fn is_compound_modifier(words: &[Word<'_>], index: usize) -> bool {
    let mut following = words[index..].iter().take(MAX_MODIFIER_COUNT + 1);
    following
        .find(|word| !matches!(word.category, Unknown | Padding))
        .is_some_and(|word| word.category == Text)
}

/// Whether the action word at `index` is the object of another action, as 总结 is in
/// "翻译你的总结" but not in "把你说的总结一下".
fn is_action_noun(words: &[Word<'_>], index: usize) -> bool {
    let preceding = words[..index].iter().rev();
    let mut clause = preceding.take_while(|word| !word.category.is_separator());
    let following = words[index + 1..].iter();
    let next_word = following.take(MAX_MODIFIER_COUNT).find(|word| {
        !matches!(word.category, Opener | Modal | Again | Manner | Language | Punctuation)
    });
    clause.any(Word::is_action_verb) || next_word.is_some_and(Word::is_action_verb)
}

/// Returns the index of the verb if a clause such as "that you just gave" starts at `start`.
fn find_relative_verb(words: &[Word<'_>], start: usize) -> Option<usize> {
    let subject_index = start + usize::from(get_category(words, start) == Pronoun);
    let verb_index =
        subject_index + 1 + usize::from(get_category(words, subject_index + 1) == Just);
    let is_relative_clause = get_category(words, subject_index) == You
        && matches!(get_category(words, verb_index), Told | Mention);
    is_relative_clause.then_some(verb_index)
}

/// "The steps you mentioned" are the assistant's text, but "the book you mentioned" is not, so a
/// `Mention` verb becomes `Told` only if the noun at `noun_index` names a text.
fn resolve_mention_verb(words: &mut [Word<'_>], noun_index: usize) {
    if matches!(words[noun_index].category, Answer | Reply | Text | Content | Speech)
        && let Some(verb_index) = find_relative_verb(words, noun_index + 1)
    {
        words[verb_index].category = Told;
    }
}
