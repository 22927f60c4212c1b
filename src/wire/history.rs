//! The messages of a request, and the document into which they are written back.

use std::borrow::Borrow;
use std::io::{self, Write};
use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::error::FormatError;
use super::framing::yaml::format_yaml;
use super::json::decode_embedded_json;
use super::request::{RequestLocation, expand_shorthand, is_list_item, locate_messages};
use crate::files::numbers::{self, ExactValue};
use crate::guard::{Message, to_chat_message};

const SYSTEM_PROMPT_POINTERS: [&str; 10] = [
    "/system",
    "/system_prompt",
    "/instructions",
    "/systemInstruction",
    "/system_instruction",
    "/config/system_instruction",
    "/config/systemInstruction",
    "/preamble",
    "/gen_ai.system_instructions",
    "/system_instructions",
];

/// A list of messages, together with the document that contained it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct History {
    messages: Vec<Value>,
    /// The innermost document. A message array has been moved out of it, leaving it empty.
    document: Value,
    messages_pointer: String,
    /// The field at `messages_pointer` is still in `document`, and `messages` are derived from it.
    is_shorthand: bool,
    /// The documents that contain `document`, outermost first.
    layers: Vec<Layer>,
    syntax: Syntax,
}

/// A document that contains another one.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Layer {
    document: Arc<Value>,
    pointer: String,
    /// The inner document is stored as JSON text in a string.
    is_encoded: bool,
}

/// How the outermost document is written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Syntax {
    Json,
    Yaml,
    /// One message per line, after an optional header line.
    JsonLines {
        header: Option<Value>,
    },
    /// The messages were converted, and cannot be written back.
    ReadOnly,
}

impl History {
    /// Extracts the history from `document`, which is a request or an array of messages.
    pub fn from_value(document: Value) -> Result<Self, FormatError> {
        let location = locate_messages(&document).ok_or(FormatError::UnknownHistoryFormat)?;
        let history = Self::from_location(document, location);
        history.validate_messages()?;
        Ok(history)
    }

    pub(super) fn from_lines(messages: Vec<Value>, header: Option<Value>) -> Self {
        Self {
            messages,
            document: Value::Null,
            messages_pointer: String::new(),
            is_shorthand: false,
            layers: Vec::new(),
            syntax: Syntax::JsonLines { header },
        }
    }

    /// Takes the messages at `location` out of `document`.
    pub(super) fn from_location(mut document: Value, location: RequestLocation) -> Self {
        let RequestLocation { embedded_documents, messages_pointer } = location;
        let is_binary = embedded_documents.iter().any(|embedded| embedded.is_binary);
        let mut layers = Vec::new();
        for embedded in embedded_documents {
            let outer = Arc::new(std::mem::replace(&mut document, embedded.document));
            layers.push(Layer { document: outer, pointer: embedded.pointer, is_encoded: true });
        }
        let field = document.pointer(&messages_pointer).unwrap_or(&Value::Null);
        let expanded = expand_shorthand(field, &messages_pointer);
        let is_shorthand = expanded.is_some();
        let mut messages = expanded
            .or_else(|| document.pointer_mut(&messages_pointer)?.as_array_mut().map(std::mem::take))
            .unwrap_or_default();
        let text = find_current_message(&document, &messages_pointer).map(|(_, text)| text);
        messages.extend(text.map(|text| json!({ "role": "USER", "message": text })));
        let syntax = if is_binary { Syntax::ReadOnly } else { Syntax::Json };
        Self { messages, document, messages_pointer, is_shorthand, layers, syntax }
    }

    pub(super) fn validate_messages(&self) -> Result<(), FormatError> {
        match self.messages.iter().position(|element| !is_list_item(element)) {
            Some(index) => Err(FormatError::InvalidMessage { index }),
            None => Ok(()),
        }
    }

    /// Records that the outermost document so far is the value at `pointer` in `container`.
    pub(super) fn add_container(&mut self, container: Arc<Value>, pointer: String, syntax: Syntax) {
        self.layers.insert(0, Layer { document: container, pointer, is_encoded: false });
        if self.syntax != Syntax::ReadOnly {
            self.syntax = syntax;
        }
    }

    /// Whether the messages are a list in plain JSON: under the top-level `key`, or else the whole document.
    #[cfg(feature = "cli")]
    pub(super) fn is_list_at(&self, key: Option<&str>) -> bool {
        let pointer = key.map(|key| format!("/{key}")).unwrap_or_default();
        self.syntax == Syntax::Json
            && self.layers.is_empty()
            && !self.is_shorthand
            && self.messages_pointer == pointer
    }

    /// Fails if the messages were converted from a format that cannot be written again.
    pub fn check_writable(&self) -> Result<(), FormatError> {
        if self.syntax == Syntax::ReadOnly { Err(FormatError::ReadOnlyFormat) } else { Ok(()) }
    }

    /// Returns the messages in their original format.
    pub fn get_messages(&self) -> &[Value] {
        &self.messages
    }

    /// Returns the messages without their document.
    pub(crate) fn into_messages(self) -> Vec<Value> {
        self.messages
    }

    /// Converts the messages to the OpenAI chat format, which case files use.
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary uses it"))]
    pub(crate) fn to_chat_messages(&self) -> Vec<Value> {
        self.messages.iter().map(convert_message).collect()
    }

    /// Returns the objects on the path to the messages, innermost first.
    pub(super) fn list_envelopes(&self) -> Vec<&Value> {
        let layers = self.layers.iter().rev().map(|layer| (&*layer.document, &layer.pointer));
        let paths = [(&self.document, &self.messages_pointer)].into_iter().chain(layers);
        let ancestors = paths.flat_map(|(document, pointer)| {
            pointer.rmatch_indices('/').filter_map(|(end, _)| document.pointer(&pointer[..end]))
        });
        ancestors.filter(|ancestor| ancestor.is_object()).collect()
    }

    /// Returns the request that contained the messages, with an empty message array.
    pub fn get_request(&self) -> Option<&Value> {
        let envelopes = self.list_envelopes();
        // DashScope has its messages in an `input` object.
        let is_dashscope =
            |request: &&Value| request["input"].is_object() && request["model"].is_string();
        envelopes.get(1).copied().filter(is_dashscope).or(envelopes.first().copied())
    }

    /// Returns the system prompt, if the request stores it outside the message list.
    pub fn get_system_prompt(&self) -> Option<String> {
        let envelopes = self.list_envelopes().into_iter();
        envelopes
            .flat_map(|envelope| {
                SYSTEM_PROMPT_POINTERS.iter().filter_map(|pointer| envelope.pointer(pointer))
            })
            .map(extract_prompt_text)
            .find(|text| !text.is_empty())
    }

    /// Serializes the original document with its messages replaced by `messages`.
    pub fn render_with_messages(&self, messages: Vec<Value>) -> String {
        let mut output = Vec::new();
        // Writing to a `Vec` cannot fail.
        let _ = self.write_with_messages(&mut output, &messages);
        String::from_utf8_lossy(&output).into_owned()
    }

    /// Writes the original document to `output`, with its messages replaced by `messages`.
    pub(crate) fn write_with_messages<M: Borrow<Value>>(
        &self,
        mut output: impl Write,
        messages: &[M],
    ) -> io::Result<()> {
        let has_plain_list = self.layers.is_empty()
            && !self.is_shorthand
            && find_current_message(&self.document, &self.messages_pointer).is_none();
        match &self.syntax {
            Syntax::JsonLines { header } => {
                return header.iter().chain(messages.iter().map(M::borrow)).try_for_each(|line| {
                    serde_json::to_writer(&mut output, &ExactValue(line))?;
                    output.write_all(b"\n")
                });
            }
            Syntax::Yaml => {
                return output.write_all(format_yaml(&self.build_document(messages)?)?.as_bytes());
            }
            _ if has_plain_list => {
                let document = &self.document;
                let replaced_field = document.pointer(&self.messages_pointer);
                let edited = EditedDocument { document, replaced_field, messages };
                serde_json::to_writer_pretty(&mut output, &edited)?;
            }
            _ => serde_json::to_writer_pretty(
                &mut output,
                &ExactValue(&self.build_document(messages)?),
            )?,
        }
        output.write_all(b"\n")
    }

    /// Copies the outermost document with `messages` in it. A shorthand and a JSON string keep
    /// their original form if the messages are unchanged.
    fn build_document<M: Borrow<Value>>(&self, messages: &[M]) -> io::Result<Value> {
        let mut messages: Vec<Value> =
            messages.iter().map(|message| message.borrow().clone()).collect();
        let is_changed = messages != self.messages;
        let mut document = self.document.clone();
        if let Some((pointer, _)) = find_current_message(&self.document, &self.messages_pointer) {
            let text = messages.pop().map(|message| Message::new(&message).text().into_owned());
            replace_field(&mut document, &pointer, text.unwrap_or_default().into());
        }
        if self.is_shorthand && is_changed && self.messages_pointer.ends_with("/prompt") {
            let texts: Vec<_> =
                messages.iter().map(|message| Message::new(message).text()).collect();
            replace_field(&mut document, &self.messages_pointer, texts.join("\n").into());
        } else if is_changed || !self.is_shorthand {
            replace_field(&mut document, &self.messages_pointer, messages.into());
        }
        for layer in self.layers.iter().rev() {
            let inner = std::mem::replace(&mut document, Value::clone(&layer.document));
            if !layer.is_encoded {
                replace_field(&mut document, &layer.pointer, inner);
            } else if is_changed {
                let text = serde_json::to_string(&ExactValue(&inner))?;
                replace_field(&mut document, &layer.pointer, text.into());
            }
        }
        Ok(document)
    }
}

fn replace_field(document: &mut Value, pointer: &str, value: Value) {
    if let Some(field) = document.pointer_mut(pointer) {
        *field = value;
    }
}

/// Returns the pointer and the text of the `message` that follows `chat_history` in version 1 of
/// Cohere's API.
fn find_current_message<'a>(
    document: &'a Value,
    messages_pointer: &str,
) -> Option<(String, &'a str)> {
    let pointer = format!("{}/message", messages_pointer.strip_suffix("/chat_history")?);
    let text = document.pointer(&pointer)?.as_str().filter(|text| !text.is_empty())?;
    Some((pointer, text))
}

/// Serializes `document` with `messages` in place of `replaced_field`, without copying either.
struct EditedDocument<'a, M> {
    document: &'a Value,
    /// A reference into `document`.
    replaced_field: Option<&'a Value>,
    messages: &'a [M],
}

impl<M: Borrow<Value>> Serialize for EditedDocument<'_, M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.document {
            document if self.replaced_field.is_some_and(|field| std::ptr::eq(field, document)) => {
                numbers::serialize_values(self.messages, serializer)
            }
            Value::Object(fields) if numbers::get_literal(self.document).is_none() => serializer
                .collect_map(
                    fields.iter().map(|(key, document)| (key, Self { document, ..*self })),
                ),
            document => ExactValue(document).serialize(serializer),
        }
    }
}

fn convert_message(message: &Value) -> Value {
    let mut converted = to_chat_message(message);
    // The conversion serializes a structured tool result into a string.
    if let Some(Value::String(content)) = converted.get_mut("content") {
        *content = numbers::restore_numbers(std::mem::take(content));
    }
    converted
}

/// Returns the text of a system prompt that is a string, an array of blocks or an object of parts.
fn extract_prompt_text(prompt: &Value) -> String {
    match prompt {
        Value::String(text) => decode_embedded_json(prompt)
            .filter(|parts| parts[0]["type"] == "text")
            .map_or_else(|| text.clone(), |parts| extract_prompt_text(&parts)),
        Value::Array(parts) => parts.iter().map(extract_prompt_text).collect::<Vec<_>>().join("\n"),
        _ => ["parts", "text", "content"]
            .iter()
            .find_map(|key| prompt.get(key))
            .map(extract_prompt_text)
            .unwrap_or_default(),
    }
}
