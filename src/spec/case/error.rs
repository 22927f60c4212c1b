//! The reasons why a case file cannot be read or written.

use super::validate::ValidationError;
use crate::files::JsonError;

/// Why a case file cannot be read or written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CaseFileError {
    /// The text is not JSON, or has an unknown key or a value of the wrong type.
    #[error(transparent)]
    InvalidJson(JsonError),
    /// The file has another version of the format.
    #[error("`format` is {actual}; this version reads format {supported}")]
    UnsupportedFormat {
        /// The `format` of the file.
        actual: u32,
        /// The version that this crate reads.
        supported: u32,
    },
    /// The file has no cases.
    #[error("`cases` is empty")]
    NoCases,
    /// A case in the file is invalid.
    #[error("case {id:?}: {source}")]
    InvalidCase {
        /// The id of the case.
        id: String,
        /// The violated constraint.
        source: ValidationError,
    },
    /// A new case is invalid, so its file was not written.
    #[error("not written: {0}")]
    NotWritten(#[source] ValidationError),
}
