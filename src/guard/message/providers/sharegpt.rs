//! ShareGPT's data sets, in which a message is `from` and `value`.

use serde_json::{Value, json};

use crate::guard::message::provider::{Provider, parse_call, select_name};
use crate::guard::message::types::{Role, ToolCall};

pub struct ShareGpt;

impl Provider for ShareGpt {
    fn infer_role(&self, message: &Value) -> Option<Role> {
        Some(match get_author(message)?.to_ascii_lowercase().as_str() {
            "human" | "user" => Role::User,
            "gpt" | "chatgpt" | "assistant" | "model" | "bing" | "bard" | "function_call" => {
                Role::Assistant
            }
            "system" => Role::System,
            "observation" | "tool" | "function" | "function_response" => Role::Tool,
            _ => Role::Other,
        })
    }

    fn find_content_key(&self, fields: &Value) -> Option<&'static str> {
        get_author(fields).filter(|&author| author != "function_call").map(|_| "value")
    }

    fn is_own_message(&self, message: &Value, _parts: &[Value]) -> bool {
        get_author(message).is_some()
    }

    fn create_message(&self, _sample: &Value, role: Role, text: &str) -> Value {
        json!({"from": select_name(role, "human", "gpt"), "value": text})
    }

    fn parse_call_part<'m>(&self, part: &'m Value) -> Option<ToolCall<'m>> {
        (get_author(part)? == "function_call").then(|| parse_call(part))
    }
}

fn get_author(message: &Value) -> Option<&str> {
    message["from"].as_str().filter(|_| message.get("value").is_some())
}
