//! The AI SDK. A model message has typed parts in `content`. A UI message has them in `parts`, where
//! one part holds a call and its result; up to version 4, `content` repeats its text.

use serde_json::{Map, Value, json};

use crate::guard::message::provider::{
    PartKind, Provider, find_value, get_elements, get_type, has_image_media_type, parse_call,
    parse_result, select_name,
};
use crate::guard::message::types::{Role, ToolCall, ToolResult};

const ATTACHMENTS_KEY: &str = "experimental_attachments";

pub struct AiSdk;

impl Provider for AiSdk {
    fn get_known_keys(&self) -> &[&str] {
        &["metadata", "toolInvocations", "providerOptions", ATTACHMENTS_KEY]
    }

    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        match get_type(part) {
            "file" | "media" | "file-data" if has_image_media_type(part) => Some(PartKind::Image),
            "image-data" | "image-url" | "image-file-id" => Some(PartKind::Image),
            "file" | "media" | "file-data" => Some(PartKind::Attachment),
            "redacted-reasoning" => Some(PartKind::Reasoning),
            "step-start" | "source" | "source-url" | "source-document" => Some(PartKind::Metadata),
            part_type => part_type.starts_with("data-").then_some(PartKind::Metadata),
        }
    }

    fn get_nested_part_pointers(&self) -> &[&'static str] {
        &["/output/value", "/output/content", "/experimental_content"]
    }

    fn count_embedded_images(&self, value: &Value) -> usize {
        get_elements(&value[ATTACHMENTS_KEY])
            .iter()
            .filter(|file| has_image_media_type(file))
            .count()
    }

    fn remove_embedded_images(&self, value: &mut Value, _caption: &str) -> bool {
        if let Some(Value::Array(files)) = value.get_mut(ATTACHMENTS_KEY) {
            files.retain(|file| !has_image_media_type(file));
        }
        false
    }

    fn is_own_message(&self, message: &Value, _parts: &[Value]) -> bool {
        get_elements(&message["parts"]).iter().any(|part| part["type"].is_string())
    }

    fn create_message(&self, sample: &Value, role: Role, text: &str) -> Value {
        let role_name = select_name(role, "user", "assistant");
        let parts = [self.create_text_part(role, text)];
        let mut message =
            json!({"id": format!("echoguard-{role_name}"), "role": role_name, "parts": parts});
        if sample["content"].is_string() {
            message["content"] = text.into();
        }
        message
    }

    fn update_text_copy(&self, fields: &mut Map<String, Value>) {
        let Some(Value::Array(parts)) = fields.get("parts") else { return };
        let text_parts = parts.iter().filter(|part| matches!(get_type(part), "text" | ""));
        let texts: Vec<_> = text_parts.filter_map(|part| part["text"].as_str()).collect();
        let text = texts.join("\n");
        if let Some(Value::String(copy)) = fields.get_mut("content") {
            *copy = text;
        }
    }

    fn parse_call_part<'m>(&self, part: &'m Value) -> Option<ToolCall<'m>> {
        if let Some(invocation) = find_invocation(part) {
            let call = parse_call(invocation);
            return Some(ToolCall { name: call.name.trim_start_matches("tool-"), ..call });
        }
        matches!(get_type(part), "tool-call" | "tool-approval-request").then(|| parse_call(part))
    }

    fn parse_result_part<'m>(&self, part: &'m Value) -> Option<ToolResult<'m>> {
        if let Some(invocation) = find_invocation(part) {
            return parse_invocation_result(invocation);
        }
        matches!(get_type(part), "tool-result" | "tool-approval-response").then(|| {
            let result = parse_result(part);
            // Since version 5, `output` is `{"type": …, "value": …}`.
            ToolResult { content: part["output"].get("value").unwrap_or(result.content), ..result }
        })
    }

    fn get_listed_calls<'m>(&self, fields: &'m Value) -> Vec<&'m Value> {
        get_elements(&fields["toolInvocations"]).iter().collect()
    }

    fn get_listed_results<'m>(&self, fields: &'m Value) -> Vec<ToolResult<'m>> {
        self.get_listed_calls(fields).into_iter().filter_map(parse_invocation_result).collect()
    }

    fn remove_listed_calls(&self, fields: &mut Map<String, Value>) {
        fields.shift_remove("toolInvocations");
    }
}

/// The object in a UI message's `part` that holds a call and its state.
fn find_invocation(part: &Value) -> Option<&Value> {
    let part_type = get_type(part);
    let is_tool_part = part_type.starts_with("tool-") || part_type == "dynamic-tool";
    is_tool_part.then(|| part.get("toolInvocation").or(part.get("state").map(|_| part)))?
}

fn parse_invocation_result(invocation: &Value) -> Option<ToolResult<'_>> {
    let content = find_value(invocation, &["output", "result", "errorText"])?;
    Some(ToolResult { content, ..parse_result(invocation) })
}
