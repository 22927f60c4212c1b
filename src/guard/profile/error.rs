//! Errors in a profile.

/// The reason why a profile was rejected.
#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    /// The text is not JSON, or does not have a profile's fields.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// A value is invalid; the message names the field.
    #[error("{0}")]
    Invalid(String),
}
