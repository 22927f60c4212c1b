//! The client side of the adapter protocol: a [`Subject`] that runs in another process.

use std::ffi::OsString;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::ascii::write_json_line;
use super::connection::Connection;
use super::error::ProtocolError;
use super::operation::{Operation, PROTOCOL_VERSION};
use super::reply::{Hello, TurnReply, ViewReply};
use super::request::{TurnRequest, ViewRequest};
use super::subject::{MAX_CONSECUTIVE_TIMEOUTS, NoReply, Subject};
use crate::files::numbers;

/// Multiplies the timeout for `hello`, because startup may include compiling or importing.
const STARTUP_TIMEOUT_FACTOR: u32 = 6;
/// The number of characters of a request or reply that an error message quotes.
const MAX_EXCERPT_CHARS: usize = 400;

/// A command that implements the adapter protocol.
///
/// The process is spawned on the first request and again after each protocol violation. Dropping
/// this value kills the process and its descendants.
pub struct AdapterProcess {
    command_line: Vec<OsString>,
    timeout: Duration,
    session: Option<Session>,
    next_request_id: u64,
    consecutive_timeout_count: usize,
}

/// A running adapter that has completed the `hello` handshake.
struct Session {
    connection: Connection,
    hello: Hello,
}

#[derive(Serialize)]
struct RequestLine<'a, Request> {
    id: u64,
    #[serde(rename = "op")]
    operation: Operation,
    #[serde(flatten)]
    request: &'a Request,
}

/// A reply line that conforms to the protocol.
enum ReplyLine<Reply> {
    Success(Reply),
    /// The adapter refused the request; `message` is the reply's `error` field.
    Refusal {
        message: String,
    },
}

impl AdapterProcess {
    /// Creates an adapter that runs `command_line` and must send each reply within `timeout`.
    pub fn new(command_line: Vec<OsString>, timeout: Duration) -> Self {
        Self {
            command_line,
            timeout,
            session: None,
            next_request_id: 0,
            consecutive_timeout_count: 0,
        }
    }

    fn take_or_start_session(&mut self) -> Result<Session, NoReply> {
        self.session.take().map_or_else(|| self.start_session(), Ok)
    }

    fn start_session(&mut self) -> Result<Session, NoReply> {
        if self.consecutive_timeout_count >= MAX_CONSECUTIVE_TIMEOUTS {
            return Err(NoReply::NotTried(MAX_CONSECUTIVE_TIMEOUTS));
        }
        let connection = Connection::spawn_adapter(&self.command_line)
            .map_err(|error| NoReply::NotStarted(error.to_string()))?;
        let requests = [json!({"protocol": PROTOCOL_VERSION})];
        let timeout = self.timeout.saturating_mul(STARTUP_TIMEOUT_FACTOR);
        let reply: Value =
            self.exchange_lines(&connection, Operation::Hello, &requests, timeout)?.remove(0);
        if !is_number_equal(&reply["protocol"], PROTOCOL_VERSION) {
            return Err(NoReply::Broken(format!(
                "the reply to `hello` must have \"protocol\": {PROTOCOL_VERSION}"
            )));
        }
        let hello = deserialize_reply(reply)
            .map_err(|error| NoReply::Broken(format!("the guard {error}")))?;
        Ok(Session { connection, hello })
    }

    /// Returns one reply per request. The session is discarded after a protocol violation.
    fn send_requests<Request: Serialize, Reply: DeserializeOwned>(
        &mut self,
        operation: Operation,
        requests: &[Request],
    ) -> Result<Vec<Reply>, NoReply> {
        // A failed handshake says nothing about `requests`, which were not sent.
        let session = self.take_or_start_session().map_err(|error| match error {
            NoReply::Broken(message) | NoReply::Refused(message) => NoReply::NotStarted(message),
            other => other,
        })?;
        let replies = self.exchange_lines(&session.connection, operation, requests, self.timeout);
        if !matches!(replies, Err(NoReply::TimedOut(_))) {
            self.consecutive_timeout_count = 0;
        }
        if matches!(replies, Ok(_) | Err(NoReply::Refused(_))) {
            self.session = Some(session);
        }
        replies
    }

    /// Writes all `requests`, then reads all replies, waiting up to `timeout` for each.
    fn exchange_lines<Request: Serialize, Reply: DeserializeOwned>(
        &mut self,
        connection: &Connection,
        operation: Operation,
        requests: &[Request],
        timeout: Duration,
    ) -> Result<Vec<Reply>, NoReply> {
        let request_ids = self.next_request_id..self.next_request_id + requests.len() as u64;
        self.next_request_id = request_ids.end;
        let mut request_lines = Vec::new();
        for (id, request) in request_ids.clone().zip(requests) {
            write_json_line(&mut request_lines, &RequestLine { id, operation, request })
                .map_err(|error| NoReply::Broken(error.to_string()))?;
        }
        let request_lines = String::from_utf8_lossy(&request_lines).into_owned();
        connection.send_lines(numbers::restore_numbers(request_lines).into_bytes());

        // Every reply is read even after a refusal, so that none is left for the next exchange.
        let mut replies = Vec::new();
        for (id, request) in request_ids.zip(requests) {
            let reply = connection.receive_line(timeout).and_then(|line| {
                numbers::parse_bytes_with_markers(&line, |line| parse_reply_line(line, id))
            });
            match reply {
                Ok(ReplyLine::Success(reply)) => replies.push(Ok(reply)),
                Ok(ReplyLine::Refusal { message }) => replies.push(Err(NoReply::Refused(message))),
                Err(error) => {
                    let stderr = connection.kill_and_read_stderr();
                    let message = format_violation(&error, operation, &json!(request), &stderr);
                    if matches!(error, ProtocolError::Timeout { .. }) {
                        self.consecutive_timeout_count += 1;
                        return Err(NoReply::TimedOut(message));
                    }
                    return Err(NoReply::Broken(message));
                }
            }
        }
        replies.into_iter().collect()
    }
}

fn parse_reply_line<Reply: DeserializeOwned>(
    line: &[u8],
    expected_id: u64,
) -> Result<ReplyLine<Reply>, ProtocolError> {
    let reply = match serde_json::from_slice::<Value>(line) {
        Ok(reply) if reply.get("id").is_some() => reply,
        _ => {
            let excerpt = truncate_line(&String::from_utf8_lossy(line));
            return Err(ProtocolError::InvalidLine { excerpt });
        }
    };
    if !is_number_equal(&reply["id"], expected_id) {
        return Err(ProtocolError::UnexpectedId {
            expected: expected_id,
            actual: reply["id"].clone(),
        });
    }
    Ok(match &reply["error"] {
        Value::Null => ReplyLine::Success(deserialize_reply(reply)?),
        Value::String(message) => ReplyLine::Refusal { message: message.clone() },
        error => ReplyLine::Refusal { message: numbers::restore_numbers(error.to_string()) },
    })
}

fn deserialize_reply<Reply: DeserializeOwned>(reply: Value) -> Result<Reply, ProtocolError> {
    Ok(serde_path_to_error::deserialize(reply)?)
}

/// Compares by value, because some languages serialize the integer 1 as `1.0`.
fn is_number_equal(value: &Value, expected: u64) -> bool {
    numbers::get_literal(value).is_some_and(|literal| literal.parse() == Ok(expected as f64))
}

fn format_violation(
    error: &ProtocolError,
    operation: Operation,
    request: &Value,
    stderr: &str,
) -> String {
    let request_excerpt = truncate_line(&numbers::restore_numbers(request.to_string()));
    let message = format!("the guard {error}, on this `{operation}`: {request_excerpt}");
    if stderr.is_empty() {
        message
    } else {
        format!("{message}; its standard error ends with:\n{stderr}")
    }
}

fn truncate_line(line: &str) -> String {
    line.trim().chars().take(MAX_EXCERPT_CHARS).collect()
}

impl Subject for AdapterProcess {
    fn hello(&mut self) -> Result<Hello, NoReply> {
        let session = self.take_or_start_session()?;
        Ok(self.session.insert(session).hello.clone())
    }

    fn turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
        Ok(self.turns(std::slice::from_ref(request))?.remove(0))
    }

    fn turns(&mut self, requests: &[TurnRequest]) -> Result<Vec<TurnReply>, NoReply> {
        self.send_requests(Operation::Turn, requests)
    }

    fn view(&mut self, request: &ViewRequest) -> Result<ViewReply, NoReply> {
        Ok(self.send_requests(Operation::View, std::slice::from_ref(request))?.remove(0))
    }
}
