//! Converts any message to OpenAI's chat shape.

use serde_json::{Value, json};

use super::parsed::Message;
use super::part;
use super::provider::Provider;
use super::providers::openai_chat::OpenAiChat;
use super::types::{Role, Source};

/// Whether `value` is a message of OpenAI's chat API.
pub fn is_chat_message(value: &Value) -> bool {
    let message = Message::new(value);
    // A part of unknown type is assumed to be an extension of the endpoint.
    let is_chat_part = |part: &Value| match part::classify_part(part) {
        Some(_) => OpenAiChat.classify_part(part).is_some(),
        None => part["type"].is_string() && !part::is_tool_state(part),
    };
    value["role"].is_string()
        && value.get("parts").is_none()
        && value.get("toolInvocations").is_none()
        && value.get("tool_results").is_none()
        && message.get_content_key() == "content"
        && message.get_parts().iter().all(is_chat_part)
}

/// `value` in OpenAI's chat shape. A message in another shape keeps what the rules read: its role, text
/// and source, and the ids of its calls and results.
pub fn to_chat_message(value: &Value) -> Value {
    let message = Message::new(value);
    let role = match message.role() {
        Role::User => "user",
        Role::Assistant => "assistant",
        Role::Tool => "tool",
        Role::System | Role::Other => "system",
    };
    if value["role"] == role && is_chat_message(value) {
        return value.clone();
    }
    let mut converted = json!({"role": role, "content": message.text()});
    let calls = message.get_tool_calls();
    if !calls.is_empty() {
        let calls = calls.iter().map(|call| {
            let function = json!({"name": call.name, "arguments": "{}"});
            json!({"id": call.id.unwrap_or(call.name), "type": "function", "function": function})
        });
        converted["tool_calls"] = calls.collect();
    }
    if let Some(result) = message.get_tool_results().first().filter(|_| role == "tool") {
        converted["tool_call_id"] = result.id.or(result.name).into();
        converted["content"] = result.to_text().into();
    }
    if let Some(source) = message.get_source().filter(|&source| source != Source::Other) {
        converted["dialog_source"] = <&str>::from(source).into();
    }
    converted
}
