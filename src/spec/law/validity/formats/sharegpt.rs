//! ShareGPT's messages.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block, get_string};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    match get_string(message, "from") {
        "function_call" => (Author::Assistant, vec![Block::Call("")]),
        "observation" => (Author::Tool, vec![Block::Result("")]),
        _ => {
            let author = Author::from_name(&message["from"], ["system", "human", "gpt", ""]);
            (author, vec![Block::from_text(&message["value"])])
        }
    }
}
