//! Drives the tag filter over a whole text.

use std::ops::Range;
use std::sync::Arc;

use super::matcher::TagMatcher;
use super::sink::{Removal, TagSink};
use super::stream::TagFilter;
use crate::guard::ending::{Ending, Reasoning};
use crate::guard::finding::Rule;
use crate::guard::profile::TagRole;
use crate::guard::text::{Cursor, Lexer, TagContext};

/// A tag or block. Positions are character offsets in the text.
#[derive(Debug, Clone)]
pub struct TagSpan {
    pub rule: Rule,
    pub role: TagRole,
    pub span: Range<usize>,
    /// The text between the tags.
    pub content: Range<usize>,
    /// The number of whitespace characters after `span` that a turn removes with it.
    pub whitespace_count: usize,
}

/// What a turn would remove from `text`, in order.
#[inline]
pub fn find_tag_spans(matcher: &Arc<TagMatcher>, lexer: &Arc<Lexer>, text: &str) -> Vec<TagSpan> {
    if !matcher.contains_tag(text) {
        return Vec::new();
    }
    let mut collector =
        SpanCollector { cursor: lexer.start_stream(), position: 0, spans: Vec::new() };
    let mut filter = TagFilter::new(Arc::clone(matcher), Reasoning::Tagged);
    filter.push_text(text, &mut collector);
    filter.finish_text(Ending::Stop, &mut collector);
    collector.spans
}

struct SpanCollector {
    cursor: Cursor,
    position: usize,
    spans: Vec<TagSpan>,
}

impl TagSink for SpanCollector {
    fn get_tag_context(&self) -> TagContext {
        self.cursor.get_state().get_tag_context()
    }

    fn keep_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        let (char_count, rest) = self.cursor.skip_plain_text(text, on_char);
        self.position += char_count;
        (char_count, rest)
    }

    fn keep_char(&mut self, c: char) {
        self.cursor.consume_char(c);
        self.position += 1;
    }

    fn remove_text(&mut self, removal: Removal) {
        let start = self.position;
        self.position += removal.length;
        let content = start + removal.content.start..start + removal.content.end;
        self.spans.push(TagSpan {
            rule: removal.rule,
            role: removal.role,
            span: start..self.position,
            content,
            whitespace_count: 0,
        });
    }

    fn remove_whitespace(&mut self) {
        if let Some(tag) = self.spans.last_mut() {
            tag.whitespace_count += 1;
        }
        self.position += 1;
    }
}
