//! The errors of an audit.

use crate::guard;
use crate::wire::FormatError;

/// The reason why the `audit` section of a profile cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VocabularyError {
    /// The section has an unknown key or a value of the wrong type.
    #[error(transparent)]
    InvalidSection(#[from] serde_json::Error),
    /// A phrase list exceeds the limits of the search automaton.
    #[error("cannot compile a phrase list in the profile's `audit` section: {0}")]
    PhraseListTooLarge(#[from] aho_corasick::BuildError),
}

/// The reason why one request cannot be audited.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RequestError {
    /// The request contains no valid message list.
    #[error(transparent)]
    InvalidFormat(#[from] FormatError),
    /// The guard rejected one of the messages.
    #[error(transparent)]
    InvalidHistory(#[from] guard::Error),
    /// The role or the text of a message is in an unknown format, so it cannot be checked.
    #[error("message {index} was not checked: {reason}")]
    UnreadMessage {
        /// The 0-based index in the message list.
        index: usize,
        /// The role, key or part type that is not known.
        reason: String,
    },
}

/// The reason why a list of requests cannot be audited.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AuditError {
    /// The profile's `audit` section is invalid.
    #[error(transparent)]
    Vocabulary(#[from] VocabularyError),
    /// One of the requests is invalid.
    #[error("request {index}: {source}")]
    Request {
        /// The 0-based index of the request.
        index: usize,
        /// The cause.
        source: RequestError,
    },
}
