//! Decides which delimited groups may be markers.

use super::{MAX_STACKED_PREFIXES, Segmenter};
use crate::audit::recurrence::group::Group;
use crate::audit::recurrence::label::{Head, hash_shapes, normalize_name};
use crate::audit::recurrence::layout::is_prose;
use crate::audit::recurrence::segment::{Boundary, Scope, SegmentKind};
use crate::audit::recurrence::token::{has_digit, has_letter};

impl Segmenter<'_> {
    /// Whether `group` is an element that holds the answer.
    pub(super) fn is_wrapper(&self, group: &Group) -> bool {
        let Some(name) = group.name.clone().map(|name| self.text[name].to_lowercase()) else {
            return false;
        };
        let has_text_outside = || {
            let ends = [0].into_iter().chain(self.groups.iter().map(|group| group.span.end));
            let starts = self.groups.iter().map(|group| group.span.start).chain([self.text.len()]);
            ends.zip(starts)
                .take(MAX_STACKED_PREFIXES)
                .any(|(start, end)| !self.text[start..end].trim_start().is_empty())
        };
        let is_only_content = || self.groups.len() == 1 || is_prose(&self.text[group.body.clone()]);
        self.names.answers.contains(&name)
            || (!self.names.thoughts.contains(&name) && !has_text_outside() && is_only_content())
    }

    /// `opening` has the left boundary and the end of a group that is a prefix of the answer.
    pub(super) fn add_group(&mut self, group: &Group, opening: Option<(Boundary, usize)>) {
        let (opener, body) = (group.get_opener(self.text), &self.text[group.body.clone()]);
        if self.is_wrapper(group) {
            for span in [group.span.start..group.body.start, group.body.end..group.span.end] {
                self.add_segment(
                    SegmentKind::Tag,
                    (opener, span.start == group.span.start),
                    span,
                    Scope::Share,
                );
            }
            return;
        }
        let is_link = self.text[group.span.end..].starts_with('(')
            || (self.text[..group.span.start].ends_with(']') && opener == "(");
        let is_content = self.has_only_groups
            || !self.has_answer_before(group.span.start)
            || self.is_introduced(group.span.start);
        if (opening.is_none() && is_content) || (is_link && matches!(opener, "[" | "(")) {
            return;
        }
        let span = group.span.start..opening.map_or(group.span.end, |(_, end)| end);
        let (left, right) = self.get_boundaries(&span);
        let left = opening.map_or(left, |(left, _)| left);
        let is_edge = opening.is_some() || right == Boundary::Reply;
        let head = Head::new(if group.name.is_some() { "" } else { body.trim_start() });
        let (label, is_prose_opener) = (head.find_label(), group.is_prose(self.text));
        let name = normalize_name(head.get_name());
        let is_data = label.is_some() || has_digit(body);
        let is_square = opener == "[";
        let is_ordinary = if is_prose_opener {
            let is_emphasis = !matches!(opener, "(" | "（");
            let is_heading =
                opener.len() > 1 && is_emphasis && label.is_none() && opening.is_none();
            let is_measurement = !is_emphasis
                && has_digit(body)
                && body.starts_with(char::is_alphabetic)
                && name.len() > 2;
            let is_field = label.is_some() && !(is_emphasis && body.ends_with([':', '：']));
            is_heading || !(is_edge || is_field || is_measurement)
        } else {
            // A citation, an index or a set.
            matches!(opener, "[" | "{") && !is_edge && !has_letter(body) && !body.contains(':')
        };
        if is_ordinary || body.trim_start().is_empty() {
            return;
        }
        let is_distinctive = !is_prose_opener
            && opener != "{"
            && (is_edge || (left, right) == (Boundary::Line, Boundary::Line) && !is_square)
            && (is_data || !is_square);
        let scope = match self.get_scope(&name) {
            Scope::Share if is_distinctive => Scope::Input,
            _ if is_prose_opener && !is_edge && label.is_none() => Scope::Conversation,
            _ if !is_data && (is_square || is_prose_opener) && opening.is_none() => {
                Scope::Conversation
            }
            scope => scope,
        };
        let closer = &self.text[group.body.end..span.end];
        self.add_segment(
            SegmentKind::Group,
            (opener, closer, hash_shapes(head.get_name())),
            span.clone(),
            scope,
        )
        .left = left;
        let is_tag = !is_prose_opener
            && opener != "{"
            && (!is_square || body.bytes().all(|byte| byte.is_ascii_lowercase()));
        let is_title =
            opener.starts_with("**") || matches!(opener, "__" | "《" | "$$" | "『" | "«");
        if group.name.is_none() && label.is_none() && !is_title && (is_edge || is_tag) {
            let kind = if has_digit(body) {
                SegmentKind::UnnamedValueGroup
            } else {
                SegmentKind::UnnamedGroup
            };
            let scope = if opening.is_some() && !is_prose_opener {
                Scope::Share
            } else {
                Scope::Conversation
            };
            self.add_segment(kind, (opener, closer, opening.is_some(), is_edge), span, scope)
                .left = left;
        }
    }
}
