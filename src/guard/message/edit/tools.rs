//! Removes tool state.

use serde_json::Value;

use super::content::{PLACEHOLDER, remove_parts};
use crate::guard::message::create::create_text_part;
use crate::guard::message::parsed::Message;
use crate::guard::message::part;
use crate::guard::message::providers::PROVIDERS;
use crate::guard::message::providers::langchain::get_fields_mut;

/// Removes the tool calls and results of `message`, and the reasoning parts that led to them. Returns
/// whether no content is left, in which case the text is [`PLACEHOLDER`].
pub fn remove_tool_state(message: &mut Value) -> bool {
    let placeholder = create_text_part(&Message::new(message), PLACEHOLDER);
    if let Some(fields) = get_fields_mut(message).as_object_mut() {
        PROVIDERS.iter().for_each(|provider| provider.remove_listed_calls(fields));
    }
    let is_stale = |part: &Value| {
        part::is_tool_state(part) || part::is_reasoning(part) || part::is_blank_text(part)
    };
    let parsed = Message::new(message);
    if parsed.get_content().is_string() {
        // A UI message of the AI SDK can have its text in `content` and its calls in `parts`.
        if let Some(Value::Array(parts)) = message.get_mut("parts") {
            parts.retain(|part| !is_stale(part));
        }
        return remove_parts(message, &[], placeholder);
    }
    let is_removed: Vec<_> = parsed.get_parts().iter().map(is_stale).collect();
    remove_parts(message, &is_removed, placeholder)
}
