//! `context.summary`: validates summaries, and decides who may inherit one.

use serde::{Deserialize, Serialize};

use crate::guard::handle::Guard;

/// A summary of the oldest rounds of a history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "spec", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Summary {
    /// The text of the summary.
    pub text: String,
    /// The number of oldest rounds that it covers.
    pub rounds: usize,
}

/// An earlier chat whose summary can be inherited.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Chat<'c> {
    /// The user who owns the chat.
    pub owner: &'c str,
    /// Its summary, which may be empty.
    pub summary: &'c str,
}

impl Summary {
    /// The summary that a new chat of `owner` inherits from `earlier`. A missing chat,
    /// another owner's and an empty summary all give `None`, so a caller cannot distinguish them.
    pub fn inherit(owner: &str, earlier: Option<Chat<'_>>) -> Option<Self> {
        let chat = earlier.filter(|chat| {
            chat.owner == owner && !owner.is_empty() && !chat.summary.trim().is_empty()
        })?;
        Some(Self { text: chat.summary.to_owned(), rounds: 0 })
    }

    pub(super) fn format_note(&self) -> String {
        format!("[Summary of earlier conversation: {}]", self.text)
    }
}

/// Whether a summary or a caption may be sent.
pub(super) fn is_acceptable_text(guard: &Guard, text: &str) -> bool {
    let is_echo = is_separator_echo(text) || text.lines().any(is_numbered_separator);
    !text.trim().is_empty() && !is_echo && !guard.count_labels(text).chain
}

/// Whether `text` consists only of prompt separators, such as `--- [2] AFTER ACTION SCREEN ---`.
pub fn is_separator_echo(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let is_titled_separator = |line: &str| {
        parse_separator_title(line)
            .is_some_and(|title| title.ends_with("---") || title.ends_with("==="))
    };
    lines.peek().is_some()
        && lines.all(|line| is_numbered_separator(line) || is_titled_separator(line))
}

fn is_numbered_separator(line: &str) -> bool {
    let number = parse_separator_title(line.trim()).and_then(|title| title.strip_prefix('['));
    number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}

/// The text after a leading `---` or `===`.
fn parse_separator_title(line: &str) -> Option<&str> {
    (line.starts_with("---") || line.starts_with("==="))
        .then(|| line.trim_start_matches(['-', '=', ' ']))
}
