//! The steps of Gemini's Interactions API.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block, get_string, parse_parts};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    match get_string(message, "type") {
        "thought" => (Author::Assistant, vec![Block::Reasoning]),
        name if name.ends_with("_call") => {
            (Author::Assistant, vec![Block::Call(get_string(message, "id"))])
        }
        name if name.ends_with("_result") => {
            (Author::Tool, vec![Block::Result(get_string(message, "call_id"))])
        }
        _ => {
            let names = ["system_input", "user_input", "model_output", ""];
            (
                Author::from_name(&message["type"], names),
                parse_parts(&message["content"], parse_part),
            )
        }
    }
}

fn parse_part(part: &Value) -> Block<'_> {
    match get_string(part, "type") {
        "text" => Block::from_annotated_part(part, str::len),
        "image" | "audio" | "video" | "document" => Block::Other,
        _ => Block::Invalid,
    }
}
