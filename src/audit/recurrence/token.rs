//! Splits text into tokens, and classifies those whose value varies between copies of a marker.

use std::sync::LazyLock;

use foldhash::HashSet;
use unicode_properties::UnicodeEmoji;

use crate::guard::CharClass;

/// Characters that separate the fields of a status line.
pub const FIELD_SEPARATORS: &str = "|｜│>»›→·•";
pub const TERMINATORS: &str = ".!?。！？…~～؟।";
const MAX_CALENDAR_WORD_BYTES: usize = 24;

static CALENDAR_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("calendar.txt").split_whitespace().collect());

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TokenKind {
    /// A run of letters, or one letter of an unspaced script.
    Word,
    Number,
    /// A mix of ASCII letters and digits, such as a hash.
    Identifier,
    /// The name of a month, a weekday or a half of the day, in a text with a digit.
    Calendar,
    /// A run of emoji, or a gauge.
    Emoji,
    Space,
    Symbol,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The byte offset after the token.
    pub end: usize,
}

impl<'a> Token<'a> {
    pub fn is_value(&self) -> bool {
        matches!(self.kind, TokenKind::Number | TokenKind::Identifier | TokenKind::Calendar)
    }

    pub fn is_symbol_in(&self, symbols: &str) -> bool {
        self.kind == TokenKind::Symbol && symbols.contains(self.text)
    }

    /// Returns a text that is equal for tokens that differ only in their value.
    pub fn get_shape(&self) -> &'a str {
        match self.kind {
            TokenKind::Word | TokenKind::Symbol => self.text,
            TokenKind::Number | TokenKind::Identifier => "0",
            TokenKind::Calendar => "1",
            TokenKind::Emoji => "2",
            TokenKind::Space => " ",
        }
    }

    /// Returns the length in half words: a letter of an unspaced script counts 1, a word 2.
    pub fn count_half_words(&self) -> usize {
        match self.kind {
            TokenKind::Word if self.text.starts_with(is_unspaced_letter) => 1,
            TokenKind::Word => 2,
            _ => 0,
        }
    }
}

pub fn is_unspaced_letter(c: char) -> bool {
    !c.is_ascii() && c.is_alphabetic() && CharClass::from_char(c).is_unspaced_word()
}

pub fn is_emoji(c: char) -> bool {
    // The first two tests only spare most text the table lookup.
    !c.is_ascii() && !('\u{3300}'..'\u{fe00}').contains(&c) && c.is_emoji_char_or_emoji_component()
}

/// Whether `c` is an emoji or part of a gauge such as `██░░` or `★★☆`.
fn is_pictogram(c: char) -> bool {
    matches!(c, '▀'..='◿' | '★' | '☆' | '♡') || is_emoji(c)
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn has_letter(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

/// Whether `tokens[index]` is a `:` or `=` between a key and its value, unlike in `14:02` or a URL.
pub fn is_key_separator(tokens: &[Token], index: usize) -> bool {
    let Some(previous) = tokens[..index].last() else { return false };
    let is_inside_value = tokens.get(index + 1).is_some_and(|next| {
        (previous.is_value() && next.kind == TokenKind::Number) || next.is_symbol_in("/\\")
    });
    (tokens[index].is_symbol_in(":：") && !is_inside_value)
        || (tokens[index].text == "=" && previous.kind == TokenKind::Word)
}

pub fn tokenize(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut end, may_have_date) = (0, has_digit(text));
    std::iter::from_fn(move || {
        let rest = &text[end..];
        let (kind, length) = read_token(rest, may_have_date)?;
        end += length;
        Some(Token { kind, text: &rest[..length], end })
    })
}

/// Returns the kind and byte length of the first token of `text`.
fn read_token(text: &str, may_have_date: bool) -> Option<(TokenKind, usize)> {
    let measure_run =
        |is_member: fn(char) -> bool| text.find(|c| !is_member(c)).unwrap_or(text.len());
    let first = text.chars().next()?;
    Some(if let Some(length) = measure_identifier(text) {
        (TokenKind::Identifier, length)
    } else if first.is_ascii_digit() {
        (TokenKind::Number, measure_number(text.as_bytes()))
    } else if first.is_whitespace() {
        (TokenKind::Space, measure_run(char::is_whitespace))
    } else if is_pictogram(first) {
        (TokenKind::Emoji, measure_run(is_pictogram))
    } else if is_unspaced_letter(first) {
        let mut lengths = [9, 6].into_iter().filter(|_| may_have_date);
        lengths
            .find(|&length| text.get(..length).is_some_and(|word| CALENDAR_WORDS.contains(word)))
            .map_or((TokenKind::Word, first.len_utf8()), |length| (TokenKind::Calendar, length))
    } else if first.is_alphabetic() {
        let length = measure_run(|c| c.is_alphabetic() && !is_unspaced_letter(c));
        let is_calendar = may_have_date
            && length <= MAX_CALENDAR_WORD_BYTES
            && CALENDAR_WORDS.contains(text[..length].to_lowercase().as_str());
        (if is_calendar { TokenKind::Calendar } else { TokenKind::Word }, length)
    } else {
        (TokenKind::Symbol, first.len_utf8())
    })
}

fn measure_number(bytes: &[u8]) -> usize {
    let mut length = 0;
    while let [b'0'..=b'9', ..] | [b'.' | b',', b'0'..=b'9', ..] = bytes[length..] {
        length += 1;
    }
    length
}

/// Recognises `a3f9` and `x7Kq2p`, but neither `120ms` nor the `05T14` of a date.
fn measure_identifier(text: &str) -> Option<usize> {
    let length = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let run = &text.as_bytes()[..length];
    let part_count = run.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).count();
    let is_hex = part_count >= 2 && length >= 4 && run.iter().all(u8::is_ascii_hexdigit);
    (is_hex || (part_count >= 3 && length >= 6)).then_some(length)
}
