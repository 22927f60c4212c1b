//! The messages of Anthropic's Messages API.

use serde_json::Value;

use crate::spec::law::validity::outline::{
    Author, Block, get_string, iter_elements, parse_content,
};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = Author::from_name(&message["role"], ["system", "user", "assistant", ""]);
    match &message["content"] {
        Value::Null => (author, vec![Block::Invalid]),
        content => (author, parse_content(content, parse_part)),
    }
}

fn parse_part(part: &Value) -> Block<'_> {
    match get_string(part, "type") {
        "text" => Block::from_text(&part["text"]),
        "thinking" | "redacted_thinking" if part.get("cache_control").is_none() => Block::Reasoning,
        "tool_use" | "server_tool_use" | "mcp_tool_use" => Block::Call(get_string(part, "id")),
        "tool_result"
            if iter_elements(&part["content"])
                .any(|nested| parse_part(nested) == Block::Invalid) =>
        {
            Block::Invalid
        }
        name if name.ends_with("tool_result") => Block::Result(get_string(part, "tool_use_id")),
        "image" if part.get("source").is_some() => Block::Other,
        "document" | "search_result" | "container_upload" | "compaction" | "tool_reference"
        | "tool_addition" | "tool_removal" | "mcp_tool_listing" | "fallback" => Block::Other,
        _ => Block::Invalid,
    }
}
