//! Cohere's Chat API. Version 1 names its events in `event_type`, and version 2 in `type`.

use serde_json::Value;

use crate::wire::builder::{PartKey, ResponseBuilder};
use crate::wire::json::{extract_answer_text, get_str};
use crate::wire::provider::{EventKind, Provider};

const V2_EVENT_TYPES: [&str; 11] = [
    "message-start",
    "message-end",
    "content-start",
    "content-delta",
    "content-end",
    "tool-plan-delta",
    "tool-call-start",
    "tool-call-delta",
    "tool-call-end",
    "citation-start",
    "citation-end",
];

pub(super) struct Cohere;

impl Provider for Cohere {
    fn get_name(&self) -> &'static str {
        "Cohere"
    }

    fn matches_event(&self, event: &Value) -> bool {
        get_stream_event_type(event).is_some() || is_body(event)
    }

    fn classify_event(&self, event: &Value) -> EventKind {
        match get_stream_event_type(event) {
            None => EventKind::Body,
            Some("message-start" | "stream-start") => EventKind::Start,
            Some(_) => EventKind::Delta,
        }
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        let choice = response.get_choice(0);
        match get_stream_event_type(event) {
            None => {
                let content = event.get("text").unwrap_or(&event["message"]["content"]);
                choice.set_full_text(PartKey::FIRST, &extract_answer_text(content));
                choice.record_finish_reason(&event["finish_reason"]);
            }
            Some("text-generation") => choice.append_delta(PartKey::FIRST, get_str(&event["text"])),
            Some("stream-end") => {
                choice.set_full_text(PartKey::FIRST, get_str(&event["response"]["text"]));
                choice.record_finish_reason(&event["finish_reason"]);
            }
            Some("content-start" | "content-delta") => {
                let content = &event["delta"]["message"]["content"];
                choice.append_delta(PartKey::FIRST, &extract_answer_text(content));
            }
            Some("message-end") => choice.record_finish_reason(&event["delta"]["finish_reason"]),
            Some(_) => {}
        }
    }
}

fn is_body(event: &Value) -> bool {
    let is_v1 = event["text"].is_string() && event["generation_id"].is_string();
    is_v1 || (event["finish_reason"].is_string() && event["message"].is_object())
}

fn get_stream_event_type(event: &Value) -> Option<&str> {
    // The SDK's event objects omit `is_finished`.
    let is_v1 = |name: &&str| {
        event["is_finished"].is_boolean()
            || ["stream-start", "text-generation", "stream-end"].contains(name)
    };
    let v2_type = event["type"].as_str().filter(|name| V2_EVENT_TYPES.contains(name));
    v2_type.or(event["event_type"].as_str().filter(is_v1))
}
