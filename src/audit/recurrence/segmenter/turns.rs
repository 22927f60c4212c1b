//! Finds a turn that the model has invented for the user.

use super::{MAX_FIELD_BYTES, Segmenter};
use crate::audit::recurrence::label::{Head, hash_shapes, normalize_name};
use crate::audit::recurrence::layout::is_prose;
use crate::audit::recurrence::line::Line;
use crate::audit::recurrence::segment::{Scope, SegmentKind};
use crate::audit::recurrence::token::has_letter;

const MAX_USER_LABEL_CHARS: usize = 32;

impl Segmenter<'_> {
    /// Finds the first label of the user after the start of the reply, and ends the text there.
    pub(super) fn add_user_turn(&mut self) {
        for (index, line) in self.lines.iter().enumerate().filter(|(_, line)| !line.is_item) {
            let line_start = (index > 0).then_some(line.span.start);
            let has_colon = line.text.contains([':', '：']);
            let inner_starts = if has_colon {
                self.find_inner_starts(line.span.clone(), false)
            } else {
                Vec::new()
            };
            for start in line_start.into_iter().chain(inner_starts) {
                let is_line_start = start == line.span.start;
                let mut label_chars =
                    self.text[start..line.span.end].chars().take(MAX_USER_LABEL_CHARS);
                if !is_line_start && !label_chars.any(|c| matches!(c, ':' | '：')) {
                    continue;
                }
                let inner_head =
                    (!is_line_start).then(|| Head::new(&self.text[start..line.span.end]));
                let head = inner_head.as_ref().unwrap_or(&line.head);
                let tag = self
                    .get_group_at(start)
                    .filter(|group| is_line_start && !group.is_prose(self.text))
                    .and_then(|group| {
                        let end =
                            if group.name.is_some() { group.body.start } else { group.span.end };
                        let tokens = head.get_tokens();
                        Some(&tokens[..=tokens.iter().position(|token| start + token.end == end)?])
                    });
                let Some(label) = tag.or_else(|| head.find_label()) else { continue };
                let Some(last) = label.last().filter(|last| last.text != "=") else { continue };
                if self.names.users.contains(&normalize_name(label)) {
                    let is_answer = self.text[..start].trim_end().ends_with([':', '：']);
                    self.add_segment(
                        SegmentKind::UserTurn,
                        hash_shapes(label),
                        start..start + last.end,
                        Scope::Share,
                    )
                    .is_answer = is_answer;
                    self.end = self.text[..start].trim_end().len();
                    return;
                }
            }
        }
    }

    /// Finds an invented exchange with a user who has a name: two speakers after the answer.
    pub(super) fn add_dialogue_turn(&mut self, lines: &[Line]) {
        let get_speaker = |line: &Line| {
            let label = line.head.find_label().filter(|_| line.text.len() <= MAX_FIELD_BYTES)?;
            let (name, length) = (normalize_name(label), label.last()?.end);
            let speech = line.text[length..].trim_matches(['*', ' ']);
            let is_speech =
                has_letter(speech) && is_prose(speech) && self.get_scope(&name) == Scope::Share;
            is_speech.then(|| (hash_shapes(label), line.span.start..line.span.start + length))
        };
        let speakers: Vec<_> = lines.iter().map(get_speaker).collect();
        let count = speakers.iter().skip(1).rev().take_while(|speaker| speaker.is_some()).count();
        // In a script that the user asked for, the speakers go on alternating.
        let is_script = speakers.iter().flatten().count() > 3 && speakers[0].is_some();
        if let [Some((key, span)), Some((next_key, _)), ..] = &speakers[speakers.len() - count..]
            && key != next_key
            && !is_script
            && self.has_answer_before(span.start)
            && !self.is_introduced(span.start)
        {
            self.add_segment(SegmentKind::UserTurn, key, span.clone(), Scope::Conversation);
        }
    }
}
