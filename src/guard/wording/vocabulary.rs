//! Loads the word lists and splits a message into words by longest match.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::normalization::{
    COLON, PUNCTUATION, QUOTE_MARK, SCRIPT_BOUNDARY_SPACE, SENTENCE_END, SPACE, WORD_END,
    WORD_START, normalize_text,
};
use super::typo::{is_correctable, is_misspelling};
use super::word::Word;
use crate::guard::char_class::CharClass;
use crate::guard::profile::{Profile, WordCategory, expand_choices};

/// A normalized word or phrase and its category.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    text: Box<str>,
    category: WordCategory,
}

/// The default word lists, with those of a profile in place of the lists of the same name.
pub struct Vocabulary {
    spelling_map: HashMap<char, char>,
    /// Sorted for binary search. Building an automaton would take longer than a command runs.
    entries: Vec<Entry>,
}

impl Vocabulary {
    pub fn new(profile: &Profile) -> Self {
        let mut lists: BTreeMap<WordCategory, Vec<String>> =
            serde_json::from_str(include_str!("wording.json"))
                .expect("wording.json maps word categories to lists of strings");
        lists.extend(profile.get_wording().clone());
        lists.entry(WordCategory::Label).or_default().extend(profile.get_markers().iter().cloned());
        let spelling_rules = lists.remove(&WordCategory::Spelling).unwrap_or_default();
        let spelling_map = spelling_rules
            .iter()
            .filter_map(|rule| rule.split_once('='))
            .flat_map(|(variants, replacements)| variants.chars().zip(replacements.chars()))
            .collect();
        let mut entries = Vec::new();
        for (category, patterns) in lists {
            let phrases = patterns.iter().flat_map(|pattern| expand_choices(pattern));
            let texts = phrases.map(|phrase| normalize_text(&spelling_map, &phrase));
            entries.extend(texts.map(|text| Entry { text: text.into(), category }));
        }
        entries.retain(|entry| {
            entry.text.contains(|character| CharClass::from_char(character).is_word())
        });
        // A phrase in several lists keeps the category that `WordCategory` declares first.
        entries.sort_unstable();
        entries.dedup_by(|duplicate, first| duplicate.text == first.text);
        entries.shrink_to_fit();
        Self { spelling_map, entries }
    }

    /// Returns the longest entry that is a prefix of `text`.
    fn find_longest_entry(&self, mut text: &str) -> Option<&Entry> {
        loop {
            let upper_bound = self.entries.partition_point(|entry| &*entry.text <= text);
            let entry = self.entries[..upper_bound].last()?;
            if text.starts_with(&*entry.text) {
                return Some(entry);
            }
            // Any shorter match is within the common prefix of `text` and `entry`.
            let mut character_pairs = text.char_indices().zip(entry.text.chars());
            let ((mismatch_offset, _), _) =
                character_pairs.find(|((_, actual), expected)| actual != expected)?;
            text = &text[..mismatch_offset];
        }
    }

    /// Returns the form of `text` that `split_words` expects.
    pub fn normalize_message(&self, text: &str) -> String {
        // The appended marker lets an entry that ends with punctuation match at the end of `text`.
        format!("{}{PUNCTUATION}", normalize_text(&self.spelling_map, text))
    }

    /// Splits the output of `normalize_message` into words.
    pub fn split_words<'a>(&self, normalized: &'a str) -> Vec<Word<'a>> {
        use WordCategory::*;
        let mut words: Vec<Word<'_>> = Vec::new();
        let mut remainder = normalized;
        while let Some(character) = remainder.chars().next() {
            let mut length = character.len_utf8();
            let category = match (self.find_longest_entry(remainder), character) {
                (Some(entry), _) => {
                    length = entry.text.len();
                    Some(entry.category)
                }
                (None, WORD_START) => {
                    length = remainder.find(WORD_END).map_or(length, |offset| offset + 1);
                    Some(self.find_misspelled_category(&remainder[..length]).unwrap_or(Unknown))
                }
                (None, PUNCTUATION | SENTENCE_END | COLON) => Some(Punctuation),
                (None, SPACE) => Some(Space),
                // Whitespace between two scripts is a typing convention, unless it can end a phrase.
                (None, SCRIPT_BOUNDARY_SPACE) => words
                    .last()
                    .filter(|word| matches!(word.category, Unknown | Done))
                    .and(Some(Space)),
                (None, QUOTE_MARK) => Some(QuoteMark),
                (None, _) => Some(Unknown),
            };
            let (text, rest) = remainder.split_at(length);
            words.extend(category.map(|category| Word { category, text }));
            remainder = rest;
        }
        words
    }

    /// Returns the category of an entry that has the first letter of `normalized_word` and is one
    /// edit away from it.
    fn find_misspelled_category(&self, normalized_word: &str) -> Option<WordCategory> {
        let prefix = normalized_word.get(..WORD_START.len_utf8() + 1)?;
        let typed = normalized_word.trim_matches([WORD_START, WORD_END]);
        let start = self.entries.partition_point(|entry| &*entry.text < prefix);
        self.entries[start..]
            .iter()
            .take_while(|entry| entry.text.starts_with(prefix))
            .filter(|entry| entry.text.len().abs_diff(normalized_word.len()) <= 1)
            .filter(|entry| is_correctable(entry.category))
            .find(|entry| is_misspelling(typed, entry.text.trim_matches([WORD_START, WORD_END])))
            .map(|entry| entry.category)
    }
}
