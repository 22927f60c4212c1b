//! Ollama's `/api/chat` and `/api/generate`.

use serde_json::Value;

use crate::wire::builder::{PartKey, ResponseBuilder};
use crate::wire::choice::Execution;
use crate::wire::json::get_str;
use crate::wire::provider::{EventKind, Provider};

pub(super) struct Ollama;

impl Provider for Ollama {
    fn get_name(&self) -> &'static str {
        "Ollama"
    }

    fn matches_event(&self, event: &Value) -> bool {
        event["done"].is_boolean()
            && ["message", "response", "model"].iter().any(|key| event.get(key).is_some())
    }

    fn classify_event(&self, event: &Value) -> EventKind {
        if event["done"] == true { EventKind::End } else { EventKind::Delta }
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        let text = get_str(event["message"].get("content").unwrap_or(&event["response"]));
        let choice = response.get_choice(0);
        choice.append_delta(PartKey::FIRST, text);
        if event["done"] == true {
            choice.record_finish_reason(&event["done_reason"]);
            // Older servers omit `done_reason`.
            choice.set_default_execution(Execution::Completed);
        }
    }
}
