//! Parses the constant start of a marker: a label, a time stamp or a short symbolic prefix.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::token::{FIELD_SEPARATORS, Token, TokenKind, is_key_separator, tokenize};

const MAX_HEAD_BYTES: usize = 160;
const MAX_LABEL_HALF_WORDS: usize = 8;
/// The symbols with which ordinary prose and Markdown start a line.
const PROSE_SYMBOLS: &str = "\"'“‘„«「『¿¡(（*_-—–+•|`$\\.…,;:)]}";
/// The words that may stand between the numbers of a date.
const DATE_WORDS: [&str; 16] =
    ["T", "Z", "at", "UTC", "st", "nd", "rd", "th", "de", "年", "月", "日", "时", "時", "分", "秒"];

/// The first tokens of a line or of a group's body.
pub struct Head<'a>(Vec<Token<'a>>);

impl<'a> Head<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(tokenize(&text[..text.floor_char_boundary(MAX_HEAD_BYTES)]).collect())
    }

    pub fn get_tokens(&self) -> &[Token<'a>] {
        &self.0
    }

    /// Returns the tokens up to and including the first key separator, as in `Luna (happy):`.
    pub fn find_label(&self) -> Option<&[Token<'a>]> {
        let is_postscript =
            |index| self.0[..=index].iter().map(|token| token.text).eq(["P", ".", "S", "."]);
        let is_end = |index| is_key_separator(&self.0, index) || is_postscript(index);
        let label = &self.0[..=self.find_separator(0, is_end)?];
        label
            .iter()
            .any(|token| !matches!(token.kind, TokenKind::Symbol | TokenKind::Space))
            .then_some(label)
    }

    /// Returns the tokens that identify a marker: its label, or else all up to its first word.
    pub fn get_name(&self) -> &[Token<'a>] {
        self.find_label().unwrap_or_else(|| self.take_half_words(2))
    }

    /// Returns the tokens up to the end of the first two words, or of the first if no word follows.
    pub fn get_leading_words(&self) -> &[Token<'a>] {
        let (one, two) = (self.take_half_words(2), self.take_half_words(4));
        let is_phrase = two[one.len()..]
            .iter()
            .all(|token| matches!(token.kind, TokenKind::Word | TokenKind::Space));
        if is_phrase { two } else { one }
    }

    fn take_half_words(&self, count: usize) -> &[Token<'a>] {
        let mut total = 0;
        let index = self.0.iter().position(|token| {
            total += token.count_half_words();
            total >= count
        });
        &self.0[..index.map_or(self.0.len(), |index| index + 1)]
    }

    /// Returns the byte length of a prefix such as `14:02 -`, `Luna:`, `mood: calm |` or `id=7`.
    pub fn measure_prefix(&self) -> Option<usize> {
        let last = self.find_timestamp_end().or_else(|| self.find_fields_end());
        Some(self.0[last.or_else(|| self.find_symbolic_end())?].end)
    }

    /// Returns the byte length of a prefix that a space ends. In `🌙 Note:`, the label may be text.
    pub fn measure_symbolic_prefix(&self) -> Option<usize> {
        Some(self.0[self.find_symbolic_end()?].end)
    }

    /// Returns the byte length of a separator at the start, such as the `:` after `[Luna]`.
    pub fn measure_separator(&self) -> usize {
        self.skip_separator(0).map_or(0, |index| self.0[index].end)
    }

    /// Returns the index of a separator that is at `start` or follows a space there.
    fn skip_separator(&self, start: usize) -> Option<usize> {
        let index = start + usize::from(self.0.get(start)?.kind == TokenKind::Space);
        let token = self.0.get(index)?;
        (token.is_symbol_in(FIELD_SEPARATORS) || token.is_symbol_in(":：—–-")).then_some(index)
    }

    /// Returns the first index from `start` for which `is_end` holds, outside brackets and before
    /// the text turns out to be a sentence.
    fn find_separator(&self, start: usize, is_end: impl Fn(usize) -> bool) -> Option<usize> {
        let (mut depth, mut half_words) = (0, 0);
        for (index, token) in self.0.iter().enumerate().skip(start) {
            depth +=
                i32::from(token.is_symbol_in("([（【")) - i32::from(token.is_symbol_in(")]）】"));
            if depth > 0 {
                continue;
            }
            half_words += token.count_half_words();
            let follows_number = index > 0 && self.0[index - 1].kind == TokenKind::Number;
            let follows_word = self.0[..index]
                .last()
                .is_some_and(|previous| !previous.is_value() && previous.text.len() > 2);
            let is_sentence = token.is_symbol_in("!?。！？`")
                || (token.text == "." && follows_number)
                || (token.is_symbol_in(".,，") && follows_word);
            if is_sentence || half_words > MAX_LABEL_HALF_WORDS {
                return None;
            } else if is_end(index) {
                return Some(index);
            }
        }
        None
    }

    fn find_timestamp_end(&self) -> Option<usize> {
        let is_part = |token: &&Token| {
            token.is_value()
                || token.kind == TokenKind::Space
                || token.is_symbol_in(":/-.,+")
                || DATE_WORDS.contains(&token.text)
        };
        let run = &self.0[..self.0.iter().take_while(is_part).count()];
        let is_last = |token: &Token| {
            token.is_value() || ["Z", "UTC", "日", "分", "秒"].contains(&token.text)
        };
        let run = &run[..=run.iter().rposition(is_last)?];
        let is_timestamp = run[0].is_value()
            && run.iter().any(|token| token.kind == TokenKind::Number)
            && (run.iter().any(|token| token.kind == TokenKind::Calendar || token.text == ":")
                || run.iter().filter(|token| token.is_value()).count() >= 3);
        is_timestamp.then(|| self.skip_separator(run.len()).unwrap_or(run.len() - 1))
    }

    fn find_fields_end(&self) -> Option<usize> {
        let is_field_end = |index: usize| index > 0 && self.0[index].is_symbol_in(FIELD_SEPARATORS);
        let is_dash = |index: usize| {
            (2..=4).contains(&index)
                && self.0[index].is_symbol_in("—–-")
                && self.0[index - 1].kind == TokenKind::Space
        };
        let is_colon = |index: usize| self.0[index].text != "=" && is_key_separator(&self.0, index);
        let mut end = self
            .find_separator(0, |index| is_colon(index) || is_field_end(index) || is_dash(index))?;
        while let Some(next) = self.find_separator(end + 1, is_field_end) {
            end = next;
        }
        // The emphasis of `**Luna:**` closes after the colon.
        let closes_emphasis = |token: &&Token| {
            token.is_symbol_in("*_") && self.0[..end].iter().any(|other| other.text == token.text)
        };
        Some(end + self.0[end + 1..].iter().take_while(closes_emphasis).count())
    }

    /// Finds a prefix that a space ends: an emoji, `@luna`, `id=7` or an identifier.
    fn find_symbolic_end(&self) -> Option<usize> {
        let length = self.0.iter().position(|token| token.kind == TokenKind::Space)?;
        let (first, chunk) = (self.0.first()?, &self.0[..length]);
        let is_symbolic = match first.kind {
            TokenKind::Emoji => return Some(0),
            TokenKind::Identifier => true,
            TokenKind::Symbol if first.is_symbol_in("#>") => {
                chunk.iter().any(|token| token.text != "#") && length > 1
            }
            TokenKind::Symbol => !first.is_symbol_in(PROSE_SYMBOLS),
            _ => first.text.len() > 1 && chunk.iter().any(|token| token.text == "="),
        };
        length.checked_sub(1).filter(|_| is_symbolic)
    }
}

/// Hashes the shapes of `tokens`, without the text in parentheses after a word.
pub fn hash_shapes(tokens: &[Token]) -> u64 {
    let (mut hasher, mut depth, mut has_word) = (FixedState::default().build_hasher(), 0, false);
    for token in tokens {
        depth -= i32::from(depth > 0 && token.is_symbol_in(")]）】"));
        if depth == 0 {
            token.get_shape().hash(&mut hasher);
        }
        has_word |= token.kind == TokenKind::Word;
        depth += i32::from(has_word && token.is_symbol_in("([（【"));
    }
    hasher.finish()
}

/// Returns the letters of `tokens` before any parenthesis in lower case, for a vocabulary lookup.
pub fn normalize_name(tokens: &[Token]) -> String {
    let from_first_word = tokens.iter().skip_while(|token| token.kind != TokenKind::Word);
    let name = from_first_word.take_while(|token| !token.is_symbol_in("(（"));
    name.filter(|token| token.kind == TokenKind::Word)
        .map(|token| token.text.to_lowercase())
        .collect()
}
