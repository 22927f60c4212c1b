//! Amazon Bedrock's Converse and ConverseStream APIs. A stream event has its type as its key.

use serde_json::Value;

use crate::wire::builder::{PartKey, ResponseBuilder};
use crate::wire::failure::Failure;
use crate::wire::json::{extract_answer_text, get_str, iter_fields, iter_indexed};
use crate::wire::provider::{EventKind, Provider};

const STREAM_EVENT_KEYS: [&str; 5] =
    ["messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop"];

pub(super) struct BedrockConverse;

impl Provider for BedrockConverse {
    fn get_name(&self) -> &'static str {
        "Bedrock Converse"
    }

    fn matches_event(&self, event: &Value) -> bool {
        let is_metadata = event["metadata"]["usage"].is_object() && iter_fields(event).count() == 1;
        is_body(event)
            || is_metadata
            || STREAM_EVENT_KEYS.iter().any(|key| event[key].is_object())
            || find_exception(event).is_some()
    }

    fn classify_event(&self, event: &Value) -> EventKind {
        if is_body(event) {
            EventKind::Body
        } else if event["messageStart"].is_object() {
            EventKind::Start
        } else {
            EventKind::Delta
        }
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        if let Some(type_name) = find_exception(event) {
            return response.record_failure(Failure::new(None, &[type_name]));
        }
        let choice = response.get_choice(0);
        for (item_index, block) in iter_indexed(&event["output"]["message"]["content"]) {
            let text =
                extract_answer_text(block.pointer("/citationsContent/content").unwrap_or(block));
            choice.set_full_text(PartKey::from_item(item_index), &text);
        }
        let block = &event["contentBlockDelta"];
        let key = PartKey::from_item(block["contentBlockIndex"].as_u64().unwrap_or(0));
        choice.append_delta(key, get_str(&block["delta"]["text"]));
        choice.record_finish_reason(&event.get("messageStop").unwrap_or(event)["stopReason"]);
    }
}

fn is_body(event: &Value) -> bool {
    event["stopReason"].is_string() && event["output"].is_object()
}

/// Returns the type of an error event, such as `throttlingException`.
fn find_exception(event: &Value) -> Option<&str> {
    let (key, exception) = iter_fields(event).next()?;
    (key.ends_with("Exception") && exception.is_object()).then_some(key)
}
