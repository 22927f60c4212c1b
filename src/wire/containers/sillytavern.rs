//! SillyTavern's chat files: a header line, then one message per line.

use serde_json::Value;

/// Whether `line` is the header that starts a chat.
pub fn is_chat_header(line: &Value) -> bool {
    let has_names = line["user_name"].is_string() && line["character_name"].is_string();
    (has_names || line["chat_metadata"].is_object())
        && line.get("mes").is_none()
        && line.get("messages").is_none()
}
