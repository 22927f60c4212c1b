//! Converts a response to the text that is saved: free of secrets, and readable by `replay`.

use serde_json::json;
use ureq::http::StatusCode;

use super::error::CallError;
use super::secrets::Secrets;
use crate::wire::parse_response;

/// What a call received. Headers are omitted because they contain cookies and account ids.
#[derive(Default)]
pub(super) struct RawResponse {
    /// The HTTP status, unless it is 2xx.
    pub error_status: Option<StatusCode>,
    pub body: Vec<u8>,
    /// The error that interrupted the call.
    pub error: Option<CallError>,
}

/// The content of a response file.
pub(super) struct Recording {
    text: String,
    error: Option<CallError>,
}

impl Recording {
    /// Redacts `secrets` in `response`. If one is split across deltas, the body is withheld.
    pub fn from_response(response: RawResponse, secrets: &Secrets) -> Self {
        let status_line = response.error_status.map(|status| format!("HTTP/1.1 {status}\n\n"));
        let mut recording = Self { text: status_line.unwrap_or_default(), error: None };
        let body = String::from_utf8_lossy(&response.body);
        let body = secrets.redact_text(body.trim_start_matches('\u{feff}'));
        let error = if secrets.has_split_secret(&body) {
            Some(CallError::Withheld)
        } else {
            recording.text += &body;
            response.error
        };
        let is_empty = recording.text.trim().is_empty();
        if let Some(error) = error.or(is_empty.then_some(CallError::EmptyReply)) {
            recording.append_error(error, secrets);
        }
        recording
    }

    /// Appends `error` as an SSE event, so that the recording parses as a failed response.
    pub fn append_error(&mut self, error: CallError, secrets: &Secrets) {
        let message = secrets.redact_text(&error.to_string());
        let data = json!({ "error": { "type": error.get_type_name(), "message": message } });
        let event = format!(
            "\n: written by echoguard probe, not by the server\nevent: error\ndata: {data}\n\n"
        );
        self.error = Some(error);
        self.terminate_last_line();
        let combined = format!("{}{event}", self.text);
        let has_failure = parse_response(&combined)
            .is_ok_and(|response| response.choices.iter().any(|choice| choice.failure.is_some()));
        self.text = if has_failure {
            combined
        } else {
            // The response is not SSE, so its lines are kept as SSE comments.
            let lines = self.text.split_terminator(['\r', '\n']);
            lines.map(|line| format!(": {line}\n")).chain([event]).collect()
        };
    }

    /// Removes an unterminated last line, which may end with a prefix of a key, unless it is
    /// complete JSON.
    fn terminate_last_line(&mut self) {
        let line_start = self.text.rfind(['\r', '\n']).map_or(0, |offset| offset + 1);
        let data = self.text[line_start..].trim_start_matches("data:").trim();
        if data == "[DONE]" || serde_json::from_str::<serde::de::IgnoredAny>(data).is_ok() {
            self.text.push('\n');
        } else {
            self.text.truncate(line_start);
        }
    }

    pub fn get_text(&self) -> &str {
        &self.text
    }

    /// Returns the error that was appended, if any.
    pub fn into_error(self) -> Option<CallError> {
        self.error
    }
}
