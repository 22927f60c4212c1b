//! The result of a turn.

use serde::{Deserialize, Serialize};

use crate::guard::finding::Finding;

/// The final state of a reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "spec", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The reply was shown in full, except for closed blocks and the matches of `remove` patterns.
    Complete,
    /// A comment, an unclosed block or a repetition was dropped, or a `stop` pattern matched.
    Cut,
    /// The ending was `length`.
    Truncated,
    /// The ending was `cancel`.
    Cancelled,
    /// The ending was `error`.
    Failed,
}

/// The result of a turn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Outcome {
    /// The last text to show.
    pub released: String,
    /// The text to store: an entry for each round that showed text or ended at a tool call.
    pub saved: Vec<String>,
    /// The final state of the reply.
    pub status: Status,
    /// Every span of the input that was not shown, in order. An observation has an empty span.
    pub findings: Vec<Finding>,
}
