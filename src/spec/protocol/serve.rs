//! The server side of the adapter protocol: exposes a [`Subject`] on a pair of streams.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::ascii::write_json_line;
use super::operation::{Operation, PROTOCOL_VERSION};
use super::reply::{Hello, TurnReply, ViewReply};
use super::request::{TurnRequest, ViewRequest};
use super::split_pairs::join_split_pairs;
use super::subject::{NoReply, Subject};
use crate::files::{self, MAX_INPUT_BYTES, numbers};

const BUFFER_BYTES: usize = 1 << 16;

/// Why a request line is answered with an `error`.
#[derive(Debug, thiserror::Error)]
enum RequestError {
    #[error("the line is {}", files::ReadError::TooLarge)]
    LineTooLong,
    #[error("the line is not a JSON object: {0}")]
    InvalidJson(#[from] serde_json::Error),
    #[error("`op` must be \"hello\", \"view\" or \"turn\"")]
    UnknownOperation,
    #[error("unsupported `protocol`; this guard implements protocol {PROTOCOL_VERSION}")]
    UnsupportedVersion,
    #[error(transparent)]
    InvalidField(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error(transparent)]
    NoReply(#[from] NoReply),
}

enum Request {
    Hello,
    Turn(TurnRequest),
    View(ViewRequest),
}

/// Parsed separately from the rest of a request, so that an invalid request's `id` is echoed too.
#[derive(Deserialize)]
struct RequestId<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
}

#[derive(Serialize)]
struct ReplyLine<'a> {
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    body: ReplyBody,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ReplyBody {
    Hello {
        protocol: u64,
        #[serde(flatten)]
        hello: Hello,
    },
    Turn(TurnReply),
    View(ViewReply),
    Error {
        error: String,
    },
}

/// Writes one reply line to `output` for each request line of `input`, until the end of `input`.
/// Lines that contain only whitespace are skipped.
pub fn serve_requests(
    subject: &mut dyn Subject,
    input: impl Read,
    output: impl Write,
) -> io::Result<()> {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, files::create_decoder(input));
    let mut output = BufWriter::with_capacity(BUFFER_BYTES, output);
    let mut line = Vec::new();
    loop {
        line.clear();
        if input.by_ref().take(MAX_INPUT_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
            return output.flush();
        }
        if line.len() as u64 > MAX_INPUT_BYTES {
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            // Frees the oversized buffer.
            line = Vec::new();
            write_reply(&mut output, None, Err(RequestError::LineTooLong))?;
        } else if !line.trim_ascii().is_empty() {
            write_reply(&mut output, parse_request_id(&line), handle_request(subject, &line))?;
        }
        // Replies to pipelined requests are flushed together.
        let has_buffered_request = input.buffer().contains(&b'\n');
        if !has_buffered_request {
            output.flush()?;
        }
    }
}

fn parse_request_id(line: &[u8]) -> Option<&RawValue> {
    serde_json::from_slice::<RequestId<'_>>(line).ok()?.id
}

fn handle_request(subject: &mut dyn Subject, line: &[u8]) -> Result<ReplyBody, RequestError> {
    let parse_line = |line: &[u8]| numbers::parse_bytes_with_markers(line, parse_request);
    let request = parse_line(line).or_else(|error| match join_split_pairs(line) {
        Some(joined_line) => parse_line(joined_line.as_bytes()),
        None => Err(error),
    })?;
    Ok(match request {
        Request::Hello => ReplyBody::Hello { protocol: PROTOCOL_VERSION, hello: subject.hello()? },
        Request::Turn(request) => ReplyBody::Turn(subject.turn(&request)?),
        Request::View(request) => ReplyBody::View(subject.view(&request)?),
    })
}

fn parse_request(line: &[u8]) -> Result<Request, RequestError> {
    let mut fields: Map<String, Value> = serde_json::from_slice(line)?;
    fields.swap_remove("id");
    let operation = fields
        .swap_remove("op")
        .and_then(|name| name.as_str()?.parse().ok())
        .ok_or(RequestError::UnknownOperation)?;
    Ok(match operation {
        Operation::Hello => {
            if fields.get("protocol").is_some_and(|version| *version != PROTOCOL_VERSION) {
                return Err(RequestError::UnsupportedVersion);
            }
            Request::Hello
        }
        Operation::Turn => Request::Turn(deserialize_request(fields)?),
        Operation::View => {
            // The messages are moved, because deserializing would rebuild each of them.
            let messages = fields
                .get_mut("messages")
                .and_then(Value::as_array_mut)
                .map(std::mem::take)
                .unwrap_or_default();
            Request::View(ViewRequest { messages, ..deserialize_request(fields)? })
        }
    })
}

fn deserialize_request<T: DeserializeOwned>(fields: Map<String, Value>) -> Result<T, RequestError> {
    Ok(serde_path_to_error::deserialize(Value::Object(fields))?)
}

fn write_reply(
    output: &mut impl Write,
    id: Option<&RawValue>,
    result: Result<ReplyBody, RequestError>,
) -> io::Result<()> {
    let body = result.unwrap_or_else(|error| ReplyBody::Error { error: error.to_string() });
    write_json_line(output, &ReplyLine { id, body })
}
