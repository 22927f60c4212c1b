//! Gemini's Interactions API, whose input is a list of steps, or the bare parts of one user message.

use serde_json::{Value, json};

use crate::guard::message::provider::{PartKind, Provider, get_type, parse_result, select_name};
use crate::guard::message::types::{Role, ToolResult};

pub struct GeminiInteractions;

impl Provider for GeminiInteractions {
    fn infer_role(&self, message: &Value) -> Option<Role> {
        match get_type(message) {
            "user_input" => Some(Role::User),
            "model_output" | "thought" => Some(Role::Assistant),
            "system_input" => Some(Role::System),
            _ => self.parse_result_part(message).map(|_| Role::Tool),
        }
    }

    fn find_content_key(&self, fields: &Value) -> Option<&'static str> {
        (is_bare_part(fields) && fields["text"].is_string()).then_some("text")
    }

    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        (get_type(part) == "thought").then_some(PartKind::Reasoning)
    }

    fn is_item(&self, message: &Value) -> bool {
        self.infer_role(message).is_some() || is_bare_part(message)
    }

    fn get_nested_part_pointers(&self) -> &[&'static str] {
        &["/result"]
    }

    fn is_own_message(&self, message: &Value, _parts: &[Value]) -> bool {
        self.is_item(message)
    }

    fn create_message(&self, sample: &Value, role: Role, text: &str) -> Value {
        let part = self.create_text_part(role, text);
        if is_bare_part(sample) {
            return part;
        }
        json!({"type": select_name(role, "user_input", "model_output"), "content": [part]})
    }

    // A call has a `type` that ends in `_call`, as in the Responses API.
    fn parse_result_part<'m>(&self, part: &'m Value) -> Option<ToolResult<'m>> {
        (get_type(part).ends_with("_result") && part["call_id"].is_string())
            .then(|| parse_result(part))
    }
}

/// Whether `message` is a part of the user's input that is not in a step.
fn is_bare_part(message: &Value) -> bool {
    matches!(get_type(message), "text" | "image" | "audio" | "video" | "document")
        && message.get("role").is_none()
        && message.get("content").is_none()
}
