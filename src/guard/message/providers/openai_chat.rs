//! OpenAI's chat completions API, whose shape the other providers extend.

use serde_json::{Map, Value};

use crate::guard::message::provider::{PLAIN_TEXT, PartKind, Provider, get_elements, get_type};
use crate::guard::message::types::Role;

pub struct OpenAiChat;

impl Provider for OpenAiChat {
    fn parse_role(&self, name: &str) -> Option<Role> {
        match name {
            "user" => Some(Role::User),
            "assistant" => Some(Role::Assistant),
            "system" | "developer" => Some(Role::System),
            "tool" | "function" => Some(Role::Tool),
            _ => None,
        }
    }

    fn get_known_keys(&self) -> &[&str] {
        &[
            "role",
            "type",
            "id",
            "name",
            "refusal",
            "annotations",
            "tool_calls",
            "function_call",
            "tool_call_id",
            "reasoning",
            "reasoning_content",
            "reasoning_details",
            "thinking_blocks",
            "dialog_source",
        ]
    }

    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        match get_type(part) {
            "text" if part["text"].is_string() => Some(PLAIN_TEXT),
            "image_url" => Some(PartKind::Image),
            "input_audio" | "refusal" => Some(PartKind::Attachment),
            "file" if part["file"].is_object() => Some(PartKind::Attachment),
            _ => None,
        }
    }

    fn get_listed_calls<'m>(&self, fields: &'m Value) -> Vec<&'m Value> {
        let legacy_call = fields.get("function_call").filter(|call| call.is_object());
        get_elements(&fields["tool_calls"]).iter().chain(legacy_call).collect()
    }

    fn remove_listed_calls(&self, fields: &mut Map<String, Value>) {
        fields.shift_remove("tool_calls");
        fields.shift_remove("function_call");
    }
}
