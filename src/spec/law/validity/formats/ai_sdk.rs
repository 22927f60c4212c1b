//! The AI SDK's model messages and UI messages.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block, get_string, parse_content, parse_parts};

pub fn parse_model_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = Author::from_chat_role(message);
    let blocks = parse_content(&message["content"], |part| match get_string(part, "type") {
        "tool-result" => Block::Result(get_string(part, "toolCallId")),
        "tool-approval-request" | "tool-approval-response" => Block::Other,
        _ if author == Author::Tool => Block::Invalid,
        "tool-call" => Block::Call(get_string(part, "toolCallId")),
        "text" => Block::from_text(&part["text"]),
        "reasoning" => Block::Reasoning,
        "image" | "file" => Block::Other,
        _ => Block::Invalid,
    });
    let is_valid = !message["content"].is_null() && message.get("parts").is_none();
    (if is_valid { author } else { Author::Invalid }, blocks)
}

pub fn parse_ui_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = Author::from_name(&message["role"], ["system", "user", "assistant", ""]);
    let blocks = parse_parts(&message["parts"], |part| match get_string(part, "type") {
        "text" => Block::from_text(&part["text"]),
        "reasoning" => Block::Reasoning,
        "file" | "dynamic-tool" => Block::Other,
        name if name.starts_with("tool-") => Block::Other,
        name if ["step-start", "source", "data-"].iter().any(|prefix| name.starts_with(prefix)) => {
            Block::Metadata
        }
        _ => Block::Invalid,
    });
    (if message["id"].is_string() { author } else { Author::Invalid }, blocks)
}
