//! Replaces spans of a text that is split into chunks.

use std::ops::Range;

/// The new text of a span of characters.
pub struct Replacement {
    pub span: Range<usize>,
    pub text: String,
}

/// Applies `replacements` to the concatenation of `chunks`. A chunk boundary inside a span stays
/// inside its new text. Returns `None` if two spans overlap.
pub fn apply_replacements(
    chunks: &[&str],
    mut replacements: Vec<Replacement>,
) -> Option<Vec<String>> {
    replacements.sort_by_key(|replacement| replacement.span.start);
    // Entry `i` is the output for input character `i`.
    let mut outputs: Vec<String> =
        chunks.iter().flat_map(|chunk| chunk.chars()).map(String::from).collect();
    let mut previous_end = 0;
    for Replacement { span, text } in replacements {
        if span.start < previous_end {
            return None;
        }
        previous_end = span.end;
        let (last_output, other_outputs) = outputs[span].split_last_mut()?;
        let mut new_chars = text.chars();
        let last_char = new_chars.next_back();
        for output in other_outputs {
            *output = String::from_iter(new_chars.next());
        }
        *last_output = new_chars.chain(last_char).collect();
    }
    let mut outputs = outputs.into_iter();
    Some(
        chunks.iter().map(|chunk| outputs.by_ref().take(chunk.chars().count()).collect()).collect(),
    )
}
