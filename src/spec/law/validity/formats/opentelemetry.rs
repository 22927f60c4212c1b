//! OpenTelemetry's GenAI messages.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block, get_string, parse_parts};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let blocks = parse_parts(&message["parts"], |part| match get_string(part, "type") {
        "" => Block::Invalid,
        "text" => Block::from_text(&part["content"]),
        "reasoning" => Block::Reasoning,
        "tool_call" | "server_tool_call" => Block::Call(get_string(part, "id")),
        "tool_call_response" | "server_tool_call_response" => Block::Result(get_string(part, "id")),
        _ => Block::Other,
    });
    (Author::from_chat_role(message), blocks)
}
