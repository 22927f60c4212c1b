//! A tokenizer result that still has its text, for the passes that run before the grammar.

use super::normalization::{COLON, SENTENCE_END, WORD_END, WORD_START};
use crate::guard::profile::WordCategory::{self, *};

/// A vocabulary entry, an unknown word of a spaced script, or any other single character.
#[derive(Debug, Clone, Copy)]
pub struct Word<'a> {
    pub category: WordCategory,
    /// The normalized text.
    pub text: &'a str,
}

impl Word<'_> {
    /// A clause boundary that the user did not type.
    pub const IMPLIED_PUNCTUATION: Self = Self { category: Punctuation, text: "" };

    /// Whether the word is in a script that separates words with spaces.
    pub fn is_spaced(&self) -> bool {
        self.text.starts_with(WORD_START)
    }

    pub fn is_sentence_end(&self) -> bool {
        self.text.starts_with(SENTENCE_END)
    }

    pub fn is_colon(&self) -> bool {
        self.text.starts_with(COLON)
    }

    /// Whether the word has the English suffix `suffix`.
    pub fn has_suffix(&self, suffix: &str) -> bool {
        self.text.trim_end_matches(WORD_END).ends_with(suffix)
    }

    pub fn is_action_verb(&self) -> bool {
        matches!(self.category, Repeat | Rework)
    }
}

/// Returns the category of the word at `index`. The end of the message counts as `Punctuation`.
pub fn get_category(words: &[Word<'_>], index: usize) -> WordCategory {
    words.get(index).map_or(Punctuation, |word| word.category)
}

/// Returns the categories of `words`, with each run of unknown words or of equal separators merged
/// into one token. The categories that only the word passes distinguish become general ones.
pub fn convert_to_tokens(words: &[Word<'_>]) -> Vec<WordCategory> {
    let general_categories = words.iter().map(|word| match word.category {
        Text => Content,
        Mention | Auxiliary => Unknown,
        Topic if !word.is_spaced() => Padding,
        Condition => Veto,
        category => category,
    });
    let mut tokens: Vec<_> = general_categories.collect();
    tokens.dedup_by(|token, previous| {
        token == previous && matches!(token, Unknown | Punctuation | Space)
    });
    tokens
}
