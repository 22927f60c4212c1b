//! Reduces a history in any format to what a chat completions endpoint accepts.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use crate::guard::{self, Message, Role, Source};
use crate::wire::History;

/// The fields of OpenAI's `CompletionCreateParams` that affect the reply.
#[rustfmt::skip]
const STANDARD_SETTINGS: &[&str] = &[
    "audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs",
    "max_completion_tokens", "max_tokens", "modalities", "parallel_tool_calls", "prediction",
    "presence_penalty", "reasoning_effort", "response_format", "seed", "stop", "temperature",
    "tool_choice", "tools", "top_logprobs", "top_p", "verbosity", "web_search_options",
];
/// The fields of OpenAI's `ChatCompletionMessageParam`, and `dialog_source`, which the view reads
/// and which is removed before a message is sent.
#[rustfmt::skip]
const STANDARD_MESSAGE_FIELDS: &[&str] = &[
    "audio", "content", "dialog_source", "function_call", "name", "refusal", "role",
    "tool_call_id", "tool_calls",
];
const STANDARD_PART_TYPES: &[&str] = &["text", "image_url", "input_audio", "file", "refusal"];

/// Top-level fields that show that an object with `messages` is not a chat completions body.
#[rustfmt::skip]
const FOREIGN_SETTINGS: &[&str] = &[
    // Anthropic
    "anthropic_beta", "anthropic_version", "betas", "container", "context_management",
    "mcp_servers", "output_config", "stop_sequences", "system",
    // Ollama, Cohere and DashScope
    "format", "keep_alive", "options", "think",
    "citation_options", "documents", "k", "p", "safety_mode", "strict_tools",
    "parameters", "result_format",
    // The arguments of a client library
    "api_base", "api_key", "base_url", "extra_body", "extra_headers", "extra_query", "headers",
    "timeout",
    // A log record or a stored chat
    "call_type", "choices", "conversation_id", "created_at", "error", "id", "litellm_params",
    "output", "request_id", "response", "session_id", "status", "system_prompt", "timestamp",
    "title", "usage",
];
/// Message fields of Ollama, Cohere, Gemini, LangChain, the Responses API and the AI SDK.
#[rustfmt::skip]
const FOREIGN_MESSAGE_FIELDS: &[&str] = &[
    "additional_kwargs", "citations", "images", "parts", "thinking", "tool_name", "tool_plan",
    "type",
];

/// The reason why a history cannot be sent.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RequestError {
    /// The message at `index` may have text that would be lost.
    #[error("message {index}: {reason}; convert it to an OpenAI chat message")]
    UnreadMessage { index: usize, reason: String },
    /// The guard rejected the history.
    #[error(transparent)]
    InvalidHistory(#[from] guard::Error),
}

/// An OpenAI chat request.
pub(super) struct ChatRequest {
    /// The top-level fields of the body.
    pub settings: Map<String, Value>,
    pub messages: Vec<Value>,
}

/// Converts `history` to a chat request. Fails if the text or role of a message cannot be read.
///
/// A chat completions body is copied, since compatible servers define fields of their own. Any other
/// history with chat messages keeps the standard fields. Of the rest, only the text is kept.
pub(super) fn convert_to_chat(history: &History) -> Result<ChatRequest, RequestError> {
    let (messages, system_prompt) = (history.get_messages(), history.get_system_prompt());
    let request = history.get_request().filter(|request| request["messages"].is_array());
    let has_chat_format = system_prompt.is_none()
        && messages.iter().all(is_chat_message)
        && request.is_none_or(has_chat_tools);
    if !has_chat_format {
        let system_message = system_prompt.map(|text| json!({ "role": "system", "content": text }));
        let messages = system_message.into_iter().chain(convert_to_text(messages)?).collect();
        return Ok(ChatRequest { settings: Map::new(), messages });
    }
    let mut settings = request.and_then(Value::as_object).cloned().unwrap_or_default();
    let mut messages = if has_paired_tool_calls(messages) {
        messages.to_vec()
    } else {
        convert_to_text(messages)?
    };
    if !request.is_some_and(is_chat_body) {
        retain_fields(&mut settings, STANDARD_SETTINGS);
        messages.iter_mut().for_each(remove_message_extensions);
    }
    Ok(ChatRequest { settings, messages })
}

/// Whether nothing indicates that `request` is a log record or was written for another API.
fn is_chat_body(request: &Value) -> bool {
    // Compatible servers accept `thinking` and `top_k` too, so those names are not enough.
    let thinking = &request["thinking"];
    let is_for_anthropic = thinking["type"] == "adaptive"
        || thinking.get("budget_tokens").is_some()
        || request["model"].as_str().is_some_and(|model| model.starts_with("claude"));
    !is_for_anthropic && !has_foreign_field(request, FOREIGN_SETTINGS)
}

/// Whether `object` has one of `foreign_names`, or a camel-case name, which no chat field has.
fn has_foreign_field(object: &Value, foreign_names: &[&str]) -> bool {
    let mut names = object.as_object().into_iter().flat_map(Map::keys);
    names.any(|name| foreign_names.contains(&name.as_str()) || name.contains(char::is_uppercase))
}

fn has_chat_tools(request: &Value) -> bool {
    let tool_choice = &request["tool_choice"];
    iter_elements(&request["tools"]).all(has_tagged_payload)
        && (!tool_choice.is_object() || has_tagged_payload(tool_choice))
}

/// Whether `value` has the layout `{"type": "x", "x": …}` of chat parts, tools and tool calls.
fn has_tagged_payload(value: &Value) -> bool {
    value["type"].as_str().is_some_and(|type_name| value.get(type_name).is_some())
}

fn is_chat_message(message: &Value) -> bool {
    let has_chat_role = match message["role"].as_str() {
        Some("system" | "developer" | "user" | "assistant" | "function") => true,
        Some("tool") => message["tool_call_id"].is_string(),
        _ => false,
    };
    let is_chat_part = |part: &Value| {
        STANDARD_PART_TYPES.iter().any(|type_name| part["type"] == *type_name)
            && has_tagged_payload(part)
            && !has_foreign_field(part, &[])
    };
    let has_chat_content = match &message["content"] {
        Value::String(_) => true,
        Value::Array(parts) => !parts.is_empty() && parts.iter().all(is_chat_part),
        Value::Null => {
            let alternatives = ["tool_calls", "function_call", "audio", "refusal"];
            alternatives.iter().any(|name| !message[name].is_null())
        }
        _ => false,
    };
    let is_chat_call = |call: &Value| {
        call["id"].is_string()
            && (call["function"]["arguments"].is_string() || call["custom"].is_object())
    };
    has_chat_role
        && has_chat_content
        && iter_elements(&message["tool_calls"]).all(is_chat_call)
        && !has_foreign_field(message, FOREIGN_MESSAGE_FIELDS)
}

/// Whether each tool call is directly followed by its result, and each result has a call.
fn has_paired_tool_calls(messages: &[Value]) -> bool {
    let mut pending_ids = HashSet::new();
    for message in messages {
        let is_paired = if message["role"] == "tool" {
            pending_ids.remove(&message["tool_call_id"])
        } else {
            pending_ids.is_empty()
        };
        if !is_paired {
            return false;
        }
        pending_ids.extend(iter_elements(&message["tool_calls"]).map(|call| &call["id"]));
    }
    pending_ids.is_empty()
}

fn remove_message_extensions(message: &mut Value) {
    let Some(fields) = message.as_object_mut() else { return };
    retain_fields(fields, STANDARD_MESSAGE_FIELDS);
    let parts = fields.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    for part in parts.filter_map(Value::as_object_mut) {
        part.retain(|name, _| name == "type" || STANDARD_PART_TYPES.contains(&name.as_str()));
    }
}

/// Keeps the `fields` that are in `names`, except the nulls and empty lists that logs add.
fn retain_fields(fields: &mut Map<String, Value>, names: &[&str]) {
    fields.retain(|name, value| {
        names.contains(&name.as_str())
            && !value.is_null()
            && !value.as_array().is_some_and(Vec::is_empty)
    });
}

fn iter_elements(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// Converts `messages` to text-only chat messages, omitting tool messages and those without text.
fn convert_to_text(messages: &[Value]) -> Result<Vec<Value>, RequestError> {
    let mut text_messages = Vec::new();
    for (index, message) in messages.iter().map(Message::new).enumerate() {
        if let Some(reason) = message.find_unread() {
            return Err(RequestError::UnreadMessage { index, reason: reason.to_string() });
        }
        let text = message.text();
        let role = match message.role() {
            _ if text.trim().is_empty() => continue,
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
            _ => continue,
        };
        let mut converted = json!({ "role": role, "content": text });
        match message.get_source() {
            Some(Source::Proactive) => converted["dialog_source"] = "proactive".into(),
            Some(Source::Callback) => converted["dialog_source"] = "callback".into(),
            _ => {}
        }
        text_messages.push(converted);
    }
    Ok(text_messages)
}
