//! One part of a message's content, in any provider's shape.

use serde_json::Value;

use super::provider::{PLAIN_TEXT, PartKind, get_elements};
use super::providers::PROVIDERS;
use super::types::{ToolCall, ToolResult};

impl ToolResult<'_> {
    /// The return value as text: text parts joined by line feeds, or an object as JSON.
    pub fn to_text(&self) -> String {
        match self.content {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(parts) => parts.iter().filter_map(get_text).collect::<Vec<_>>().join("\n"),
            // The screenshot of a computer call is an image, not text.
            other if other["type"] == "computer_screenshot" => String::new(),
            other => other.to_string(),
        }
    }
}

/// The kind of `part`; `None` for a tool call, a tool result and a part of unknown type.
pub fn classify_part(part: &Value) -> Option<PartKind> {
    if part.is_string() {
        return Some(PartKind::Text(""));
    }
    PROVIDERS.iter().find_map(|provider| provider.classify_part(part))
}

/// The answer text of `part`; reasoning is excluded.
pub fn get_text(part: &Value) -> Option<&str> {
    match classify_part(part)? {
        // `pointer` allocates.
        PLAIN_TEXT => part["text"].as_str(),
        PartKind::Text(pointer) => part.pointer(pointer)?.as_str(),
        _ => None,
    }
}

/// Sets the text of `part`, for which `get_text` returns some.
pub fn set_text(part: &mut Value, text: String) {
    if let Some(PartKind::Text(pointer)) = classify_part(part)
        && let Some(slot) = part.pointer_mut(pointer)
    {
        *slot = Value::String(text);
    }
}

pub fn is_signed(part: &Value) -> bool {
    PROVIDERS.iter().any(|provider| provider.is_signed_part(part))
}

pub fn is_image(part: &Value) -> bool {
    classify_part(part) == Some(PartKind::Image)
}

pub fn is_reasoning(part: &Value) -> bool {
    classify_part(part) == Some(PartKind::Reasoning)
}

pub fn is_blank_text(part: &Value) -> bool {
    get_text(part).is_some_and(|text| text.trim().is_empty())
}

/// Whether a provider accepts a message that has only `part`.
pub fn is_content(part: &Value) -> bool {
    match classify_part(part) {
        Some(PartKind::Reasoning | PartKind::CacheMarker | PartKind::Metadata) => false,
        Some(PartKind::Text(_)) => !is_blank_text(part) || is_signed(part),
        _ => true,
    }
}

pub fn parse_tool_call(part: &Value) -> Option<ToolCall<'_>> {
    PROVIDERS.iter().find_map(|provider| provider.parse_call_part(part))
}

pub fn parse_tool_result(part: &Value) -> Option<ToolResult<'_>> {
    PROVIDERS.iter().find_map(|provider| provider.parse_result_part(part))
}

pub fn is_tool_state(part: &Value) -> bool {
    parse_tool_call(part).is_some() || parse_tool_result(part).is_some()
}

/// The parts inside `value`, which is a part, an item or the fields of a message.
pub fn iter_nested_parts(value: &Value) -> impl Iterator<Item = &Value> {
    let pointers = PROVIDERS.iter().flat_map(|provider| provider.get_nested_part_pointers());
    pointers.chain(&["/parts"]).filter_map(|pointer| value.pointer(pointer)).flat_map(get_elements)
}

/// The images at any depth inside `value`, which is a part, an item or the fields of a message.
pub fn count_nested_images(value: &Value) -> usize {
    let embedded = PROVIDERS.iter().map(|provider| provider.count_embedded_images(value));
    let nested = iter_nested_parts(value)
        .map(|part| if is_image(part) { 1 } else { count_nested_images(part) });
    embedded.chain(nested).sum()
}
