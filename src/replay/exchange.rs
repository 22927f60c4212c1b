//! Converts a recorded choice to protocol requests, and a protocol reply to a result.

use serde_json::Value;

use super::chunks::SeparatedChunks;
use super::context::{TurnContext, TurnOutput};
use super::copy_counts::CopyCounts;
use super::result::ReplayResult;
use crate::guard::{Reasoning, Status, to_chat_message};
use crate::spec::{
    Event, Reported, SubjectDriver, TurnReply, TurnRequest, build_assistant_message,
    build_user_message,
};
use crate::wire::{Choice, Execution};

/// The user message that ends the next request. Stored snapshots contain it.
const NEXT_USER_TEXT: &str = "Go on.";
const UNREPORTED_CHANGE_NOTE: &str = "the guard changed the text without a finding";

impl TurnContext<'_> {
    /// Builds the `turn` request for `choice`, in its recorded chunks.
    pub(super) fn build_turn_request(
        &self,
        choice: &Choice,
        driver: &SubjectDriver<'_>,
    ) -> TurnRequest {
        let chunks = SeparatedChunks::from_choice(choice).chunks;
        // Every split repeats the history, so it is sent only to a guard that reads it.
        let sends_history = driver.needs_turn_history() || self.quote.is_some();
        TurnRequest {
            events: chunks.into_iter().map(|chunk| Event::Text(chunk.to_owned())).collect(),
            end: choice.get_ending(),
            messages: (sends_history && self.history.is_some()).then(|| self.convert_history()),
            quote: self.quote.clone(),
            reasoning: (self.reasoning == Reasoning::Implicit).then_some(self.reasoning),
        }
    }

    /// Returns the history, followed by the text that `reply` saves and by a new user message.
    pub(super) fn build_next_history(&self, reply: &TurnReply) -> Vec<Value> {
        let saved_texts = reply.saved.clone().unwrap_or_else(|| vec![reply.join_released_text()]);
        let saved_texts = saved_texts.iter().filter(|text| !text.is_empty());
        let mut messages = self.convert_history();
        messages.extend(saved_texts.map(|text| build_assistant_message(text)));
        messages.push(build_user_message(NEXT_USER_TEXT));
        messages
    }

    /// Builds the result of `choice` from an adapter's `reply`, whose optional fields may be missing.
    pub(super) fn convert_reply(
        &self,
        mut choice: Choice,
        reply: TurnReply,
    ) -> ReplayResult<Reported> {
        let shown_text = reply.join_released_text();
        let is_changed = shown_text != choice.get_separated_text();
        let status = reply.status.unwrap_or(match choice.execution {
            Execution::Failed => Status::Failed,
            Execution::Truncated => Status::Truncated,
            Execution::Completed if is_changed => Status::Cut,
            Execution::Completed => Status::Complete,
        });
        let mut findings = reply.findings.unwrap_or_default();
        let chunks = SeparatedChunks::from_choice(&choice);
        for span in findings.iter_mut().filter_map(|finding| finding.span.as_mut()) {
            chunks.convert_span(span);
        }
        if is_changed && findings.is_empty() && status == Status::Complete {
            choice.notes.push(UNREPORTED_CHANGE_NOTE);
        }
        let copy_counts = CopyCounts::from_reported(&findings);
        self.build_result(choice, TurnOutput { shown_text, status, findings, copy_counts })
    }

    /// Returns the history in the protocol's message shape.
    fn convert_history(&self) -> Vec<Value> {
        self.history.unwrap_or_default().iter().map(to_chat_message).collect()
    }
}
