//! Decides whether an unknown word is a misspelling of a vocabulary word.

use crate::guard::profile::WordCategory::{self, *};

/// A shorter word is within one edit of too many other words.
const MIN_WORD_LENGTH: usize = 6;
/// A word that differs by one of these final letters is an inflection ("translated"), not a typo.
const INFLECTION_LETTERS: &[u8] = b"sdr";

/// Whether words of `category` are specific enough to be matched approximately.
pub fn is_correctable(category: WordCategory) -> bool {
    matches!(category, Repeat | Rework | Opener | Language | Recent | Answer | Reply | Text)
}

/// Whether one insertion, deletion, substitution or transposition turns `expected` into `typed`.
pub fn is_misspelling(typed: &str, expected: &str) -> bool {
    let is_single_word = expected.bytes().all(|byte| byte.is_ascii_lowercase());
    if !is_single_word || expected.len() < MIN_WORD_LENGTH {
        return false;
    }
    let (typed, expected) = (typed.as_bytes(), expected.as_bytes());
    let prefix_length =
        typed.iter().zip(expected).take_while(|(left, right)| left == right).count();
    match (&typed[prefix_length..], &expected[prefix_length..]) {
        ([letter], [] | [_]) if INFLECTION_LETTERS.contains(letter) => false,
        ([first, second, typed_rest @ ..], [third, fourth, expected_rest @ ..])
            if first == fourth && second == third && typed_rest == expected_rest =>
        {
            true
        }
        (typed, expected) => {
            let (typed_rest, expected_rest) = (typed.get(1..), expected.get(1..));
            typed_rest == expected_rest
                || typed_rest == Some(expected)
                || expected_rest == Some(typed)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_misspelling;

    #[test]
    fn accepts_each_single_edit() {
        for typed in ["trannslate", "transate", "translete", "trasnlate", "translat"] {
            assert!(is_misspelling(typed, "translate"), "{typed}");
        }
    }

    #[test]
    fn rejects_inflections_multiple_edits_and_short_words() {
        for typed in ["translated", "translates", "transplant"] {
            assert!(!is_misspelling(typed, "translate"), "{typed}");
        }
        assert!(!is_misspelling("quota", "quote"));
    }
}
