//! The failures of a call that the probe, not the server, reports.

use crate::files;

/// Half of the limit of `replay`, because redaction and an error event may lengthen a recording.
pub(super) const MAX_RESPONSE_BYTES: u64 = files::MAX_INPUT_BYTES / 2;

/// The reason why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CallError {
    /// The call exceeded its timeout.
    #[error("the call did not end within --timeout")]
    Timeout,
    /// The connection could not be established, or was interrupted.
    #[error("{0}")]
    Connection(String),
    /// The server's certificate failed verification.
    #[error("{0}; it must name the host, and be issued by a CA of the system or in SSL_CERT_FILE")]
    Certificate(rustls::Error),
    /// The response exceeded [`MAX_RESPONSE_BYTES`].
    #[error("the response did not end within {} MiB", MAX_RESPONSE_BYTES >> 20)]
    ResponseTooLarge,
    /// The reply is empty, or has only whitespace, reasoning, tool calls or a refusal.
    #[error("the reply has no answer text")]
    EmptyReply,
    /// The stream ended before a finish reason.
    #[error("the stream ended before the reply did")]
    UnfinishedReply,
    /// The response contained a secret that could not be redacted.
    #[error("the response was not saved, because it contained a key that was split across deltas")]
    Withheld,
}

impl CallError {
    /// Returns the `type` of the error event, from which `replay` derives the error's class.
    pub(super) fn get_type_name(&self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::Connection(_) | Self::Certificate(_) => "connection",
            Self::ResponseTooLarge | Self::UnfinishedReply => "unfinished_reply",
            Self::EmptyReply => "empty_reply",
            Self::Withheld => "withheld",
        }
    }
}

impl From<ureq::Error> for CallError {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::Timeout,
            ureq::Error::Rustls(error @ rustls::Error::InvalidCertificate(_)) => {
                Self::Certificate(error)
            }
            ureq::Error::Rustls(error) => Self::Connection(format!("TLS error: {error}")),
            ureq::Error::Io(error) => match error.downcast::<rustls::Error>() {
                Ok(error) => ureq::Error::Rustls(error).into(),
                Err(error) => Self::Connection(error.to_string()),
            },
            error => Self::Connection(error.to_string()),
        }
    }
}
