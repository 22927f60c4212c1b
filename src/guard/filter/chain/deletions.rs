//! Applies the chain rule to a whole text: `view.cut` and `view.unlabel`.

use std::ops::Range;

use super::detector::ChainDetector;
use super::scan::{Scan, ScannedLabel};
use crate::guard::char_class::{CharClass, is_line_end, is_padding};
use crate::guard::filter::deletion::Deletion;
use crate::guard::finding::Rule;
use crate::guard::text::{Label, OffsetMapper};

/// The deletions in `text`, sorted by their start. They may overlap. `detector` must have consumed
/// every message of the run.
pub fn find_deletions(text: &str, scan: &Scan, detector: &ChainDetector) -> Vec<Deletion> {
    let mut deletions = find_comment_deletions(text, scan, detector);
    deletions.extend(find_label_deletions(text, scan, detector, &deletions));
    deletions.sort_by_key(|deletion| deletion.span.start);
    deletions
}

/// The dropped comments, and the text after the last sentence end of the last comment that is kept.
fn find_comment_deletions(text: &str, scan: &Scan, detector: &ChainDetector) -> Vec<Deletion> {
    let Some(first_dropped) = detector.get_first_dropped_index() else { return Vec::new() };
    let comments = detector.get_comments();
    let is_last_kept =
        |index: usize| comments[index + 1..first_dropped].iter().all(|comment| !comment.is_counted);
    let mut offsets = OffsetMapper::new(text);
    let mut deletions: Vec<Deletion> = Vec::new();
    for index in scan.comment_indexes.clone().filter(|&index| comments[index].is_counted) {
        let comment = &comments[index];
        let (rule, start) = match comment.last_sentence_end {
            _ if index >= first_dropped => (Rule::Chain, comment.start),
            Some(sentence_end) if is_last_kept(index) => (Rule::Fragment, sentence_end),
            _ => continue,
        };
        let end = exclude_open_span(text, scan, comment.end, &mut offsets).max(start);
        let span = offsets.get_byte_span(start..end);
        match deletions.last_mut() {
            Some(last)
                if last.rule == Rule::Chain
                    && text[last.span.end..span.start].trim().is_empty() =>
            {
                last.span.end = span.end;
            }
            _ if text[span.clone()].trim().is_empty() => {}
            _ => deletions.push(Deletion::new(rule, span)),
        }
    }
    for deletion in deletions.iter_mut().filter(|deletion| deletion.rule == Rule::Chain) {
        deletion.extend_over_whitespace(text);
    }
    deletions
}

/// Moves `end` before the protected span that contains it, if any, so that the span stays whole.
fn exclude_open_span(text: &str, scan: &Scan, end: usize, offsets: &mut OffsetMapper<'_>) -> usize {
    let spans = &scan.protected_spans;
    let last_span = spans[..spans.partition_point(|span| span.start < end)].last();
    let Some(span) = last_span.filter(|span| span.end > end + 1) else { return end };
    // The span of inline code starts after its backticks.
    let preceding = &text[..offsets.get_byte_offset(span.start)];
    span.start - (preceding.len() - preceding.trim_end_matches('`').len())
}

/// The labels outside dropped comments, except weak markers that are not part of a chain.
fn find_label_deletions(
    text: &str,
    scan: &Scan,
    detector: &ChainDetector,
    mut comment_deletions: &[Deletion],
) -> Vec<Deletion> {
    let first_dropped = detector.get_first_dropped_index();
    let mut offsets = OffsetMapper::new(text);
    let mut deletions = Vec::new();
    for (index, ScannedLabel { label, comment_index }) in scan.labels.iter().enumerate() {
        let is_in_chain = detector.is_confirmed()
            && comment_index.is_some_and(|index| detector.get_comments()[index].is_counted);
        let is_dropped = is_in_chain && *comment_index >= first_dropped;
        if is_dropped || (label.properties.is_weak && !is_in_chain) {
            continue;
        }
        let span = offsets.get_byte_span(label.start..label.end);
        let passed_count =
            comment_deletions.iter().take_while(|deletion| deletion.span.end <= span.start).count();
        comment_deletions = &comment_deletions[passed_count..];
        let next_label_start = scan
            .labels
            .get(index + 1)
            .map_or(text.len(), |next| offsets.get_byte_offset(next.label.start));
        let comment_limit = comment_deletions
            .first()
            .map_or(next_label_start, |next| next.span.start.min(next_label_start));
        delete_label(text, label, span, comment_limit, &mut deletions);
    }
    deletions
}

/// Deletes the label at `span` and leaves no half of a pair behind. Its comment ends by `comment_limit`.
fn delete_label(
    text: &str,
    label: &Label,
    span: Range<usize>,
    comment_limit: usize,
    deletions: &mut Vec<Deletion>,
) {
    let mut delete_span = |span| deletions.push(Deletion::new(Rule::Label, span));
    let preceding = text[..span.start].trim_end_matches(is_padding);
    let mut rest = text[span.end..].trim_start_matches(is_padding);
    if preceding.is_empty() || preceding.ends_with(is_line_end) {
        rest = rest.strip_prefix("\r\n").or(rest.strip_prefix(is_line_end)).unwrap_or(rest);
    }
    let end = text.len() - rest.len();
    let get_comment =
        || text[end..comment_limit.max(end)].split(is_line_end).next().unwrap_or_default();

    // An opening bracket stays if the comment closes it.
    let mut start = span.start;
    if let Some(open) = label.properties.unclosed_bracket
        && get_comment().contains(
            |c| matches!(CharClass::from_char(c), CharClass::CloseBracket(close) if close.matches_bracket(open)),
        )
    {
        let is_opener = |c| CharClass::from_char(c) == CharClass::OpenBracket(open);
        for (offset, bracket) in text[span.clone()].match_indices(is_opener) {
            if start < span.start + offset {
                delete_span(start..span.start + offset);
            }
            start = span.start + offset + bracket.len();
        }
    }
    delete_span(start..end);
    // Emphasis that the label opened is deleted with its closer.
    if label.properties.unclosed_emphasis_count > 0 {
        let delimiter = if text[span].contains('_') { "_" } else { "*" };
        let closer = delimiter.repeat(label.properties.unclosed_emphasis_count.into());
        if let Some(offset) = get_comment().find(&closer) {
            delete_span(end + offset..end + offset + closer.len());
        }
    }
}
