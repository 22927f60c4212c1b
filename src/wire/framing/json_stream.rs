//! Splits a text into consecutive JSON values: one document, or JSON Lines.

use serde_json::{Deserializer, Value};

use super::frame::{Frame, FrameSink};
use crate::files::{ParseError, numbers};
use crate::wire::error::FormatError;

/// Passes each JSON value in `text`, which starts at line `first_line`, to `sink`, up to the first
/// syntax error. `may_be_interrupted` states that the input ends with `text`, in mid-line.
pub fn parse_values(text: &str, first_line: usize, may_be_interrupted: bool, sink: &mut FrameSink) {
    let marked_text = numbers::mark_numbers(text);
    let mut values = Deserializer::from_str(&marked_text).into_iter::<Value>();
    let (mut line, mut previous_start) = (first_line, 0);
    loop {
        let remaining = marked_text[values.byte_offset()..].trim_ascii_start();
        let start = marked_text.len() - remaining.len();
        line += memchr::memchr_iter(b'\n', &marked_text.as_bytes()[previous_start..start]).count();
        previous_start = start;
        let error = match values.next() {
            None => return,
            Some(Ok(value)) => {
                sink(Frame::Value { line, value });
                continue;
            }
            Some(Err(error)) => error,
        };
        // Markers shift columns, so the position comes from the text without them.
        let clamped_text = numbers::clamp_numbers(text);
        let mut unmarked_values = Deserializer::from_str(&clamped_text).into_iter::<Value>();
        let error = unmarked_values.find_map(Result::err).unwrap_or(error);
        let is_unclosed_array = error.is_eof() && remaining.starts_with('[');
        if is_unclosed_array {
            sink(Frame::PartialArray { line, elements: iter_partial_array(remaining).collect() });
        }
        let is_interruption = is_unclosed_array || (error.is_eof() && may_be_interrupted);
        let position = ParseError::from_json_error(&error, first_line);
        let error = if error.is_eof() && !remaining.trim_end().contains('\n') {
            ParseError::from_line(line, FormatError::UnclosedValue(position.cause))
        } else {
            position.map_cause(FormatError::InvalidJson)
        };
        return sink(Frame::Damaged { error, is_interruption });
    }
}

/// Iterates over the complete elements of an unclosed array, such as an interrupted Gemini stream.
fn iter_partial_array(text: &str) -> impl Iterator<Item = Value> {
    let mut remaining = text.trim_start().strip_prefix('[');
    std::iter::from_fn(move || {
        let text = remaining?;
        let mut values = Deserializer::from_str(text).into_iter();
        let element = values.next()?.ok()?;
        remaining = text[values.byte_offset()..].trim_start().strip_prefix(',');
        Some(element)
    })
}
