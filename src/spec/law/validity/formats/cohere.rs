//! The `chat_history` of version 1 of Cohere's chat API.

use serde_json::Value;

use crate::spec::law::validity::outline::{
    Author, Block, get_string, iter_elements, parse_content,
};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = Author::from_name(&message["role"], ["SYSTEM", "USER", "CHATBOT", "TOOL"]);
    let mut blocks = parse_content(&message["message"], |_| Block::Invalid);
    let calls = iter_elements(&message["tool_calls"]);
    blocks.extend(calls.map(|call| Block::Call(get_string(call, "name"))));
    let results = iter_elements(&message["tool_results"]);
    blocks.extend(results.map(|result| Block::Result(get_string(&result["call"], "name"))));
    if message.get("content").is_some() || author != Author::Tool && !message["message"].is_string()
    {
        blocks.push(Block::Invalid);
    }
    (author, blocks)
}
