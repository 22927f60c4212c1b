//! Cohere's chat API. Version 2 adds `tool_plan` and `citations` to OpenAI's chat messages. Version 1
//! has upper-case roles, and text under `message`.

use serde_json::{Map, Value, json};

use crate::guard::message::provider::{Provider, get_elements, select_name};
use crate::guard::message::types::{Role, ToolResult};

pub struct Cohere;

impl Provider for Cohere {
    fn parse_role(&self, name: &str) -> Option<Role> {
        (name == "chatbot").then_some(Role::Assistant)
    }

    fn find_content_key(&self, fields: &Value) -> Option<&'static str> {
        let has_message = fields["role"].is_string() && fields["message"].is_string();
        (has_message && fields["content"].is_null()).then_some("message")
    }

    fn get_known_keys(&self) -> &[&str] {
        &["tool_plan", "tool_results", "citations"]
    }

    fn is_own_message(&self, message: &Value, _parts: &[Value]) -> bool {
        self.find_content_key(message).is_some()
    }

    fn create_message(&self, _sample: &Value, role: Role, text: &str) -> Value {
        json!({"role": select_name(role, "USER", "CHATBOT"), "message": text})
    }

    fn get_listed_results<'m>(&self, fields: &'m Value) -> Vec<ToolResult<'m>> {
        let results = get_elements(&fields["tool_results"]).iter().flat_map(|result| {
            let name = result["call"]["name"].as_str();
            let outputs = get_elements(&result["outputs"]).iter();
            outputs.map(move |content| ToolResult { id: None, name, content })
        });
        results.collect()
    }

    fn remove_listed_calls(&self, fields: &mut Map<String, Value>) {
        fields.shift_remove("tool_plan");
        fields.shift_remove("tool_results");
    }
}
