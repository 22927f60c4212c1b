//! Read access to one message.

use std::borrow::Cow;
use std::collections::HashSet;

use serde_json::Value;

use super::part;
use super::provider::{PartKind, find_string, get_elements, get_type, parse_call};
use super::providers::PROVIDERS;
use super::providers::langchain::{find_wrapper_key, get_fields};
use super::providers::openai_responses::is_reasoning_item;
use super::types::{Role, Source, ToolCall, ToolResult};
use crate::guard::error::Error;

/// A borrowed message in the shape of any provider, library or log format that the guard knows.
#[derive(Debug, Clone, Copy)]
pub struct Message<'m> {
    value: &'m Value,
    wire_role: Option<Role>,
    source: Option<Source>,
    content: &'m Value,
    /// The content, if it is a string.
    string: Option<&'m str>,
    /// It has keys besides its role and content, so it may list tool calls.
    has_other_keys: bool,
}

/// Whether `value` is a message in any provider's shape, as opposed to a request or other JSON.
#[cfg(feature = "spec")]
pub fn is_message(value: &Value) -> bool {
    let has_typed_content =
        !get_type(value).is_empty() && get_fields(value).get("content").is_some();
    value["role"].is_string()
        || has_typed_content
        || PROVIDERS.iter().any(|provider| provider.infer_role(value).is_some())
}

/// Parses `messages`, and rejects the first that is not valid.
pub fn parse_history(messages: &[Value]) -> Result<Vec<Message<'_>>, Error> {
    validate_history(messages.iter().map(Message::new).collect())
}

/// Rejects the first message of `history` that is not valid.
pub fn validate_history(history: Vec<Message<'_>>) -> Result<Vec<Message<'_>>, Error> {
    match history.iter().position(|message| !message.is_valid()) {
        Some(index) => Err(Error::Message(index)),
        None => Ok(history),
    }
}

impl<'m> Message<'m> {
    /// Parses `value`. If it is no message, the result has the role [`Role::Other`] and no text.
    pub fn new(value: &'m Value) -> Self {
        let mut message = Self {
            value,
            wire_role: None,
            source: None,
            content: &Value::Null,
            string: None,
            has_other_keys: false,
        };
        message.parse_fields(value);
        if message.has_other_keys {
            message.parse_provider_fields();
        }
        Self { string: message.content.as_str(), ..message }
    }

    /// This message with `text` as its text. If its content is a string, an edit of the text is valid, since
    /// it replaces the whole string.
    pub(crate) fn replace_string(self, text: &'m str) -> Self {
        Self { string: Some(text), ..self }
    }

    /// Reads the keys of the common shape. One pass over the keys is faster than lookups.
    fn parse_fields(&mut self, object: &'m Value) {
        for (key, value) in object.as_object().into_iter().flatten() {
            match key.as_str() {
                "role" => self.wire_role = value.as_str().map(parse_role),
                "content" => self.content = value,
                "dialog_source" => self.parse_source(value),
                "additional_kwargs" => {
                    self.has_other_keys = true;
                    if let Some(source) = value.get("dialog_source") {
                        self.parse_source(source);
                    }
                }
                _ => self.has_other_keys = true,
            }
        }
    }

    /// Reads a role or content that is under a provider's own key.
    #[inline(never)]
    fn parse_provider_fields(&mut self) {
        let value = self.value;
        if self.wire_role.is_some() && self.content.is_string() && value.get("parts").is_none() {
            return;
        }
        if let Some(key) = find_wrapper_key(value) {
            self.parse_fields(&value[key]);
        }
        self.content = &self.get_fields()[self.get_content_key()];
        // An item whose content cannot be cleaned passes through with an unknown role.
        let is_readable = self.has_valid_content() || !value["type"].is_string();
        let infer_role = || PROVIDERS.iter().find_map(|provider| provider.infer_role(value));
        self.wire_role = self
            .wire_role
            .or_else(|| infer_role().filter(|&role| is_readable || role != Role::Assistant))
            .or_else(|| value["type"].as_str().map(parse_role));
    }

    /// The first known source wins.
    fn parse_source(&mut self, value: &Value) {
        let source = value.as_str().and_then(|name| name.parse().ok()).unwrap_or(Source::Other);
        self.source = self.source.filter(|&known| known != Source::Other).or(Some(source));
    }

    pub(crate) fn get_value(&self) -> &'m Value {
        self.value
    }

    /// The object that holds its fields, which LangChain wraps.
    pub(crate) fn get_fields(&self) -> &'m Value {
        get_fields(self.value)
    }

    pub(super) fn get_content(&self) -> &'m Value {
        self.content
    }

    pub(super) fn get_content_key(&self) -> &'static str {
        if !self.has_other_keys {
            return "content";
        }
        let fields = self.get_fields();
        let has_content = fields["role"].is_string() && !fields["content"].is_null();
        let key = PROVIDERS.iter().find_map(|provider| provider.find_content_key(fields));
        key.filter(|&key| key == "parts" || !has_content).unwrap_or("content")
    }

    pub(super) fn has_other_keys(&self) -> bool {
        self.has_other_keys
    }

    /// Whether it has a role and, if it is from the assistant, content that can be cleaned.
    pub fn is_valid(&self) -> bool {
        self.wire_role.is_some_and(|role| self.has_valid_content() || role != Role::Assistant)
    }

    fn has_valid_content(&self) -> bool {
        matches!(self.content, Value::Null | Value::String(_) | Value::Array(_))
    }

    /// The author. A user message that contains only tool results is from a tool.
    #[inline]
    pub fn role(&self) -> Role {
        let has_only_results = |parts: &[Value]| {
            let is_result = |part: &Value| part::parse_tool_result(part).is_some();
            parts.iter().any(is_result)
                && parts.iter().all(|part| is_result(part) || !part::is_content(part))
        };
        match self.get_wire_role() {
            Role::User if has_only_results(self.get_parts()) => Role::Tool,
            role => role,
        }
    }

    /// The role that the provider sees.
    pub fn get_wire_role(&self) -> Role {
        self.wire_role.unwrap_or(Role::Other)
    }

    /// The `dialog_source`, at the top level or in `additional_kwargs`.
    pub fn get_source(&self) -> Option<Source> {
        self.source
    }

    /// Whether it starts a turn, and so a round of the history.
    pub fn starts_turn(&self) -> bool {
        self.role() == Role::User && self.source != Some(Source::Tool)
    }

    /// Whether it can be part of a run of assistant messages.
    pub(crate) fn can_join_run(&self) -> bool {
        self.role() == Role::Assistant && self.source != Some(Source::Proactive)
    }

    /// Whether it is an item of the Responses or Interactions API, in which roles need not alternate.
    pub(crate) fn is_item(&self) -> bool {
        self.has_other_keys && PROVIDERS.iter().any(|provider| provider.is_item(self.value))
    }

    /// Whether it is only reasoning, which must be sent with the item that follows it.
    pub(crate) fn is_reasoning_item(&self) -> bool {
        self.has_other_keys && (is_reasoning_item(self.value) || get_type(self.value) == "thought")
    }

    /// Whether it is a call itself, as opposed to a message that contains one.
    pub(crate) fn is_call_item(&self) -> bool {
        self.get_own_call().is_some()
    }

    /// Whether it is a result itself, as opposed to a message that contains one.
    pub(crate) fn is_result_item(&self) -> bool {
        self.get_own_result().is_some()
    }

    fn get_own_call(&self) -> Option<ToolCall<'m>> {
        let is_candidate = self.has_other_keys && self.value.get("role").is_none();
        is_candidate.then(|| part::parse_tool_call(self.value))?
    }

    fn get_own_result(&self) -> Option<ToolResult<'m>> {
        let is_candidate = self.wire_role == Some(Role::Tool) && self.value.get("role").is_none();
        is_candidate.then(|| part::parse_tool_result(self.value))?
    }

    pub(super) fn get_parts(&self) -> &'m [Value] {
        get_elements(self.content)
    }

    /// The parts of the content, or those beside a string, as a UI message of the AI SDK can have.
    fn get_tool_parts(&self) -> &'m [Value] {
        match self.content {
            Value::String(_) if self.has_other_keys => get_elements(&self.value["parts"]),
            _ => self.get_parts(),
        }
    }

    /// The text of each text part. String content is one part.
    pub fn iter_texts(&self) -> impl Iterator<Item = &'m str> + use<'m> {
        self.string.into_iter().chain(self.get_parts().iter().filter_map(part::get_text))
    }

    /// The text parts, joined by line feeds.
    #[inline]
    pub fn text(&self) -> Cow<'m, str> {
        if let Some(text) = self.string {
            return Cow::Borrowed(text);
        }
        let mut texts = self.iter_texts();
        let first = Cow::Borrowed(texts.next().unwrap_or_default());
        texts.fold(first, |joined, text| Cow::Owned(joined.into_owned() + "\n" + text))
    }

    /// The tool calls, in parts and in lists. A call that is in both counts once.
    pub fn get_tool_calls(&self) -> Vec<ToolCall<'m>> {
        let parts = self.get_tool_parts().iter();
        let mut calls: Vec<_> = parts.filter_map(part::parse_tool_call).collect();
        if self.has_other_keys {
            let ids: HashSet<_> = calls.iter().filter_map(|call| call.id).collect();
            let fields = self.get_fields();
            let listed = PROVIDERS.iter().flat_map(|provider| provider.get_listed_calls(fields));
            let listed = listed.map(parse_call).chain(self.get_own_call());
            calls.extend(listed.filter(|call| call.id.is_none_or(|id| !ids.contains(id))));
        }
        calls
    }

    /// The tool results: those in its parts or in a list, or else the whole of a tool message.
    pub fn get_tool_results(&self) -> Vec<ToolResult<'m>> {
        let parts = self.get_tool_parts().iter();
        let mut results: Vec<_> = parts.filter_map(part::parse_tool_result).collect();
        if results.is_empty() && self.has_other_keys {
            let fields = self.get_fields();
            let listed = PROVIDERS.iter().flat_map(|provider| provider.get_listed_results(fields));
            results.extend(listed.chain(self.get_own_result()));
        }
        if results.is_empty() && self.get_wire_role() == Role::Tool {
            let fields = self.get_fields();
            results.push(ToolResult {
                id: find_string(fields, &["tool_call_id", "call_id"]),
                name: find_string(fields, &["name", "tool_name"]),
                content: fields.get("output").unwrap_or(self.content),
            });
        }
        results
    }

    /// The number of images, including those in tool results.
    pub fn count_images(&self) -> usize {
        if self.content.is_string() && !self.has_other_keys {
            return 0;
        }
        part::count_nested_images(self.get_fields())
    }

    /// Whether it has a document, which later replies may cite by its index in the request.
    pub(crate) fn has_document(&self) -> bool {
        let is_document = |part| part::classify_part(part) == Some(PartKind::Document);
        let mut parts = self.get_parts().iter();
        parts.any(|part| is_document(part) || part::iter_nested_parts(part).any(is_document))
    }

    /// Whether its content is a string that is not blank.
    pub(super) fn has_string_text(&self) -> bool {
        self.string.is_some_and(|text| !text.trim().is_empty())
    }

    /// Whether it has a call or an image outside its content.
    pub(super) fn has_listed_content(&self) -> bool {
        self.has_other_keys
            && PROVIDERS.iter().any(|provider| {
                !provider.get_listed_calls(self.get_fields()).is_empty()
                    || provider.count_embedded_images(self.get_fields()) > 0
            })
    }
}

#[inline]
fn parse_role(name: &str) -> Role {
    match PROVIDERS.iter().find_map(|provider| provider.parse_role(name)) {
        Some(role) => role,
        None if name.contains(|c: char| c.is_ascii_uppercase()) => {
            parse_role(&name.to_ascii_lowercase())
        }
        None => Role::Other,
    }
}
