//! The tags and pattern matches of a stored reply.

use std::borrow::Cow;
use std::ops::Range;

use super::filter::patterns::find_pattern_matches;
use super::filter::tags::{find_tag_deletions, find_tag_spans};
use super::filter::{Deletion, KeptText};
use super::handle::Guard;
use super::text::OffsetMapper;

/// Spans are in bytes of the stored text.
#[derive(Default)]
pub struct StoredMarkers {
    /// What the view deletes. They are not sorted and can overlap.
    pub deletions: Vec<Deletion>,
    /// What the tag filter of a turn would remove. It includes the blocks that the view keeps.
    tag_spans: Vec<Range<usize>>,
}

impl StoredMarkers {
    pub fn iter_deleted_spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.deletions.iter().map(|deletion| deletion.span.clone())
    }

    /// The spans that a filter after the tag filter must not see.
    pub fn iter_invisible_spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.tag_spans.iter().cloned().chain(self.iter_deleted_spans())
    }
}

impl Guard {
    /// False only if [`Self::find_markers`] finds nothing in `text`.
    #[inline]
    pub(super) fn may_contain_markers(&self, text: &str) -> bool {
        let patterns = self.get_pattern_matcher();
        self.get_tag_matcher().contains_tag(text)
            || patterns.is_some_and(|patterns| patterns.find_start(None, text).is_some())
    }

    /// Finds the markers of `text`. Tool markup is not deleted if `keeps_markup` returns true.
    #[inline]
    pub(super) fn find_markers(
        &self,
        text: &str,
        keeps_markup: impl FnOnce() -> bool,
    ) -> StoredMarkers {
        let mut markers = StoredMarkers::default();
        let tags = find_tag_spans(self.get_tag_matcher(), self.get_lexer(), text);
        if !tags.is_empty() {
            let mut offsets = OffsetMapper::new(text);
            let spans = tags.iter().map(|tag| tag.span.start..tag.span.end + tag.whitespace_count);
            markers.tag_spans = spans.map(|span| offsets.get_byte_span(span)).collect();
            markers.deletions = find_tag_deletions(text, &tags, keeps_markup());
        }
        if let Some(matcher) = self.get_pattern_matcher() {
            let visible = KeptText::new(Cow::Borrowed(text), markers.tag_spans.iter().cloned());
            let matches = find_pattern_matches(matcher, self.get_lexer(), &visible.text);
            markers.deletions.extend(visible.to_stored_deletions(matches));
        }
        markers
    }
}
