//! The capabilities of the adapter protocol. They do not need the feature `spec`, so that the adapter of
//! the WebAssembly package can list them.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// A part of the contract that a guard declares it implements.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray,
)]
#[serde(rename_all = "lowercase")]
pub enum Capability {
    /// The request view.
    View,
    /// The chain rule in a turn.
    Chain,
    /// Tool markup in a turn.
    Markup,
    /// Reasoning in a turn.
    Reasoning,
    /// Grants, which exempt a quoted message from filtering.
    Quote,
    /// The view options `budget`, `summary`, `images` and `switched`.
    Context,
    /// Tags beyond `<think>`, `<thinking>`, `<tool_call>` and `<seed:tool_call>`. With `view` and
    /// `markup`, also the removal of tags in the view.
    Dialects,
    /// The profile's patterns in a turn and, with `view`, in the view.
    Patterns,
    /// Loops and replayed sentences in a turn and, with `view`, in the view.
    Repetition,
    /// Any name that this version does not recognize.
    #[serde(other)]
    Unknown,
}

impl Capability {
    /// Every capability except [`Self::Unknown`], which must remain the last variant.
    pub const ALL: [Self; Self::VARIANTS.len() - 1] = *Self::VARIANTS.first_chunk().unwrap();
}
