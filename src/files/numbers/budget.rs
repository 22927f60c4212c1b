//! Keeps markers out of the character count of the view option `budget`.
//!
//! The guard measures a tool result that is an object by its JSON text, which a marker would
//! lengthen. During the view, such a result is wrapped as `[{"text": <exact JSON>, "<key>": <result>}]`.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::markers::{get_marker_key, restore_numbers};
use crate::guard::{Message, ViewOptions};

/// The messages to pass to `Guard::view`.
pub struct ViewInput<'a> {
    messages: Cow<'a, [Value]>,
}

impl<'a> ViewInput<'a> {
    /// Borrows `messages`, unless `options` has a budget and a tool result contains a marker.
    pub fn new(messages: &'a [Value], options: &ViewOptions) -> Self {
        let mut input = Self { messages: Cow::Borrowed(messages) };
        let Some(key) = options.budget.and(get_marker_key()) else { return input };
        for (index, message) in messages.iter().enumerate() {
            let results = Message::new(message).get_tool_results();
            let marked_results: Vec<_> = results
                .iter()
                .map(|result| result.content)
                .filter(|content| content.is_object() && content.to_string().contains(key))
                .collect();
            if !marked_results.is_empty() {
                input.messages.to_mut()[index] = wrap_results(message, &marked_results, key);
            }
        }
        input
    }

    pub fn get_messages(&self) -> &[Value] {
        &self.messages
    }

    /// Returns `messages`, the view of this input, with the original tool results.
    pub fn restore_messages<'v>(&self, mut messages: Vec<Cow<'v, Value>>) -> Vec<Cow<'v, Value>> {
        if let (Cow::Owned(_), Some(key)) = (&self.messages, get_marker_key()) {
            messages.iter_mut().for_each(|message| unwrap_results(message.to_mut(), key));
        }
        messages
    }
}

/// Copies `value`, wrapping each of `results`, which are references into it.
fn wrap_results(value: &Value, results: &[&Value], key: &str) -> Value {
    match value {
        _ if results.iter().any(|result| std::ptr::eq(*result, value)) => {
            json!([{ "text": restore_numbers(value.to_string()), key: value }])
        }
        Value::Array(elements) => {
            elements.iter().map(|element| wrap_results(element, results, key)).collect()
        }
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name, wrap_results(field, results, key))).collect()
        }
        scalar => scalar.clone(),
    }
}

fn unwrap_results(value: &mut Value, key: &str) {
    // The key of a marker has a string value, and that of a wrapper has an object.
    if value[0][key].is_object() {
        *value = value[0][key].take();
        return;
    }
    match value {
        Value::Array(elements) => {
            elements.iter_mut().for_each(|element| unwrap_results(element, key))
        }
        Value::Object(fields) => fields.values_mut().for_each(|field| unwrap_results(field, key)),
        _ => {}
    }
}
