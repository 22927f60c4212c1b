//! Combines the findings of consecutive filters.

use crate::guard::finding::Finding;

/// Merges the findings of a filter with those of the `downstream` one, whose input is what the first has
/// kept. Both are ordered, and the spans of the result refer to the input of the first.
pub fn merge_findings(upstream: Vec<Finding>, downstream: Vec<Finding>) -> Vec<Finding> {
    if downstream.is_empty() {
        return upstream;
    }
    let mut merged = Vec::with_capacity(upstream.len() + downstream.len());
    let (mut upstream, mut removed_count) = (upstream.into_iter().peekable(), 0);
    for mut finding in downstream {
        let [mut start, end] = finding.span;
        while let Some(gap) =
            upstream.next_if(|gap| gap.span[0] - removed_count < end.max(start + 1))
        {
            // A gap inside the finding splits it.
            if start + removed_count < gap.span[0] {
                let span = [start + removed_count, gap.span[0]];
                merged.push(Finding { span, ..finding.clone() });
                finding.is_continuation = true;
                start = gap.span[0] - removed_count;
            }
            removed_count += gap.get_length();
            merged.push(gap);
        }
        merged.push(Finding { span: [start + removed_count, end + removed_count], ..finding });
    }
    merged.extend(upstream);
    merged
}
