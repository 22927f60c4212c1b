//! The result of a filter on a whole text.

use std::ops::Range;

use crate::guard::char_class::is_line_end;
use crate::guard::finding::{Finding, Rule};
use crate::guard::text::OffsetMapper;

/// A span of a text that `rule` deletes, in bytes.
#[derive(Debug, Clone)]
pub struct Deletion {
    pub rule: Rule,
    pub span: Range<usize>,
    /// See [`Finding::name`].
    pub name: Option<String>,
}

impl Deletion {
    pub fn new(rule: Rule, span: Range<usize>) -> Self {
        Self { rule, span, name: None }
    }

    /// Converts the findings of a streaming filter whose input was `text`.
    pub fn from_findings(findings: Vec<Finding>, text: &str) -> Vec<Self> {
        let mut offsets = OffsetMapper::new(text);
        let deletions =
            findings.into_iter().map(|Finding { rule, span: [start, end], name, .. }| Self {
                rule,
                span: offsets.get_byte_span(start..end),
                name,
            });
        deletions.collect()
    }

    /// Adds the preceding whitespace if the span ends its line. At the start of `text`, adds the
    /// following empty lines too. Returns whether either applies.
    pub fn extend_over_whitespace(&mut self, text: &str) -> bool {
        let previous_text_end = text[..self.span.start].trim_end().len();
        let following = &text[self.span.end..];
        if previous_text_end == 0 {
            let whitespace = &following[..following.len() - following.trim_start().len()];
            let last_line_start = whitespace
                .rfind(is_line_end)
                .map_or(0, |offset| whitespace.ceil_char_boundary(offset + 1));
            self.span = 0..self.span.end + last_line_start;
        } else if following.is_empty() || following.starts_with(is_line_end) {
            self.span.start = previous_text_end;
        } else {
            return false;
        }
        true
    }
}
