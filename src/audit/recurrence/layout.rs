//! The Markdown structure of a reply, as far as the segmenter needs it.

use std::ops::Range;

use super::group::Group;
use super::token::{FIELD_SEPARATORS, TERMINATORS, TokenKind, is_emoji, tokenize};

/// The character that replaces code.
pub const CODE_MASK: char = '`';
/// A longer run of words is prose rather than the value of a field.
const MAX_VALUE_HALF_WORDS: usize = 10;

/// Replaces each byte of fenced and inline code with [`CODE_MASK`], so offsets stay valid.
pub fn mask_code(text: &str) -> String {
    let (mut masked, mut open_fence) = (String::with_capacity(text.len()), None);
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches('\n');
        let fence = ["```", "~~~"].into_iter().find(|fence| line.trim_start().starts_with(fence));
        let is_fenced = open_fence.or(fence).is_some();
        if open_fence.is_none() {
            open_fence = fence.filter(|fence| line.matches(fence).count() == 1);
        } else if fence == open_fence {
            open_fence = None;
        }
        for (index, part) in content.split(CODE_MASK).enumerate() {
            masked.extend((index > 0).then_some(CODE_MASK));
            if is_fenced || index % 2 == 1 {
                masked.extend(std::iter::repeat_n(CODE_MASK, part.len()));
            } else {
                masked.push_str(part);
            }
        }
        masked.push_str(&line[content.len()..]);
    }
    masked
}

/// Returns the trimmed non-blank lines of `text`. A line break within one of `groups` ends no line.
pub fn split_lines(text: &str, groups: &[Group]) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), 0);
    let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    for end in breaks.filter(|&offset| find_enclosing_group(groups, offset).is_none()) {
        let line = trim_span(text, start..end);
        lines.extend((!line.is_empty()).then_some(line));
        start = end;
    }
    lines
}

/// Returns the group that contains the byte at `offset`.
pub fn find_enclosing_group(groups: &[Group], offset: usize) -> Option<&Group> {
    let group = groups.get(groups.partition_point(|group| group.span.end <= offset))?;
    (group.span.start <= offset).then_some(group)
}

pub fn trim_span(text: &str, span: Range<usize>) -> Range<usize> {
    let start = span.end - text[span.clone()].trim_start().len();
    start..start + text[start..span.end].trim_end().len()
}

/// Whether `line` is a horizontal rule, or the `--` above a signature.
pub fn is_rule(line: &str) -> bool {
    line.chars().nth(1).is_some() && line.chars().all(|c| "-—–─━═=_*~ ".contains(c))
}

/// Whether `line` has the form of a list item or a table row.
pub fn is_item(line: &str) -> bool {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let markers: &[&str] = if rest.len() < line.len() {
        &[". ", ") ", "、"]
    } else {
        &["- ", "* ", "+ ", "• ", "|"]
    };
    markers.iter().any(|marker| rest.starts_with(marker))
}

pub fn is_heading(line: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').starts_with(' ')
}

/// Whether `text` reads as part of an answer, as opposed to data such as `happy | 80%`.
pub fn is_prose(text: &str) -> bool {
    let is_trailer = |c: char| c.is_whitespace() || is_emoji(c) || "\"”’」』*_".contains(c);
    let is_terminated = text
        .trim_end_matches(is_trailer)
        .ends_with(|c| TERMINATORS.contains(c) || ":：`".contains(c));
    let mut run_length = 0;
    is_terminated
        || tokenize(text).any(|token| {
            let ends_run = token.kind == TokenKind::Emoji
                || token.is_symbol_in(FIELD_SEPARATORS)
                || token.is_symbol_in(":：=/;_");
            run_length = if ends_run { 0 } else { run_length + token.count_half_words() };
            run_length > MAX_VALUE_HALF_WORDS
        })
}
