//! SillyTavern's messages.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = match message["is_user"].as_bool() {
        None => Author::Invalid,
        Some(_) if message["is_system"] == true => Author::System,
        Some(true) => Author::User,
        Some(false) => Author::Assistant,
    };
    (author, vec![Block::from_text(&message["mes"])])
}
