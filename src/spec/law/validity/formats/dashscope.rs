//! DashScope's native messages.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    super::openai_chat::parse_with_parts(message, |part| {
        if part.get("type").is_some() {
            Block::Invalid
        } else if ["image", "audio", "video", "file"].iter().any(|key| part.get(key).is_some()) {
            Block::Other
        } else {
            Block::from_text(&part["text"])
        }
    })
}
