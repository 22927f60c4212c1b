//! LangChain's serialised messages. Their fields are at the top level (`model_dump`), in `data`
//! (`messages_to_dict`) or in `kwargs` (`dumpd`).

use serde_json::{Map, Value, json};

use crate::guard::message::provider::{
    PartKind, Provider, find_value, get_elements, get_type, parse_call, select_name,
};
use crate::guard::message::types::{Role, ToolCall};

pub struct LangChain;

impl Provider for LangChain {
    fn parse_role(&self, name: &str) -> Option<Role> {
        match name {
            "human" => Some(Role::User),
            "ai" | "aimessagechunk" => Some(Role::Assistant),
            _ => None,
        }
    }

    fn infer_role(&self, message: &Value) -> Option<Role> {
        let class_name = match find_wrapper_key(message) {
            Some("kwargs") => get_elements(&message["id"]).last()?.as_str()?,
            _ => get_fields(message).get("content").and(message["type"].as_str())?,
        };
        let class_name = class_name.to_ascii_lowercase();
        match class_name.trim_end_matches("chunk").trim_end_matches("message") {
            "human" | "user" => Some(Role::User),
            "ai" | "assistant" => Some(Role::Assistant),
            "system" | "developer" => Some(Role::System),
            "tool" | "function" => Some(Role::Tool),
            _ => None,
        }
    }

    fn get_known_keys(&self) -> &[&str] {
        &[
            "additional_kwargs",
            "response_metadata",
            "invalid_tool_calls",
            "tool_call_chunks",
            "artifact",
        ]
    }

    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        match get_type(part) {
            "reasoning" | "reasoning_content" => Some(PartKind::Reasoning),
            "audio" | "video" | "text-plain" => Some(PartKind::Attachment),
            _ => None,
        }
    }

    fn is_own_message(&self, message: &Value, _parts: &[Value]) -> bool {
        message.get("role").is_none() && self.infer_role(message).is_some()
            || find_wrapper_key(message).is_some()
    }

    fn create_message(&self, sample: &Value, role: Role, text: &str) -> Value {
        let message_type = select_name(role, "human", "ai");
        let fields = json!({"type": message_type, "content": text});
        match find_wrapper_key(sample) {
            Some("kwargs") => {
                let mut class_path = get_elements(&sample["id"]).to_vec();
                class_path.pop();
                class_path.push(select_name(role, "HumanMessage", "AIMessage").into());
                json!({"lc": sample["lc"], "type": "constructor", "id": class_path, "kwargs": fields})
            }
            Some(_) => json!({"type": message_type, "data": fields}),
            None => fields,
        }
    }

    fn parse_call_part<'m>(&self, part: &'m Value) -> Option<ToolCall<'m>> {
        get_type(part).trim_end_matches("_chunk").ends_with("tool_call").then(|| parse_call(part))
    }

    fn get_listed_calls<'m>(&self, fields: &'m Value) -> Vec<&'m Value> {
        let invalid_calls = get_elements(&fields["invalid_tool_calls"]);
        if !invalid_calls.is_empty() || !get_elements(&fields["tool_calls"]).is_empty() {
            return invalid_calls.iter().collect();
        }
        // `additional_kwargs` repeats the parsed calls in the provider's own format.
        let kwargs = &fields["additional_kwargs"];
        let raw_calls = get_elements(&kwargs["tool_calls"]).iter();
        raw_calls.chain(find_value(kwargs, &["function_call"])).collect()
    }

    fn remove_listed_calls(&self, fields: &mut Map<String, Value>) {
        fields.shift_remove("invalid_tool_calls");
        fields.shift_remove("tool_call_chunks");
        if let Some(Value::Object(kwargs)) = fields.get_mut("additional_kwargs") {
            for key in ["tool_calls", "function_call", "tool_outputs"] {
                kwargs.shift_remove(key);
            }
        }
    }
}

/// The key of the object that holds the fields of `message`, unless they are at the top level.
pub fn find_wrapper_key(message: &Value) -> Option<&'static str> {
    if message.get("role").is_some() {
        return None;
    }
    let key = if message.get("lc").is_some() { "kwargs" } else { "data" };
    message[key].is_object().then_some(key)
}

/// The object that holds the fields of `message`.
pub fn get_fields(message: &Value) -> &Value {
    find_wrapper_key(message).map_or(message, |key| &message[key])
}

pub fn get_fields_mut(message: &mut Value) -> &mut Value {
    match find_wrapper_key(message) {
        Some(key) => &mut message[key],
        None => message,
    }
}
