//! A conversation in ChatGPT's data export, whose messages form a tree.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::wire::json::{get_elements, get_str, iter_fields};

/// Converts `conversation` to a request with the messages that lead to `current_node`, followed by
/// a request for each other branch. A branch has only the messages that no earlier request has.
pub fn convert_conversation(conversation: &Value) -> Option<Vec<Value>> {
    let nodes = &conversation["mapping"];
    if !iter_fields(nodes).any(|(_, node)| node["message"]["author"].is_object()) {
        return None;
    }
    let parent_ids: HashSet<_> =
        iter_fields(nodes).filter_map(|(_, node)| node["parent"].as_str()).collect();
    let ids = || iter_fields(nodes).map(|(id, _)| id);
    let leaf_ids = ids().filter(|id| !parent_ids.contains(id));
    let mut visited_ids = HashSet::new();
    let mut requests = Vec::new();
    for last_id in conversation["current_node"].as_str().into_iter().chain(leaf_ids).chain(ids()) {
        let path = std::iter::successors(Some(last_id), |id| nodes[id]["parent"].as_str());
        let mut messages: Vec<_> = path
            .take_while(|id| visited_ids.insert(*id))
            .filter_map(|id| convert_message(&nodes[id]["message"]))
            .collect();
        messages.reverse();
        if !messages.is_empty() {
            requests.push(
                json!({ "create_time": conversation["create_time"], "conversations": messages }),
            );
        }
    }
    Some(requests)
}

fn convert_message(message: &Value) -> Option<Value> {
    let role = get_str(&message.get("author")?["role"]);
    // Code, reasoning and browsing results have no `parts`. A voice message has a transcript part.
    let parts = get_elements(&message["content"]["parts"]).iter();
    let texts: Vec<_> = parts.map(|part| get_str(part.get("text").unwrap_or(part))).collect();
    Some(
        json!({ "role": role, "content": texts.join("\n"), "create_time": message["create_time"] }),
    )
}
