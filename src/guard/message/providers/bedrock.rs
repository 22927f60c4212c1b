//! Bedrock's Converse API, in which a part is an object with one key and no `type`.

use serde_json::{Value, json};

use crate::guard::message::provider::{
    PartKind, Provider, find_value, get_elements, parse_call, parse_result, select_name,
};
use crate::guard::message::types::{Role, ToolCall, ToolResult};

pub struct Bedrock;

impl Provider for Bedrock {
    // A plain text part is `{"text": …}`, as in Gemini.
    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        let (key, value) =
            part.as_object()?.iter().next().filter(|(_, value)| value.is_object())?;
        match key.as_str() {
            "image" => Some(PartKind::Image),
            "reasoningContent" => Some(PartKind::Reasoning),
            "cachePoint" => Some(PartKind::CacheMarker),
            "document" | "searchResult" => Some(PartKind::Document),
            "guardContent" if value["text"]["text"].is_string() => {
                Some(PartKind::Text("/guardContent/text/text"))
            }
            "citationsContent" if get_elements(&value["content"]).len() == 1 => {
                Some(PartKind::Text("/citationsContent/content/0/text"))
            }
            "guardContent" | "video" | "audio" | "toolAddition" | "toolRemoval" => {
                Some(PartKind::Attachment)
            }
            _ => None,
        }
    }

    fn get_nested_part_pointers(&self) -> &[&'static str] {
        &["/toolResult/content"]
    }

    fn is_own_message(&self, _message: &Value, parts: &[Value]) -> bool {
        parts.iter().any(|part| part.is_object() && part.get("type").is_none())
    }

    fn create_text_part(&self, _role: Role, text: &str) -> Value {
        json!({"text": text})
    }

    fn create_message(&self, _sample: &Value, role: Role, text: &str) -> Value {
        json!({"role": select_name(role, "user", "assistant"), "content": [{"text": text}]})
    }

    fn parse_call_part<'m>(&self, part: &'m Value) -> Option<ToolCall<'m>> {
        find_value(part, &["toolUse"]).map(parse_call)
    }

    fn parse_result_part<'m>(&self, part: &'m Value) -> Option<ToolResult<'m>> {
        let result = parse_result(find_value(part, &["toolResult"])?);
        Some(match get_elements(result.content) {
            [only] => ToolResult { content: only.get("json").unwrap_or(result.content), ..result },
            _ => result,
        })
    }
}
