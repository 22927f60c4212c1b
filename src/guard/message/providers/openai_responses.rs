//! OpenAI's Responses API, in which calls, results and reasoning are items of their own.

use serde_json::{Value, json};

use crate::guard::message::provider::{
    PLAIN_TEXT, PartKind, Provider, get_type, parse_call, parse_result,
};
use crate::guard::message::types::{Role, ToolCall, ToolResult};

/// A PNG of one grey pixel. The output of a computer call must be a screenshot.
const BLANK_SCREENSHOT_URL: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

/// The prefixes of the ids that the API gives to calls and to their outputs.
const CALL_ID_PREFIXES: &[&str] =
    &["fc", "ctc", "cu", "ws", "fs", "ci", "ig", "lsh", "sh", "apc", "tsc", "mcp", "mcpl", "mcpr"];
const OUTPUT_ID_PREFIXES: &[&str] = &["fco", "ctco", "cuo", "lsho", "sho", "apco", "tso"];

pub struct OpenAiResponses;

impl Provider for OpenAiResponses {
    fn infer_role(&self, message: &Value) -> Option<Role> {
        if is_reasoning_item(message) || self.parse_call_part(message).is_some() {
            return Some(Role::Assistant);
        }
        if self.parse_result_part(message).is_some() {
            return Some(Role::Tool);
        }
        let is_control_item = matches!(
            get_type(message),
            "compaction"
                | "compaction_trigger"
                | "configuration_update"
                | "reasoning_deadline"
                | "current_time_reminder"
        );
        (is_control_item || get_reference_prefix(message).is_some()).then_some(Role::Other)
    }

    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        match get_type(part) {
            "input_text" | "output_text" if part["text"].is_string() => Some(PLAIN_TEXT),
            "reasoning_text" | "summary_text" => Some(PartKind::Reasoning),
            "input_image" => Some(PartKind::Image),
            "input_file" | "input_video" => Some(PartKind::Attachment),
            _ => None,
        }
    }

    fn is_item(&self, message: &Value) -> bool {
        get_type(message) == "message"
            || message.get("role").is_none() && self.infer_role(message).is_some()
    }

    fn get_nested_part_pointers(&self) -> &[&'static str] {
        &["/output"]
    }

    fn count_embedded_images(&self, value: &Value) -> usize {
        usize::from(match get_type(value) {
            "computer_call_output" => {
                value["output"].is_object() && value["output"]["image_url"] != BLANK_SCREENSHOT_URL
            }
            "image_generation_call" => value["result"].is_string(),
            _ => false,
        })
    }

    fn remove_embedded_images(&self, value: &mut Value, _caption: &str) -> bool {
        if get_type(value) == "image_generation_call" {
            value["result"] = Value::Null;
        } else {
            value["output"] =
                json!({"type": "computer_screenshot", "image_url": BLANK_SCREENSHOT_URL});
        }
        false
    }

    fn is_own_message(&self, message: &Value, parts: &[Value]) -> bool {
        parts.iter().any(|part| self.classify_part(part).is_some())
            || parts.is_empty() && get_type(message) == "message"
    }

    fn create_text_part(&self, role: Role, text: &str) -> Value {
        match role {
            Role::Assistant => json!({"type": "output_text", "text": text, "annotations": []}),
            _ => json!({"type": "input_text", "text": text}),
        }
    }

    fn parse_call_part<'m>(&self, part: &'m Value) -> Option<ToolCall<'m>> {
        let item_type = get_type(part);
        let is_call = item_type.ends_with("_call")
            || matches!(item_type, "program" | "mcp_approval_request" | "mcp_list_tools")
            || get_reference_prefix(part).is_some_and(|prefix| CALL_ID_PREFIXES.contains(&prefix));
        is_call.then(|| parse_call(part))
    }

    fn parse_result_part<'m>(&self, part: &'m Value) -> Option<ToolResult<'m>> {
        let item_type = get_type(part);
        let is_result = item_type.ends_with("_call_output")
            || matches!(
                item_type,
                "program_output" | "tool_search_output" | "mcp_approval_response"
            )
            || get_reference_prefix(part)
                .is_some_and(|prefix| OUTPUT_ID_PREFIXES.contains(&prefix));
        is_result.then(|| parse_result(part))
    }
}

/// Whether `message` is a reasoning item, or a reference to one.
pub fn is_reasoning_item(message: &Value) -> bool {
    get_type(message) == "reasoning" || get_reference_prefix(message) == Some("rs")
}

/// If `item` refers to a stored item, the prefix of its id, which is all that tells its type.
fn get_reference_prefix(item: &Value) -> Option<&str> {
    let id = item["id"].as_str()?;
    let prefix = id.split_once('_').map(|(prefix, _)| prefix);
    if get_type(item) == "item_reference" {
        return prefix.or(Some(""));
    }
    // `type` is optional in a reference.
    let mut fields = item.as_object()?.iter();
    prefix.filter(|_| fields.all(|(key, value)| key == "id" || key == "type" && value.is_null()))
}
