//! The text of a stream that is neither released nor dropped yet.

use std::ops::Range;

use crate::guard::finding::Rule;

/// Positions are character offsets in the input.
#[derive(Default)]
pub struct HoldBuffer {
    /// The number of characters received.
    position: usize,
    held: String,
    held_char_count: usize,
    /// The held text starts a line.
    follows_line_break: bool,
    /// Released text that the caller has not collected.
    output: String,
    /// The line breaks at the end of the released text.
    trailing_line_breaks: usize,
    /// The line breaks that are still dropped with a comment, so that it leaves no empty lines.
    pending_line_breaks: usize,
    dropped_spans: Vec<(Rule, Range<usize>)>,
}

impl HoldBuffer {
    pub fn get_position(&self) -> usize {
        self.position
    }

    pub fn get_held_start(&self) -> usize {
        self.position - self.held_char_count
    }

    pub fn count_held_chars(&self) -> usize {
        self.held_char_count
    }

    pub fn follows_line_break(&self) -> bool {
        self.follows_line_break
    }

    /// Whether nothing is held, and `text` continues a line whose text was released.
    #[inline(always)]
    pub fn is_in_released_line(&self, text: &str) -> bool {
        self.held_char_count + self.trailing_line_breaks + self.pending_line_breaks == 0
            && !self.follows_line_break
            && !text.starts_with('\n')
    }

    pub fn get_dropped_spans(&self) -> &[(Rule, Range<usize>)] {
        &self.dropped_spans
    }

    pub fn get_output(&mut self) -> &mut String {
        &mut self.output
    }

    /// Accounts for characters that the caller has released without buffering them.
    #[inline(always)]
    pub fn skip_chars(&mut self, char_count: usize) {
        self.position += char_count;
    }

    pub fn push_text(&mut self, text: &str, char_count: usize) {
        self.held.push_str(text);
        self.held_char_count += char_count;
        self.position += char_count;
    }

    /// The start of the indentation before `position`, or `position` if other text precedes it on its line.
    pub fn find_indent_start(&self, position: usize) -> usize {
        let preceding = &self.held[..self.count_bytes_before(position)];
        let trimmed = preceding.trim_end_matches([' ', '\t']);
        let starts_line =
            if trimmed.is_empty() { self.follows_line_break } else { trimmed.ends_with('\n') };
        if starts_line { position - (preceding.len() - trimmed.len()) } else { position }
    }

    pub fn release_until(&mut self, position: usize) {
        while self.pending_line_breaks > 0 && self.get_held_start() < position {
            match self.held.as_bytes()[0] {
                b'\r' => {}
                b'\n' => self.pending_line_breaks -= 1,
                _ => {
                    self.pending_line_breaks = 0;
                    break;
                }
            }
            self.drop_until(self.get_held_start() + 1, Rule::Chain);
        }
        let text = &self.held[..self.count_bytes_before(position)];
        let trimmed_length = text.trim_end().len();
        if trimmed_length > 0 {
            self.trailing_line_breaks = 0;
        }
        self.trailing_line_breaks += text[trimmed_length..].matches('\n').count();
        self.output.push_str(text);
        self.remove_held_text(position, text.len());
    }

    /// Drops comment text, and as many of the next line breaks as preceded the comment.
    pub fn drop_comment_until(&mut self, position: usize) {
        self.drop_until(position, Rule::Chain);
        self.pending_line_breaks = self.trailing_line_breaks;
    }

    pub fn drop_until(&mut self, position: usize, rule: Rule) {
        let start = self.get_held_start();
        self.remove_held_text(position, self.count_bytes_before(position));
        match self.dropped_spans.last_mut() {
            _ if position <= start => {}
            Some((last_rule, span)) if *last_rule == rule && span.end == start => {
                span.end = position
            }
            _ => self.dropped_spans.push((rule, start..position)),
        }
    }

    /// Removes the held text before `position`, which has `byte_count` bytes.
    fn remove_held_text(&mut self, position: usize, byte_count: usize) {
        if byte_count > 0 {
            self.follows_line_break = self.held[..byte_count].ends_with('\n');
            self.held_char_count = self.position - position;
            self.held.drain(..byte_count);
        }
    }

    fn count_bytes_before(&self, position: usize) -> usize {
        if position == self.position {
            return self.held.len();
        }
        let char_count = position.saturating_sub(self.get_held_start());
        self.held.char_indices().nth(char_count).map_or(self.held.len(), |(offset, _)| offset)
    }
}
