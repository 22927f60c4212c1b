//! The lines of a reply, with the properties that depend on the other lines.

use std::ops::Range;

use foldhash::HashMap;

use super::label::{Head, hash_shapes};
use super::layout::{CODE_MASK, is_item, is_prose};

pub struct Line<'a> {
    pub span: Range<usize>,
    pub text: &'a str,
    pub head: Head<'a>,
    /// The line is in a list or a table of the answer. A single `- Luna` is a signature.
    pub is_item: bool,
    /// The label also starts a line that is not adjacent, as in a script or a list of records.
    pub has_repeated_label: bool,
}

impl Line<'_> {
    /// Whether the line is unmarked prose, a list or code.
    pub fn is_plain_answer(&self) -> bool {
        let starts_plainly = self.text.starts_with(|c: char| c.is_alphanumeric() || c == CODE_MASK);
        self.is_item || (starts_plainly && self.head.find_label().is_none() && is_prose(self.text))
    }
}

/// Parses the lines at `spans` of `reply`.
pub fn parse_lines<'a>(reply: &'a str, spans: &[Range<usize>]) -> Vec<Line<'a>> {
    let get_text = |index: usize| spans.get(index).map_or("", |span| &reply[span.clone()]);
    let is_bulleted_field = |index: &usize| {
        let text = get_text(*index);
        let find_value = || Some(&text[Head::new(text).find_label()?.last()?.end..]);
        is_item(text)
            && text.starts_with(['-', '*', '•'])
            && find_value().is_some_and(|value| !is_prose(value))
    };
    // A final list that has only fields, such as `- HP: 80`, may be a footer.
    let field_count = (0..spans.len()).rev().take_while(is_bulleted_field).count();
    let list_start = spans.len() - field_count;
    let footer_start =
        if is_item(get_text(list_start.wrapping_sub(1))) { spans.len() } else { list_start };
    let parse_line = |(index, span): (usize, &Range<usize>)| {
        let text = get_text(index);
        let has_neighbour =
            || is_item(get_text(index + 1)) || is_item(get_text(index.wrapping_sub(1)));
        let is_item = index < footer_start
            && is_item(text)
            && (!text.starts_with(['-', '|']) || has_neighbour());
        let head = Head::new(if is_item { "" } else { text });
        Line { span: span.clone(), text, head, is_item, has_repeated_label: false }
    };
    let mut lines: Vec<_> = spans.iter().enumerate().map(parse_line).collect();
    let labels: Vec<_> = lines.iter().map(|line| line.head.find_label().map(hash_shapes)).collect();
    let mut run_counts = HashMap::<_, usize>::default();
    for label in labels.chunk_by(|a, b| a == b).filter_map(|run| run[0]) {
        *run_counts.entry(label).or_default() += 1;
    }
    for (line, label) in lines.iter_mut().zip(labels) {
        line.has_repeated_label = label.is_some_and(|label| run_counts[&label] > 1);
    }
    lines
}
