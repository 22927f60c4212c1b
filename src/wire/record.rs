//! One record of a log: a request, a response or both.

use serde_json::Value;

use super::chat_text::{is_other_endpoint, may_contain_chat, may_field_contain_chat};
use super::choice::Response;
use super::error::FormatError;
use super::history::History;
use super::json::iter_fields;
use super::logged_response::{find_logged_response, is_response_field};
use super::request::locate_messages;
use super::timestamp::Timestamp;
use super::unread_reply::has_unread_reply;
use crate::files::{ParseError, numbers};

const CONVERSATION_ID_KEYS: [&str; 12] = [
    "conversation_id",
    "conversationId",
    "gen_ai.conversation.id",
    "conversation",
    "chat_id",
    "chatId",
    "thread_id",
    "threadId",
    "session_id",
    "sessionId",
    "session.id",
    "litellm_session_id",
];

/// The request or the response of a record. `Ok(None)` means that the record has none, and an
/// error that it may have one that could not be read.
pub(crate) type RecordPart<T> = Result<Option<T>, ParseError<FormatError>>;

/// What a log states about the conversation of a request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) enum ConversationKey {
    #[default]
    Unknown,
    Id(String),
    /// The record is a whole conversation, as in a data set.
    Standalone,
}

/// A record that has neither a request nor a response is plainly not part of a chat.
#[derive(Debug)]
pub(crate) struct Record {
    /// The 1-based number of the line on which the record, or its container, starts.
    pub line: usize,
    pub request: RecordPart<History>,
    pub response: RecordPart<Response>,
    pub conversation: ConversationKey,
    pub timestamp: Option<Timestamp>,
    /// The number of earlier messages, if the request is a later part of a long history.
    pub message_offset: usize,
    /// The record has a reply that is in neither `request` nor `response`.
    pub has_unread_reply: bool,
}

impl Record {
    pub(super) fn create_empty(line: usize) -> Self {
        let conversation = ConversationKey::Unknown;
        Self {
            line,
            request: Ok(None),
            response: Ok(None),
            conversation,
            timestamp: None,
            message_offset: 0,
            has_unread_reply: false,
        }
    }

    pub(super) fn from_error(error: ParseError<FormatError>) -> Self {
        let empty = Self::create_empty(error.line.unwrap_or(1));
        Self { request: Err(error.clone()), response: Err(error), ..empty }
    }

    /// Extracts the request and the response from `value`, which starts at line number `line`.
    pub(super) fn from_value(line: usize, value: Value) -> Self {
        let Some(location) = locate_messages(&value) else {
            return Self::from_value_without_request(line, &value);
        };
        let to_error = |cause| ParseError::from_line(line, cause);
        let is_standalone = location.messages_pointer == "/conversations";
        let history = History::from_location(value, location);
        let envelopes = history.list_envelopes();
        let mut responses =
            envelopes.iter().rev().map(|envelope| find_logged_response(envelope, true));
        let response = responses.find(|response| !matches!(response, Ok(None))).unwrap_or(Ok(None));
        let has_unread_reply = has_unread_reply(&history);
        let conversation = match envelopes.iter().copied().find_map(find_conversation_id) {
            _ if is_standalone => ConversationKey::Standalone,
            id => id.map_or(ConversationKey::Unknown, ConversationKey::Id),
        };
        let timestamp = envelopes.iter().rev().copied().find_map(Timestamp::from_fields);
        let request = history.validate_messages().map(|()| Some(history)).map_err(to_error);
        Self {
            line,
            request,
            response: response.map_err(to_error),
            conversation,
            timestamp,
            message_offset: 0,
            has_unread_reply,
        }
    }

    fn from_value_without_request(line: usize, value: &Value) -> Self {
        let to_error = |cause| ParseError::from_line(line, cause);
        let response = find_logged_response(value, false);
        let has_text =
            |response: &Response| response.choices.iter().any(|choice| !choice.chunks.is_empty());
        let is_chat = matches!(&response, Ok(Some(response)) if has_text(response));
        if !is_chat && (is_other_endpoint(value) || is_web_request(value, &response)) {
            return Self::create_empty(line);
        }
        let has_unread_request = match response {
            Ok(None) if !value["request"].is_object() => may_contain_chat(value),
            _ => iter_fields(value).any(|(key, field)| {
                !is_response_field(key, field)
                    && key != "body"
                    && may_field_contain_chat(key, field)
            }),
        };
        Self {
            request: if has_unread_request {
                Err(to_error(FormatError::UnknownRecord))
            } else {
                Ok(None)
            },
            response: response.map_err(to_error),
            timestamp: Timestamp::from_fields(value),
            ..Self::create_empty(line)
        }
    }
}

/// Whether `record` fetched a resource such as an image, or failed to.
fn is_web_request(record: &Value, response: &Result<Option<Response>, FormatError>) -> bool {
    let method = record["request"]["method"].as_str();
    method.is_some_and(|method| !method.eq_ignore_ascii_case("POST"))
        && matches!(response, Ok(_) | Err(FormatError::UnknownBodyEncoding))
}

/// Returns the conversation id in a field of `object` or of its `metadata`.
pub(super) fn find_conversation_id(object: &Value) -> Option<String> {
    let to_id = |field: &Value| {
        let field = field.get("id").unwrap_or(field);
        let id = numbers::get_literal(field).or(field.as_str().map(Into::into))?;
        (!id.is_empty()).then(|| id.into_owned())
    };
    [object, &object["metadata"]]
        .into_iter()
        .find_map(|fields| CONVERSATION_ID_KEYS.iter().find_map(|key| to_id(fields.get(key)?)))
}
