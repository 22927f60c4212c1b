//! `replay.turn` and `replay.view`: drops the sentences that are in a [`SentenceIndex`].

use std::borrow::Borrow;
use std::sync::Arc;

use super::sentence_index::SentenceIndex;
use super::sentences::SentenceScanner;
use crate::guard::char_class::is_line_end;
use crate::guard::ending::Ending;
use crate::guard::filter::deletion::Deletion;
use crate::guard::finding::{Finding, Rule};
use crate::guard::text::Lexer;

/// Longer indentation, in bytes, is released before the sentence that follows it is known.
const MAX_HELD_INDENT: usize = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// The next or current sentence is held, with its indentation.
    Holding,
    /// The start of the current sentence was released.
    Flowing,
    /// In the whitespace after a dropped sentence.
    Dropping {
        /// The line breaks that still go with it, so that it leaves no empty line.
        line_break_count: usize,
        is_on_same_line: bool,
    },
}

/// Filters the text of one round or message.
pub struct ReplayFilter<I> {
    index: I,
    scanner: SentenceScanner,
    mode: Mode,
    held: String,
    /// The number of characters that are released or dropped.
    position: usize,
    /// The line breaks at the end of the released text; `usize::MAX` before any text.
    trailing_line_breaks: usize,
    output: String,
    findings: Vec<Finding>,
}

impl<I: Borrow<SentenceIndex>> ReplayFilter<I> {
    pub fn new(lexer: &Arc<Lexer>, index: I) -> Self {
        Self {
            index,
            scanner: SentenceScanner::new(lexer),
            mode: Mode::Holding,
            held: String::new(),
            position: 0,
            trailing_line_breaks: usize::MAX,
            output: String::new(),
            findings: Vec::new(),
        }
    }

    /// The findings in order, with spans in characters of the input.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        std::mem::take(&mut self.findings)
    }

    /// Returns the text that `text` releases.
    pub fn push_text(&mut self, text: &str) -> &str {
        self.output.clear();
        text.chars().for_each(|c| self.push_char(c));
        let may_be_replay = self.mode == Mode::Holding
            && self.scanner.may_be_eligible()
            && self.index.borrow().contains_prefix(&self.held);
        if self.scanner.is_in_sentence() && !may_be_replay {
            self.release_held_text();
            self.mode = Mode::Flowing;
        }
        &self.output
    }

    /// Returns the text that `ending` releases.
    pub fn finish_text(&mut self, ending: Ending) -> &str {
        self.output.clear();
        if ending.is_abort() {
            self.drop_held_text(Rule::Withheld);
        } else {
            let is_eligible = self.scanner.finish_text() == Some(true);
            self.end_sentence(is_eligible);
        }
        &self.output
    }

    fn push_char(&mut self, c: char) {
        if let Some(is_eligible) = self.scanner.consume_char(c) {
            self.end_sentence(is_eligible);
        }
        self.held.push(c);
        if !self.scanner.is_in_sentence() {
            self.handle_whitespace(c);
        } else if self.mode != Mode::Flowing {
            self.mode = Mode::Holding;
        }
    }

    fn end_sentence(&mut self, is_eligible: bool) {
        let is_whole = self.mode == Mode::Holding;
        if is_eligible && is_whole && self.index.borrow().contains_sentence(&self.held) {
            self.drop_held_text(Rule::ReplayedSentence);
            let line_break_count = self.trailing_line_breaks;
            self.mode = Mode::Dropping { line_break_count, is_on_same_line: true };
        } else {
            self.release_held_text();
            self.mode = Mode::Holding;
        }
    }

    /// Handles whitespace between sentences, which is the last held character.
    fn handle_whitespace(&mut self, c: char) {
        match self.mode {
            Mode::Dropping { line_break_count: count @ 1.., .. } if is_line_end(c) => {
                self.drop_held_text(Rule::ReplayedSentence);
                let line_break_count = count - usize::from(c != '\r');
                self.mode = Mode::Dropping { line_break_count, is_on_same_line: false };
            }
            Mode::Dropping { is_on_same_line: true, .. } if !is_line_end(c) => {
                self.drop_held_text(Rule::ReplayedSentence)
            }
            _ if is_line_end(c)
                || self.trailing_line_breaks == 0
                || self.held.len() > MAX_HELD_INDENT =>
            {
                self.release_held_text();
                self.mode = Mode::Holding;
            }
            _ => {}
        }
    }

    fn release_held_text(&mut self) {
        let text = self.held.trim_end();
        let line_break_count = self.held[text.len()..].matches('\n').count();
        let earlier_count = if text.is_empty() { self.trailing_line_breaks } else { 0 };
        self.trailing_line_breaks = earlier_count.saturating_add(line_break_count);
        self.position += self.held.chars().count();
        self.output.push_str(&self.held);
        self.held.clear();
    }

    fn drop_held_text(&mut self, rule: Rule) {
        let start = self.position;
        self.position += self.held.chars().count();
        match self.findings.last_mut() {
            _ if self.held.is_empty() => {}
            // Whitespace belongs to the finding of its sentence.
            Some(last) if last.rule == rule && self.held.trim().is_empty() => {
                last.span[1] = self.position
            }
            _ => self.findings.push(Finding::new(rule, None, start..self.position)),
        }
        self.held.clear();
    }
}

/// The sentences of `text` that are in `index`, in order.
pub fn find_replay_deletions(
    lexer: &Arc<Lexer>,
    index: &SentenceIndex,
    text: &str,
) -> Vec<Deletion> {
    let mut filter = ReplayFilter::new(lexer, index);
    filter.push_text(text);
    filter.finish_text(Ending::Stop);
    Deletion::from_findings(filter.take_findings(), text)
}
