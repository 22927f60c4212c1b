//! One failed check and its plain-text description.

use std::fmt;

use serde::Serialize;
use serde_json::json;

use super::diff::{DiffSegment, compute_diff, elide_middle};
use crate::spec::case::{Case, Input};
use crate::spec::known::CheckId;
use crate::spec::messages;
use crate::spec::rule::RuleId;
use crate::spec::verdict::Fault;

/// The maximum size of each field of a failure's text. Longer text is elided in the middle.
#[derive(Debug, Clone, Copy)]
pub(super) struct TextLimits {
    max_message_lines: usize,
    max_input_lines: usize,
    max_line_chars: usize,
}

impl TextLimits {
    /// For the examples of a brief report.
    pub(super) const BRIEF: Self =
        Self { max_message_lines: 6, max_input_lines: 4, max_line_chars: 160 };
    pub(super) const FULL: Self =
        Self { max_message_lines: usize::MAX, max_input_lines: 12, max_line_chars: 2_000 };
}

/// A failed check that is not in the known-failure list.
#[derive(Debug, Clone, Serialize)]
pub struct Failure {
    /// The rule or law that failed.
    pub rule: RuleId,
    /// The details of the failure.
    #[serde(flatten)]
    pub fault: Fault,
    /// The failing case, shrunk if it was generated.
    pub case: Case,
    /// Whether the case was generated. A report lists only the first generated failure per rule or,
    /// in a run with a `duration`, each distinct one.
    #[serde(rename = "generated")]
    pub is_generated: bool,
    /// The bytes that the case was generated from; the shrinker consumes them.
    #[serde(skip)]
    pub(in crate::spec) generator_input: Option<Vec<u8>>,
    /// The index of the case in the run, which makes the order independent of thread scheduling.
    #[serde(skip)]
    pub(in crate::spec) case_index: usize,
}

impl Failure {
    /// Returns the known-failure entry that would accept this failure.
    pub fn to_check_id(&self) -> CheckId {
        if self.is_generated {
            CheckId::from_generated_rule(self.rule)
        } else {
            CheckId { case_id: self.case.id.clone(), rule: self.rule }
        }
    }

    /// Returns the key of which a run without a `duration` lists one failure. A timeout has a key
    /// of its own, so that accepting a generated crash does not remove it from the report.
    pub(in crate::spec) fn to_listing_key(&self) -> (CheckId, bool) {
        (self.to_check_id(), self.fault.is_acceptable())
    }

    /// Formats the id, the message, the reason, the input and the diff within `limits`.
    pub(super) fn format_text(&self, limits: TextLimits) -> String {
        let Self { case, fault, .. } = self;
        let format_lines = |text: &str, max_lines, indentation| {
            elide_lines(text, max_lines, limits.max_line_chars).join(indentation)
        };
        let message = format_lines(&fault.message, limits.max_message_lines, "\n      ");
        let mut text = format!("  {}: {message}\n", case.id);
        let mut write_field = |name: &str, value: &str, max_lines| {
            text += &format!("    {name:<8}{}\n", format_lines(value, max_lines, "\n            "));
        };
        if !self.is_generated {
            write_field("why", &case.why.replace('\n', " "), 1);
        }
        if let Some(input) = self.format_input() {
            write_field("input", &input, limits.max_input_lines);
        }
        if fault.expected != fault.actual {
            write_field("diff", &format_inline_diff(&fault.expected, &fault.actual, limits), 1);
        }
        text
    }

    /// Formats a turn as one line, or a view as one line per message. Returns `None` for other
    /// inputs, unless the fault has the events of a turn.
    pub(super) fn format_input(&self) -> Option<String> {
        Some(match (&self.fault.events, &self.case.to_input()) {
            (Some(events), Input::Turn(turn)) => {
                let suffix = if turn.is_implicit() { ", reasoning implicit" } else { "" };
                format!("{}, then {}{suffix}", json!(events), json!(turn.end))
            }
            (Some(events), _) => json!(events).to_string(),
            (None, Input::Turn(turn)) => {
                format!("{}, then {}", json!(turn.events), json!(turn.end))
            }
            (None, Input::View(view)) => {
                let mut options = json!(view);
                options.as_object_mut()?.shift_remove("messages");
                messages::format_json_lines(&view.messages)
                    + options.to_string().trim_start_matches("{}")
            }
            _ => return None,
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format_text(TextLimits::FULL))
    }
}

/// Formats a diff on one line, with `[-lost: …-]` and `{+extra: …+}` around the changes.
fn format_inline_diff(expected: &str, actual: &str, limits: TextLimits) -> String {
    let elide_segment = |text: &str| {
        let end_chars = limits.max_line_chars / 5;
        elide_middle(text, end_chars, end_chars)
    };
    let mut line = String::new();
    for segment in compute_diff(expected, actual) {
        match segment {
            DiffSegment::Equal(text) => line += &elide_segment(&text),
            DiffSegment::Changed { deleted, inserted } => {
                if !deleted.is_empty() {
                    line += &format!("[-lost: {}-]", elide_segment(&deleted));
                }
                if !inserted.is_empty() {
                    line += &format!("{{+extra: {}+}}", elide_segment(&inserted));
                }
            }
        }
    }
    line.replace('\n', "\\n")
}

/// Splits `text` into at most `max_lines` lines of about `max_line_chars` characters at most.
fn elide_lines(text: &str, max_lines: usize, max_line_chars: usize) -> Vec<String> {
    let head_chars = max_line_chars * 2 / 3;
    let elide_line = |line| elide_middle(line, head_chars, max_line_chars - head_chars);
    let mut lines: Vec<_> = text.lines().map(elide_line).collect();
    if lines.len() > max_lines {
        // A stack trace and a history both have their most relevant lines at the end.
        let head_count = (max_lines - 1) / 3;
        let tail_count = max_lines - 1 - head_count;
        let elided_range = head_count..lines.len() - tail_count;
        let placeholder = format!("⋯ {} more ⋯", elided_range.len());
        lines.splice(elided_range, [placeholder]);
    }
    lines
}
