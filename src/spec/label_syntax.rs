//! Conservative tests on the text around a name. They share no code with the guard's lexer.

use std::ops::Range;

/// The number of characters before a name that are searched for a sentence boundary.
const MAX_DECORATION_LENGTH: usize = 32;

/// Whether `character` belongs to a script without spaces between words: Han or kana.
pub fn is_unspaced_letter(character: char) -> bool {
    character.is_alphabetic()
        && matches!(character, '\u{3041}'..='\u{30fa}' | '\u{3400}'..='\u{9fff}')
}

/// Whether `character` is a letter or digit of a script with spaces between words.
pub fn is_spaced_letter(character: char) -> bool {
    character.is_alphanumeric() && !is_unspaced_letter(character)
}

/// Whether a sentence certainly can start at `index`. `false` includes every undecided position.
pub fn is_sentence_start(chars: &[char], index: usize) -> bool {
    let preceding = chars[..index].iter().rev().take(MAX_DECORATION_LENGTH);
    let start = index - preceding.take_while(|&&c| " \t*[(（【".contains(c)).count();
    match chars[..start] {
        [] | [.., '\n' | '。' | '！' | '？' | '“' | '「' | '『'] => true,
        [.., letter, '.' | '!' | '?'] if letter.is_alphabetic() => chars[start] == ' ',
        // A bullet, a block quote or a list number at the start of a line.
        ['-' | '>'] | [.., '\n', '-' | '>'] => chars[start] == ' ',
        ['0'..='9', '.'] | [.., '\n', '0'..='9', '.'] => chars[start] == ' ',
        _ => false,
    }
}

/// What separates a name from the text after it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    /// A colon, possibly after padding, a number, emphasis or a closing bracket.
    Colon,
    /// Spaces before a letter.
    Space,
    /// Any other whitespace, or the end of the text.
    OtherWhitespace,
    /// Any other character.
    Other,
}

impl Separator {
    /// Classifies the text after the name at `span`.
    pub fn from_name(chars: &[char], span: &Range<usize>) -> Self {
        let rest = &chars[span.end..];
        let is_space = |c: char| " \t\u{3000}".contains(c);
        let is_suffix =
            |c: char| is_space(c) || c.is_ascii_digit() || "*_#])）】\u{200b}".contains(c);
        let suffix_length = rest.iter().take_while(|&&c| is_suffix(c)).count();
        match (&rest[..suffix_length], &rest[suffix_length..]) {
            // A time of day, as in ` 10:30`.
            ([' ', .., '0'..='9'], [':' | '：', '0'..='9', ..]) => Self::OtherWhitespace,
            (_, [':' | '：', ..]) => Self::Colon,
            (suffix @ [_, ..], [next, ..])
                if suffix.iter().all(|&c| is_space(c)) && next.is_alphabetic() =>
            {
                Self::Space
            }
            _ if rest.iter().find(|c| !c.is_ascii_digit()).is_none_or(|c| c.is_whitespace()) => {
                Self::OtherWhitespace
            }
            _ => Self::Other,
        }
    }
}
