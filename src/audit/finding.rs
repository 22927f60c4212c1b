//! The audit rules and their findings.

use std::collections::BTreeSet;

use serde::Serialize;
use strum::EnumMessage;

use crate::wire::Timestamp;

/// An audit rule. It is displayed as its name in reports; corpus cases add the prefix `audit.`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    strum::Display,
    strum::IntoStaticStr,
    EnumMessage,
)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "kebab-case")]
#[allow(missing_docs, reason = "the `message` attribute describes each variant")]
pub enum Rule {
    #[strum(message = "the reply contains a chain of labelled comments")]
    Chain,
    #[strum(message = "the reply contains a label")]
    Label,
    #[strum(message = "the reply contains tool markup, a wrapper or a special token")]
    LeakedMarkup,
    #[strum(message = "the reply contains a match of one of the profile's patterns")]
    Pattern,
    #[strum(message = "the reply repeats one passage many times in a row")]
    Loop,
    #[strum(message = "the reply has more labels than any earlier reply")]
    Growth,
    #[strum(message = "the reply repeats an earlier reply verbatim")]
    Replay,
    #[strum(message = "several comments or replies start with the same unknown prefix")]
    UnknownPrefix,
    #[strum(message = "a marker recurs across replies")]
    RecurringMarker,
    #[strum(message = "a sentence recurs across replies")]
    RecurringSentence,
    #[strum(message = "a messenger tool is called in a CLI")]
    UndeliverableSend,
    #[strum(message = "the reply claims that a file was sent, but no receipt confirms it")]
    ClaimWithoutReceipt,
    #[strum(message = "the same file was already delivered")]
    DuplicateDelivery,
    #[strum(message = "a tool is called before its probe")]
    SwitchWithoutProbe,
    #[strum(message = "a task definition is sent as a user message")]
    CompilerOutput,
    #[strum(message = "a text part contains only a prompt separator")]
    SeparatorEcho,
    #[strum(message = "exchanges before this message were dropped without a note")]
    SilentDrop,
    #[strum(message = "the message changed since the previous request")]
    PrefixChanged,
}

/// How certain a finding is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, strum::IntoStaticStr)]
#[serde(into = "&'static str")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// The finding is certainly a fault.
    Error,
    /// A person must decide whether the text is intended.
    Warning,
}

impl Rule {
    /// Returns the severity of this rule's findings.
    pub fn get_severity(self) -> Severity {
        match self {
            Self::Replay
            | Self::UnknownPrefix
            | Self::RecurringMarker
            | Self::RecurringSentence => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// Returns the description that reports print for a message that violates this rule.
    pub fn get_description(self) -> &'static str {
        self.get_message().unwrap_or_default()
    }
}

/// A rule violation, as it is reported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The 0-based index of the request within its file or list.
    #[serde(rename = "request")]
    pub request_index: usize,
    /// The 0-based index in that request's message list.
    #[serde(rename = "message")]
    pub message_index: usize,
    /// The violated rule.
    pub rule: Rule,
    /// The severity of the rule.
    pub severity: Severity,
    /// The number of replies with a recurring marker or sentence. The finding is in the first.
    #[serde(rename = "replies", skip_serializing_if = "Option::is_none")]
    pub reply_count: Option<usize>,
    /// False if the conversation's previous request had the same finding in the same message.
    #[serde(rename = "new")]
    pub is_new: bool,
    /// The start of the message, or the recurring text, if excerpts are enabled.
    #[serde(rename = "text", skip_serializing_if = "Option::is_none")]
    pub excerpt: Option<String>,
}

/// A finding, with the properties that only a log has.
#[derive(Debug, Serialize)]
pub struct TrackedFinding {
    /// The time of the message, or else of its record.
    #[serde(rename = "time")]
    pub timestamp: Option<Timestamp>,
    #[serde(flatten)]
    pub finding: Finding,
    /// The index of the choice, if the finding is in the response to the request.
    #[serde(rename = "choice", skip_serializing_if = "Option::is_none")]
    pub choice_index: Option<usize>,
}

/// A rule violation within one request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Violation {
    pub message_index: usize,
    pub rule: Rule,
}

impl Violation {
    pub fn new(message_index: usize, rule: Rule) -> Self {
        Self { message_index, rule }
    }
}

/// The violations of one request, ordered by message index and then by rule.
pub(super) type Violations = BTreeSet<Violation>;
