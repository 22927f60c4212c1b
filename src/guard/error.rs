//! Requests that the guard refuses.

/// An invalid history or view option.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The message with this index has no shape that the guard knows.
    #[error(
        "message {0} is not an object with a `role`, and a `content` that is text, a list of parts or null"
    )]
    Message(usize),
    /// `quote` contains this index, which is no assistant message.
    #[error("`quote` names message {0}, which is not an assistant message; indexes count from 0")]
    Quote(usize),
    /// The request is not JSON, or has no list of messages.
    #[error("invalid request: {0}")]
    Json(String),
    /// The budget is 0.
    #[error("`budget` must be at least 1; leave it out to send every round")]
    Budget,
    /// The summary covers more rounds than the history has.
    #[error("`summary` claims {claimed} rounds, but the history has {rounds}")]
    Summary {
        /// The value of `summary.rounds`.
        claimed: usize,
        /// The number of rounds in the history.
        rounds: usize,
    },
    /// `images.captions` contains this index, which is no message with an image.
    #[error("`images.captions` names message {0}, which has no image; indexes count from 0")]
    Caption(usize),
    /// With `switched`, the message with this index is the result of a call that the provider stores.
    #[error(
        "`switched` cannot remove message {0}: it is the result of a call that the provider stores, and the provider requires it; send the whole history without `previous_response_id`, `previous_interaction_id` or `conversation`"
    )]
    StoredCall(usize),
}
