//! `loop.turn`: reports the loops of a stream, and drops their later copies if the profile says so.

use std::sync::Arc;

use super::loop_detector::{LoopContext, LoopDetector};
use super::periods::{MAX_LOOKBACK, Window};
use crate::guard::ending::Ending;
use crate::guard::finding::{Finding, Rule};
use crate::guard::text::{Lexer, Position};

/// Enough for a short reply.
const INITIAL_CAPACITY: usize = 1024;
/// A longer buffer is shortened to the [`MAX_LOOKBACK`].
const MAX_BUFFER_LENGTH: usize = 1 << 16;

/// Filters the text of one round. Offsets are in bytes of the text that it is given.
pub struct LoopFilter {
    /// The end of the input, from `buffer_start` on.
    buffer: String,
    /// Text passes unexamined while `buffer` is shorter than this.
    next_event_length: usize,
    buffer_start: usize,
    detector: LoopDetector,
    lexer: Arc<Lexer>,
    preceding_texts: Option<Arc<[String]>>,
    drops_copies: bool,
    /// The buffer is never shortened.
    keeps_input: bool,
    /// The length of the partial copy at the end of `buffer`, if it is held.
    held_length: usize,
    /// The last offset that was converted to characters.
    counted_end: Position,
    output: String,
    findings: Vec<Finding>,
}

impl LoopFilter {
    #[inline]
    pub fn new(
        lexer: Arc<Lexer>,
        preceding_texts: Option<Arc<[String]>>,
        drops_copies: bool,
        keeps_input: bool,
    ) -> Self {
        let detector = LoopDetector::new();
        Self {
            buffer: String::with_capacity(INITIAL_CAPACITY),
            next_event_length: detector.get_next_event(),
            buffer_start: 0,
            detector,
            lexer,
            preceding_texts,
            drops_copies,
            keeps_input,
            held_length: 0,
            counted_end: Position::default(),
            output: String::new(),
            findings: Vec::new(),
        }
    }

    pub fn keeps_input(&self) -> bool {
        self.keeps_input
    }

    /// The end of the input: at least [`MAX_LOOKBACK`] bytes, less one character, or all of it.
    #[inline(always)]
    pub fn get_input(&self) -> &str {
        &self.buffer
    }

    /// All of the input, if it was kept. No text may follow.
    pub fn take_input(&mut self) -> Option<String> {
        self.keeps_input.then(|| std::mem::take(&mut self.buffer))
    }

    pub fn is_in_loop(&self) -> bool {
        self.detector.get_open_loop().is_some()
    }

    /// The findings in order, with spans in characters of the input.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }

    /// Returns the text that `text` releases.
    #[inline(always)]
    pub fn push_text<'a>(&'a mut self, text: &'a str) -> &'a str {
        self.buffer.push_str(text);
        if self.buffer.len() < self.next_event_length {
            return text;
        }
        self.filter_new_text(text.len());
        if self.drops_copies { &self.output } else { text }
    }

    /// Returns the text that `ending` releases.
    pub fn finish_text(&mut self, ending: Ending) -> &str {
        let held = &self.buffer[self.buffer.len() - self.held_length..];
        if !ending.is_abort() || held.is_empty() {
            return held;
        }
        let start = self.counted_end.chars;
        self.findings.push(Finding::new(Rule::Withheld, None, start..start + held.chars().count()));
        ""
    }

    #[inline(never)]
    fn filter_new_text(&mut self, new_length: usize) {
        let window = Window { text: &self.buffer, start: self.buffer_start };
        let preceding_texts = self.preceding_texts.as_deref().unwrap_or_default();
        let context = LoopContext { lexer: &self.lexer, preceding_texts };
        let mut count_chars_before = |offset: usize| {
            self.counted_end.advance_by_text(window.get_text(self.counted_end.bytes..offset));
            self.counted_end.chars
        };
        let mut decided_end = window.get_end() - new_length - self.held_length;
        self.output.clear();
        loop {
            let was_in_loop = self.detector.get_open_loop().is_some();
            let closed = self.detector.find_closed_loop(window, &context);
            let Some(found) = closed.or(self.detector.get_open_loop()) else { break };
            if !was_in_loop {
                let position = count_chars_before(found.run.confirmed_end);
                self.findings.push(Finding::new(Rule::Loop, None, position..position));
            }
            if let Some(finding) = self.findings.last_mut().filter(|_| self.drops_copies) {
                let dropped_start = found.run.confirmed_end.max(decided_end);
                self.output.push_str(window.get_text(decided_end..dropped_start));
                decided_end = found.get_last_copy_end();
                finding.span[1] = count_chars_before(decided_end);
            }
            if closed.is_none() {
                break;
            }
        }
        if self.drops_copies {
            let rest = window.get_text(decided_end..window.get_end());
            let (held, released) = if self.is_in_loop() { (rest, "") } else { ("", rest) };
            self.output.push_str(released);
            self.held_length = held.len();
        }
        if self.buffer.len() > MAX_BUFFER_LENGTH && !self.keeps_input {
            self.shorten_buffer();
        }
        self.next_event_length = self.detector.get_next_event() - self.buffer_start;
    }

    fn shorten_buffer(&mut self) {
        let window = Window { text: &self.buffer, start: self.buffer_start };
        let start = window.ceil_char_boundary(window.get_end() - MAX_LOOKBACK);
        self.detector.skip_until(start, window, &self.lexer);
        if self.counted_end.bytes < start {
            self.counted_end.advance_by_text(window.get_text(self.counted_end.bytes..start));
        }
        self.buffer.drain(..start - self.buffer_start);
        self.buffer.shrink_to(2 * MAX_BUFFER_LENGTH);
        self.buffer_start = start;
    }
}
