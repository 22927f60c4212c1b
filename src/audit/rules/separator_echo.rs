//! The `separator-echo` rule: a text part that consists only of a prompt separator.

use serde_json::Value;

use crate::audit::message::ParsedMessage;
use crate::guard::{Role, is_separator_echo};

/// Whether `message` has more separator-only text parts than images. One separator per image is
/// valid as its heading.
pub(super) fn contains_separator_echo(message: &ParsedMessage) -> bool {
    // The content of a tool-role message is already included in `iter_texts`.
    let nested_outputs =
        message.tool_outputs.iter().filter(|_| message.accessor.get_wire_role() != Role::Tool);
    let nested_texts = nested_outputs
        .flat_map(|output| match output.result.content {
            Value::Array(parts) => parts.as_slice(),
            content => std::slice::from_ref(content),
        })
        .filter_map(|part| part.get("text").unwrap_or(part).as_str());
    let texts = message.accessor.iter_texts().chain(nested_texts);
    texts.filter(|text| is_separator_only(text)).count() > message.accessor.count_images()
}

fn is_separator_only(text: &str) -> bool {
    // In `--- heading --- summary`, a summary follows the separator on the same line.
    let has_summary = |line: &str| line.trim_matches(['-', '=', ' ']).contains("---");
    is_separator_echo(text) && !text.lines().any(has_summary)
}
