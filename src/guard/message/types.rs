//! The provider-independent properties of a message.

use serde_json::Value;

/// The author of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// System or developer text.
    System,
    /// The user.
    User,
    /// The model.
    Assistant,
    /// Tool results.
    Tool,
    /// Any other role; such a message passes through unchanged.
    Other,
}

/// The `dialog_source` of a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Source {
    /// The assistant sent the message without a prompt.
    Proactive,
    /// The app, not a person, started the turn.
    Callback,
    /// A tool's image or result.
    Tool,
    /// Any other value.
    Other,
}

/// A call of a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ToolCall<'m> {
    /// The id that the result refers to, if the provider has one.
    pub id: Option<&'m str>,
    /// The name of the tool.
    pub name: &'m str,
}

/// The result of a tool call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ToolResult<'m> {
    /// The id of the call, if the provider has one.
    pub id: Option<&'m str>,
    /// The name of the tool, if the provider includes it.
    pub name: Option<&'m str>,
    /// The return value: a string, a list of parts or an object.
    pub content: &'m Value,
}
