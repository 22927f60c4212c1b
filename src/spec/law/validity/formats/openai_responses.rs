//! The input items of OpenAI's Responses API.

use serde_json::Value;

use crate::spec::law::validity::outline::{
    Author, Block, count_chars, get_string, iter_elements, parse_content,
};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let find_id =
        |keys: &[&str]| keys.iter().find_map(|key| message[key].as_str()).unwrap_or_default();
    let (author, block) = match get_string(message, "type") {
        "message" | "" if message.get("role").is_some() => return parse_message_item(message),
        "reasoning" => (Author::Assistant, Block::Reasoning),
        "item_reference" | "" if message["id"].is_string() => (Author::Nobody, Block::Other),
        "compaction"
        | "compaction_trigger"
        | "configuration_update"
        | "reasoning_deadline"
        | "current_time_reminder"
        | "additional_tools" => (Author::Nobody, Block::Other),
        "web_search_call"
        | "file_search_call"
        | "code_interpreter_call"
        | "image_generation_call"
        | "mcp_call"
        | "mcp_list_tools" => (Author::Assistant, Block::Other),
        "mcp_approval_request" | "program" => {
            (Author::Assistant, Block::Call(find_id(&["call_id", "id"])))
        }
        "mcp_approval_response" => (Author::Tool, Block::Result(find_id(&["approval_request_id"]))),
        "model_output" => (Author::Invalid, Block::Invalid),
        "computer_call_output" if message["output"]["type"] != "computer_screenshot" => {
            (Author::Tool, Block::Invalid)
        }
        "function_call_output" | "custom_tool_call_output"
            if !iter_elements(&message["output"]).all(is_input_part) =>
        {
            (Author::Tool, Block::Invalid)
        }
        name if name.ends_with("_call") => (Author::Assistant, Block::Call(find_id(&["call_id"]))),
        name if name.ends_with("_output") => {
            (Author::Tool, Block::Result(find_id(&["call_id", "id"])))
        }
        _ => (Author::Invalid, Block::Invalid),
    };
    (author, vec![block])
}

fn parse_message_item(message: &Value) -> (Author, Vec<Block<'_>>) {
    let author = Author::from_chat_role(message);
    let blocks =
        parse_content(&message["content"], |part| match (author, get_string(part, "type")) {
            (Author::Assistant, "output_text") => Block::from_annotated_part(part, count_chars),
            (Author::Assistant, "refusal") => Block::Other,
            (Author::Assistant, _) => Block::Invalid,
            (_, "input_text") => Block::from_text(&part["text"]),
            _ if is_input_part(part) => Block::Other,
            _ => Block::Invalid,
        });
    let is_valid = author != Author::Tool && message.get("parts").is_none();
    (if is_valid { author } else { Author::Invalid }, blocks)
}

fn is_input_part(part: &Value) -> bool {
    get_string(part, "type").starts_with("input_")
}
