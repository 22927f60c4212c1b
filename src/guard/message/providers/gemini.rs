//! Gemini's API: untyped `parts`, with keys in camel case (REST) or snake case (the Python SDK).

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::guard::message::provider::{
    PLAIN_TEXT, PartKind, Provider, find_string, find_value, get_elements, has_image_media_type,
    parse_call, parse_result, select_name,
};
use crate::guard::message::types::{Role, ToolCall, ToolResult};

const RESPONSE_KEYS: [&str; 2] = ["functionResponse", "function_response"];
const SIGNATURE_KEYS: [&str; 2] = ["thoughtSignature", "thought_signature"];

pub struct Gemini;

impl Provider for Gemini {
    fn parse_role(&self, name: &str) -> Option<Role> {
        (name == "model").then_some(Role::Assistant)
    }

    fn infer_role(&self, message: &Value) -> Option<Role> {
        message["parts"].is_array().then_some(Role::User)
    }

    fn find_content_key(&self, fields: &Value) -> Option<&'static str> {
        let parts = find_value(fields, &["parts"])?;
        // A UI message of the AI SDK has both keys, and its text may be in `content` only.
        let is_own_part =
            |part: &Value| part["type"] == "text" || self.classify_part(part).is_some();
        let has_own_part = get_elements(parts).iter().any(is_own_part);
        let has_content = find_value(fields, &["content"]).is_some_and(|content| content != "");
        (has_own_part || !has_content).then_some("parts")
    }

    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        if part["thought"] == true {
            Some(PartKind::Reasoning)
        } else if let Some(media) = find_media(part) {
            Some(if has_image_media_type(media) { PartKind::Image } else { PartKind::Attachment })
        } else {
            (part["text"].is_string() && !part["type"].is_string()).then_some(PLAIN_TEXT)
        }
    }

    fn is_signed_part(&self, part: &Value) -> bool {
        find_value(part, &SIGNATURE_KEYS).is_some()
    }

    fn count_embedded_images(&self, value: &Value) -> usize {
        let parts = find_value(value, &RESPONSE_KEYS).map(|result| get_elements(&result["parts"]));
        parts.unwrap_or_default().iter().filter(|part| is_image(part)).count()
    }

    /// The `parts` of a function response cannot be text, so `caption` goes into its `response`.
    fn remove_embedded_images(&self, value: &mut Value, caption: &str) -> bool {
        let key = RESPONSE_KEYS.into_iter().find(|key| value[key].is_object());
        let Some(result) = key.and_then(|key| value[key].as_object_mut()) else { return false };
        let parts = result.shift_remove("parts").unwrap_or_default();
        let (images, files): (Vec<_>, Vec<_>) =
            get_elements(&parts).iter().partition(|part| is_image(part));
        if !files.is_empty() {
            result.insert("parts".to_owned(), files.into_iter().cloned().collect());
        }
        let Some(response) = result.get_mut("response").filter(|response| response.is_object())
        else {
            return false;
        };
        let media = images.into_iter().filter_map(find_media);
        let names = media.filter_map(|media| find_string(media, &["displayName", "display_name"]));
        replace_references(response, &names.collect(), caption);
        if !response.is_object() {
            *response = json!({});
        }
        response["removed_image"] = caption.into();
        true
    }

    fn is_own_message(&self, message: &Value, _parts: &[Value]) -> bool {
        message.get("parts").is_some()
    }

    fn create_text_part(&self, _role: Role, text: &str) -> Value {
        json!({"text": text})
    }

    fn create_message(&self, _sample: &Value, role: Role, text: &str) -> Value {
        json!({"role": select_name(role, "user", "model"), "parts": [{"text": text}]})
    }

    fn parse_call_part<'m>(&self, part: &'m Value) -> Option<ToolCall<'m>> {
        const KEYS: &[&str] = &[
            "functionCall",
            "function_call",
            "executableCode",
            "executable_code",
            "toolCall",
            "tool_call",
        ];
        find_value(part, KEYS).map(parse_call)
    }

    fn parse_result_part<'m>(&self, part: &'m Value) -> Option<ToolResult<'m>> {
        const BUILT_IN_KEYS: &[&str] =
            &["codeExecutionResult", "code_execution_result", "toolResponse", "tool_response"];
        find_value(part, &RESPONSE_KEYS).or(find_value(part, BUILT_IN_KEYS)).map(parse_result)
    }
}

fn find_media(part: &Value) -> Option<&Value> {
    find_value(part, &["inlineData", "inline_data", "fileData", "file_data"])
}

fn is_image(part: &Value) -> bool {
    find_media(part).is_some_and(has_image_media_type)
}

/// Replaces each `{"$ref": name}` of one of `names`. The API rejects a reference to a missing part.
fn replace_references(value: &mut Value, names: &HashSet<&str>, caption: &str) {
    if value["$ref"].as_str().is_some_and(|name| names.contains(name)) {
        *value = caption.into();
    }
    let replace = |child| replace_references(child, names, caption);
    match value {
        Value::Array(elements) => elements.iter_mut().for_each(replace),
        Value::Object(fields) => fields.values_mut().for_each(replace),
        _ => {}
    }
}
