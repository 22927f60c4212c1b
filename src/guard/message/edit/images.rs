//! Replaces images with a caption.

use serde_json::Value;

use super::content::{append_text, edit_content, retain_parts};
use crate::guard::message::create::create_text_part;
use crate::guard::message::parsed::Message;
use crate::guard::message::part;
use crate::guard::message::providers::PROVIDERS;
use crate::guard::message::providers::langchain::get_fields_mut;
use crate::guard::message::types::Role;

/// Removes every image. In each list of parts, `caption` replaces the first. Returns false if
/// `message` has no field that can hold `caption`.
pub fn replace_images(message: &mut Value, caption: &str) -> bool {
    let parsed = Message::new(message);
    let replacement = create_text_part(&parsed, caption);
    let takes_text =
        !parsed.is_call_item() && !parsed.is_result_item() && parsed.get_tool_results().is_empty()
            || parsed.get_content().is_string();
    let mut has_caption = false;
    if parsed.get_content().is_array() {
        edit_content(message, |content| {
            has_caption = replace_image_parts(content, &replacement, caption)
        });
    }
    has_caption |= replace_nested_images(get_fields_mut(message), caption);
    if !has_caption && takes_text {
        append_text(message, caption);
    }
    has_caption || takes_text
}

/// Returns whether `list` now contains `caption`, which is the text of `replacement`.
fn replace_image_parts(list: &mut Value, replacement: &Value, caption: &str) -> bool {
    let Value::Array(parts) = list else { return false };
    let mut is_removed: Vec<_> = parts.iter().map(part::is_image).collect();
    let first_index = is_removed.iter().position(|&flag| flag);
    if let Some(index) = first_index {
        parts.insert(index, replacement.clone());
        is_removed.insert(index, false);
        retain_parts(parts, &is_removed);
    }
    let nested = parts.iter_mut().map(|part| replace_nested_images(part, caption));
    nested.fold(first_index.is_some(), |has_caption, is_added| has_caption | is_added)
}

/// Returns whether `value` now contains `caption`.
fn replace_nested_images(value: &mut Value, caption: &str) -> bool {
    let mut has_caption = false;
    for provider in PROVIDERS {
        if provider.count_embedded_images(value) > 0 {
            has_caption |= provider.remove_embedded_images(value, caption);
        }
        for pointer in provider.get_nested_part_pointers() {
            if let Some(list) = value.pointer_mut(pointer) {
                let replacement = provider.create_text_part(Role::User, caption);
                has_caption |= replace_image_parts(list, &replacement, caption);
            }
        }
    }
    has_caption
}
