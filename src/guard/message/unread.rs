//! Finds what a message may say that `Message` cannot read.

use serde_json::Value;

use super::parsed::Message;
use super::part;
use super::provider::{find_string, get_elements};
use super::providers::PROVIDERS;
use super::types::Role;

/// Keys that suggest chat text wherever they are, even if it is one word.
const TEXT_KEYS: &[&str] = &[
    "text",
    "content",
    "contents",
    "parts",
    "message",
    "msg",
    "mes",
    "value",
    "body",
    "response",
    "reply",
    "answer",
    "completion",
    "output",
    "transcript",
];

/// The reason why a message was not fully understood. It never contains chat text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unread<'m> {
    /// The role, or the `type` of an item, is unknown. It is empty if the message names none.
    #[error("unknown role `{0}`")]
    Role(&'m str),
    /// This key may hold text, and is not read as the content.
    #[error("text under the key `{0}` was not read")]
    Key(&'m str),
    /// A part may hold text, and has this unknown `type`, or no `type` and this first key.
    #[error("text in a part of type `{0}` was not read")]
    Part(&'m str),
}

impl<'m> Message<'m> {
    /// The first thing that was not understood and may hide chat text from the guard, if any.
    /// Reasoning, tool calls, tool results and attachments are understood, and are not chat text.
    pub fn find_unread(&self) -> Option<Unread<'m>> {
        let (value, fields) = (self.get_value(), self.get_fields());
        if self.get_wire_role() == Role::Other {
            let name = find_string(fields, &["role", "from"]);
            let is_known_item = PROVIDERS.iter().any(|provider| provider.is_item(value));
            let is_known = name.is_none() && is_known_item && value["type"] != "message";
            let name = name.or(value["type"].as_str()).unwrap_or_default();
            if !is_known {
                return Some(Unread::Role(name));
            }
            return self.get_content().is_object().then_some(Unread::Key("content"));
        }
        if self.get_wire_role() == Role::Tool || self.is_reasoning_item() || self.is_call_item() {
            return None;
        }
        self.get_parts().iter().find_map(find_unread_part).or_else(|| self.find_unread_key())
    }

    fn find_unread_key(&self) -> Option<Unread<'m>> {
        let (content_key, text) = (self.get_content_key(), self.text());
        let is_known =
            |key| PROVIDERS.iter().any(|provider| provider.get_known_keys().contains(&key));
        let mut fields = self.get_fields().as_object()?.iter();
        let (key, _) = fields.find(|&(key, value)| match value {
            _ if key == content_key => value.is_object() && contains_string(value, &is_nonblank),
            _ if is_known(key.as_str()) => false,
            Value::Array(_) if key == "parts" => {
                let has_text =
                    |part| part::get_text(part).is_some() || find_unread_part(part).is_some();
                get_elements(value).iter().any(has_text)
            }
            // A second copy of the text that was read hides nothing.
            _ if is_text_key(key) => contains_string(value, &|copy| !is_excerpt(copy, &text)),
            // Beside text that was read, other keys are the app's metadata.
            _ => text.trim().is_empty() && contains_string(value, &is_prose),
        })?;
        Some(Unread::Key(key))
    }
}

fn find_unread_part(part: &Value) -> Option<Unread<'_>> {
    if part::classify_part(part).is_some() || part::is_tool_state(part) {
        return None;
    }
    let mut fields = part.as_object().into_iter().flatten();
    let first_key = fields.clone().find(|(_, value)| !value.is_null()).map(|(key, _)| key.as_str());
    let may_hold_text = contains_string(part, &is_prose)
        || fields.any(|(key, value)| is_text_key(key) && contains_string(value, &is_nonblank));
    may_hold_text.then(|| Unread::Part(part["type"].as_str().or(first_key).unwrap_or("array")))
}

fn is_text_key(key: &str) -> bool {
    TEXT_KEYS.iter().any(|text_key| key.eq_ignore_ascii_case(text_key))
}

fn contains_string(value: &Value, predicate: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => predicate(text),
        Value::Array(elements) => {
            elements.iter().any(|element| contains_string(element, predicate))
        }
        Value::Object(fields) => fields.values().any(|field| contains_string(field, predicate)),
        _ => false,
    }
}

fn is_nonblank(text: &str) -> bool {
    !text.trim().is_empty()
}

/// Whether `text` has two words or a non-ASCII letter, unlike an id, a URL or an ISO time stamp.
fn is_prose(text: &str) -> bool {
    let mut words = text.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    words.nth(1).is_some() || text.contains(|c: char| !c.is_ascii() && c.is_alphabetic())
}

/// Whether `copy` is the start or the end of `text`, apart from whitespace.
fn is_excerpt(copy: &str, text: &str) -> bool {
    let [copy, text] = [copy, text].map(|text| text.chars().filter(|c| !c.is_whitespace()));
    let (mut forward, mut backward) = (text.clone(), text.rev());
    copy.clone().all(|c| forward.next() == Some(c))
        || copy.rev().all(|c| backward.next() == Some(c))
}
