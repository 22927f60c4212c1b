//! OpenAI's chat messages.

use serde_json::Value;

use crate::spec::law::validity::outline::{
    Author, Block, get_string, iter_elements, parse_content,
};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    parse_with_parts(message, |part| match get_string(part, "type") {
        "text" => Block::from_text(&part["text"]),
        "image_url" | "input_audio" | "file" | "refusal" => Block::Other,
        _ => Block::Invalid,
    })
}

/// Parses a chat message whose parts have the shape that `parse_part` accepts.
pub fn parse_with_parts(
    message: &Value,
    parse_part: fn(&Value) -> Block<'_>,
) -> (Author, Vec<Block<'_>>) {
    let author = Author::from_chat_role(message);
    let mut blocks = parse_content(&message["content"], parse_part);
    if author == Author::Tool {
        blocks.retain(|block| *block == Block::Invalid);
        blocks.insert(0, Block::Result(get_string(message, "tool_call_id")));
    }
    let legacy_call = message.get("function_call").filter(|call| call.is_object());
    let calls = iter_elements(&message["tool_calls"]).chain(legacy_call);
    blocks.extend(calls.map(|call| Block::Call(get_string(call, "id"))));
    blocks.extend(iter_elements(&message["images"]).map(|_| Block::Other));
    blocks.extend(message.get("parts").map(|_| Block::Invalid));
    (author, blocks)
}
