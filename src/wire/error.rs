//! The reasons why a text is rejected as a response or a history.

use super::providers::list_provider_names;
use crate::files::{JsonError, ReadError};

/// The reason why a text is not a valid response or history.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FormatError {
    /// The text contains only whitespace.
    #[error("the file is empty")]
    EmptyFile,
    /// The text is not valid JSON.
    #[error(transparent)]
    InvalidJson(JsonError),
    /// A value in a JSON Lines text does not end on the line where it starts.
    #[error("the JSON value on this line is not closed: {0}")]
    UnclosedValue(#[source] JsonError),
    /// The text is not valid YAML.
    #[error("invalid YAML: {0}")]
    InvalidYaml(String),
    /// Reading or decompressing the input failed.
    #[error("cannot read the input: {0}")]
    ReadFailed(String),
    /// The text is not valid UTF-8.
    #[error("{}", ReadError::InvalidEncoding)]
    InvalidEncoding,
    /// One record exceeds 256 MiB.
    #[error("the record is {}", ReadError::TooLarge)]
    RecordTooLarge,
    /// A line of a server-sent event stream has JSON outside a `data` field.
    #[error("the line contains JSON, but its server-sent event field is not `data`")]
    InvalidSseLine,
    /// An HTTP body is binary and has an unsupported encoding.
    #[error("the body is not text, gzip, deflate or an AWS event stream; record it decoded")]
    UnknownBodyEncoding,
    /// The messages were converted from a format that cannot be written again.
    #[error(
        "the messages in this format cannot be written back; only `audit` and `replay` read it"
    )]
    ReadOnlyFormat,
    /// The text is valid JSON, but no provider recognises it.
    #[error("not a response in a supported format ({})", list_provider_names().join(", "))]
    UnknownResponseFormat,
    /// The text contains several responses where one is expected.
    #[error("a second response starts here; expected one")]
    MultipleResponses,
    /// The text is valid JSON, but contains no messages.
    #[error(
        "not a history: expected messages, or a request with `messages`, `contents` or `input`"
    )]
    UnknownHistoryFormat,
    /// The text contains several requests where one is expected.
    #[error("contains {request_count} requests; expected one")]
    MultipleRequests {
        /// The number of requests in the text.
        request_count: usize,
    },
    /// A log contains a JSON value of an unknown kind.
    #[error("the JSON value is not a message, request or response in a supported format")]
    UnknownRecord,
    /// A record has an assistant message outside its message list and its response.
    #[error("the record has a reply outside its message list and its response, which was not read")]
    UnreadReply,
    /// An element of a message list is not a message.
    #[error("message {index} is not an object with a `role`")]
    InvalidMessage {
        /// The 0-based index in the message list.
        index: usize,
    },
}
