//! The kinds of input that a case can have.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::IntoStaticStr;

use crate::guard::Message;
use crate::spec::protocol::{TurnRequest, ViewRequest};

/// The input of a case. Converts to the name of its field in a case file, such as `"turn"`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Input {
    /// A model reply, which is checked under every chunking.
    Turn(TurnRequest),
    /// A history to build the request view of.
    View(ViewRequest),
    /// Two requests, of which exactly one must get a grant.
    Pair(Pair),
    /// A conversation with a simulated model that copies its history.
    Chat(Conversation),
    /// Logged requests, for the audit.
    Audit(AuditInput),
    /// Arbitrary bytes, for the protocol server and the file readers.
    Bytes(Vec<u8>),
}

impl Input {
    /// Concatenates all text that the rules read, with a line feed after each message.
    pub fn collect_text(&self) -> String {
        match self {
            Self::Turn(turn) => {
                join_message_texts(turn.messages.as_deref().unwrap_or_default())
                    + &turn.join_chunks()
            }
            Self::View(ViewRequest { messages, summary, images, .. }) => {
                let captions = images.iter().flat_map(|images| images.captions.values().flatten());
                captions
                    .chain(summary.iter().map(|summary| &summary.text))
                    .fold(join_message_texts(messages), |joined, text| joined + text + "\n")
            }
            Self::Pair(pair) => {
                join_message_texts(&pair.history)
                    + &join_message_texts(&pair.granted.messages)
                    + &join_message_texts(&pair.denied.messages)
            }
            Self::Chat(chat) => {
                chat.steps.iter().fold(join_message_texts(&chat.messages), |joined, step| {
                    joined + &step.ask + "\n" + &step.adds + "\n"
                })
            }
            Self::Audit(audit) => audit.requests.iter().map(Value::to_string).collect(),
            Self::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        }
    }
}

fn join_message_texts(messages: &[Value]) -> String {
    messages.iter().map(|message| Message::new(message).text().into_owned() + "\n").collect()
}

/// Two requests with a single difference, of which exactly one must get a grant.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    /// A description of the difference.
    pub differs: String,
    /// The messages that both requests start with.
    pub history: Vec<Value>,
    /// The request that must get a grant.
    pub granted: PairRequest,
    /// The request that must not get a grant.
    pub denied: PairRequest,
}

/// One request of a pair.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PairRequest {
    /// The messages that follow the history.
    pub messages: Vec<Value>,
    /// The indexes of the assistant messages to grant explicitly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<Vec<usize>>,
}

/// A conversation with a simulated model that copies its history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conversation {
    /// The stored history before the first step.
    #[serde(default)]
    pub messages: Vec<Value>,
    /// The turns, in order.
    pub steps: Vec<Step>,
}

/// One turn of a conversation.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The text of the message that starts the turn.
    pub ask: String,
    /// Whether the application sent `ask`, rather than the user.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub callback: bool,
    /// The indexes of the assistant messages to grant explicitly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<Vec<usize>>,
    /// The text that the model appends to the comments that it copies.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub adds: String,
    /// The number of characters that the application truncates from the reply before saving it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shorten: Option<usize>,
}

/// The input of an `audit` case.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditInput {
    /// The logged requests, oldest first, in any provider's format.
    pub requests: Vec<Value>,
}
