//! Applies the chain rule to a stream: text is released, held or dropped.

use std::ops::Range;

use super::buffer::HoldBuffer;
use super::detector::ChainDetector;
use super::fence_tail::FenceTail;
use crate::guard::char_class::is_line_end;
use crate::guard::finding::Rule;
use crate::guard::text::{Cursor, LexerState, Mode, StepOutput, TagContext, Token};

/// Bounds the dropped text that is lexed twice because it ends in the start of a label.
const MAX_SKIPPED_BYTES: usize = 32;

/// What happens to the current text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Action {
    Release,
    /// From the comment with this index on.
    Hold(usize),
    Drop,
}

/// Filters the text of one round. Positions are character offsets in the text that it is given.
pub struct ChainFilter {
    cursor: Cursor,
    detector: ChainDetector,
    buffer: HoldBuffer,
    action: Action,
    max_held_chars: usize,
    /// Tracked only while text is held or dropped.
    fence_tail: Option<FenceTail>,
    /// No name has occurred yet, so nothing is held.
    is_idle: bool,
}

impl ChainFilter {
    pub fn new(cursor: Cursor, detector: ChainDetector, max_held_chars: usize) -> Self {
        let buffer = HoldBuffer::default();
        Self {
            cursor,
            detector,
            buffer,
            action: Action::Release,
            max_held_chars,
            fence_tail: None,
            is_idle: true,
        }
    }

    pub fn get_position(&self) -> usize {
        self.buffer.get_position()
    }

    /// Whether it holds nothing and releases all text up to the next name that starts after this position.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        self.is_idle && !self.cursor.get_state().candidates.has_partial_name()
    }

    pub fn get_tag_context(&self) -> TagContext {
        self.cursor.get_state().get_tag_context()
    }

    pub fn get_dropped_spans(&self) -> &[(Rule, Range<usize>)] {
        self.buffer.get_dropped_spans()
    }

    /// The released text, which the caller clears.
    pub fn get_output(&mut self) -> &mut String {
        self.buffer.get_output()
    }

    /// The fast path: consumes leading plain text without copying it to the output. The caller
    /// releases that text itself.
    #[inline(always)]
    pub fn bypass_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        if !self.is_idle
            && (self.action != Action::Release || !self.buffer.is_in_released_line(text))
        {
            return (0, text);
        }
        // After a name, the start of a label may have to be held.
        let is_acceptable = |state: &LexerState| state.candidates.is_empty();
        let (char_count, rest) = match self.is_idle {
            true => self.cursor.skip_plain_text(text, on_char),
            false => self.cursor.skip_plain_text_if(text, on_char, is_acceptable),
        };
        self.buffer.skip_chars(char_count);
        (char_count, rest)
    }

    /// Consumes leading text that has no token and starts no tag, as [`Cursor::skip_plain_text`] does.
    pub fn push_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        // Inside a dropped comment, only a backtick or the start of a label needs a decision.
        let has_body =
            self.detector.get_open_comment().is_some_and(|comment| comment.body_start.is_some());
        if self.action == Action::Drop
            && has_body
            && self.fence_tail.is_none()
            && self.buffer.count_held_chars() == 0
        {
            let length = text.bytes().take(MAX_SKIPPED_BYTES).position(|byte| byte == b'`');
            let start = &text[..length.unwrap_or(text.floor_char_boundary(MAX_SKIPPED_BYTES))];
            let is_acceptable = |state: &LexerState| state.candidates.is_empty();
            let (char_count, rest) = self.cursor.skip_plain_text_if(start, on_char, is_acceptable);
            let (skipped, rest) = text.split_at(start.len() - rest.len());
            if char_count > 0 {
                self.buffer.push_text(skipped, char_count);
                self.apply_action(self.get_position());
            }
            return (char_count, rest);
        }
        // Any character can release held text, and indentation counts toward `max_held_chars`.
        let is_holding = self.buffer.count_held_chars() > 0 || self.action != Action::Release;
        if is_holding || (self.buffer.follows_line_break() && !self.is_idle) {
            return (0, text);
        }
        let (char_count, rest) = self.cursor.skip_plain_text(text, on_char);
        self.buffer.push_text(&text[..text.len() - rest.len()], char_count);
        self.flush_decided_text();
        (char_count, rest)
    }

    pub fn push_char(&mut self, c: char) {
        let output = self.cursor.consume_char(c);
        let position = self.get_position();
        self.buffer.push_text(c.encode_utf8(&mut [0; 4]), 1);
        self.is_idle = self.cursor.get_state().mode == Mode::Idle;
        // At a line end the tail remains for `handle_token`, if it opens code.
        self.fence_tail = if is_line_end(c) {
            self.fence_tail
                .filter(|tail| tail.is_long_enough() && self.cursor.get_state().is_in_code())
        } else {
            FenceTail::compute_next(self.fence_tail, c, position)
        };
        output.emit_tokens(position, |token| self.handle_token(token));
        self.fence_tail =
            self.fence_tail.filter(|_| self.action != Action::Release && !is_line_end(c));
        self.flush_decided_text();
    }

    /// Ends the text. If it `is_truncated`, its last comment is not closed, so length cannot complete it.
    pub fn finish_text(&mut self, is_truncated: bool) {
        if self.is_idle {
            return;
        }
        self.fence_tail = None;
        let (output, end) = (self.cursor.peek_end(), self.get_position());
        let output = StepOutput { line_end: output.line_end.filter(|_| !is_truncated), ..output };
        output.emit_tokens(end, |token| self.handle_token(token));
        self.apply_action(end);
        self.buffer.release_until(end);
    }

    /// Ends the text and releases nothing more.
    pub fn abort_text(&mut self) {
        let rule = if self.action == Action::Drop { Rule::Chain } else { Rule::Withheld };
        self.buffer.drop_until(self.get_position(), rule);
    }

    fn handle_token(&mut self, token: Token) {
        self.detector.consume_token(token);
        match token {
            Token::Label(label) if !label.properties.is_protected => {
                self.resolve_held_comment(label.start);
                self.apply_action(self.buffer.find_indent_start(label.start));
                let index = self.detector.get_comments().len() - 1;
                let comment = &self.detector.get_comments()[index];
                self.action = match self.action {
                    _ if comment.is_counted && self.detector.is_confirmed() => Action::Drop,
                    Action::Hold(first_index) => Action::Hold(first_index),
                    _ if comment.is_suspect => Action::Hold(index),
                    _ => Action::Release,
                };
            }
            Token::SentenceEnd { terminator, .. } => self.resolve_held_comment(terminator + 1),
            Token::LineEnd { position, .. } | Token::TextStart { position, .. }
                if self.detector.get_open_comment().is_none() =>
            {
                self.resolve_held_comment(position);
                if self.action == Action::Drop {
                    let last_comment = self.detector.get_comments().last();
                    let end = last_comment.map_or(position, |comment| comment.end);
                    self.apply_action(self.fence_tail.map_or(end, |tail| tail.start.min(end)));
                    self.action = Action::Release;
                }
            }
            _ => {}
        }
    }

    /// Drops or releases the held comment if the text before `position` decides that.
    fn resolve_held_comment(&mut self, position: usize) {
        let Action::Hold(index) = self.action else { return };
        let comments = self.detector.get_comments();
        let is_closed = index + 1 < comments.len() || self.detector.get_open_comment().is_none();
        let exceeds_limit = position > self.buffer.get_held_start() + self.max_held_chars;
        if exceeds_limit || (is_closed && !comments[index].is_counted) {
            self.action = Action::Release;
        } else if comments[index].is_counted && self.detector.is_confirmed() {
            self.action = Action::Drop;
        }
    }

    /// Applies the action to all text that no later character can affect.
    fn flush_decided_text(&mut self) {
        let is_full = self.buffer.count_held_chars() > self.max_held_chars;
        let mut end = self.find_undecided_start(is_full);
        let has_unlabelled_text =
            self.detector.get_unlabelled_text_start().is_some_and(|start| start < end);
        match (self.action, self.detector.get_open_comment()) {
            (Action::Hold(_), _) if is_full || has_unlabelled_text => self.action = Action::Release,
            // The line break after a label is dropped only if the comment's text follows it.
            (Action::Drop, Some(comment)) if comment.body_start.is_none() && !is_full => {
                end = end.min(comment.end);
            }
            (Action::Drop, _) if !is_full => {
                end = self.fence_tail.map_or(end, |tail| tail.start.min(end))
            }
            _ => {}
        }
        self.apply_action(end);
    }

    /// The first position at which a label that must be held can still start.
    fn find_undecided_start(&self, is_full: bool) -> usize {
        let (candidates, end) = (&self.cursor.get_state().candidates, self.get_position());
        let mut starts = candidates.iter_unprotected_lengths().map(|length| end - length);
        let first_start = starts.next().unwrap_or(end);
        if self.detector.may_buffer_label(first_start) {
            if is_full { first_start } else { self.buffer.find_indent_start(first_start) }
        } else if candidates.has_complete_name() {
            // The unresolved label can make the next one suspect. Two candidates share a start if one
            // name is a prefix of another.
            starts.find(|&start| start != first_start).unwrap_or(end)
        } else {
            end
        }
    }

    fn apply_action(&mut self, end: usize) {
        match self.action {
            Action::Release => self.buffer.release_until(end),
            Action::Drop => self.buffer.drop_comment_until(end),
            Action::Hold(_) => {}
        }
    }
}
