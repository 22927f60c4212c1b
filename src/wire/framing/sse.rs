//! Splits server-sent events (SSE) into JSON values, as the WHATWG HTML standard specifies.
//!
//! Stored streams need three additions that SSE client libraries lack: line numbers, a final event
//! that no blank line follows, and events whose blank lines a logger has removed.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::frame::{Frame, FrameSink};
use super::json_stream::parse_values;
use crate::files::ParseError;
use crate::wire::error::FormatError;
use crate::wire::json::starts_like_json;

const DONE_SENTINEL: &str = "[DONE]";
const KEEP_ALIVE_EVENTS: [&str; 4] = ["ping", "keepalive", "keep-alive", "heartbeat"];

/// Whether the first non-blank line of `text` is an SSE field or comment.
pub fn is_sse(text: &str) -> bool {
    let text = text.trim_start();
    [":", "data:", "event:", "id:", "retry:"].iter().any(|prefix| text.starts_with(prefix))
}

/// Whether any line of `text` is a `data` field with JSON.
pub fn has_json_event(text: &str) -> bool {
    let mut values = text.split(['\n', '\r']).filter_map(|line| line.strip_prefix("data:"));
    values.any(starts_like_json)
}

/// Passes the data of each event in `text`, which starts at line `first_line`, to `sink`.
pub fn parse_events(text: &str, first_line: usize, sink: &mut FrameSink) {
    let mut event = PendingEvent::default();
    let mut lines = (first_line..).zip(split_lines(text)).peekable();
    while let Some((line_number, line)) = lines.next() {
        // The text after the last line ending may have been truncated at any byte.
        let is_partial = lines.peek().is_none();
        let line = line.trim();
        let (field, value) = line.split_once(':').unwrap_or((line, ""));
        let value = value.trim_start();
        match field {
            "" if line.is_empty() && !is_partial => event.dispatch_data(false, sink),
            "" | "id" | "retry" => {}
            "event" => event.name = value,
            "data" if value == DONE_SENTINEL => {
                event.dispatch_data(false, sink);
                sink(Frame::Done);
            }
            "data" if is_partial && DONE_SENTINEL.starts_with(value) => {}
            "data" => event.append_data(line_number, value, sink),
            // Gemini and some proxies abort a stream with a JSON error body that has no field name.
            _ if line.starts_with('{') && event.data.is_empty() => {
                let mut body = line.to_owned();
                while let Some((_, line)) = lines.next_if(|(_, line)| !is_sse(line)) {
                    body.extend(["\n", line]);
                }
                let is_last_line = lines.peek().is_none() && !text.ends_with(['\n', '\r']);
                parse_values(&body, line_number, is_last_line, sink);
            }
            // An unknown field is ignored, unless it appears to be a damaged `data` line.
            _ if ["\"content\"", "\"text\"", "\"delta\""].iter().any(|key| line.contains(key)) => {
                let error = ParseError::from_line(line_number, FormatError::InvalidSseLine);
                sink(Frame::Damaged { error, is_interruption: false });
            }
            _ => {}
        }
    }
    event.dispatch_data(!text.ends_with(['\n', '\r']), sink);
}

/// Splits `text` at each CRLF, LF or CR.
fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut remaining = Some(text);
    std::iter::from_fn(move || {
        let text = remaining.take()?;
        let Some(end) = memchr::memchr2(b'\n', b'\r', text.as_bytes()) else { return Some(text) };
        remaining = Some(text[end..].strip_prefix("\r\n").unwrap_or(&text[end + 1..]));
        Some(&text[..end])
    })
}

/// The fields of an event that has not been passed to the sink yet.
#[derive(Default)]
struct PendingEvent<'a> {
    name: &'a str,
    /// The line number of the first `data` field.
    data_line: usize,
    data: String,
}

impl PendingEvent<'_> {
    fn append_data(&mut self, line_number: usize, data: &str, sink: &mut FrameSink) {
        if KEEP_ALIVE_EVENTS.contains(&self.name) {
            self.name = "";
            return;
        }
        if self.data.is_empty() {
            // Logs often omit the blank lines between events, so a complete value ends the event.
            if let Ok(value) = serde_json::from_str(data) {
                let value = wrap_error_event(std::mem::take(&mut self.name), value);
                return sink(Frame::Value { line: line_number, value });
            }
            self.data_line = line_number;
        } else {
            self.data.push('\n');
        }
        self.data.push_str(data);
    }

    /// Passes the data to `sink`, and resets the event type.
    fn dispatch_data(&mut self, may_be_interrupted: bool, sink: &mut FrameSink) {
        let Self { name, data_line, data } = std::mem::take(self);
        if data.is_empty() {
            return;
        }
        if name == "error" && serde_json::from_str::<IgnoredAny>(&data).is_err() {
            return sink(Frame::Value { line: data_line, value: json!({ "error": data }) });
        }
        parse_values(&data, data_line, may_be_interrupted, &mut |frame| match frame {
            Frame::Value { line, value } => {
                sink(Frame::Value { line, value: wrap_error_event(name, value) });
            }
            other => sink(other),
        });
    }
}

/// Moves `data` into an `error` field if `event_name` is `error` and `data` has no such field.
fn wrap_error_event(event_name: &str, data: Value) -> Value {
    if event_name == "error" && data["error"].is_null() { json!({ "error": data }) } else { data }
}
