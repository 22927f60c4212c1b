//! What the validity rules need to know about a message.

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    System,
    User,
    Assistant,
    Tool,
    /// An item that has no author, such as a reference.
    Nobody,
    /// The message is not in the format.
    Invalid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Block<'m> {
    Text {
        text: &'m str,
        /// The largest offset of its annotations is past the end of `text`.
        has_invalid_offset: bool,
    },
    /// A call with its id, or with the tool's name in a format without ids.
    Call(&'m str),
    Result(&'m str),
    Reasoning,
    /// Any other content, including a call that contains its own result.
    Other,
    /// A part that is no content, such as a cache marker.
    Metadata,
    /// The part is not in the format.
    Invalid,
}

pub struct Outline<'m> {
    pub value: &'m Value,
    pub author: Author,
    pub blocks: Vec<Block<'m>>,
}

impl Author {
    /// `names` are those of the system, the user, the assistant and a tool; `""` if there is none.
    pub fn from_name(name: &Value, names: [&str; 4]) -> Self {
        let authors = [Self::System, Self::User, Self::Assistant, Self::Tool];
        let mut pairs = names.into_iter().zip(authors);
        let pair = pairs.find(|(known, _)| !known.is_empty() && name == known);
        pair.map_or(Self::Invalid, |(_, author)| author)
    }

    /// The author for a `role` of OpenAI's chat API.
    pub fn from_chat_role(message: &Value) -> Self {
        match get_string(message, "role") {
            "developer" => Self::System,
            "function" => Self::Tool,
            _ => Self::from_name(&message["role"], ["system", "user", "assistant", "tool"]),
        }
    }
}

impl<'m> Block<'m> {
    pub fn from_text(text: &'m Value) -> Self {
        text.as_str().map_or(Self::Invalid, |text| Self::Text { text, has_invalid_offset: false })
    }

    /// The `text` of `part`, whose `annotations` have offsets in the unit that `measure` returns.
    pub fn from_annotated_part(part: &'m Value, measure: fn(&str) -> usize) -> Self {
        let Some(text) = part["text"].as_str() else { return Self::Invalid };
        let offsets = iter_elements(&part["annotations"]).filter_map(|annotation| {
            annotation["end_index"].as_u64().or(annotation["index"].as_u64())
        });
        let has_invalid_offset = offsets.max().is_some_and(|offset| offset > measure(text) as u64);
        Self::Text { text, has_invalid_offset }
    }
}

pub fn count_chars(text: &str) -> usize {
    text.chars().count()
}

/// The string under `key`, or `""`.
pub fn get_string<'m>(object: &'m Value, key: &str) -> &'m str {
    object[key].as_str().unwrap_or_default()
}

pub fn iter_elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Parses `content`, which is null, a string or a list of parts. An empty string has no block.
pub fn parse_content<'m>(
    content: &'m Value,
    parse_part: impl Fn(&'m Value) -> Block<'m>,
) -> Vec<Block<'m>> {
    match content {
        Value::Array(parts) => parts.iter().map(parse_part).collect(),
        _ if content.is_null() || content == "" => Vec::new(),
        text => vec![Block::from_text(text)],
    }
}

/// Parses `parts`, which must be a list.
pub fn parse_parts<'m>(
    parts: &'m Value,
    parse_part: impl Fn(&'m Value) -> Block<'m>,
) -> Vec<Block<'m>> {
    if parts.is_array() { parse_content(parts, parse_part) } else { vec![Block::Invalid] }
}
