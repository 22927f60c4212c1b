//! Containers whose records are a plain array: HAR files, VCR cassettes and pages of an export.

use serde_json::Value;

use crate::wire::json::get_elements;

/// The arrays of HTTP exchanges in a HAR file and in the cassettes of VCR.py and Ruby's VCR.
const EXCHANGE_POINTERS: [&str; 3] = ["/log/entries", "/interactions", "/http_interactions"];
/// The arrays of calls in Langfuse's and LiteLLM's API responses and in batch requests.
const CALL_POINTERS: [&str; 6] =
    ["/data", "/observations", "/requests", "/results", "/records", "/inlinedResponses"];
const CALL_KEYS: [&str; 7] =
    ["input", "output", "messages", "conversations", "request", "response", "params"];

/// Returns the JSON pointer to the array of records in `document`.
pub fn locate_records(document: &Value) -> Option<&'static str> {
    let has_calls = |pointer: &&str| {
        let elements = document.pointer(pointer).map_or(&[][..], get_elements);
        elements.iter().any(|element| CALL_KEYS.iter().any(|key| element.get(key).is_some()))
    };
    (EXCHANGE_POINTERS
        .into_iter()
        .find(|pointer| document.pointer(pointer).is_some_and(Value::is_array)))
    .or_else(|| CALL_POINTERS.into_iter().find(has_calls))
}
