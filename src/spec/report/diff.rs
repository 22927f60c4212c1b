//! Diffs by character, because Chinese text has no spaces to split words at.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

/// A shorter equal run between two changes is coincidental, and is merged into the change.
const MIN_EQUAL_CHARS: usize = 4;
/// The number of equal characters displayed on each side of a change.
const CONTEXT_CHARS: usize = 60;
/// Text is elided only if that removes more characters than this.
const ELISION_THRESHOLD_CHARS: usize = 20;
/// After this time the diff algorithm returns an approximate result.
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

#[derive(Debug, PartialEq, Eq)]
pub enum DiffSegment {
    Equal(String),
    Changed {
        /// Text that is only in `expected`.
        deleted: String,
        /// Text that is only in `actual`.
        inserted: String,
    },
}

/// Returns alternating equal and changed segments, with long equal segments elided.
pub fn compute_diff(expected: &str, actual: &str) -> Vec<DiffSegment> {
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_chars(expected, actual);
    let changes: Vec<_> = diff.iter_all_changes().collect();
    let runs: Vec<_> = changes.chunk_by(|left, right| left.tag() == right.tag()).collect();
    let mut segments = Vec::new();
    for (index, run) in runs.iter().enumerate() {
        let tag = run[0].tag();
        let text: String = run.iter().map(|change| change.value()).collect();
        let is_first = index == 0;
        let is_last = index + 1 == runs.len();
        if tag == ChangeTag::Equal && (run.len() >= MIN_EQUAL_CHARS || is_first || is_last) {
            let head_chars = if is_first { 0 } else { CONTEXT_CHARS };
            let tail_chars = if is_last { 0 } else { CONTEXT_CHARS };
            segments.push(DiffSegment::Equal(elide_middle(&text, head_chars, tail_chars)));
            continue;
        }
        let deleted_text = if tag == ChangeTag::Insert { "" } else { &text };
        let inserted_text = if tag == ChangeTag::Delete { "" } else { &text };
        if let Some(DiffSegment::Changed { deleted, inserted }) = segments.last_mut() {
            deleted.push_str(deleted_text);
            inserted.push_str(inserted_text);
        } else {
            segments.push(DiffSegment::Changed {
                deleted: deleted_text.to_owned(),
                inserted: inserted_text.to_owned(),
            });
        }
    }
    segments
}

/// Replaces all but the first `head_chars` and last `tail_chars` characters of a long `text` with
/// an ellipsis.
pub fn elide_middle(text: &str, head_chars: usize, tail_chars: usize) -> String {
    let chars: Vec<_> = text.chars().collect();
    if chars.len() <= head_chars + tail_chars + ELISION_THRESHOLD_CHARS {
        return text.to_owned();
    }
    let head = &chars[..head_chars];
    let tail = &chars[chars.len() - tail_chars..];
    head.iter().chain(&[' ', '⋯', ' ']).chain(tail).collect()
}
