//! The sentences of earlier replies.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::sync::Arc;

use super::sentences::{SentenceScanner, strip_list_marker};
use crate::guard::char_class::CharClass;
use crate::guard::text::Lexer;

const MIN_CHARS: usize = 16;
const MIN_UNSPACED_CHARS: usize = 8;
/// The number of colons and closing brackets at the start of a sentence that can end a prefix.
const MAX_PREFIX_COUNT: usize = 8;

/// Sorted, so that the start of a sentence can be looked up too.
#[derive(Default)]
pub struct SentenceIndex(BTreeSet<Box<str>>);

impl SentenceIndex {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the sentences of `text` that can be replayed.
    pub fn add_text(&mut self, lexer: &Arc<Lexer>, text: &str) {
        let (mut scanner, mut start) = (SentenceScanner::new(lexer), 0);
        for (offset, c) in text.char_indices() {
            if let Some(is_eligible) = scanner.consume_char(c) {
                let sentence = &text[std::mem::replace(&mut start, offset)..offset];
                self.add_sentence(sentence, is_eligible);
            }
        }
        self.add_sentence(&text[start..], scanner.finish_text() == Some(true));
    }

    pub fn remove_all(&mut self, other: &Self) {
        self.0.retain(|sentence| !other.0.contains(sentence));
    }

    pub(super) fn contains_sentence(&self, sentence: &str) -> bool {
        self.0.contains(strip_list_marker(sentence).trim_end())
    }

    /// Whether [`Self::contains_sentence`] can be true for a sentence that starts with `prefix`.
    pub(super) fn contains_prefix(&self, prefix: &str) -> bool {
        let key = strip_list_marker(prefix);
        let next = self.0.range::<str, _>((Bound::Included(key), Bound::Unbounded)).next();
        next.is_some_and(|sentence| sentence.starts_with(key)) || self.contains_sentence(prefix)
    }

    /// Also adds what follows a label or time stamp, since a model replays the sentence without it.
    fn add_sentence(&mut self, sentence: &str, is_eligible: bool) {
        use CharClass::{CloseBracket, Colon, WideColon};
        if !is_eligible {
            return;
        }
        let sentence = strip_list_marker(sentence).trim_end();
        let prefix_ends = sentence
            .match_indices(|c| {
                matches!(CharClass::from_char(c), Colon | WideColon | CloseBracket(_))
            })
            .map(|(offset, delimiter)| offset + delimiter.len());
        let suffixes = prefix_ends.take(MAX_PREFIX_COUNT).map(|end| sentence[end..].trim_start());
        self.0
            .extend(suffixes.chain([sentence]).filter(|text| is_long_enough(text)).map(Box::from));
    }
}

fn is_long_enough(sentence: &str) -> bool {
    // Thai, Lao, Myanmar and Khmer, beside Chinese and Japanese.
    let is_unspaced = |c| {
        matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
            || CharClass::from_char(c).is_unspaced_word()
    };
    let char_count = sentence.chars().count();
    char_count >= MIN_CHARS || (char_count >= MIN_UNSPACED_CHARS && sentence.contains(is_unspaced))
}
