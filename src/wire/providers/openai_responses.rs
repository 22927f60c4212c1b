//! OpenAI's Responses API. Text is keyed by output index and content index, because an item's id
//! can change between events.

use serde_json::Value;

use crate::wire::builder::{ChoiceBuilder, PartKey, ResponseBuilder};
use crate::wire::failure::Failure;
use crate::wire::json::{get_str, iter_indexed};
use crate::wire::provider::{EventKind, Provider};

pub(super) struct OpenAiResponses;

impl Provider for OpenAiResponses {
    fn get_name(&self) -> &'static str {
        "OpenAI Responses"
    }

    fn matches_event(&self, event: &Value) -> bool {
        is_body(event) || get_stream_event_type(event).is_some()
    }

    fn classify_event(&self, event: &Value) -> EventKind {
        match get_stream_event_type(event) {
            None => EventKind::Body,
            Some("created") => EventKind::Start,
            Some(_) => EventKind::Delta,
        }
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        let choice = response.get_choice(0);
        choice.separate_items();
        if is_body(event) {
            parse_body(event, &event["status"], choice);
        } else if let Some(event_type) = get_stream_event_type(event) {
            parse_stream_event(event, event_type, choice);
        }
    }
}

fn is_body(event: &Value) -> bool {
    event["object"] == "response"
        || (event["status"].is_string()
            && event["output"]
                .as_array()
                .is_some_and(|items| items.iter().all(|item| item["type"].is_string())))
}

/// Returns the `type` of a stream event without its `response.` prefix.
fn get_stream_event_type(event: &Value) -> Option<&str> {
    get_str(&event["type"]).strip_prefix("response.")
}

fn parse_stream_event(event: &Value, event_type: &str, choice: &mut ChoiceBuilder) {
    let key = PartKey {
        item_index: event["output_index"].as_u64().unwrap_or(0),
        content_index: event["content_index"].as_u64().unwrap_or(0),
    };
    match event_type {
        "output_text.delta" => choice.append_delta(key, get_str(&event["delta"])),
        "output_text.done" => choice.set_full_text(key, get_str(&event["text"])),
        "refusal.delta" => choice.record_refusal(&event["delta"]),
        "content_part.done" => choice.set_full_text(key, get_answer_text(&event["part"])),
        "output_item.done" => {
            for (content_index, part) in iter_indexed(&event["item"]["content"]) {
                choice.set_full_text(PartKey { content_index, ..key }, get_answer_text(part));
            }
        }
        "completed" | "incomplete" | "failed" | "cancelled" => {
            parse_body(&event["response"], &event_type.into(), choice);
        }
        _ => {}
    }
}

fn parse_body(body: &Value, status: &Value, choice: &mut ChoiceBuilder) {
    let parts: Vec<(PartKey, &Value)> = iter_indexed(&body["output"])
        .flat_map(|(item_index, item)| {
            iter_indexed(&item["content"])
                .map(move |(content_index, part)| (PartKey { item_index, content_index }, part))
        })
        .collect();
    choice.set_all_full_texts(parts.iter().map(|&(key, part)| (key, get_answer_text(part))));
    for (_, part) in parts {
        choice.record_refusal(&part["refusal"]);
    }
    if let Some(failure) = Failure::from_event(body, None) {
        choice.record_failure(failure);
    }
    // Every other reason for an incomplete response is a limit or an interruption.
    let reason = &body["incomplete_details"]["reason"];
    if reason == "content_filter" {
        choice.record_finish_reason(reason);
    } else if reason.is_string() {
        choice.record_finish_reason(&"incomplete".into());
    }
    if !matches!(get_str(status), "queued" | "in_progress") {
        choice.record_finish_reason(status);
    }
}

fn get_answer_text(part: &Value) -> &str {
    if part["type"] == "output_text" { get_str(&part["text"]) } else { "" }
}
