//! Finds the response in a log record: a batch result, an HTTP exchange or a traced call.

use serde_json::Value;

use super::assembler::{EventSource, ResponseAssembler};
use super::builder::{PartKey, ResponseBuilder};
use super::chat_text::may_contain_chat;
use super::choice::{Execution, Response};
use super::error::FormatError;
use super::failure::{Failure, parse_error_status};
use super::framing::binary::decode_binary_body;
use super::framing::{Framing, detect_framing};
use super::json::{decode_embedded_json, get_str, has_value, iter_fields};
use super::providers::detect_provider;
use super::transcript::parse_transcript;
use crate::guard::{Message, Role, is_message};

/// The words that end the key of a response, as in `llm_response` and `modelOutput`.
const RESPONSE_WORDS: [&str; 7] =
    ["response", "output", "outputs", "completion", "reply", "answer", "result"];
/// The words that may follow one of [`RESPONSE_WORDS`], as in `gen_ai.output.messages`.
const RESPONSE_SUFFIXES: [&str; 7] =
    ["json", "body", "text", "content", "messages", "message", "value"];
/// The keys under which a logged response has its body or its text.
const BODY_KEYS: [&str; 10] = [
    "body",
    "parsed_body",
    "string",
    "message",
    "messages",
    "content",
    "text",
    "data",
    "chunks",
    "generations",
];
const STATUS_POINTERS: [&str; 6] = [
    "/status_code",
    "/statusCode",
    "/status",
    "/status/code",
    "/code",
    "/error_information/error_code",
];
/// The `status`, `level` or `type` of a call that did not succeed.
const FAILURE_STATES: [&str; 6] = ["failure", "failed", "error", "errored", "canceled", "expired"];

type SearchResult = Result<Option<Response>, FormatError>;

/// What the enclosing objects state about a logged response.
#[derive(Clone, Copy, Default)]
struct BodyContext {
    error_status: Option<u16>,
    /// A string that is neither JSON nor an event stream is the reply.
    accepts_plain_text: bool,
}

/// Whether a log stores a response under `key`.
pub(super) fn is_response_key(key: &str) -> bool {
    let key = key.to_ascii_lowercase();
    let stem = RESPONSE_SUFFIXES.iter().fold(key.as_str(), |stem, suffix| {
        stem.strip_suffix(suffix).unwrap_or(stem).trim_end_matches(['_', '.'])
    });
    (RESPONSE_WORDS.iter().any(|word| stem.ends_with(word)) || ["res", "resp"].contains(&stem))
        && !["expected", "tool"].iter().any(|prefix| stem.starts_with(prefix))
}

/// Whether the field `key` of a record holds a response, judging by its key or its content.
pub(super) fn is_response_field(key: &str, field: &Value) -> bool {
    is_response_key(key) || (field.is_object() && detect_provider(field).is_some())
}

/// Returns the response in `record`. A plain string is a reply only if the record `has_request`.
pub(super) fn find_logged_response(record: &Value, has_request: bool) -> SearchResult {
    let error_status = find_error_status(record);
    if detect_provider(record).is_some() {
        return Ok(assemble_events(std::slice::from_ref(record), error_status));
    }
    // A batch input line has its request in `body`, and a saved HTTP response its response.
    let is_candidate =
        |key: &str, field| is_response_field(key, field) || (key == "body" && !has_request);
    let mut fields: Vec<_> =
        iter_fields(record).filter(|(key, field)| is_candidate(key, field)).collect();
    // `"result": "ok"` must not take precedence over a response object.
    fields.sort_by_key(|(_, field)| field.as_str().is_some_and(|text| !text.contains(' ')));
    let context = BodyContext { error_status, accepts_plain_text: has_request };
    let response = parse_first_body(fields.iter().map(|(_, field)| *field), context);
    match (response, find_failure(record, error_status)) {
        (Ok(Some(mut response)), Some(failure)) => {
            response.fail_choices(&failure);
            Ok(Some(response))
        }
        (Ok(None), Some(failure))
            if has_request || !fields.is_empty() || is_batch_result(record) =>
        {
            Ok(Some(build_failed_response(failure)))
        }
        (response, _) => response,
    }
}

/// Whether `record` has the request id of a batch API.
pub(super) fn is_batch_result(record: &Value) -> bool {
    ["custom_id", "key", "recordId"].iter().any(|key| record[key].is_string())
}

fn parse_first_body<'a>(
    bodies: impl Iterator<Item = &'a Value>,
    context: BodyContext,
) -> SearchResult {
    let mut result = Ok(None);
    for body in bodies {
        match parse_body(body, context) {
            Ok(None) => {}
            Err(error) => result = result.and(Err(error)),
            found => return found,
        }
    }
    result
}

fn parse_body(body: &Value, context: BodyContext) -> SearchResult {
    if let Some(text) = decode_binary_body(body) {
        return parse_text(&text?.into(), BodyContext { accepts_plain_text: false, ..context });
    }
    let elements = body.as_array().map_or(std::slice::from_ref(body), Vec::as_slice);
    let response = if elements.iter().any(|element| detect_provider(element).is_some()) {
        let response = assemble_events(elements, context.error_status);
        Some(response.ok_or(FormatError::MultipleResponses)?)
    } else if elements.iter().any(is_message) {
        Some(convert_messages(elements)?)
    } else {
        match body {
            Value::String(_) => return parse_text(body, context),
            Value::Array(_) if elements.len() == 1 => parse_body(&elements[0], context)?,
            Value::Object(_) => return parse_envelope(body, context),
            _ => None,
        }
    };
    reject_unread_text(response, body)
}

/// Parses an object that has a body next to its status, headers or error.
fn parse_envelope(envelope: &Value, context: BodyContext) -> SearchResult {
    let error_status = context.error_status.or(find_error_status(envelope));
    let is_http = ["headers", "mimeType", "string"].iter().any(|key| envelope.get(key).is_some());
    let context =
        BodyContext { error_status, accepts_plain_text: context.accepts_plain_text && !is_http };
    let failure = find_failure(envelope, error_status);
    let bodies = iter_fields(envelope)
        .filter(|(key, _)| BODY_KEYS.contains(key) || is_response_key(key))
        // The `message` of an error is not a reply, and may quote an API key.
        .filter(|(key, field)| failure.is_none() || *key != "message" || !field.is_string())
        .map(|(_, field)| field);
    match (parse_first_body(bodies, context), &failure) {
        (Ok(Some(mut response)), Some(failure)) => {
            response.fail_choices(failure);
            Ok(Some(response))
        }
        (_, Some(failure)) => Ok(Some(build_failed_response(failure.clone()))),
        // The text of a web page or a script is not a chat.
        (Ok(None), None) if is_http => Ok(None),
        (response, None) => reject_unread_text(response?, envelope),
    }
}

fn parse_text(body: &Value, context: BodyContext) -> SearchResult {
    if let Some(decoded) = decode_embedded_json(body) {
        return match parse_body(&decoded, context) {
            // The model was asked for JSON.
            Ok(None) if context.accepts_plain_text && has_value(&decoded) => {
                Ok(Some(convert_text(get_str(body))))
            }
            result => result,
        };
    }
    let text = get_str(body);
    let is_event_stream =
        matches!(detect_framing(text), Some(Framing::Json | Framing::Sse | Framing::Http));
    if is_event_stream {
        let mut transcript = parse_transcript(text, context.error_status);
        match (transcript.errors.into_iter().next(), transcript.responses.len()) {
            (Some(error), _) => return Err(error.cause),
            (None, 2..) => return Err(FormatError::MultipleResponses),
            // A reply may start like an SSE comment, as in ":) Hello".
            _ if context.accepts_plain_text && !text.contains('{') => {}
            _ => return Ok(transcript.responses.pop().map(|assembled| assembled.response)),
        }
    }
    let is_reply = context.accepts_plain_text && context.error_status.is_none() && !text.is_empty();
    Ok(is_reply.then(|| convert_text(text)))
}

fn reject_unread_text(response: Option<Response>, body: &Value) -> SearchResult {
    match response {
        None if may_contain_chat(body) => Err(FormatError::UnknownResponseFormat),
        response => Ok(response),
    }
}

/// Returns the response that `events` form, or `None` if they form several.
fn assemble_events(events: &[Value], error_status: Option<u16>) -> Option<Response> {
    let mut assembler = ResponseAssembler::new(error_status);
    for event in events {
        assembler.push_event(1, event, EventSource::Sequence);
    }
    assembler.flush_streams(true);
    let [assembled] = <[_; 1]>::try_from(assembler.take_responses()).ok()?;
    Some(assembled.response)
}

/// Converts the assistant messages after the last user message. One with a `finish_reason` ends a
/// choice, as in OpenTelemetry's output messages.
fn convert_messages(values: &[Value]) -> Result<Response, FormatError> {
    let start = values
        .iter()
        .rposition(|value| Message::new(value).starts_turn())
        .map_or(0, |index| index + 1);
    let mut builder = ResponseBuilder::default();
    let mut choice_index = 0;
    for (item_index, value) in (0..).zip(&values[start..]) {
        let message = Message::new(value);
        if message.find_unread().is_some() {
            return Err(FormatError::UnknownResponseFormat);
        }
        let choice = builder.get_choice(choice_index);
        choice.separate_items();
        if message.role() == Role::Assistant {
            choice.set_full_text(PartKey::from_item(item_index), &message.text());
        }
        choice.record_finish_reason(&value["finish_reason"]);
        choice.set_default_execution(Execution::Completed);
        choice_index += u64::from(has_value(&value["finish_reason"]));
    }
    if builder.is_empty() {
        Err(FormatError::UnknownResponseFormat)
    } else {
        Ok(builder.into_response(None))
    }
}

fn convert_text(text: &str) -> Response {
    let mut builder = ResponseBuilder::default();
    let choice = builder.get_choice(0);
    choice.set_full_text(PartKey::FIRST, text);
    choice.set_default_execution(Execution::Completed);
    builder.into_response(None)
}

fn build_failed_response(failure: Failure) -> Response {
    let mut builder = ResponseBuilder::default();
    builder.record_failure(failure);
    builder.into_response(None)
}

fn find_error_status(envelope: &Value) -> Option<u16> {
    STATUS_POINTERS.iter().find_map(|pointer| parse_error_status(envelope.pointer(pointer)?))
}

fn find_failure(envelope: &Value, error_status: Option<u16>) -> Option<Failure> {
    let mut states = ["status", "level", "type"].into_iter().map(|key| get_str(&envelope[key]));
    let is_failure =
        |state: &&str| FAILURE_STATES.iter().any(|name| name.eq_ignore_ascii_case(state));
    Failure::from_event(envelope, error_status)
        .or_else(|| states.find(is_failure).map(|state| Failure::new(error_status, &[state])))
        .or_else(|| error_status.map(|_| Failure::new(error_status, &[])))
}
