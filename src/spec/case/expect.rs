//! The assertions of a case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::guard::Status;

/// The assertions of a case. At least one must be set.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expect {
    /// The shown text, or the viewed messages, must equal the input.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub same: bool,
    /// Substrings that the output must contain.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub has: Vec<String>,
    /// Substrings that the output must not contain.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
    /// The expected shown text, ignoring trailing whitespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shown: Option<String>,
    /// The text that each event must release, followed by the text that the ending must release.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub released: Option<Vec<String>>,
    /// The expected saved text of each round, ignoring trailing whitespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Vec<String>>,
    /// The expected final status of the turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The expected text of each viewed message, ignoring trailing whitespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texts: Option<Vec<String>>,
    /// The expected viewed messages, compared as JSON values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Value>>,
    /// The expected number of image parts in the view.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<usize>,
    /// The expected indexes of the granted messages.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub granted: Option<Vec<usize>>,
    /// The expected number of rounds that do not fit `budget`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_rounds: Option<usize>,
    /// The expected number of dropped rounds that `summary` covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summarised_rounds: Option<usize>,
    /// Whether the guard must report that a new summary is due.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint_due: Option<bool>,
    /// Whether the guard must report at least one finding (`true`) or none (`false`).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reported: Option<bool>,
    /// The guard's expected findings, complete and in order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub found: Option<Vec<ExpectedFinding>>,
    /// The guard must refuse the request with an error.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub error: bool,
    /// The messages at which the audit must report the case's rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<MessageLocation>>,
    /// The case exists only to test the laws, which are checked for every case.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub laws: bool,
}

impl Expect {
    /// Creates assertions with only `laws` set.
    pub fn require_only_laws() -> Self {
        Self { laws: true, ..Self::default() }
    }
}

/// An expected finding, identified by the text of its span instead of by offsets.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedFinding {
    /// The guard's name for the rule.
    pub rule: String,
    /// In a view, the index of the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    /// The text that the finding's span covers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
}

/// The location of a message in a list of logged requests.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct MessageLocation {
    /// The index of the request.
    pub request: usize,
    /// The index of the message in that request.
    pub message: usize,
}
