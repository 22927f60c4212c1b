//! Finds header and footer lines, and the tails of lines.

use super::{MAX_FIELD_BYTES, Segmenter};
use crate::audit::recurrence::label::{Head, hash_shapes, normalize_name};
use crate::audit::recurrence::layout::{is_heading, is_prose};
use crate::audit::recurrence::segment::{Boundary, Scope, SegmentKind};
use crate::audit::recurrence::token::{FIELD_SEPARATORS, Token, TokenKind, has_letter};
use std::ops::Range;

impl Segmenter<'_> {
    /// Adds `span`, the rest of a line, if it starts like a marker. Returns whether it is a header,
    /// which is data before the answer.
    pub(super) fn add_field(&mut self, head: &Head, span: Range<usize>, is_trailing: bool) -> bool {
        let (text, tokens) = (&self.text[span.clone()], head.get_tokens());
        let group = self.get_group_at(span.start);
        let Some(first) = tokens.first() else { return false };
        if span.len() > MAX_FIELD_BYTES
            || first.is_symbol_in("`\"'“‘„「『\\$,，;)）")
            || group.is_some_and(|group| group.span.end >= span.end)
        {
            return false;
        }
        let is_own_line = self.get_boundaries(&span).0 != Boundary::Text;
        let (label, is_last) = (head.find_label(), span.end == self.end);
        let separators: Vec<_> = tokens
            .iter()
            .filter(|token| token.is_symbol_in(FIELD_SEPARATORS))
            .map(|token| token.text)
            .collect();
        let starts_with_word = first.kind == TokenKind::Word;
        let is_header = !self.has_answer_before(span.start);
        let is_structured =
            label.is_some() || !(starts_with_word || is_heading(text)) || !separators.is_empty();
        if !(is_structured || (is_own_line && (is_last || is_header)))
            || (group.is_some() && label.is_none() && !is_own_line)
        {
            return false;
        }
        let name_tokens = if is_structured { head.get_name() } else { head.get_leading_words() };
        let name = normalize_name(name_tokens);
        let value = text[label.and_then(<[Token]>::last).map_or(0, |token| token.end)..]
            .trim_start_matches(['*', ' ']);
        let is_repeated = head.measure_prefix().is_some_and(|length| {
            self.opening_keys.contains(&self.identify_prefix(head, length).0)
        });
        let is_emoji_footer = first.kind == TokenKind::Emoji && is_own_line && is_last;
        let is_data = !value.is_empty() && !is_prose(value);
        let is_removable = if self.names.answers.contains(&name)
            || is_repeated
            || self.is_introduced(span.start)
        {
            false
        } else if is_header {
            !is_last && (is_data || self.names.thoughts.contains(&name))
        } else {
            let is_tagged = label.is_some()
                || is_emoji_footer
                || group.is_some_and(|group| {
                    !group.is_prose(self.text)
                        && !self.text[group.body.clone()].contains([':', '：'])
                });
            is_data
                || (is_tagged
                    && is_trailing
                    && has_letter(value)
                    && !value.starts_with(['"', '“', '「', '«']))
        };
        let is_edge = is_header || is_trailing;
        let scope = if is_edge && is_structured && !name.is_empty() {
            self.get_scope(&name)
        } else {
            Scope::Conversation
        };
        // Without a word, the emoji themselves are the name.
        let emoji = (name.is_empty() && first.kind == TokenKind::Emoji).then_some(first.text);
        let is_bare_number = name.is_empty() && first.is_value() && !text.contains(':');
        if is_bare_number
            || (name.is_empty()
                && tokens
                    .iter()
                    .all(|token| matches!(token.kind, TokenKind::Symbol | TokenKind::Space)))
        {
            return false;
        }
        self.add_segment(
            SegmentKind::Field,
            (hash_shapes(name_tokens), emoji),
            span.clone(),
            scope,
        )
        .is_answer = !is_removable;
        let symbol = (separators.is_empty()
            && (first.kind == TokenKind::Emoji || first.text == "#"))
            .then_some(first.text);
        if is_edge
            && (is_data || is_emoji_footer)
            && label.is_none()
            && (symbol.is_some() || (is_own_line || !starts_with_word) && !separators.is_empty())
        {
            self.add_segment(
                SegmentKind::UnnamedField,
                (separators, symbol, is_header),
                span,
                Scope::Conversation,
            )
            .is_answer = !is_removable;
        }
        is_header && is_removable
    }
}
