//! Gemini's Interactions API, with `steps` or with the `outputs` of its first revision.

use serde_json::Value;

use crate::wire::builder::{ChoiceBuilder, PartKey, ResponseBuilder};
use crate::wire::json::{extract_answer_text, get_str, iter_indexed};
use crate::wire::provider::{EventKind, Provider};

const STREAM_EVENT_PREFIXES: [&str; 3] = ["interaction.", "step.", "content."];

pub(super) struct GeminiInteractions;

impl Provider for GeminiInteractions {
    fn get_name(&self) -> &'static str {
        "Gemini Interactions"
    }

    fn matches_event(&self, event: &Value) -> bool {
        let event_type = get_str(&event["event_type"]);
        let has_items = ["steps", "outputs"].iter().any(|key| event[key][0]["type"].is_string());
        STREAM_EVENT_PREFIXES.iter().any(|prefix| event_type.starts_with(prefix))
            || event["object"] == "interaction"
            || (has_items && event["status"].is_string() && event["id"].is_string())
    }

    fn classify_event(&self, event: &Value) -> EventKind {
        match get_str(&event["event_type"]) {
            "" => EventKind::Body,
            "interaction.created" | "interaction.start" => EventKind::Start,
            _ => EventKind::Delta,
        }
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        let choice = response.get_choice(0);
        let key = PartKey::from_item(event["index"].as_u64().unwrap_or(0));
        match get_str(&event["event_type"]) {
            "step.start" => {
                choice.separate_items();
                choice.append_delta(key, &extract_item_text(&event["step"]));
            }
            "content.start" => choice.append_delta(key, &extract_item_text(&event["content"])),
            "step.delta" | "content.delta" => {
                choice.append_delta(key, &extract_item_text(&event["delta"]));
            }
            _ => parse_interaction(event.get("interaction").unwrap_or(event), choice),
        }
    }
}

fn parse_interaction(interaction: &Value, choice: &mut ChoiceBuilder) {
    if interaction["steps"].is_array() {
        choice.separate_items();
    }
    let items = iter_indexed(&interaction["steps"]).chain(iter_indexed(&interaction["outputs"]));
    let texts: Vec<_> =
        items.map(|(index, item)| (PartKey::from_item(index), extract_item_text(item))).collect();
    choice.set_all_full_texts(texts.iter().map(|(key, text)| (*key, text.as_str())));
    if !matches!(get_str(&interaction["status"]), "queued" | "in_progress") {
        choice.record_finish_reason(&interaction["status"]);
    }
}

fn extract_item_text(item: &Value) -> String {
    extract_answer_text(if item["type"] == "model_output" { &item["content"] } else { item })
}
