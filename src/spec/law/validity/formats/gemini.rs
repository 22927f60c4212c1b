//! The contents of Gemini's `generateContent`.

use serde_json::Value;

use crate::spec::law::validity::outline::{Author, Block, get_string, iter_elements, parse_parts};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = match &message["role"] {
        Value::Null => Author::User,
        role => Author::from_name(role, ["", "user", "model", "function"]),
    };
    (author, parse_parts(&message["parts"], parse_part))
}

fn parse_part(part: &Value) -> Block<'_> {
    let find_field =
        |keys: [&str; 2]| keys.map(|key| &part[key]).into_iter().find(|value| !value.is_null());
    if part.get("type").is_some() {
        Block::Invalid
    } else if let Some(call) = find_field(["functionCall", "function_call"]) {
        Block::Call(get_string(call, "name"))
    } else if let Some(result) = find_field(["functionResponse", "function_response"]) {
        let has_text_part =
            iter_elements(&result["parts"]).any(|nested| nested["text"].is_string());
        if has_text_part { Block::Invalid } else { Block::Result(get_string(result, "name")) }
    } else if find_field(["executableCode", "executable_code"]).is_some() {
        Block::Call("")
    } else if find_field(["codeExecutionResult", "code_execution_result"]).is_some() {
        Block::Result("")
    } else if part["thought"] == true {
        Block::Reasoning
    } else if part["text"].is_null()
        || find_field(["thoughtSignature", "thought_signature"]).is_some()
    {
        // The text of a signed part may be empty.
        Block::Other
    } else {
        Block::from_text(&part["text"])
    }
}
