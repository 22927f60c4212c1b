//! The interface that each provider's message shape implements.

use serde_json::{Map, Value, json};

use super::types::{Role, ToolCall, ToolResult};

/// What a part of a message's content is, unless it is a tool call or result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartKind {
    /// Answer text, with the JSON pointer to it.
    Text(&'static str),
    Reasoning,
    Image,
    /// A source that replies cite by its index in the request.
    Document,
    /// Any other content, such as audio, a file or a refusal.
    Attachment,
    /// The end of the prefix that the provider caches.
    CacheMarker,
    /// Data for the app, which is no content for the model.
    Metadata,
}

/// The kind of a text part in most shapes.
pub const PLAIN_TEXT: PartKind = PartKind::Text("/text");

/// What one provider adds to the common shape, which is a `role` and a `content` of text or parts.
/// Each function recognises only this provider's own keys and types.
pub trait Provider: Sync {
    /// The role for a lower-case role name.
    fn parse_role(&self, _name: &str) -> Option<Role> {
        None
    }

    /// The role of `message`, if it is a message of this provider although it has no `role`.
    fn infer_role(&self, _message: &Value) -> Option<Role> {
        None
    }

    /// The key of the content in `fields`, if that is not `content`.
    fn find_content_key(&self, _fields: &Value) -> Option<&'static str> {
        None
    }

    /// The keys of a message that hold no answer text.
    fn get_known_keys(&self) -> &[&str] {
        &[]
    }

    fn classify_part(&self, _part: &Value) -> Option<PartKind> {
        None
    }

    /// Whether `part` must be sent back even if its text is empty.
    fn is_signed_part(&self, _part: &Value) -> bool {
        false
    }

    /// Whether `message` is an element of a list of items, in which roles need not alternate.
    fn is_item(&self, _message: &Value) -> bool {
        false
    }

    /// JSON pointers to the lists of parts inside a part or an item.
    fn get_nested_part_pointers(&self) -> &[&'static str] {
        &[]
    }

    /// The number of images in a part or in a message's fields that no text part can replace.
    fn count_embedded_images(&self, _value: &Value) -> usize {
        0
    }

    /// Removes the images that `count_embedded_images` counts. Returns whether `value` had a field
    /// for `caption`, and now contains it.
    fn remove_embedded_images(&self, _value: &mut Value, _caption: &str) -> bool {
        false
    }

    /// Whether `message`, whose content is `parts`, can only be in this provider's shape.
    fn is_own_message(&self, _message: &Value, _parts: &[Value]) -> bool {
        false
    }

    fn create_text_part(&self, _role: Role, text: &str) -> Value {
        json!({"type": "text", "text": text})
    }

    /// A user or assistant message in the shape of `sample`, for which `is_own_message` holds.
    fn create_message(&self, _sample: &Value, role: Role, text: &str) -> Value {
        json!({"role": select_name(role, "user", "assistant"), "content": text})
    }

    /// Updates the second copy of the text, if `fields` has one, after the content was edited.
    fn update_text_copy(&self, _fields: &mut Map<String, Value>) {}

    /// The call in a part, or in an item that is only a call.
    fn parse_call_part<'m>(&self, _part: &'m Value) -> Option<ToolCall<'m>> {
        None
    }

    /// The result in a part, or in an item that is only a result.
    fn parse_result_part<'m>(&self, _part: &'m Value) -> Option<ToolResult<'m>> {
        None
    }

    /// The calls that a message lists outside its content.
    fn get_listed_calls<'m>(&self, _fields: &'m Value) -> Vec<&'m Value> {
        Vec::new()
    }

    /// The results that a message lists outside its content.
    fn get_listed_results<'m>(&self, _fields: &'m Value) -> Vec<ToolResult<'m>> {
        Vec::new()
    }

    /// Removes the listed calls and results.
    fn remove_listed_calls(&self, _fields: &mut Map<String, Value>) {}
}

/// `assistant_name` if `role` is the assistant, and otherwise `user_name`.
pub fn select_name<'n>(role: Role, user_name: &'n str, assistant_name: &'n str) -> &'n str {
    if role == Role::Assistant { assistant_name } else { user_name }
}

/// The `type` of a part or an item, or `""`.
pub fn get_type(value: &Value) -> &str {
    value["type"].as_str().unwrap_or_default()
}

/// The elements of `value`, or none if it is no array.
pub fn get_elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The first of `keys` that has a string value.
pub fn find_string<'m>(object: &'m Value, keys: &[&str]) -> Option<&'m str> {
    keys.iter().find_map(|key| object[key].as_str())
}

/// The value of the first of `keys` that is present and not null.
pub fn find_value<'m>(object: &'m Value, keys: &[&str]) -> Option<&'m Value> {
    keys.iter().find_map(|key| object.get(key).filter(|value| !value.is_null()))
}

/// Whether `object` states a media type of `image/*`.
pub fn has_image_media_type(object: &Value) -> bool {
    find_string(object, &["mimeType", "mime_type", "mediaType", "contentType"])
        .is_some_and(|media_type| media_type.starts_with("image/"))
}

/// Parses a call object of any provider. A built-in tool is named by its `type`.
pub fn parse_call(call: &Value) -> ToolCall<'_> {
    let function = find_value(call, &["function", "custom"]).unwrap_or(call);
    ToolCall {
        id: find_string(call, &["call_id", "toolUseId", "toolCallId", "id"]),
        name: find_string(function, &["name", "toolName", "type"]).unwrap_or_default(),
    }
}

/// Parses a result object of any provider.
pub fn parse_result(result: &Value) -> ToolResult<'_> {
    const ID_KEYS: &[&str] = &[
        "tool_use_id",
        "toolUseId",
        "tool_call_id",
        "toolCallId",
        "call_id",
        "approval_request_id",
        "id",
    ];
    ToolResult {
        id: find_string(result, ID_KEYS),
        name: find_string(result, &["name", "toolName"]),
        content: find_value(result, &["content", "response", "output", "result"])
            .unwrap_or(&Value::Null),
    }
}
