//! LangChain's serialised messages.

use serde_json::Value;

use crate::spec::law::validity::outline::{
    Author, Block, count_chars, get_string, iter_elements, parse_content,
};

pub fn parse_message(message: &Value) -> (Author, Vec<Block<'_>>) {
    let fields = message.get("kwargs").or(message.get("data")).unwrap_or(message);
    let author = match iter_elements(&message["id"]).last() {
        Some(class_name) => Author::from_name(
            class_name,
            ["SystemMessage", "HumanMessage", "AIMessage", "ToolMessage"],
        ),
        None => Author::from_name(&message["type"], ["system", "human", "ai", "tool"]),
    };
    if fields["content"].is_null() {
        return (author, vec![Block::Invalid]);
    }
    if author == Author::Tool {
        return (author, vec![Block::Result(get_string(fields, "tool_call_id"))]);
    }
    let mut blocks = parse_content(&fields["content"], parse_part);
    let calls =
        iter_elements(&fields["tool_calls"]).chain(iter_elements(&fields["invalid_tool_calls"]));
    for call in calls.map(|call| Block::Call(get_string(call, "id"))) {
        // A call can also be a part.
        if !blocks.contains(&call) {
            blocks.push(call);
        }
    }
    (author, blocks)
}

fn parse_part(part: &Value) -> Block<'_> {
    match get_string(part, "type") {
        "" => Block::from_text(part),
        "text" => Block::from_annotated_part(part, count_chars),
        "reasoning" | "thinking" => Block::Reasoning,
        "tool_call" | "invalid_tool_call" | "server_tool_call" | "tool_use" => {
            Block::Call(get_string(part, "id"))
        }
        "server_tool_result" => Block::Result(get_string(part, "tool_call_id")),
        _ => Block::Other,
    }
}
