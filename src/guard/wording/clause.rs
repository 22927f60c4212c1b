//! Finds the clause around a token.

use crate::guard::profile::WordCategory::{self, Punctuation};

/// Returns the tokens between the nearest `Punctuation` tokens on either side of `index`.
pub fn get_clause(tokens: &[WordCategory], index: usize) -> &[WordCategory] {
    let previous_punctuation = tokens[..index].iter().rposition(|&token| token == Punctuation);
    let start = previous_punctuation.map_or(0, |punctuation_index| punctuation_index + 1);
    tokens[start..].split(|&token| token == Punctuation).next().unwrap_or_default()
}

/// Returns the tokens after the last `Punctuation` token.
pub fn get_last_clause(tokens: &[WordCategory]) -> &[WordCategory] {
    tokens.rsplit(|&token| token == Punctuation).next().unwrap_or_default()
}

/// Returns the tokens before the first `Punctuation` or `Space` token.
pub fn get_first_phrase(tokens: &[WordCategory]) -> &[WordCategory] {
    tokens.split(|token| token.is_separator()).next().unwrap_or_default()
}
