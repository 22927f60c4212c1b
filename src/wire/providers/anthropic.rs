//! Anthropic's Messages API.

use serde_json::Value;

use crate::wire::builder::{ChoiceBuilder, PartKey, ResponseBuilder};
use crate::wire::json::{get_str, iter_indexed};
use crate::wire::provider::{EventKind, Provider};

const STREAM_EVENT_TYPES: [&str; 7] = [
    "message_start",
    "message_delta",
    "message_stop",
    "content_block_start",
    "content_block_delta",
    "content_block_stop",
    "ping",
];

pub(super) struct Anthropic;

impl Provider for Anthropic {
    fn get_name(&self) -> &'static str {
        "Anthropic"
    }

    fn matches_event(&self, event: &Value) -> bool {
        // `stop_reason` distinguishes a response body from a message in a history.
        let is_body = event.get("stop_reason").is_some() && event["content"].is_array();
        is_stream_event(event) || is_body
    }

    fn classify_event(&self, event: &Value) -> EventKind {
        match get_str(&event["type"]) {
            "message_start" => EventKind::Start,
            _ if is_stream_event(event) => EventKind::Delta,
            _ => EventKind::Body,
        }
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        if !is_stream_event(event) {
            return parse_message(event, response.get_choice(0));
        }
        let key = PartKey { item_index: event["index"].as_u64().unwrap_or(0), content_index: 0 };
        let (block, delta) = (&event["content_block"], &event["delta"]);
        match get_str(&event["type"]) {
            "message_start" => parse_message(&event["message"], response.get_choice(0)),
            "content_block_start" if block["type"] == "text" => {
                response.get_choice(0).append_delta(key, get_str(&block["text"]));
            }
            "content_block_delta" if delta["type"] == "text_delta" => {
                response.get_choice(0).append_delta(key, get_str(&delta["text"]));
            }
            "message_delta" => response.get_choice(0).record_finish_reason(&delta["stop_reason"]),
            _ => {}
        }
    }
}

fn is_stream_event(event: &Value) -> bool {
    STREAM_EVENT_TYPES.contains(&get_str(&event["type"]))
}

fn parse_message(message: &Value, choice: &mut ChoiceBuilder) {
    for (item_index, block) in iter_indexed(&message["content"]) {
        if block["type"] == "text" {
            choice.set_full_text(PartKey { item_index, content_index: 0 }, get_str(&block["text"]));
        }
    }
    choice.record_finish_reason(&message["stop_reason"]);
}
