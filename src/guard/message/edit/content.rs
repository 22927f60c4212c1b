//! Adds and removes parts, and keeps the content valid.

use serde_json::{Value, json};

use crate::guard::message::create::create_text_part;
use crate::guard::message::parsed::Message;
use crate::guard::message::part;
use crate::guard::message::provider::PartKind;
use crate::guard::message::providers::PROVIDERS;
use crate::guard::message::providers::langchain::get_fields_mut;

/// The text of an emptied message that must stay. The model would copy a placeholder sentence.
pub const PLACEHOLDER: &str = "…";

const CACHE_MARKER_KEY: &str = "cache_control";

/// Calls `edit` on the content of `message`, then updates any second copy of its text.
pub fn edit_content(message: &mut Value, edit: impl FnOnce(&mut Value)) {
    let parsed = Message::new(message);
    let (key, has_other_keys) = (parsed.get_content_key(), parsed.has_other_keys());
    let Some(fields) = get_fields_mut(message).as_object_mut() else { return };
    match fields.get_mut(key) {
        Some(content) => edit(content),
        None => edit(fields.entry(key).or_insert(Value::Null)),
    }
    if has_other_keys && key != "content" {
        PROVIDERS.iter().for_each(|provider| provider.update_text_copy(fields));
    }
}

/// Appends `text` to the content of `message`.
pub fn append_text(message: &mut Value, text: &str) {
    let parsed = Message::new(message);
    let part = create_text_part(&parsed, text);
    let needs_parts = parsed.get_content_key() == "parts" || message["type"] == "user_input";
    edit_content(message, |content| match content {
        Value::Array(parts) => parts.push(part),
        Value::String(content) if !content.trim().is_empty() => {
            *content = format!("{content}\n\n{text}")
        }
        Value::Object(_) => *content = json!([content.take(), part]),
        empty => *empty = if needs_parts { json!([part]) } else { text.into() },
    });
}

/// Removes the parts whose entry in `is_removed` is true. The last of them becomes `placeholder` if the
/// message would be invalid without it, or would lose a cache marker. Returns whether no content is left.
pub fn remove_parts(message: &mut Value, is_removed: &[bool], mut placeholder: Value) -> bool {
    let parsed = Message::new(message);
    // `is_removed` is empty if the edited text was a string beside the parts.
    let mut is_removed = is_removed.to_vec();
    is_removed.resize(parsed.get_parts().len(), false);
    let has_listed_content = parsed.has_listed_content();
    let parts = || parsed.get_parts().iter().zip(&is_removed);
    let kept_parts = || parts().filter(|(_, is_removed)| !**is_removed).map(|(part, _)| part);
    let has_content_part = kept_parts().any(part::is_content);
    let is_emptied = !has_content_part && !has_listed_content && !parsed.has_string_text();
    let last_removed_index = is_removed.iter().rposition(|&flag| flag);
    let ends_in_reasoning = !has_listed_content
        && kept_parts()
            .rfind(|part| part::is_content(part) || part::is_reasoning(part))
            .is_some_and(part::is_reasoning)
        && !parsed.get_parts().last().is_some_and(part::is_reasoning);
    let loses_marker = !has_content_part
        && parts().any(|(part, &is_removed)| is_removed && !part[CACHE_MARKER_KEY].is_null());
    let needs_placeholder = is_emptied || ends_in_reasoning || loses_marker;
    // Beside its calls, a chat message has null content. Other shapes require a string.
    let is_nullable = message.get("role").is_some()
        && parsed.get_content_key() == "content"
        && (message.get("tool_calls").is_some() || message.get("function_call").is_some());
    let is_parts_key = parsed.get_content_key() == "parts";
    edit_content(message, |content| {
        if let Value::Array(parts) = content {
            if needs_placeholder {
                let index = last_removed_index.unwrap_or(parts.len());
                parts.insert(index, placeholder.take());
                is_removed.insert(index, false);
            }
            retain_parts(parts, &is_removed);
        } else if is_emptied {
            *content = PLACEHOLDER.into();
        }
        if !is_parts_key && (*content == "" || *content == json!([])) {
            *content = if is_nullable { Value::Null } else { json!("") };
        }
    });
    is_emptied
}

/// Removes the parts whose entry in `is_removed` is true. The cache marker of such a part moves to the
/// content part before it, or else to the one after it, unless that has its own.
pub fn retain_parts(parts: &mut Vec<Value>, is_removed: &[bool]) {
    let (mut holder_index, mut marker) = (None, None);
    for (mut part, &is_removed) in std::mem::take(parts).into_iter().zip(is_removed) {
        if is_removed {
            marker =
                part.get_mut(CACHE_MARKER_KEY).map(Value::take).filter(Value::is_object).or(marker);
        } else {
            if part.is_object() && part::is_content(&part) {
                holder_index = Some(parts.len());
            }
            parts.push(part);
        }
        if let Some(index) = holder_index
            && let Some(marker) = marker.take()
            && parts[index][CACHE_MARKER_KEY].is_null()
        {
            parts[index][CACHE_MARKER_KEY] = marker;
        }
    }
}

/// Whether `message` has reasoning or a cache marker, which would be lost with it.
pub fn has_protected_part(message: &Value) -> bool {
    Message::new(message).get_parts().iter().any(|part| {
        matches!(part::classify_part(part), Some(PartKind::Reasoning | PartKind::CacheMarker))
            || !part[CACHE_MARKER_KEY].is_null()
    })
}
