//! The text that some filters keep, as the input of the next.

use std::borrow::Cow;
use std::ops::Range;

use super::deletion::Deletion;

pub struct KeptText<'m> {
    pub text: Cow<'m, str>,
    /// For each removed span, its offset in `text` and the total bytes removed up to its end.
    gaps: Vec<(usize, usize)>,
}

impl<'m> KeptText<'m> {
    /// `removed_spans` are in bytes of `stored`, in any order, and can overlap.
    #[inline]
    pub fn new(stored: Cow<'m, str>, removed_spans: impl Iterator<Item = Range<usize>>) -> Self {
        let mut spans: Vec<_> = removed_spans.filter(|span| !span.is_empty()).collect();
        let mut gaps = Vec::with_capacity(spans.len());
        if spans.is_empty() {
            return Self { text: stored, gaps };
        }
        spans.sort_by_key(|span| span.start);
        let (mut text, mut offset) = (String::new(), 0);
        for span in spans {
            text.push_str(&stored[offset.min(span.start)..span.start]);
            offset = offset.max(span.end);
            gaps.push((text.len(), offset - text.len()));
        }
        text.push_str(&stored[offset..]);
        Self { text: Cow::Owned(text), gaps }
    }

    /// Converts a byte span of `text` to one of the stored text. Gaps at its edges are excluded.
    pub fn to_stored_span(&self, span: Range<usize>) -> Range<usize> {
        let count_removed =
            |gap_count: usize| self.gaps[..gap_count].last().map_or(0, |(_, total)| *total);
        let inner_gaps = self.find_inner_gaps(&span);
        span.start + count_removed(inner_gaps.start)..span.end + count_removed(inner_gaps.end)
    }

    /// Converts deletions in `text` to ones in the stored text, and splits them so that they cover no gap.
    pub fn to_stored_deletions(&self, deletions: Vec<Deletion>) -> Vec<Deletion> {
        let mut stored_deletions = Vec::with_capacity(deletions.len());
        for deletion in deletions {
            let mut start = deletion.span.start;
            for &(offset, _) in &self.gaps[self.find_inner_gaps(&deletion.span)] {
                if start < offset {
                    let span = self.to_stored_span(std::mem::replace(&mut start, offset)..offset);
                    stored_deletions.push(Deletion { span, ..deletion.clone() });
                }
            }
            let span = self.to_stored_span(start..deletion.span.end);
            stored_deletions.push(Deletion { span, ..deletion });
        }
        stored_deletions
    }

    /// The indexes of the gaps that are strictly inside `span`.
    fn find_inner_gaps(&self, span: &Range<usize>) -> Range<usize> {
        let start = self.gaps.partition_point(|(offset, _)| *offset <= span.start);
        start..self.gaps.partition_point(|(offset, _)| *offset < span.end).max(start)
    }
}
