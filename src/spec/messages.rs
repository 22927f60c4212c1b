//! Builds and compares messages in the OpenAI chat format.

use serde_json::{Value, json};

use super::verdict::{CheckResult, Fault};
use crate::files::numbers;
use crate::guard::{Message, Role, remove_source};

pub fn build_system_message(text: &str) -> Value {
    json!({"role": "system", "content": text})
}

pub fn build_user_message(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

pub fn build_assistant_message(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

/// Builds messages that alternate between the user and the assistant, starting with the user.
pub fn build_dialogue(texts: &[String]) -> Vec<Value> {
    let builders = [build_user_message, build_assistant_message].into_iter().cycle();
    builders.zip(texts).map(|(build_message, text)| build_message(text)).collect()
}

pub fn build_text_part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn build_image_part() -> Value {
    json!({"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}})
}

/// Builds an assistant message with `content` and a tool call, and the tool message with `result`.
pub fn build_tool_exchange(call_number: usize, content: Value, result: &str) -> [Value; 2] {
    let id = format!("c{call_number}");
    let call =
        json!({"id": id, "type": "function", "function": {"name": "look", "arguments": "{}"}});
    [
        json!({"role": "assistant", "content": content, "tool_calls": [call]}),
        json!({"role": "tool", "tool_call_id": id, "content": result}),
    ]
}

/// Sets the `dialog_source` field of `message`.
pub fn add_source(mut message: Value, source: &str) -> Value {
    message["dialog_source"] = source.into();
    message
}

/// Copies `message` without `dialog_source`, which is what the view returns for a clean message.
pub fn strip_source(message: &Value) -> Value {
    let mut message = message.clone();
    remove_source(&mut message);
    message
}

/// Joins the texts of `messages` with line feeds.
pub fn join_texts(messages: &[Value]) -> String {
    messages.iter().map(|message| Message::new(message).text()).collect::<Vec<_>>().join("\n")
}

/// Returns the text of each assistant message.
pub fn list_reply_texts(messages: &[Value]) -> Vec<String> {
    let replies =
        messages.iter().map(Message::new).filter(|message| message.role() == Role::Assistant);
    replies.map(|reply| reply.text().into_owned()).collect()
}

/// Compares JSON values, ignoring key order and the notation of numbers: `1.0` equals `1`.
pub fn is_equivalent_json(left: &Value, right: &Value) -> bool {
    if let (Some(left), Some(right)) = (numbers::get_literal(left), numbers::get_literal(right)) {
        return is_equivalent_number(&left, &right);
    }
    match (left, right) {
        (Value::Array(left), Value::Array(right)) => are_equivalent_lists(left, right),
        (Value::Object(left), Value::Object(right)) => {
            left.len() == right.len()
                && left.iter().all(|(key, value)| {
                    right.get(key).is_some_and(|other| is_equivalent_json(value, other))
                })
        }
        _ => left == right,
    }
}

/// Compares two number literals. Only an integer must be exact, since a guard may store any other
/// number as an `f64`.
fn is_equivalent_number(left: &str, right: &str) -> bool {
    let is_integer = |literal: &str| !literal.contains(['.', 'e', 'E']);
    let parse_float = |literal: &str| literal.parse::<f64>().ok();
    let is_same_float = parse_float(left) == parse_float(right);
    match (is_integer(left), is_integer(right)) {
        (true, true) => left == right,
        (false, false) => is_same_float,
        // Distinct large integers can round to the same `f64`.
        _ => is_same_float && extract_significant_digits(left) == extract_significant_digits(right),
    }
}

fn extract_significant_digits(literal: &str) -> String {
    let mantissa = literal.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}

pub fn are_equivalent_lists(left: &[Value], right: &[Value]) -> bool {
    left.len() == right.len()
        && left.iter().zip(right).all(|(left, right)| is_equivalent_json(left, right))
}

/// Fails with `fault_message` unless `expected` and `actual` are equivalent.
pub fn compare_messages(fault_message: &str, expected: &[Value], actual: &[Value]) -> CheckResult {
    CheckResult::from_condition(are_equivalent_lists(expected, actual), || {
        Fault::from_diff(fault_message, format_json_lines(expected), format_json_lines(actual))
    })
}

/// Formats `messages` as JSON Lines with sorted keys, so that a diff ignores key order.
pub fn format_json_lines(messages: &[Value]) -> String {
    let format_line = |message: &Value| {
        let mut message = message.clone();
        message.sort_all_objects();
        format!("{message}\n")
    };
    numbers::restore_numbers(messages.iter().map(format_line).collect())
}
