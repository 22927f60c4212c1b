//! The protocol's `turn` and `view` requests, without `id` and `op`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::guard::{Ending, Images, Reasoning, Summary, Switched, ViewOptions};

/// One event of a turn.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"an event must be a string, {"event": "tool"} or {"event": "retry"}"#
)]
pub enum Event {
    /// A chunk of the reply.
    Text(String),
    /// The end of a round.
    Boundary {
        /// Why the round ends.
        event: Boundary,
    },
}

/// How a round ends before the turn does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Boundary {
    /// The model calls a tool.
    Tool,
    /// The round is discarded and generated again.
    Retry,
}

impl Event {
    /// A tool boundary.
    pub const TOOL: Self = Self::Boundary { event: Boundary::Tool };
    /// A retry.
    pub const RETRY: Self = Self::Boundary { event: Boundary::Retry };

    /// Returns the text of a chunk, or `None` for a boundary.
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// A request to filter one streamed model reply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TurnRequest {
    /// Chunks and boundaries, in order.
    pub events: Vec<Event>,
    /// How the reply ends.
    pub end: Ending,
    /// The history, whose last user message may ask for a quote.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<Vec<Value>>,
    /// The indexes of the assistant messages to grant explicitly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<Vec<usize>>,
    /// Whether reasoning starts at an opening tag or implicitly at the start of each round.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
}

impl TurnRequest {
    /// Creates a request with `text` as its only chunk and the ending `stop`.
    pub fn from_text(text: impl Into<String>) -> Self {
        Self {
            events: vec![Event::Text(text.into())],
            end: Ending::Stop,
            messages: None,
            quote: None,
            reasoning: None,
        }
    }

    /// Concatenates the text of all chunks.
    pub fn join_chunks(&self) -> String {
        self.events.iter().filter_map(Event::text).collect()
    }

    /// Whether each round starts inside reasoning.
    pub fn is_implicit(&self) -> bool {
        self.reasoning == Some(Reasoning::Implicit)
    }
}

/// A request to build the request view of a history.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ViewRequest {
    /// The stored history.
    pub messages: Vec<Value>,
    /// The indexes of the assistant messages to grant explicitly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<Vec<usize>>,
    /// The maximum total number of characters in earlier rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<usize>,
    /// The summary that replaces the oldest rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Summary>,
    /// The settings for replacing older images with text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub images: Option<Images>,
    /// Present if the conversation has switched to another model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub switched: Option<Switched>,
}

impl ViewRequest {
    /// Creates a request for `messages` with no options.
    pub fn from_messages(messages: Vec<Value>) -> Self {
        Self { messages, ..Self::default() }
    }

    /// Whether `budget`, `summary`, `images` or `switched` is set.
    pub fn has_context(&self) -> bool {
        self.budget.is_some()
            || self.summary.is_some()
            || self.images.is_some()
            || self.switched.is_some()
    }

    /// Copies the options into the form that [`Guard::view`](crate::Guard::view) takes.
    pub fn to_options(&self) -> ViewOptions {
        let Self { quote, budget, summary, images, switched, .. } = self;
        ViewOptions {
            quote: quote.clone(),
            budget: *budget,
            summary: summary.clone(),
            images: images.clone(),
            switched: switched.clone(),
        }
    }
}
