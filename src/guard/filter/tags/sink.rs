//! The interface between the tag filter and its driver.

use std::ops::Range;

use crate::guard::finding::Rule;
use crate::guard::profile::TagRole;
use crate::guard::text::TagContext;

/// A tag or block that the filter has removed. Lengths and offsets are in characters.
#[derive(Debug, Clone)]
pub struct Removal {
    pub rule: Rule,
    pub role: TagRole,
    pub length: usize,
    /// The text between the tags, from the start of the removal.
    pub content: Range<usize>,
}

impl Removal {
    pub fn from_tag(rule: Rule, role: TagRole, text: &str) -> Self {
        let length = text.chars().count();
        Self { rule, role, length, content: length..length }
    }
}

/// Receives every character of the input once and in order, as kept or as removed.
pub trait TagSink {
    /// The Markdown context after the kept text.
    fn get_tag_context(&self) -> TagContext;

    /// Keeps a prefix of `text` in which no tag starts, which may be empty, and calls `on_char` with the
    /// index of each character. Returns their number and the rest of `text`.
    fn keep_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str);

    /// The same at the start of a chunk, where the caller outputs the prefix itself.
    fn bypass_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        self.keep_plain_text(text, on_char)
    }

    fn keep_char(&mut self, c: char);

    fn remove_text(&mut self, removal: Removal);

    /// Removes one whitespace character that follows the last removal.
    fn remove_whitespace(&mut self);
}
