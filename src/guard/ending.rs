//! How a reply starts and ends.

use serde::{Deserialize, Serialize};

/// How a reply ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "spec", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// The model finished.
    Stop,
    /// The model reached its token limit.
    Length,
    /// The user cancelled the reply.
    Cancel,
    /// The provider failed.
    Error,
}

impl Ending {
    /// Whether held text must be discarded.
    pub(crate) fn is_abort(self) -> bool {
        matches!(self, Self::Cancel | Self::Error)
    }
}

/// What opens a block of reasoning.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "spec", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Reasoning {
    /// The model, with a tag.
    #[default]
    #[serde(alias = "explicit")]
    Tagged,
    /// The chat template, so each round starts inside a block.
    Implicit,
}
