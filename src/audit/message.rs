//! A message whose fields are extracted once and shared by all rules.

use std::borrow::Cow;

use serde_json::Value;

use super::error::RequestError;
use crate::files::numbers;
use crate::guard::{Message, Role, ToolCall, ToolResult};

pub(super) struct ParsedMessage<'a> {
    pub json: &'a Value,
    /// Reads the properties that are not cached in this struct.
    pub accessor: Message<'a>,
    pub role: Role,
    pub text: Cow<'a, str>,
    pub tool_calls: Vec<ToolCall<'a>>,
    pub tool_outputs: Vec<ToolOutput<'a>>,
}

/// A tool result and its content as text.
pub(super) struct ToolOutput<'a> {
    pub result: ToolResult<'a>,
    pub text: String,
}

/// Returns an error for each message whose role or text is not understood. The first message
/// has the index `first_index`.
pub(super) fn find_unread_messages(
    messages: &[Value],
    first_index: usize,
) -> impl Iterator<Item = RequestError> {
    (first_index..).zip(messages).filter_map(|(index, message)| {
        let reason = Message::new(message).find_unread()?.to_string();
        Some(RequestError::UnreadMessage { index, reason })
    })
}

impl<'a> ParsedMessage<'a> {
    pub fn new(json: &'a Value) -> Self {
        let accessor = Message::new(json);
        let tool_outputs = accessor
            .get_tool_results()
            .into_iter()
            .map(|result| ToolOutput { result, text: numbers::restore_numbers(result.to_text()) })
            .collect();
        Self {
            json,
            accessor,
            role: accessor.role(),
            text: accessor.text(),
            tool_calls: accessor.get_tool_calls(),
            tool_outputs,
        }
    }
}
