//! The interface that each provider's response format implements.

use serde_json::Value;

use super::builder::ResponseBuilder;

/// The position of an event in its response, which delimits consecutive responses in a log.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EventKind {
    /// The first event of a stream.
    Start,
    /// Any other event of a stream.
    Delta,
    /// The last event of a stream, which may also be its only event.
    End,
    /// A complete response body.
    Body,
}

/// A provider's response format.
///
/// An event is one JSON value: a chunk of a stream, or a complete response body. The caller
/// handles framing, log envelopes and top-level error objects.
pub(super) trait Provider {
    /// Returns the name of the format, for error messages.
    fn get_name(&self) -> &'static str;

    /// Whether `event` is in this format.
    fn matches_event(&self, event: &Value) -> bool;

    fn classify_event(&self, event: &Value) -> EventKind;

    /// Returns a value that is equal for all events of one response, or null.
    fn get_response_id<'a>(&self, _event: &'a Value) -> &'a Value {
        &Value::Null
    }

    /// Whether text may follow a finish reason within one response.
    fn repeats_finish_reason(&self) -> bool {
        false
    }

    /// Like `parse_event`, for an [`EventKind::Body`] that was not part of a stream.
    fn parse_body(&self, body: &Value, response: &mut ResponseBuilder) {
        self.parse_event(body, response);
    }

    /// Adds the answer text and finish reasons in `event` to `response`. Called only if
    /// `matches_event` returned true.
    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder);
}
