//! The protocol's replies. A check is skipped if it needs an optional field that a reply omits.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::capability::Capability;
use crate::files::numbers;
use crate::guard::{Finding, Status};

/// The reply to `hello`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    /// The guard's name, which reports display.
    #[serde(default)]
    pub name: String,
    /// The parts of the contract to check.
    pub capabilities: Vec<Capability>,
}

/// A finding in a protocol reply.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reported {
    /// The guard's name for the rule; the protocol does not restrict it.
    #[serde(default)]
    pub rule: String,
    /// In a view, the index of the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    /// The half-open range `[start, end]` that the finding covers, in characters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub span: Option<[usize; 2]>,
    /// The name of the pattern that the finding is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl From<Finding> for Reported {
    fn from(finding: Finding) -> Self {
        let Finding { rule, message, span, name, .. } = finding;
        Self { rule: rule.to_string(), message, span: Some(span), name }
    }
}

/// The reply to `turn`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TurnReply {
    /// The text released by each event, followed by the text released by the ending.
    pub released: Vec<String>,
    /// The text to store for each round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saved: Option<Vec<String>>,
    /// The final status of the turn.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// The findings, which cover the dropped text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Reported>>,
}

impl TurnReply {
    /// Concatenates all released text, including that of retried rounds.
    pub fn join_released_text(&self) -> String {
        self.released.concat()
    }
}

/// The reply to `view`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ViewReply {
    /// The messages to send to the model.
    #[serde(serialize_with = "numbers::serialize_values")]
    pub messages: Vec<Value>,
    /// The indexes of the request's messages that a grant exempts from filtering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub granted: Option<Vec<usize>>,
    /// The findings, for both changed and report-only text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub findings: Option<Vec<Reported>>,
    /// The number of rounds that did not fit `budget`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_rounds: Option<usize>,
    /// The number of dropped rounds that `summary` covers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summarised_rounds: Option<usize>,
    /// Whether the application should write a new summary.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint_due: Option<bool>,
}
