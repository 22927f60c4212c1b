//! Applies deletions in a message's joined text to its text parts.

use std::ops::Range;

use crate::guard::filter::Deletion;
use crate::guard::filter::chain::{KeptChar, LabelScanner, find_residual_labels};
use crate::guard::message::{Message, TextEdit};

/// The edit of each text part, or `None` where it is unchanged. `text` is the joined text of
/// `message`. Appends to `deletions` until no label is left.
pub fn apply_deletions(
    scanner: &LabelScanner,
    message: &Message<'_>,
    text: &str,
    deletions: &mut Vec<Deletion>,
) -> Vec<Option<TextEdit>> {
    let join_spans =
        |spans: &[Range<usize>]| spans.iter().map(|span| &text[span.clone()]).collect::<String>();
    loop {
        let parts = split_into_parts(message, deletions);
        let new_texts: Vec<_> = parts
            .iter()
            .map(|part| part.is_changed.then(|| join_spans(&part.kept_spans)))
            .collect();
        let mut kept_spans = Vec::new();
        for (part, new_text) in parts.iter().zip(&new_texts) {
            if new_text.as_ref().is_none_or(|new_text| !new_text.trim().is_empty()) {
                // The last span is the line feed that joins the part to the next.
                kept_spans
                    .extend(part.kept_spans.iter().cloned().chain(Some(part.end..part.end + 1)));
            }
        }
        kept_spans.pop();
        let residual = find_residual_labels(scanner, &join_spans(&kept_spans), || {
            locate_chars(text, &kept_spans)
        });
        if residual.is_empty() {
            let edits = parts.into_iter().zip(new_texts);
            return edits.map(|(part, new_text)| Some(part.into_edit(new_text?))).collect();
        }
        deletions.extend(residual);
        deletions.sort_by_key(|deletion| deletion.span.start);
    }
}

fn locate_chars(text: &str, spans: &[Range<usize>]) -> Vec<KeptChar> {
    let chars = spans.iter().flat_map(|span| {
        text[span.clone()].char_indices().map(|(offset, c)| (span.start + offset, c))
    });
    chars.collect()
}

/// One text part. Offsets are in bytes of the message's joined text.
struct Part {
    kept_spans: Vec<Range<usize>>,
    start: usize,
    end: usize,
    is_changed: bool,
}

impl Part {
    fn into_edit(mut self, text: String) -> TextEdit {
        for span in &mut self.kept_spans {
            *span = span.start.saturating_sub(self.start)..span.end.saturating_sub(self.start);
        }
        TextEdit { text, kept_spans: self.kept_spans }
    }
}

fn split_into_parts(message: &Message<'_>, deletions: &[Deletion]) -> Vec<Part> {
    let mut deleted_spans = deletions.iter().map(|deletion| &deletion.span).peekable();
    let (mut part_start, mut processed_end) = (0, 0);
    let parts = message.iter_texts().map(|text| {
        let end = part_start + text.len();
        let mut kept_spans = Vec::new();
        processed_end = processed_end.max(part_start);
        while let Some(deleted) = deleted_spans.next_if(|deleted| deleted.start < end) {
            kept_spans.push(processed_end.min(deleted.start)..deleted.start);
            processed_end = processed_end.max(deleted.end);
        }
        kept_spans.push(processed_end.min(end)..end);
        part_start = end + 1;
        let is_changed = kept_spans.iter().map(Range::len).sum::<usize>() < text.len();
        Part { kept_spans, start: end - text.len(), end, is_changed }
    });
    parts.collect()
}
