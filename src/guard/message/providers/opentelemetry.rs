//! OpenTelemetry's GenAI messages: typed `parts`, with text under `content`.

use serde_json::{Value, json};

use crate::guard::message::provider::{PartKind, Provider, get_type, parse_result, select_name};
use crate::guard::message::types::{Role, ToolResult};

pub struct OpenTelemetry;

impl Provider for OpenTelemetry {
    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        match (get_type(part), part["modality"].as_str()) {
            ("text", _) if part["content"].is_string() => Some(PartKind::Text("/content")),
            ("blob" | "uri" | "file", Some("image")) => Some(PartKind::Image),
            ("blob" | "uri", _) | ("file", Some(_)) => Some(PartKind::Attachment),
            _ => None,
        }
    }

    fn is_own_message(&self, message: &Value, parts: &[Value]) -> bool {
        let is_own_part = |part: &Value| {
            self.classify_part(part).is_some()
                || get_type(part).trim_start_matches("server_").starts_with("tool_call")
        };
        message["parts"].is_array() && parts.iter().any(is_own_part)
    }

    fn create_text_part(&self, _role: Role, text: &str) -> Value {
        json!({"type": "text", "content": text})
    }

    fn create_message(&self, _sample: &Value, role: Role, text: &str) -> Value {
        let parts = [self.create_text_part(role, text)];
        json!({"role": select_name(role, "user", "assistant"), "parts": parts})
    }

    // A call is a `tool_call` part, as in LangChain.
    fn parse_result_part<'m>(&self, part: &'m Value) -> Option<ToolResult<'m>> {
        get_type(part).ends_with("tool_call_response").then(|| parse_result(part))
    }
}
