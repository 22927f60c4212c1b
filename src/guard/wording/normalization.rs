//! Converts messages and vocabulary entries to the form in which they are compared.

use foldhash::HashMap;

use crate::guard::char_class::CharClass;

/// Precedes each word of a spaced script, so that an entry matches whole words only.
pub const WORD_START: char = '<';
/// Follows each word of a spaced script.
pub const WORD_END: char = '>';
/// Replaces a punctuation character or a symbol.
pub const PUNCTUATION: char = ',';
/// Follows the `PUNCTUATION` marker of a character that ends a sentence.
pub const SENTENCE_END: char = '.';
/// Follows the `PUNCTUATION` marker of a colon.
pub const COLON: char = ':';
/// Replaces a quotation mark.
pub const QUOTE_MARK: char = '"';
/// Replaces whitespace before a character of an unspaced script.
pub const SPACE: char = ' ';
/// Replaces whitespace between a word of a spaced script and a character of an unspaced script.
pub const SCRIPT_BOUNDARY_SPACE: char = '_';

/// Lowercases `text`, maps its characters through `spelling_map` and inserts the markers above.
/// Apostrophes, invisible characters and all other whitespace are removed.
pub fn normalize_text(spelling_map: &HashMap<char, char>, text: &str) -> String {
    let mut normalized = String::with_capacity(text.len() * 2);
    let mut is_in_word = false;
    let mut follows_whitespace = false;
    let characters = text.chars().flat_map(char::to_lowercase);
    for character in characters.filter(|character| !matches!(character, '\'' | '’')) {
        let class = CharClass::from_char(character);
        if matches!(class, CharClass::Invisible | CharClass::Combining) {
            continue;
        }
        if is_in_word && !class.is_spaced_word() {
            normalized.push(WORD_END);
        }
        if class.is_unspaced_word() && follows_whitespace {
            match normalized.chars().next_back() {
                None | Some(PUNCTUATION | SENTENCE_END | COLON) => {}
                Some(WORD_END) => normalized.push(SCRIPT_BOUNDARY_SPACE),
                Some(_) => normalized.push(SPACE),
            }
        }
        if !is_in_word && class.is_spaced_word() {
            normalized.push(WORD_START);
        }
        is_in_word = class.is_spaced_word();
        follows_whitespace = class.is_space();
        match class {
            _ if class.is_word() => {
                normalized.push(spelling_map.get(&character).copied().unwrap_or(character))
            }
            CharClass::SymmetricQuote(_) | CharClass::OpenQuote(_) | CharClass::CloseQuote(_) => {
                normalized.push(QUOTE_MARK)
            }
            CharClass::Dash | CharClass::Asterisk | CharClass::Slash if character.is_ascii() => {}
            _ if matches!(character, '.' | '!' | '?' | '。' | '！' | '？' | '\n') => {
                normalized.extend([PUNCTUATION, SENTENCE_END])
            }
            _ if matches!(character, ':' | '：') => normalized.extend([PUNCTUATION, COLON]),
            _ if !class.is_space() => normalized.push(PUNCTUATION),
            _ => {}
        }
    }
    normalized.extend(is_in_word.then_some(WORD_END));
    normalized
}
