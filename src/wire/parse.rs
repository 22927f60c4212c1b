//! Parses a text that is expected to contain only histories, or one response.

use std::path::Path;

use super::choice::Response;
use super::collector::ReadMode;
use super::error::FormatError;
use super::history::History;
use super::reader::RecordReader;
use crate::files::{self, FileError, ParseError};

impl History {
    /// Reads the history in the file at `path`, or in standard input if `path` is `-`.
    pub fn from_file(path: &Path) -> Result<Self, FileError> {
        parse_history(&files::read_text(path)?).map_err(|error| error.in_file(path))
    }
}

/// Parses `text` as exactly one history: a request body, a log record, an array of messages or
/// one message per line.
pub fn parse_history(text: &str) -> Result<History, ParseError<FormatError>> {
    let mut histories = find_histories(text)?;
    match histories.len() {
        0 => Err(ParseError::from_line(1, FormatError::UnknownHistoryFormat)),
        1 => Ok(histories.remove(0)),
        request_count => Err(FormatError::MultipleRequests { request_count }.into()),
    }
}

/// Parses every history in `text`, such as a log with one request per line. Returns an empty list
/// if `text` is valid JSON in an unknown format.
pub fn find_histories(text: &str) -> Result<Vec<History>, ParseError<FormatError>> {
    let mut histories = Vec::new();
    let mut first_unknown_line = None;
    for record in RecordReader::new(text.as_bytes(), ReadMode::History) {
        match record.request {
            Ok(Some(history)) => histories.push(history),
            Err(error) if error.cause != FormatError::UnknownRecord => return Err(error),
            _ => first_unknown_line = first_unknown_line.or(Some(record.line)),
        }
    }
    match first_unknown_line {
        Some(line) if !histories.is_empty() => {
            Err(ParseError::from_line(line, FormatError::UnknownRecord))
        }
        _ => Ok(histories),
    }
}

/// Parses `text` as one response: server-sent events, one event per line, an array of events or a
/// complete body, optionally preceded by an HTTP status line and headers.
pub fn parse_response(text: &str) -> Result<Response, ParseError<FormatError>> {
    find_response(text)?.ok_or(ParseError::from_line(1, FormatError::UnknownResponseFormat))
}

/// Like [`parse_response`], but returns `None` if `text` is valid JSON in an unknown format.
pub fn find_response(text: &str) -> Result<Option<Response>, ParseError<FormatError>> {
    let mut found = None;
    for record in RecordReader::new(text.as_bytes(), ReadMode::Response) {
        match record.response {
            Ok(Some(_)) if found.is_some() => {
                return Err(ParseError::from_line(record.line, FormatError::MultipleResponses));
            }
            Ok(Some(response)) => found = Some(response),
            Err(error) if error.cause != FormatError::UnknownResponseFormat => return Err(error),
            _ => {}
        }
    }
    Ok(found)
}
