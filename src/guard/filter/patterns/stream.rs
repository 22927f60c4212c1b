//! The pattern filter's state machine.

use std::sync::Arc;

use super::matcher::{PatternMatcher, Searchers};
use super::search::{MAX_MATCH_LENGTH, SearchInput, SearchResult, Searcher};
use crate::guard::ending::Ending;
use crate::guard::finding::{Finding, Rule};
use crate::guard::profile::{Pattern, PatternAction};
use crate::guard::text::Position;

/// Receives the text that the pattern filter keeps.
pub trait PatternSink {
    /// Whether the character after the kept text is in inline or fenced code.
    fn is_in_delimited_code(&self) -> bool;

    fn keep_text(&mut self, text: &str);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    Searching,
    /// A match was removed at the start of a line, so a line break that follows goes too.
    AtEmptyLine,
    /// A `stop` pattern has matched.
    Stopped,
}

/// Removes the matches from the text of one round or message, and passes the rest to a [`PatternSink`].
pub struct PatternFilter {
    matcher: Arc<PatternMatcher>,
    /// The input from the first character that can still be part of a match.
    pending: String,
    state: FilterState,
}

struct FilterState {
    mode: Mode,
    /// The position of the first character that is neither kept nor removed.
    position: Position,
    last_kept_byte: Option<u8>,
    /// Empty until the first candidate.
    searchers: Searchers,
    /// Overlong candidates that start before this character offset overlap one that was reported.
    reported_overlong_end: usize,
    findings: Vec<Finding>,
}

impl PatternFilter {
    pub fn new(matcher: Arc<PatternMatcher>) -> Self {
        let state = FilterState {
            mode: Mode::Searching,
            position: Position::default(),
            last_kept_byte: None,
            searchers: Searchers::new(),
            reported_overlong_end: 0,
            findings: Vec::new(),
        };
        Self { matcher, pending: String::new(), state }
    }

    pub fn is_stopped(&self) -> bool {
        self.state.mode == Mode::Stopped
    }

    /// Whether it holds nothing and keeps all text up to the next candidate.
    pub fn is_idle(&self) -> bool {
        self.state.mode == Mode::Searching && self.pending.is_empty()
    }

    /// The findings in order, with spans in characters of the input.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.state.findings)
    }

    pub fn push_text(&mut self, text: &str, sink: &mut impl PatternSink) {
        if self.pending.is_empty() {
            self.pending.push_str(self.state.filter_text(&self.matcher, text, false, sink));
        } else {
            self.pending.push_str(text);
            let rest_length =
                self.state.filter_text(&self.matcher, &self.pending, false, sink).len();
            self.pending.drain(..self.pending.len() - rest_length);
        }
    }

    pub fn finish_text(&mut self, ending: Ending, sink: &mut impl PatternSink) {
        let text = std::mem::take(&mut self.pending);
        if !ending.is_abort() {
            self.state.filter_text(&self.matcher, &text, true, sink);
        } else if !text.is_empty() {
            self.state.add_finding(Rule::Withheld, None);
            self.state.remove_text(&text);
        }
    }
}

impl Drop for PatternFilter {
    fn drop(&mut self) {
        if !self.state.searchers.is_empty() && !std::thread::panicking() {
            self.matcher.release_searchers(std::mem::take(&mut self.state.searchers));
        }
    }
}

impl FilterState {
    /// Returns the text that cannot be processed until more arrives.
    fn filter_text<'t>(
        &mut self,
        matcher: &PatternMatcher,
        mut text: &'t str,
        is_final: bool,
        sink: &mut impl PatternSink,
    ) -> &'t str {
        while !text.is_empty() {
            let length = match self.mode {
                Mode::Stopped => self.remove_text(text),
                Mode::AtEmptyLine if text == "\r" && !is_final => break,
                Mode::AtEmptyLine => {
                    self.mode = Mode::Searching;
                    let line_break = ["\n", "\r\n"].into_iter().find(|end| text.starts_with(end));
                    self.remove_text(line_break.unwrap_or_default())
                }
                Mode::Searching => match matcher.find_start(self.last_kept_byte, text) {
                    Some(0) => match self.resolve_candidate(matcher, text, is_final, sink) {
                        Some(length) => length,
                        None => break,
                    },
                    start => self.keep_text(&text[..start.unwrap_or(text.len())], sink),
                },
            };
            text = &text[length..];
        }
        text
    }

    /// Removes the match at the start of `text`, or else keeps one character. Returns the number of bytes
    /// consumed, or `None` if that depends on text that has not arrived.
    fn resolve_candidate(
        &mut self,
        matcher: &PatternMatcher,
        text: &str,
        is_final: bool,
        sink: &mut impl PatternSink,
    ) -> Option<usize> {
        if self.searchers.is_empty() {
            self.searchers = matcher.acquire_searchers();
        }
        let (start, previous) = (self.position, self.last_kept_byte);
        for (index, pattern) in matcher.iter_candidates(previous, text.as_bytes()[0]) {
            let (dfa, definition) = (&pattern.dfa, &pattern.definition);
            let searcher = self.searchers[index].get_or_insert_with(|| Searcher::new(dfa));
            let input = SearchInput { text, start, previous, is_final };
            match searcher.search_at(dfa, definition.action, input) {
                SearchResult::NoMatch => {}
                _ if sink.is_in_delimited_code() => break,
                SearchResult::Incomplete => return None,
                SearchResult::Match(end) => {
                    return Some(self.remove_match(definition, &text[..end.bytes - start.bytes]));
                }
                SearchResult::Overlong if start.chars < self.reported_overlong_end => {}
                SearchResult::Overlong => {
                    self.reported_overlong_end = start.chars + MAX_MATCH_LENGTH;
                    self.add_finding(Rule::OverlongMatch, Some(definition));
                }
            }
        }
        Some(self.keep_text(&text[..text.ceil_char_boundary(1)], sink))
    }

    fn remove_match(&mut self, pattern: &Pattern, text: &str) -> usize {
        let is_at_line_start = matches!(self.last_kept_byte, None | Some(b'\n'));
        self.mode = match pattern.action {
            PatternAction::Stop => Mode::Stopped,
            PatternAction::Remove if is_at_line_start && !text.ends_with('\n') => Mode::AtEmptyLine,
            PatternAction::Remove => Mode::Searching,
        };
        self.add_finding(Rule::Pattern, Some(pattern));
        self.remove_text(text)
    }

    /// Adds a finding with an empty span at the current position.
    fn add_finding(&mut self, rule: Rule, pattern: Option<&Pattern>) {
        let finding = Finding::new(rule, None, self.position.chars..self.position.chars);
        self.findings
            .push(Finding { name: pattern.map(|pattern| pattern.name.clone()), ..finding });
    }

    /// Extends the last finding over `text`, and returns its length in bytes.
    fn remove_text(&mut self, text: &str) -> usize {
        self.position.advance_by_text(text);
        if let Some(finding) = self.findings.last_mut() {
            finding.span[1] = self.position.chars;
        }
        text.len()
    }

    /// Returns the length of `text` in bytes.
    fn keep_text(&mut self, text: &str, sink: &mut impl PatternSink) -> usize {
        sink.keep_text(text);
        self.position.advance_by_text(text);
        self.last_kept_byte = text.bytes().next_back();
        text.len()
    }
}
