//! Merges consecutive replies.

use serde_json::Value;

use super::annotations::ANNOTATION_KEYS;
use super::content::edit_content;
use crate::guard::message::create::create_text_part;
use crate::guard::message::parsed::Message;
use crate::guard::message::part;
use crate::guard::message::providers::langchain::get_fields_mut;

/// Moves the content of `earlier_replies` to the start of `reply`, after its leading reasoning.
pub fn prepend_replies(reply: &mut Value, earlier_replies: &[&Value]) {
    let earlier: Vec<_> = earlier_replies.iter().map(|value| Message::new(value)).collect();
    let last = Message::new(reply);
    let all = || earlier.iter().chain([&last]);
    let merged = match all().find(|message| message.get_content().is_array()) {
        None => {
            let texts: Vec<_> = all().flat_map(Message::iter_texts).map(str::trim).collect();
            Value::from(texts.join("\n\n"))
        }
        Some(sample) => {
            let list_parts = |message: &Message<'_>| match message.get_content() {
                Value::String(text) => vec![create_text_part(sample, text)],
                _ => message.get_parts().to_vec(),
            };
            let mut parts = list_parts(&last);
            let index = parts.iter().take_while(|part| part::is_reasoning(part)).count();
            parts.splice(index..index, earlier.iter().flat_map(list_parts));
            Value::from(parts)
        }
    };
    let is_parts_key = all().any(|message| message.get_content_key() == "parts");
    if is_parts_key && merged.is_array() {
        get_fields_mut(reply)["parts"] = merged.clone();
    }
    edit_content(reply, |content| *content = merged);
    // Their offsets refer to the text before the merge.
    if let Some(fields) = get_fields_mut(reply).as_object_mut() {
        fields.retain(|key, _| !ANNOTATION_KEYS.contains(&key.as_str()));
    }
}
