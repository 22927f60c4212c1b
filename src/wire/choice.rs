//! A parsed response, independent of its provider.

use serde::Serialize;

use super::failure::Failure;
use crate::guard::Ending;

pub(crate) const MISSING_FINISH_REASON_NOTE: &str = "the response stops without a finish reason";

/// A provider's response to one request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Response {
    /// The choices, ordered by index. Never empty: an error response has one failed choice.
    pub choices: Vec<Choice>,
}

impl Response {
    /// Marks every choice as failed. A choice that already has an error keeps it.
    pub(super) fn fail_choices(&mut self, failure: &Failure) {
        for choice in &mut self.choices {
            choice.execution = Execution::Failed;
            choice.failure.get_or_insert_with(|| failure.clone());
            choice.notes.retain(|note| *note != MISSING_FINISH_REASON_NOTE);
        }
    }
}

/// How the provider ended a choice, independent of what the guard does with its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::IntoStaticStr)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "kebab-case")]
pub enum Execution {
    /// The model stopped by itself, or to call a tool.
    Completed,
    /// An error or a content filter ended the choice.
    Failed,
    /// The choice reached a token limit, or has no finish reason.
    Truncated,
}

/// One of the alternative answers in a response.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Choice {
    /// The provider's index of the choice or candidate.
    pub index: u64,
    /// The answer text in its original chunks, without reasoning fields.
    pub chunks: Vec<String>,
    /// The byte offsets in the answer text at which a further message starts, in ascending order.
    pub message_offsets: Vec<usize>,
    /// How the provider ended the choice.
    pub execution: Execution,
    /// The error, if `execution` is [`Execution::Failed`].
    pub failure: Option<Failure>,
    /// Anomalies that the parser detected. They never contain chat text.
    pub notes: Vec<&'static str>,
}

impl Choice {
    /// Returns the concatenated chunks: the answer text before any guard.
    pub fn get_raw_text(&self) -> String {
        self.chunks.concat()
    }

    /// Returns the answer text with a line feed at each of `message_offsets`.
    pub fn get_separated_text(&self) -> String {
        let text = self.get_raw_text();
        let starts = [0].into_iter().chain(self.message_offsets.iter().copied());
        let ends = self.message_offsets.iter().copied().chain([text.len()]);
        let messages: Option<Vec<_>> =
            starts.zip(ends).map(|(start, end)| text.get(start..end)).collect();
        messages.map(|messages| messages.join("\n")).unwrap_or(text)
    }

    /// Returns the [`Ending`] that an application would pass to `Turn::finish`.
    pub fn get_ending(&self) -> Ending {
        match self.execution {
            Execution::Completed => Ending::Stop,
            Execution::Failed => Ending::Error,
            Execution::Truncated => Ending::Length,
        }
    }
}
