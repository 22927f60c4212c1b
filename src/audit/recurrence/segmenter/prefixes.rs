//! Finds the prefixes before the answer, and their copies within it.

use super::{MAX_STACKED_PREFIXES, Segmenter};
use crate::audit::digest::compute_hash;
use crate::audit::recurrence::label::{Head, hash_shapes, normalize_name};
use crate::audit::recurrence::layout::trim_span;
use crate::audit::recurrence::segment::{Scope, SegmentKind};
use crate::audit::recurrence::token::{FIELD_SEPARATORS, TokenKind};
use std::ops::Range;

impl Segmenter<'_> {
    /// Adds the prefixes at the start of `span`, and returns the offset after them.
    pub(super) fn add_prefixes(&mut self, span: Range<usize>) -> usize {
        let mut start = span.start;
        if self.answer_start.is_some() {
            if !self.opening_keys.is_empty() {
                self.add_repeated_prefix(&Head::new(&self.text[span]), start);
            }
            return start;
        }
        // A later prefix is at the start once the earlier ones have been removed.
        let left = self.get_boundaries(&span).0;
        for _ in 0..MAX_STACKED_PREFIXES {
            let head = Head::new(&self.text[start..span.end]);
            let group = self.get_group_at(start).filter(|group| group.span.end <= span.end);
            let length = if let Some(group) = group {
                let length = group.span.len()
                    + Head::new(&self.text[group.span.end..span.end]).measure_separator();
                if start + length >= self.end || self.has_only_groups || self.is_wrapper(group) {
                    break;
                }
                self.add_group(group, Some((left, start + length)));
                length
            } else if let Some(length) =
                head.measure_prefix().filter(|length| start + length < self.end)
            {
                let shorter = head.measure_symbolic_prefix().filter(|shorter| *shorter < length);
                for length in [length].into_iter().chain(shorter) {
                    let (key, scope) = self.identify_prefix(&head, length);
                    self.opening_keys
                        .extend((self.opening_keys.len() < MAX_STACKED_PREFIXES).then_some(key));
                    self.add_segment(SegmentKind::Prefix, key, start..start + length, scope).left =
                        left;
                }
                length
            } else {
                break;
            };
            start = trim_span(self.text, start + length..span.end).start;
        }
        start
    }

    pub(super) fn identify_prefix(&self, head: &Head, length: usize) -> (u64, Scope) {
        let tokens = head.get_tokens();
        let tokens = &tokens[..tokens.partition_point(|token| token.end <= length)];
        let label = head.find_label().filter(|label| label.len() <= tokens.len());
        let last = tokens.last().filter(|token| !token.is_value() && token.kind != TokenKind::Word);
        // Of `Luna | happy |`, only the first field is constant.
        let first_field = tokens.split(|token| token.is_symbol_in(FIELD_SEPARATORS)).next();
        let name = label.or(first_field).unwrap_or(tokens);
        let is_decoration =
            tokens.iter().all(|token| matches!(token.kind, TokenKind::Emoji | TokenKind::Symbol));
        let scope =
            if is_decoration { Scope::Conversation } else { self.get_scope(&normalize_name(name)) };
        (compute_hash((hash_shapes(name), last.map(|token| token.text))), scope)
    }

    /// Adds a copy of an opening prefix within the answer, and returns whether there is one.
    pub(super) fn add_repeated_prefix(&mut self, head: &Head, start: usize) -> bool {
        let Some(length) = head.measure_prefix() else { return false };
        let (key, scope) = self.identify_prefix(head, length);
        let is_repeated = self.opening_keys.contains(&key);
        if is_repeated {
            self.add_segment(SegmentKind::Prefix, key, start..start + length, scope);
        }
        is_repeated
    }
}
