//! Gemini's `generateContent`, with the API's camelCase keys or the Python SDK's snake_case keys.

use serde_json::Value;

use crate::wire::builder::{ChoiceBuilder, PartKey, ResponseBuilder};
use crate::wire::failure::{Failure, FailureClass};
use crate::wire::json::{get_str, iter_indexed};
use crate::wire::provider::{EventKind, Provider};

const FINISH_REASONS: [&str; 10] = [
    "STOP",
    "MAX_TOKENS",
    "SAFETY",
    "RECITATION",
    "OTHER",
    "BLOCKLIST",
    "PROHIBITED_CONTENT",
    "SPII",
    "MALFORMED_FUNCTION_CALL",
    "MODEL_ARMOR",
];
const BLOCK_REASONS: [&str; 5] =
    ["SAFETY", "OTHER", "BLOCKLIST", "PROHIBITED_CONTENT", "MODEL_ARMOR"];

pub(super) struct Gemini;

impl Provider for Gemini {
    fn get_name(&self) -> &'static str {
        "Gemini"
    }

    fn matches_event(&self, event: &Value) -> bool {
        event["candidates"].is_array()
            || get_prompt_feedback(event).is_object()
            || event["usageMetadata"].is_object()
    }

    fn classify_event(&self, _event: &Value) -> EventKind {
        // A body and a chunk have the same shape.
        EventKind::Delta
    }

    fn get_response_id<'a>(&self, event: &'a Value) -> &'a Value {
        let id = get_field(event, "responseId", "response_id");
        if id.is_null() { &event["usageMetadata"]["promptTokenCount"] } else { id }
    }

    fn repeats_finish_reason(&self) -> bool {
        true
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        let block_reason = get_field(get_prompt_feedback(event), "blockReason", "block_reason");
        if let Some(reason) = get_enum_name(block_reason, &BLOCK_REASONS) {
            let failure = Failure { class: FailureClass::Filter, ..Failure::new(None, &[reason]) };
            response.record_failure(failure);
        }
        for (index, candidate) in iter_indexed(&event["candidates"]) {
            parse_candidate(candidate, response.get_choice(index));
        }
    }
}

fn parse_candidate(candidate: &Value, choice: &mut ChoiceBuilder) {
    for (_, part) in iter_indexed(&candidate["content"]["parts"]) {
        let text = get_str(&part["text"]);
        if part["thought"] != true && !text.is_empty() {
            // Older models send `STOP` with every chunk.
            choice.clear_finish_reason();
            choice.append_delta(PartKey::FIRST, text);
        }
    }
    let finish_reason = get_field(candidate, "finishReason", "finish_reason");
    if let Some(reason) = get_enum_name(finish_reason, &FINISH_REASONS) {
        choice.record_finish_reason(&reason.into());
    }
}

/// Returns the name of an enum `value`, which Vertex AI sends as a number if the request has
/// `enum-encoding=int`. `names` start at number 1. Returns `None` for the unspecified value.
fn get_enum_name<'a>(value: &'a Value, names: &[&'a str]) -> Option<&'a str> {
    match value.as_u64() {
        Some(number) => {
            let index = usize::try_from(number.checked_sub(1)?).unwrap_or(usize::MAX);
            Some(names.get(index).unwrap_or(&"OTHER"))
        }
        None => value.as_str().filter(|name| !name.ends_with("_UNSPECIFIED")),
    }
}

fn get_prompt_feedback(event: &Value) -> &Value {
    get_field(event, "promptFeedback", "prompt_feedback")
}

fn get_field<'a>(object: &'a Value, camel_case_key: &str, snake_case_key: &str) -> &'a Value {
    object.get(camel_case_key).unwrap_or(&object[snake_case_key])
}
