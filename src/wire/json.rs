//! Lenient accessors for providers' JSON, in which any field may be missing or of another type.

use serde_json::Value;

use super::surrogates::replace_lone_surrogates;
use crate::files::parse_json;

/// Iterates over the elements of `array`, each with its `index` field or else its position.
/// Yields nothing if `array` is not an array.
pub(super) fn iter_indexed(array: &Value) -> impl Iterator<Item = (u64, &Value)> {
    let elements = (0..).zip(array.as_array().into_iter().flatten());
    elements.map(|(position, element)| (element["index"].as_u64().unwrap_or(position), element))
}

/// Returns the string in `value`, or `""` if it is not a string.
pub(super) fn get_str(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Returns the answer text in `content`, which is a string, a part, an array of parts or null.
pub(super) fn extract_answer_text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(extract_answer_text).collect(),
        Value::Object(_) if matches!(get_str(&content["type"]), "text" | "output_text" | "") => {
            get_str(&content["text"]).to_owned()
        }
        other => get_str(other).to_owned(),
    }
}

/// Whether `text` starts like a JSON object or array, as opposed to `[INFO]` or `{name}`.
pub(super) fn starts_like_json(text: &str) -> bool {
    let mut bytes = text.bytes().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (bytes.next(), bytes.next()),
        (Some(b'{'), Some(b'"' | b'}') | None)
            | (Some(b'['), Some(b'{' | b'[' | b'"' | b']') | None)
    )
}

/// Parses the JSON object or array that a log has stored in the string `value`.
pub(super) fn decode_embedded_json(value: &Value) -> Option<Value> {
    let text = value.as_str().filter(|text| starts_like_json(text))?;
    parse_json(&replace_lone_surrogates(text)).ok()
}

/// Iterates over the fields of `object`. Yields nothing if it is not an object.
pub(super) fn iter_fields(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    object.as_object().into_iter().flatten().map(|(key, field)| (key.as_str(), field))
}

/// Returns the elements of `array`, or none if it is not an array.
pub(super) fn get_elements(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

/// Whether `field` has a value. Servers encode absence as null, false, zero or an empty value.
pub(crate) fn has_value(field: &Value) -> bool {
    match field {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !["", "0", "null", "None"].contains(&text.as_str()),
        Value::Object(fields) => !fields.is_empty(),
        Value::Array(elements) => !elements.is_empty(),
        other => other.as_u64() != Some(0),
    }
}
