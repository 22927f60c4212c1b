//! Line diffs of snapshots.

use std::time::Duration;

use serde_json::json;
use similar::TextDiff;

use super::format::{format_json, format_text};
use crate::spec::Fault;

const MAX_DIFF_LINES: usize = 60;
const CONTEXT_LINES: usize = 3;
/// After this time the diff algorithm returns a valid diff that may not be minimal.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);

/// Formats an indented unified diff from `old_text` to `new_text`, with a line feed before each line.
pub fn format_diff(old_text: &str, new_text: &str) -> String {
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(old_text, new_text);
    let mut lines = Vec::new();
    for hunk in diff.unified_diff().context_radius(CONTEXT_LINES).iter_hunks() {
        lines.push(hunk.header().to_string());
        let changes = hunk.iter_changes();
        lines
            .extend(changes.map(|change| format!("{}{}", change.tag(), change.value().trim_end())));
    }
    let omitted_count = lines.len().saturating_sub(MAX_DIFF_LINES);
    if omitted_count > 0 {
        lines.truncate(MAX_DIFF_LINES);
        lines.push(format!("({omitted_count} more lines)"));
    }
    lines.iter().map(|line| format!("\n  {line}")).collect()
}

/// Formats a violation of `law.split`: its chunks, and the diff from the result for one chunk.
pub fn format_split_fault(fault: &Fault) -> String {
    let chunks = format_json(json!(fault.events));
    let diff = format_diff(&format_text(&fault.expected, 0), &format_text(&fault.actual, 0));
    format!("the result depends on the split: {}\n  chunks: {chunks}{diff}", fault.message)
}
