//! The messages of Bedrock's Converse API.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block, get_string, iter_elements, parse_parts};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = Author::from_name(&message["role"], ["system", "user", "assistant", ""]);
    (author, parse_parts(&message["content"], parse_part))
}

/// A part is a union, with exactly one key.
fn parse_part(part: &Value) -> Block<'_> {
    let fields = part.as_object().filter(|fields| fields.len() == 1);
    let Some((key, value)) = fields.and_then(|fields| fields.iter().next()) else {
        return Block::Invalid;
    };
    match key.as_str() {
        "text" => Block::from_text(value),
        "toolUse" => Block::Call(get_string(value, "toolUseId")),
        "toolResult"
            if iter_elements(&value["content"])
                .all(|nested| parse_part(nested) != Block::Invalid) =>
        {
            Block::Result(get_string(value, "toolUseId"))
        }
        "reasoningContent" => Block::Reasoning,
        "cachePoint" => Block::Metadata,
        "image" | "document" | "video" | "audio" | "json" | "guardContent" | "citationsContent"
        | "searchResult" | "toolAddition" | "toolRemoval"
            if value.is_object() =>
        {
            Block::Other
        }
        _ => Block::Invalid,
    }
}
