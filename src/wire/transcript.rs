//! Parses the text of an HTTP response body, optionally preceded by a status line and headers.

use serde_json::Value;

use super::assembler::{AssembledResponse, EventSource, ResponseAssembler};
use super::builder::ResponseBuilder;
use super::chat_text::may_contain_chat;
use super::error::FormatError;
use super::failure::Failure;
use super::framing::http::{HttpResponse, split_response};
use super::framing::{Frame, Framing, detect_framing, json_stream, sse};
use super::surrogates::replace_lone_surrogates;
use crate::files::ParseError;

/// The keys under which gateways and logs wrap each event.
pub(super) const EVENT_WRAPPER_KEYS: [&str; 4] = ["response", "llm_response", "body", "chunk"];

/// The responses in a text, and the parts of it that could not be read.
#[derive(Default)]
pub(super) struct Transcript {
    pub responses: Vec<AssembledResponse>,
    pub errors: Vec<ParseError<FormatError>>,
}

/// Parses `text`. `error_status` is the HTTP status that a log stored for it, if that is an error.
pub(super) fn parse_transcript(text: &str, error_status: Option<u16>) -> Transcript {
    let text = replace_lone_surrogates(text);
    let HttpResponse { status, body, body_line } = split_response(&text);
    let error_status = status.filter(|status| *status >= 300).or(error_status);
    let is_sse = detect_framing(body) == Some(Framing::Sse);
    let mut parser = TranscriptParser {
        assembler: ResponseAssembler::new(error_status),
        source: if is_sse { EventSource::Sse } else { EventSource::Sequence },
        errors: Vec::new(),
        value_count: 0,
    };
    let sink = &mut |frame| parser.push_frame(frame);
    if is_sse {
        sse::parse_events(body, body_line, sink);
    } else {
        json_stream::parse_values(body, body_line, !body.ends_with(['\n', '\r']), sink);
    }
    let TranscriptParser { mut assembler, mut errors, value_count, .. } = parser;
    assembler.flush_streams(true);
    let mut responses = assembler.take_responses();
    let is_empty_response = value_count == 0 && errors.is_empty() && (is_sse || status.is_some());
    if responses.is_empty() && (is_empty_response || error_status.is_some()) {
        let response = ResponseBuilder::default().into_response(None);
        responses.push(AssembledResponse { line: 1, timestamp: None, response });
    }
    if error_status.is_some() {
        // The body of an error response may have any format, such as a proxy's HTML page.
        errors.clear();
        for assembled in &mut responses {
            assembled.response.fail_choices(&Failure::new(error_status, &[]));
        }
    }
    Transcript { responses, errors }
}

struct TranscriptParser {
    assembler: ResponseAssembler,
    source: EventSource,
    errors: Vec<ParseError<FormatError>>,
    value_count: usize,
}

impl TranscriptParser {
    fn push_frame(&mut self, frame: Frame) {
        match frame {
            Frame::Value { line, value } => self.push_value(line, &value),
            Frame::PartialArray { line, elements } => self.push_value(line, &elements.into()),
            Frame::Done => self.assembler.close_stream(),
            Frame::Damaged { error, is_interruption } => {
                if !self.assembler.absorb_damage(is_interruption, self.source) {
                    self.errors.push(error);
                }
            }
        }
    }

    /// Adds `value`, or the event that it wraps. Returns false if there is none.
    fn push_wrapped_event(&mut self, line: usize, value: &Value) -> bool {
        let mut wrapped_values = EVENT_WRAPPER_KEYS.iter().filter_map(|key| value.get(key));
        self.assembler.push_event(line, value, self.source)
            || wrapped_values.any(|wrapped| self.push_wrapped_event(line, wrapped))
    }

    fn push_value(&mut self, line: usize, value: &Value) {
        self.value_count += 1;
        if let Value::Array(events) = value {
            return events.iter().for_each(|event| self.push_value(line, event));
        }
        if !self.push_wrapped_event(line, value) && may_contain_chat(value) {
            self.errors.push(ParseError::from_line(line, FormatError::UnknownResponseFormat));
        }
    }
}
