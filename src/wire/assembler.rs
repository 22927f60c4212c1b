//! Groups consecutive events into responses. Two responses are never merged.

use std::collections::VecDeque;

use serde_json::Value;

use super::builder::ResponseBuilder;
use super::choice::Response;
use super::failure::Failure;
use super::json::{has_value, iter_fields};
use super::provider::{EventKind, Provider};
use super::providers::detect_provider;
use super::timestamp::Timestamp;

/// The number of streams whose events may be interleaved.
const MAX_OPEN_STREAMS: usize = 256;

/// The structure that contains an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EventSource {
    /// A stream of server-sent events.
    Sse,
    /// An array, or a text that is known to contain one response.
    Sequence,
    /// A line of a log, which may contain any number of responses.
    Log,
}

/// A response with the position and the time of its first event.
pub(super) struct AssembledResponse {
    pub line: usize,
    pub timestamp: Option<Timestamp>,
    pub response: Response,
}

#[derive(Default)]
struct Stream {
    line: usize,
    timestamp: Option<Timestamp>,
    id: Option<Value>,
    builder: ResponseBuilder,
    event_count: usize,
    /// A body, a last event or `[DONE]` has ended the stream.
    is_closed: bool,
    is_body: bool,
    /// An event could not be read, so the text is incomplete.
    is_damaged: bool,
}

impl Stream {
    fn is_finished(&self) -> bool {
        self.is_closed || self.builder.is_finished()
    }

    /// Whether `event`, whose response id is `id`, belongs to a later response than this one.
    fn rejects_event(
        &self,
        provider: &dyn Provider,
        event: &Value,
        id: Option<&Value>,
        kind: EventKind,
        source: EventSource,
    ) -> bool {
        let has_same_id = self.id.as_ref().zip(id).map(|(own, other)| own == other);
        if kind == EventKind::Start && !self.builder.is_empty() && has_same_id != Some(true) {
            return true;
        }
        if kind != EventKind::Body && !self.is_finished() {
            return false;
        }
        let mut next = ResponseBuilder::default();
        provider.parse_event(event, &mut next);
        if provider.classify_event(event) == EventKind::Body {
            // A log may append the accumulated body to the events of a stream.
            let is_summary = || self.builder.collect_text() == next.collect_text();
            return self.is_body || has_same_id == Some(false) || !is_summary();
        }
        let continues_stream =
            provider.repeats_finish_reason() && has_same_id.unwrap_or(source != EventSource::Log);
        let has_new_text = self.builder.has_finished_choice_of(&next) && !continues_stream;
        let is_other_response = has_same_id == Some(false) && self.builder.is_finished();
        !next.is_empty()
            && (self.is_closed
                || has_new_text
                || (self.builder.has_failure()
                    && has_same_id != Some(true)
                    && !next.collect_text().is_empty())
                || (is_other_response && (next.is_finished() || !next.collect_text().is_empty())))
    }
}

/// Receives events in file order, and returns responses in the order of their first events.
#[derive(Default)]
pub(super) struct ResponseAssembler {
    streams: VecDeque<Stream>,
    responses: Vec<AssembledResponse>,
    /// The HTTP status of the response, if it indicates an error.
    error_status: Option<u16>,
    has_returned_response: bool,
}

impl ResponseAssembler {
    pub fn new(error_status: Option<u16>) -> Self {
        Self { error_status, ..Self::default() }
    }

    /// Whether the latest response still lacks a finish reason.
    pub fn has_unfinished_stream(&self) -> bool {
        self.streams.back().is_some_and(|stream| !stream.is_finished())
    }

    /// Adds `event`, which starts at line number `line`. Returns false if it is neither a
    /// provider's event nor an error.
    pub fn push_event(&mut self, line: usize, event: &Value, source: EventSource) -> bool {
        let failure = Failure::from_event(event, self.error_status);
        let Some(provider) = detect_provider(event) else {
            let is_in_stream = source == EventSource::Sse || self.has_unfinished_stream();
            let failure = failure.or_else(|| {
                (!is_in_stream && is_bare_message(event))
                    .then(|| Failure::new(self.error_status, &[]))
            });
            return failure.map(|failure| self.push_failure(line, failure, source)).is_some();
        };
        let kind = match provider.classify_event(event) {
            EventKind::Body if source == EventSource::Sse => EventKind::Delta,
            kind => kind,
        };
        let id = Some(provider.get_response_id(event)).filter(|id| has_value(id));
        let matching_index = id
            .and_then(|id| self.streams.iter().rposition(|stream| stream.id.as_ref() == Some(id)));
        let index = matching_index
            .or(self.streams.len().checked_sub(1))
            .filter(|&index| !self.streams[index].rejects_event(provider, event, id, kind, source));
        let index = index.unwrap_or_else(|| self.open_stream(line, Timestamp::from_fields(event)));
        let stream = &mut self.streams[index];
        if let Some(failure) = failure {
            stream.builder.record_failure(failure);
        }
        if kind == EventKind::Body {
            provider.parse_body(event, &mut stream.builder);
        } else {
            provider.parse_event(event, &mut stream.builder);
        }
        if id.is_some() && stream.id.as_ref() != id {
            stream.id = id.cloned();
        }
        stream.event_count += 1;
        stream.is_body |= kind == EventKind::Body;
        stream.is_closed |= matches!(kind, EventKind::Body | EventKind::End);
        true
    }

    /// Adds an error to the latest stream. In a log, an error after a complete response is a
    /// response of its own.
    pub fn push_failure(&mut self, line: usize, failure: Failure, source: EventSource) {
        let is_separate = |stream: &Stream| {
            let is_single_event = stream.event_count <= 1 && stream.is_finished();
            stream.is_body || (source == EventSource::Log && (stream.is_closed || is_single_event))
        };
        let index = match self.streams.back() {
            Some(stream) if !is_separate(stream) => self.streams.len() - 1,
            _ => self.open_stream(line, None),
        };
        self.streams[index].builder.record_failure(failure);
    }

    /// Ends the latest stream, whether or not it has a finish reason.
    pub fn close_stream(&mut self) {
        if let Some(stream) = self.streams.back_mut() {
            stream.is_closed = true;
        }
    }

    /// Handles a value that could not be parsed. Returns true if it is the interrupted last event
    /// of a stream, which is not an error. Otherwise an unfinished stream is discarded.
    pub fn absorb_damage(&mut self, is_interruption: bool, source: EventSource) -> bool {
        let Some(stream) = self.streams.back_mut() else { return false };
        let is_stream =
            source != EventSource::Log || stream.event_count > 1 || !stream.is_finished();
        if is_interruption && is_stream && !stream.is_closed {
            return true;
        }
        stream.is_damaged |= !stream.is_finished();
        false
    }

    /// Completes the leading streams that have ended, or all streams if `includes_unfinished`.
    pub fn flush_streams(&mut self, includes_unfinished: bool) {
        while self.streams.front().is_some_and(|stream| includes_unfinished || stream.is_finished())
        {
            self.complete_first_stream();
        }
    }

    /// Removes and returns the completed responses.
    pub fn take_responses(&mut self) -> Vec<AssembledResponse> {
        std::mem::take(&mut self.responses)
    }

    /// Appends an empty stream, and returns its index.
    fn open_stream(&mut self, line: usize, timestamp: Option<Timestamp>) -> usize {
        self.flush_streams(false);
        if self.streams.len() == MAX_OPEN_STREAMS {
            self.complete_first_stream();
        }
        self.streams.push_back(Stream { line, timestamp, ..Stream::default() });
        self.streams.len() - 1
    }

    fn complete_first_stream(&mut self) {
        let Some(Stream { line, timestamp, builder, is_damaged, .. }) = self.streams.pop_front()
        else {
            return;
        };
        // A usage event may trail a response that is already complete.
        if !is_damaged && !(builder.is_empty() && self.has_returned_response) {
            let response = builder.into_response(self.error_status);
            self.responses.push(AssembledResponse { line, timestamp, response });
            self.has_returned_response = true;
        }
    }
}

/// Whether `event` has only a `message` string, which is the error body of Bedrock and Cohere.
fn is_bare_message(event: &Value) -> bool {
    let is_message_key = |key: &str| key.eq_ignore_ascii_case("message");
    iter_fields(event).any(|(key, field)| is_message_key(key) && field.is_string())
        && iter_fields(event).all(|(key, _)| is_message_key(key) || ["id", "__type"].contains(&key))
}
