//! Locates the message list of a request, at any depth of a log record.

use serde_json::{Value, json};

use super::chat_text::is_other_endpoint;
use super::framing::binary::{BASE64_KEY, decode_binary_body};
use super::json::{decode_embedded_json, get_elements, iter_fields};
use super::logged_response::is_response_key;
use crate::guard::is_message;

/// The keys of a message list, in order of preference.
const MESSAGE_LIST_KEYS: [&str; 14] = [
    "messages",
    "contents",
    "input",
    "chat_history",
    "conversations",
    "conversation",
    "history",
    "chat",
    "prompt",
    "inputs",
    "gen_ai.input.messages",
    "gen_ai.prompt",
    "ai.prompt.messages",
    "input.value",
];
/// The keys under which dumps, batch lines, proxies, cassettes and HAR files store a request body.
const ENVELOPE_KEYS: [&str; 8] =
    ["llm_request", "body", "request", "parsed_body", "params", "postData", "text", "string"];
const MAX_ENVELOPE_DEPTH: usize = 8;

/// The path from a record to its messages.
pub(super) struct RequestLocation {
    /// The JSON documents that are stored in strings along the path, outermost first.
    pub embedded_documents: Vec<EmbeddedDocument>,
    /// A JSON pointer into the last of `embedded_documents`, or else into the record.
    pub messages_pointer: String,
}

pub(super) struct EmbeddedDocument {
    /// A JSON pointer to the string in the enclosing document.
    pub pointer: String,
    pub document: Value,
    pub is_binary: bool,
}

/// What a field must hold to count as the message list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Evidence {
    /// A message. The field may be anywhere in the record.
    Message,
    /// Any value that a provider accepts there. The field must be in a known envelope.
    Shorthand,
}

/// Returns the location of the messages in `record`, which may itself be a list of messages.
pub(super) fn locate_messages(record: &Value) -> Option<RequestLocation> {
    if record.is_array() {
        return locate_in_list(record, "", Evidence::Shorthand, 0);
    }
    search_envelope(record, Evidence::Message, 0).or_else(|| {
        (!is_other_endpoint(record)).then(|| search_envelope(record, Evidence::Shorthand, 0))?
    })
}

fn search_envelope(envelope: &Value, evidence: Evidence, depth: usize) -> Option<RequestLocation> {
    if depth > MAX_ENVELOPE_DEPTH {
        return None;
    }
    if !envelope.is_object() || envelope.get(BASE64_KEY).is_some() {
        return search_embedded(envelope, |document| {
            search_envelope(document, evidence, depth + 1)
        });
    }
    let search_field = |key: &str| {
        Some(search_envelope(envelope.get(key)?, evidence, depth + 1)?.prepend_key(key))
    };
    let search_list = |key: &str| {
        let field = envelope.get(key)?;
        let location = locate_in_list(field, key, evidence, depth).or_else(|| {
            let is_accepted = evidence == Evidence::Shorthand && is_shorthand(envelope, key, depth);
            is_accepted.then(RequestLocation::create_root)
        });
        Some(location?.prepend_key(key))
    };
    let mut other_keys = iter_fields(envelope).map(|(key, _)| key).filter(|key| {
        !ENVELOPE_KEYS.contains(key) && !MESSAGE_LIST_KEYS.contains(key) && !is_response_key(key)
    });
    (ENVELOPE_KEYS.into_iter().find_map(search_field))
        .or_else(|| MESSAGE_LIST_KEYS.into_iter().find_map(search_list))
        .or_else(|| (evidence == Evidence::Message).then(|| other_keys.find_map(search_field))?)
}

/// Searches `field`, the value of the message list key `key`.
fn locate_in_list(
    field: &Value,
    key: &str,
    evidence: Evidence,
    depth: usize,
) -> Option<RequestLocation> {
    match field {
        _ if depth > MAX_ENVELOPE_DEPTH => None,
        Value::Array(elements) => match elements.as_slice() {
            // LangChain's callbacks receive a batch of histories.
            [list @ Value::Array(_)] if !key.is_empty() => {
                Some(locate_in_list(list, key, evidence, depth + 1)?.prepend_key("0"))
            }
            _ => (elements.iter().any(is_message) || (key.is_empty() && elements.is_empty()))
                .then(RequestLocation::create_root),
        },
        Value::Object(_) => search_envelope(field, evidence, depth + 1)
            .or_else(|| is_message(field).then(RequestLocation::create_root)),
        _ => search_embedded(field, |document| locate_in_list(document, key, evidence, depth + 1)),
    }
}

fn search_embedded(
    field: &Value,
    search: impl Fn(&Value) -> Option<RequestLocation>,
) -> Option<RequestLocation> {
    let binary_text = decode_binary_body(field).and_then(Result::ok).map(Value::String);
    let document = decode_embedded_json(binary_text.as_ref().unwrap_or(field))?;
    let mut location = search(&document)?;
    let embedded =
        EmbeddedDocument { pointer: String::new(), document, is_binary: binary_text.is_some() };
    location.embedded_documents.insert(0, embedded);
    Some(location)
}

/// Whether the field `key` of `request` is a valid message list although it contains no message.
fn is_shorthand(request: &Value, key: &str, depth: usize) -> bool {
    let field = &request[key];
    // A history in an unknown format must not be passed over in favour of a string.
    let has_other_list = MESSAGE_LIST_KEYS
        .iter()
        .any(|other| *other != key && !get_elements(&request[other]).is_empty());
    let is_text = field.is_string()
        && !has_other_list
        && (request["model"].is_string() || decode_embedded_json(field).is_none());
    match key {
        "messages" => field.is_array(),
        "contents" => field.is_array() || is_text,
        "input" => is_text || field.as_array().is_some_and(|items| items.iter().all(is_list_item)),
        "chat_history" => field.is_array() && request["message"].is_string(),
        // DashScope's `input` has little else. Other prompts may contain a rendered history.
        "prompt" => is_text && depth > 0 && iter_fields(request).count() == 1,
        _ => false,
    }
}

/// Whether `element` may be in a message list: a message, a typed item or a reference to an item.
pub(super) fn is_list_item(element: &Value) -> bool {
    let is_reference = element["id"].is_string()
        && iter_fields(element).all(|(key, field)| key == "id" || field.is_null());
    is_message(element) || element["type"].is_string() || is_reference
}

/// Expands the shorthand in `field`, the value at `messages_pointer`, to a list of messages.
/// Returns `None` if `field` already is one.
pub(super) fn expand_shorthand(field: &Value, messages_pointer: &str) -> Option<Vec<Value>> {
    let is_gemini = messages_pointer.ends_with("/contents");
    let is_part = |element: &Value| {
        element.is_string() || (is_gemini && element.is_object() && !is_message(element))
    };
    let elements = match field {
        Value::Array(elements) if is_gemini && elements.iter().any(is_part) => elements,
        Value::Array(_) => return None,
        Value::String(_) if !is_gemini => {
            return Some(vec![json!({ "role": "user", "content": field })]);
        }
        _ => std::slice::from_ref(field),
    };
    // Gemini's SDKs group consecutive parts into one user message.
    let groups = elements.chunk_by(|previous, next| is_part(previous) && is_part(next));
    let to_part =
        |part: &Value| if part.is_string() { json!({ "text": part }) } else { part.clone() };
    let to_message = |group: &[Value]| match group {
        [message] if !is_part(message) => message.clone(),
        parts => json!({ "role": "user", "parts": parts.iter().map(to_part).collect::<Value>() }),
    };
    Some(groups.map(to_message).collect())
}

impl RequestLocation {
    fn create_root() -> Self {
        Self { embedded_documents: Vec::new(), messages_pointer: String::new() }
    }

    /// Makes the location relative to the value that contains the current root under `key`.
    fn prepend_key(mut self, key: &str) -> Self {
        let first_document = self.embedded_documents.first_mut();
        let pointer =
            first_document.map_or(&mut self.messages_pointer, |embedded| &mut embedded.pointer);
        pointer.insert_str(0, &format!("/{}", key.replace('~', "~0").replace('/', "~1")));
        self
    }
}
