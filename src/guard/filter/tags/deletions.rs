//! `view.markup`: what the view deletes of a stored reply's tags.

use super::spans::TagSpan;
use crate::guard::filter::deletion::Deletion;
use crate::guard::finding::Rule;
use crate::guard::profile::TagRole;
use crate::guard::text::OffsetMapper;

/// The wrappers and special tokens among the `tags` of `text`, and its tool markup unless `keeps_markup`.
/// The deletions are sorted and do not overlap.
pub fn find_tag_deletions(text: &str, tags: &[TagSpan], keeps_markup: bool) -> Vec<Deletion> {
    let (mut deletions, mut offsets) = (Vec::new(), OffsetMapper::new(text));
    for tag in tags {
        let rule = match tag.role {
            TagRole::Markup if !keeps_markup => Rule::Markup,
            TagRole::Wrapper | TagRole::Token => tag.rule,
            TagRole::Reasoning | TagRole::Markup | TagRole::Argument => continue,
        };
        deletions.push(Deletion::new(rule, offsets.get_byte_span(tag.span.clone())));
    }
    for group in deletions.chunk_by_mut(|a, b| text[a.span.end..b.span.start].trim().is_empty()) {
        extend_group(group, text);
    }
    deletions
}

/// Extends deletions that only whitespace separates as if they were one.
fn extend_group(group: &mut [Deletion], text: &str) {
    let mut whole =
        Deletion::new(group[0].rule, group[0].span.start..group[group.len() - 1].span.end);
    if !whole.extend_over_whitespace(text) {
        return;
    }
    let mut start = whole.span.start;
    for deletion in &mut *group {
        deletion.span.start = std::mem::replace(&mut start, deletion.span.end);
    }
    group[group.len() - 1].span.end = whole.span.end;
}
