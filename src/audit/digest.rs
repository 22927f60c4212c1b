//! Compact summaries of requests and messages, for comparing consecutive requests.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::quality::FixedState;
use serde_json::Value;

use super::finding::{Violation, Violations};
use super::message::ParsedMessage;
use crate::guard::Role;
use crate::wire::{ConversationKey, Timestamp};

/// Fields that do not affect a prompt cache. `cache_control` moves with every request.
const CACHE_IGNORED_KEYS: [&str; 3] = ["cache_control", "dialog_source", "additional_kwargs"];

/// The data that is retained of a request after the single-request rules have been applied.
#[derive(Debug, Default)]
pub struct RequestDigest {
    pub(super) conversation: ConversationKey,
    pub(super) timestamp: Option<Timestamp>,
    pub(super) system_prompt_hash: u64,
    /// The messages of the request, followed by one for each choice of its response.
    pub(super) messages: Vec<MessageDigest>,
    /// The number of `messages` that are from the request, or `None` if only the response is known.
    pub(super) request_length: Option<usize>,
    pub(super) violations: Violations,
    /// The tracker takes these out, so that it retains no chat text.
    pub(super) replies: Vec<Reply>,
}

/// The text of an assistant message, or of the first choice of a response.
#[derive(Debug)]
pub struct Reply {
    pub message_index: usize,
    pub is_response: bool,
    pub text: Arc<str>,
    /// The hash of `text`.
    pub hash: u64,
    pub timestamp: Option<Timestamp>,
}

impl Reply {
    /// Returns `None` if `message` is not an assistant message with text.
    pub(super) fn from_message(message_index: usize, message: &ParsedMessage) -> Option<Self> {
        let text = message.text.trim();
        (message.role == Role::Assistant && !text.is_empty()).then(|| Self {
            message_index,
            is_response: false,
            text: text.into(),
            hash: compute_hash(text),
            timestamp: Timestamp::from_fields(message.json),
        })
    }
}

impl RequestDigest {
    /// Sets the conversation and the time that the log states for the request.
    #[cfg(feature = "cli")]
    pub(super) fn with_origin(
        self,
        conversation: ConversationKey,
        timestamp: Option<Timestamp>,
    ) -> Self {
        Self { conversation, timestamp, ..self }
    }

    /// Returns the messages without the response.
    pub(super) fn get_request_messages(&self) -> &[MessageDigest] {
        &self.messages[..self.request_length.unwrap_or(0)]
    }

    /// Estimates the memory that this digest occupies, without its replies.
    pub(super) fn estimate_bytes(&self) -> usize {
        const OVERHEAD_BYTES: usize = 512;
        let excerpts = self.messages.iter().filter_map(|message| message.excerpt.as_ref());
        let id_length = if let ConversationKey::Id(id) = &self.conversation { id.len() } else { 0 };
        OVERHEAD_BYTES
            + 2 * id_length
            + self.messages.capacity() * size_of::<MessageDigest>()
            + self.violations.len() * 2 * size_of::<Violation>()
            + excerpts.map(String::capacity).sum::<usize>()
    }
}

/// The data that is retained of a message.
#[derive(Debug)]
pub(super) struct MessageDigest {
    /// See [`compute_cache_hash`].
    pub cache_hash: u64,
    /// See [`compute_identity_hash`].
    pub identity_hash: u64,
    pub is_system: bool,
    pub is_reply: bool,
    pub starts_turn: bool,
    /// The message states that earlier rounds were omitted.
    pub is_omission_note: bool,
    /// The application wrote or extended the message for this request only.
    pub is_transient: bool,
    pub label_count: usize,
    pub excerpt: Option<String>,
    /// The time in the message itself. It is read only if the message violates a rule.
    pub timestamp: Option<Timestamp>,
}

pub(super) fn compute_hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// Computes a hash that does not change when an image or a tool's output is removed from `message`.
pub(super) fn compute_identity_hash(message: &ParsedMessage) -> u64 {
    let calls: Vec<_> = message.tool_calls.iter().map(|call| (call.id, call.name)).collect();
    let results: Vec<_> =
        message.tool_outputs.iter().map(|output| (output.result.id, output.result.name)).collect();
    let text = results.is_empty().then_some(&message.text);
    compute_hash((message.role as u8, text, calls, results))
}

/// Computes a hash that is equal for messages that a prompt cache treats as equal.
pub(super) fn compute_cache_hash(value: &Value) -> u64 {
    match value {
        // Addition makes the hash independent of key order.
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, value)| !value.is_null() && !CACHE_IGNORED_KEYS.contains(&key.as_str()))
            .map(|(key, value)| compute_hash((key, compute_cache_hash(value))))
            .fold(0, u64::wrapping_add),
        Value::Array(parts) => match parts.as_slice() {
            // Adding `cache_control` turns a string into an equivalent single text block.
            [block] if block["type"] == "text" => compute_cache_hash(&block["text"]),
            _ => {
                let mut hasher = FixedState::default().build_hasher();
                parts.iter().for_each(|part| hasher.write_u64(compute_cache_hash(part)));
                hasher.finish()
            }
        },
        scalar => compute_hash(scalar),
    }
}
