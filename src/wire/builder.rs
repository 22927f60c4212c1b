//! Builders that accumulate the events of any provider into a [`Response`].

use std::collections::BTreeMap;

use serde_json::Value;

use super::choice::{Choice, Execution, MISSING_FINISH_REASON_NOTE, Response};
use super::failure::Failure;
use super::json::has_value;

const COMPLETED_FINISH_REASONS: [&str; 15] = [
    "stop",
    "end_turn",
    "stop_sequence",
    "tool_calls",
    "tool_use",
    "function_call",
    "completed",
    "complete",
    "eos",
    "eos_token",
    "end",
    "normal",
    "tool_call",
    "requires_action",
    "load",
];
const TRUNCATED_FINISH_REASONS: [&str; 15] = [
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "model_context_window_exceeded",
    "pause_turn",
    "incomplete",
    "cancelled",
    "abort",
    "unload",
    "compaction",
    "user_cancel",
    "error_limit",
    "budget_exceeded",
    "requires_continuation",
];

/// Accumulates the choices and the error of a response.
#[derive(Default)]
pub(super) struct ResponseBuilder {
    choices: BTreeMap<u64, ChoiceBuilder>,
    failure: Option<Failure>,
}

impl ResponseBuilder {
    /// Returns the builder of the choice with `index`, creating it if necessary.
    pub fn get_choice(&mut self, index: u64) -> &mut ChoiceBuilder {
        self.choices.entry(index).or_default()
    }

    /// Records an error of the whole response. Only the first error is kept.
    pub fn record_failure(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    pub fn has_failure(&self) -> bool {
        self.failure.is_some()
    }

    /// Whether no event has affected a choice or reported an error.
    pub fn is_empty(&self) -> bool {
        self.choices.is_empty() && self.failure.is_none()
    }

    /// Whether the response has an error, or has choices that have all ended.
    pub fn is_finished(&self) -> bool {
        self.has_failure()
            || (!self.choices.is_empty() && self.choices.values().all(ChoiceBuilder::is_finished))
    }

    /// Whether `other` has text for a choice that has ended in this response.
    pub fn has_finished_choice_of(&self, other: &Self) -> bool {
        other.choices.iter().any(|(index, choice)| {
            !choice.parts.is_empty()
                && self.choices.get(index).is_some_and(ChoiceBuilder::is_finished)
        })
    }

    /// Returns the concatenated text of all choices.
    pub fn collect_text(&self) -> String {
        let parts = self.choices.values().flat_map(|choice| choice.parts.values());
        parts.flat_map(TextPart::get_chunks).map(String::as_str).collect()
    }

    /// Builds the response. `error_status` is its HTTP status, if that indicates an error.
    pub fn into_response(mut self, error_status: Option<u16>) -> Response {
        if self.choices.is_empty() {
            self.get_choice(0);
        }
        if let Some(failure) = &self.failure {
            // An error within a stream applies to the unfinished choices, or to all if none is.
            let fails_all =
                error_status.is_some() || self.choices.values().all(ChoiceBuilder::is_completed);
            for choice in self.choices.values_mut() {
                if fails_all || !choice.is_completed() {
                    choice.record_failure(failure.clone());
                }
            }
        }
        let choices = self.choices.into_iter().map(|(index, choice)| choice.into_choice(index));
        Response { choices: choices.collect() }
    }
}

/// Identifies a text part within a choice. Parts are concatenated in key order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PartKey {
    /// The index of the output item or content block.
    pub item_index: u64,
    /// The index of the part within that item.
    pub content_index: u64,
}

impl PartKey {
    /// The key for providers whose choices have a single text part.
    pub const FIRST: Self = Self::from_item(0);

    /// Returns the key of the first part of the item at `item_index`.
    pub const fn from_item(item_index: u64) -> Self {
        Self { item_index, content_index: 0 }
    }
}

#[derive(Default)]
struct TextPart {
    deltas: Vec<String>,
    full_text: Option<String>,
    /// Whether each of `deltas` starts with its predecessor. `None` if the provider has no
    /// cumulative mode.
    is_cumulative: Option<bool>,
}

impl TextPart {
    fn get_chunks(&self) -> &[String] {
        if self.deltas.is_empty() { self.full_text.as_slice() } else { &self.deltas }
    }

    /// Converts cumulative texts to deltas.
    fn remove_repeated_prefixes(&mut self) {
        let mut previous_length = 0;
        for text in &mut self.deltas {
            *text = text[std::mem::replace(&mut previous_length, text.len())..].to_owned();
        }
        self.deltas.retain(|delta| !delta.is_empty());
    }
}

/// Accumulates the text and the finish reason of one choice.
#[derive(Default)]
pub(super) struct ChoiceBuilder {
    parts: BTreeMap<PartKey, TextPart>,
    /// The result that the finish reason indicates. `failure` takes precedence.
    execution: Option<Execution>,
    failure: Option<Failure>,
    has_refusal: bool,
    /// Adjacent items are separate messages, as opposed to blocks that may split a sentence.
    has_message_items: bool,
}

impl ChoiceBuilder {
    /// Appends streamed `text` to the part with `key`.
    pub fn append_delta(&mut self, key: PartKey, text: &str) {
        if !text.is_empty() {
            self.parts.entry(key).or_default().deltas.push(text.to_owned());
        }
    }

    /// Appends `text`, which is either a delta or all text so far. The stream is cumulative if
    /// every text starts with the previous one.
    pub fn append_delta_or_snapshot(&mut self, key: PartKey, text: &str) {
        self.append_delta(key, text);
        if let Some(part) = self.parts.get_mut(&key) {
            let previous = part.deltas.iter().rev().nth(usize::from(!text.is_empty()));
            *part.is_cumulative.get_or_insert(true) &=
                previous.is_none_or(|previous| text.starts_with(previous));
        }
    }

    /// Declares that each item is a separate message.
    pub fn separate_items(&mut self) {
        self.has_message_items = true;
    }

    /// Sets the full `text` of the part with `key`. It is used only if the part has no deltas.
    pub fn set_full_text(&mut self, key: PartKey, text: &str) {
        if !text.is_empty() {
            self.parts.entry(key).or_default().full_text = Some(text.to_owned());
        }
    }

    /// Sets the full text of every part. `texts` are matched to parts by order, because a final
    /// output list may omit items that the stream numbered.
    pub fn set_all_full_texts<'a>(&mut self, texts: impl Iterator<Item = (PartKey, &'a str)>) {
        let existing_keys: Vec<PartKey> = self.parts.keys().copied().collect();
        let item_offset = existing_keys.last().map_or(0, |key| key.item_index.saturating_add(1));
        for (index, (key, text)) in texts.filter(|(_, text)| !text.is_empty()).enumerate() {
            let new_key = PartKey { item_index: key.item_index.saturating_add(item_offset), ..key };
            self.set_full_text(existing_keys.get(index).copied().unwrap_or(new_key), text);
        }
    }

    /// Records that the model refused, if the `refusal` field has a value.
    pub fn record_refusal(&mut self, refusal: &Value) {
        self.has_refusal |= has_value(refusal);
    }

    /// Ends the choice if the `reason` field has a value. An unknown reason is a failure.
    pub fn record_finish_reason(&mut self, reason: &Value) {
        let Some(reason) = reason.as_str().filter(|_| has_value(reason)) else { return };
        let is_one_of = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(reason));
        if is_one_of(&TRUNCATED_FINISH_REASONS) {
            self.execution = Some(Execution::Truncated);
        } else if is_one_of(&COMPLETED_FINISH_REASONS) {
            self.execution.get_or_insert(Execution::Completed);
        } else {
            self.record_failure(Failure::new(None, &[reason]));
        }
    }

    /// Sets how the choice ended, unless a finish reason has already done so.
    pub fn set_default_execution(&mut self, execution: Execution) {
        self.execution.get_or_insert(execution);
    }

    /// Discards the finish reason, for a provider that may send one with every event.
    pub fn clear_finish_reason(&mut self) {
        self.execution = None;
    }

    /// Records an error of this choice. Only the first error is kept.
    pub fn record_failure(&mut self, failure: Failure) {
        self.failure.get_or_insert(failure);
    }

    fn is_finished(&self) -> bool {
        self.failure.is_some() || self.execution.is_some()
    }

    fn is_completed(&self) -> bool {
        self.failure.is_none() && self.execution == Some(Execution::Completed)
    }

    fn into_choice(self, index: u64) -> Choice {
        let mut chunks: Vec<String> = Vec::new();
        let mut message_offsets = Vec::new();
        let mut has_text_mismatch = false;
        let (mut byte_count, mut previous_item) = (0, None);
        // A gap between block indices is a tool call or reasoning, which also ends a message.
        let min_item_distance = if self.has_message_items { 1 } else { 2 };
        for (key, mut part) in self.parts {
            if part.is_cumulative == Some(true) {
                part.remove_repeated_prefixes();
            }
            let previous_item = previous_item.replace(key.item_index);
            if previous_item.is_some_and(|item| key.item_index - item >= min_item_distance) {
                message_offsets.push(byte_count);
            }
            byte_count += part.get_chunks().iter().map(String::len).sum::<usize>();
            let TextPart { deltas, full_text, .. } = part;
            if deltas.is_empty() {
                chunks.extend(full_text);
            } else {
                has_text_mismatch |= full_text.is_some_and(|text| text != deltas.concat());
                chunks.extend(deltas);
            }
        }
        let execution =
            if self.failure.is_some() { Some(Execution::Failed) } else { self.execution };
        let mut notes = Vec::new();
        if has_text_mismatch {
            notes.push("the closing text differs from the deltas, which were used");
        }
        if self.has_refusal {
            notes.push("the model refused; a refusal is not answer text");
        }
        if execution.is_none() {
            notes.push(MISSING_FINISH_REASON_NOTE);
        }
        let execution = execution.unwrap_or(Execution::Truncated);
        Choice { index, chunks, message_offsets, execution, failure: self.failure, notes }
    }
}
