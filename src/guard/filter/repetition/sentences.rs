//! Splits a stream into sentences with the lexer, and decides which of them can be replayed.

use std::sync::Arc;

use crate::guard::char_class::is_line_end;
use crate::guard::text::{Lexer, ProseCursor};

/// Bounds the text that a turn holds.
const MAX_SENTENCE_CHARS: usize = 4096;
const MAX_NUMBER_LENGTH: usize = 3;

/// A sentence starts at a character that is no whitespace, and ends at a sentence end or with its line.
pub struct SentenceScanner {
    prose: ProseCursor,
    /// The last character ends the sentence, unless the next one extends that end.
    follows_sentence_end: bool,
    current: Option<OpenSentence>,
}

#[derive(Clone, Copy)]
struct OpenSentence {
    starts_in_prose: bool,
    has_letter_outside_code: bool,
    char_count: usize,
}

impl SentenceScanner {
    pub fn new(lexer: &Arc<Lexer>) -> Self {
        let prose = ProseCursor::new(lexer.start_whole_text());
        Self { prose, follows_sentence_end: false, current: None }
    }

    pub fn is_in_sentence(&self) -> bool {
        self.current.is_some()
    }

    /// Whether the current sentence can still turn out to be one that can be replayed.
    pub fn may_be_eligible(&self) -> bool {
        self.current
            .is_some_and(|open| open.starts_in_prose && open.char_count <= MAX_SENTENCE_CHARS)
    }

    /// If a sentence ends before `c`, returns whether it can be replayed.
    pub fn consume_char(&mut self, c: char) -> Option<bool> {
        let was_in_code = self.prose.is_in_code();
        let output = self.prose.consume_char(c);
        let is_end = output.sentence_end.is_some();
        let follows_end = std::mem::replace(&mut self.follows_sentence_end, is_end)
            || output.previous_char_ends_sentence;
        let ends_sentence = is_line_end(c) || (follows_end && !is_end);
        let is_eligible = if ends_sentence { self.end_sentence() } else { None };
        if self.current.is_some() || !c.is_whitespace() {
            let prose = &self.prose;
            let open = self.current.get_or_insert_with(|| OpenSentence {
                starts_in_prose: !was_in_code && !prose.is_in_table() && !prose.is_in_heading(),
                has_letter_outside_code: false,
                char_count: 0,
            });
            open.has_letter_outside_code |= c.is_alphabetic() && !prose.is_in_code();
            open.char_count += 1;
        }
        is_eligible
    }

    /// Ends the text. If that ends a sentence, returns whether it can be replayed.
    pub fn finish_text(&mut self) -> Option<bool> {
        self.consume_char('\n')
    }

    fn end_sentence(&mut self) -> Option<bool> {
        // A sentence that leaves code open cannot be removed without turning that code into prose.
        let is_eligible = self.may_be_eligible() && !self.prose.is_in_code();
        self.current.take().map(|open| is_eligible && open.has_letter_outside_code)
    }
}

/// `sentence` without its indentation and list marker. It is empty if `sentence` can still become a marker.
pub fn strip_list_marker(sentence: &str) -> &str {
    let sentence = sentence.trim_start();
    let after_number = sentence.trim_start_matches(|c: char| c.is_ascii_digit());
    let after_marker = match sentence.len() - after_number.len() {
        0 => sentence.strip_prefix(['-', '*', '+', '•']),
        1..=MAX_NUMBER_LENGTH if after_number.is_empty() => return "",
        1..=MAX_NUMBER_LENGTH => after_number.strip_prefix(['.', ')', '、']),
        _ => None,
    };
    let is_marker = |rest: &&str| {
        after_number.starts_with('、') || rest.chars().next().is_none_or(|c| c == ' ')
    };
    after_marker.filter(is_marker).map_or(sentence, str::trim_start)
}
