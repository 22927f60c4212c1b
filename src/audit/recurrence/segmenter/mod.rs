//! Cuts a reply into the segments that may be markers or recurring sentences.

mod fields;
mod groups;
mod prefixes;
mod sentences;
mod turns;

use std::hash::Hash;
use std::ops::Range;

use super::group::{Group, find_groups};
use super::label::{Head, normalize_name};
use super::layout::{find_enclosing_group, is_heading, is_rule, mask_code, split_lines, trim_span};
use super::line::{Line, parse_lines};
use super::segment::{Boundary, Scope, Segment, SegmentKind};
use super::sentence::find_sentences;
use super::token::{TERMINATORS, Token, is_emoji};
use crate::audit::digest::compute_hash;
use crate::audit::vocabulary::LabelNames;

/// Of a reply with more segments, those in the middle are ignored.
const MAX_SEGMENT_COUNT: usize = 512;
const MAX_SEGMENT_BYTES: usize = 4096;
const MAX_FIELD_BYTES: usize = 600;
const MAX_STACKED_PREFIXES: usize = 8;

/// Returns the segments of `reply`. If `is_end_known` is false, text after it has been removed.
pub fn find_segments(reply: &str, is_end_known: bool, names: &LabelNames) -> Vec<Segment> {
    let text = &mask_code(reply);
    let groups = &find_groups(text);
    let spans = split_lines(text, groups);
    let lines = &parse_lines(text, &spans);
    let mut segmenter = Segmenter {
        text,
        groups,
        lines,
        names,
        has_only_groups: has_only_groups(text, groups),
        is_end_known,
        end: text.trim_end().len(),
        answer_start: None,
        opening_keys: Vec::new(),
        sentences: Vec::new(),
        segments: Vec::new(),
    };
    segmenter.add_all_segments();
    let mut segments = segmenter.segments;
    if segments.len() > MAX_SEGMENT_COUNT {
        segments.sort_by_key(|segment| segment.span.start);
        segments.drain(MAX_SEGMENT_COUNT / 2..segments.len() - MAX_SEGMENT_COUNT / 2);
    }
    segments
}

/// Whether `text` is only a series of groups of one kind, which are then the answer.
fn has_only_groups(text: &str, groups: &[Group]) -> bool {
    let Some(first) = groups.first() else { return false };
    let ends = [0].into_iter().chain(groups.iter().map(|group| group.span.end));
    let starts = groups.iter().map(|group| group.span.start).chain([text.len()]);
    groups.iter().all(|group| group.get_opener(text) == first.get_opener(text))
        && ends.zip(starts).all(|(start, end)| {
            text[start..end].chars().all(|c| c.is_whitespace() || ",;".contains(c))
        })
}

struct Segmenter<'a> {
    /// The reply, with its code masked.
    text: &'a str,
    groups: &'a [Group],
    lines: &'a [Line<'a>],
    names: &'a LabelNames,
    has_only_groups: bool,
    is_end_known: bool,
    /// The end of the text, or the start of an invented turn.
    end: usize,
    /// The offset of the first text that is neither a prefix nor a header line.
    answer_start: Option<usize>,
    /// The keys of the prefixes before `answer_start`.
    opening_keys: Vec<u64>,
    sentences: Vec<Range<usize>>,
    segments: Vec<Segment>,
}

impl<'a> Segmenter<'a> {
    fn add_all_segments(&mut self) {
        self.add_user_turn();
        let lines = &self.lines[..self.lines.partition_point(|line| line.span.start < self.end)];
        let last_plain_index = lines.iter().rposition(Line::is_plain_answer);
        for (index, line) in lines.iter().enumerate().filter(|(_, line)| !is_rule(line.text)) {
            let span = trim_span(self.text, line.span.start..line.span.end.min(self.end));
            self.add_line(line, span, last_plain_index.is_none_or(|last| index >= last));
        }
        self.add_dialogue_turn(lines);
        let end = self.end;
        for group in self.groups.iter().take_while(|group| group.span.end <= end) {
            self.add_group(group, None);
        }
        self.add_sentences();
    }

    fn add_segment(
        &mut self,
        kind: SegmentKind,
        identity: impl Hash,
        span: Range<usize>,
        scope: Scope,
    ) -> &mut Segment {
        let (left, right) = self.get_boundaries(&span);
        let index = self.lines.partition_point(|line| line.span.end <= span.start);
        let find_rule = |index: usize, boundary: Boundary| {
            let line = self
                .lines
                .get(index)
                .filter(|line| boundary == Boundary::Line && is_rule(line.text));
            line.map(|line| line.span.clone())
        };
        let segment = Segment {
            kind,
            key: compute_hash((kind, identity)),
            is_answer: span.len() > MAX_SEGMENT_BYTES,
            span,
            left,
            right,
            scope,
            rule_before: find_rule(index.wrapping_sub(1), left),
            rule_after: find_rule(index + 1, right),
        };
        let index = self.segments.len();
        self.segments.push(segment);
        &mut self.segments[index]
    }

    fn get_boundaries(&self, span: &Range<usize>) -> (Boundary, Boundary) {
        let classify = |is_reply_edge: bool, is_line_edge: bool| match (is_reply_edge, is_line_edge)
        {
            (true, _) => Boundary::Reply,
            (_, true) => Boundary::Line,
            _ => Boundary::Text,
        };
        let (before, after) = (&self.text[..span.start], &self.text[span.end..]);
        let left = classify(
            before.trim_end().is_empty(),
            before.trim_end_matches([' ', '\t']).ends_with('\n'),
        );
        let is_last = after.trim_start().is_empty();
        let right = classify(
            is_last && self.is_end_known,
            after.trim_start_matches([' ', '\t', '\r']).starts_with('\n'),
        );
        (left, right)
    }

    fn get_group_at(&self, offset: usize) -> Option<&'a Group> {
        find_enclosing_group(self.groups, offset).filter(|group| group.span.start == offset)
    }

    fn has_answer_before(&self, offset: usize) -> bool {
        self.answer_start.is_some_and(|start| start < offset)
    }

    /// Whether the answer announces the text at `offset`, as in `Here is the JSON:`.
    fn is_introduced(&self, offset: usize) -> bool {
        let before = self.text[..offset].trim_end();
        // A line such as `Status:` after the answer is the title of a footer.
        let is_footer_title = || {
            let line = &self.lines[self.lines.partition_point(|line| line.span.end < before.len())];
            line.span.end == before.len()
                && self.has_answer_before(line.span.start)
                && line.head.get_tokens().iter().map(Token::count_half_words).sum::<usize>() <= 4
                && self.get_scope(&normalize_name(line.head.get_tokens())) == Scope::Share
        };
        self.has_answer_before(offset) && before.ends_with([':', '：']) && !is_footer_title()
    }

    fn get_scope(&self, name: &str) -> Scope {
        let is_common = self.names.common.contains(name) || self.names.answers.contains(name);
        if is_common { Scope::Conversation } else { Scope::Share }
    }

    /// Returns the offsets in `span`, outside groups, at which a sentence or a symbolic tail starts.
    fn find_inner_starts(&self, span: Range<usize>, includes_tails: bool) -> Vec<usize> {
        let (mut starts, mut previous, mut last_visible) = (Vec::new(), ' ', ' ');
        for (offset, c) in self.text[span.clone()].char_indices() {
            let start = span.start + offset;
            if offset > 0 && !c.is_whitespace() {
                let follows_space = previous.is_whitespace();
                let starts_sentence = (last_visible.is_ascii_punctuation()
                    || !last_visible.is_alphanumeric())
                    && TERMINATORS.contains(last_visible)
                    && (follows_space
                        || !(TERMINATORS.contains(c)
                            || (previous.is_ascii() && c.is_ascii_alphanumeric())));
                let starts_tail = || {
                    let key = self.text[start..span.end]
                        .trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '_');
                    let key_length = span.end - start - key.len();
                    is_emoji(c)
                        || "|｜—–-~#/".contains(c)
                        || (key_length > 1 && key.starts_with('='))
                };
                let is_in_group = || {
                    find_enclosing_group(self.groups, start)
                        .is_some_and(|group| group.span.start < start)
                };
                if (starts_sentence || (includes_tails && follows_space && starts_tail()))
                    && !is_in_group()
                {
                    starts.push(start);
                }
            }
            last_visible = if c.is_whitespace() { last_visible } else { c };
            previous = c;
        }
        starts
    }

    /// `is_trailing` is true if no plain answer follows the line.
    fn add_line(&mut self, line: &Line, span: Range<usize>, is_trailing: bool) {
        let cut_head = (span != line.span).then(|| Head::new(&self.text[span.clone()]));
        let may_be_field = !(line.is_item
            || line.has_repeated_label
            || (is_heading(line.text) && self.answer_start.is_some()));
        let is_header = may_be_field
            && self.add_field(cut_head.as_ref().unwrap_or(&line.head), span.clone(), is_trailing);
        let start = if line.is_item { span.start } else { self.add_prefixes(span.clone()) };
        let rest = trim_span(self.text, start..span.end);
        if self.answer_start.is_none() && !is_header && !rest.is_empty() {
            self.answer_start = Some(rest.start);
        }
        if !is_heading(line.text) {
            self.sentences.extend(find_sentences(self.text, rest.clone()));
        }
        let may_have_tail = !line.is_item || span.end == self.end;
        if is_header || !may_have_tail {
            return;
        }
        for start in self.find_inner_starts(rest, span.end == self.end) {
            if span.end - start > MAX_FIELD_BYTES && self.opening_keys.is_empty() {
                continue;
            }
            let head = Head::new(&self.text[start..span.end]);
            if !self.add_repeated_prefix(&head, start) {
                self.add_field(&head, start..span.end, is_trailing);
            }
        }
    }
}
