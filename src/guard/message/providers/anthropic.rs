//! Anthropic's Messages API, in which calls and results are parts.

use serde_json::Value;

use crate::guard::message::provider::{PartKind, Provider, get_type, parse_call, parse_result};
use crate::guard::message::types::{ToolCall, ToolResult};

pub struct Anthropic;

impl Provider for Anthropic {
    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        match get_type(part) {
            "image" => Some(PartKind::Image),
            "thinking" | "redacted_thinking" => Some(PartKind::Reasoning),
            "document" | "search_result" => Some(PartKind::Document),
            "container_upload" | "compaction" | "tool_addition" | "tool_removal"
            | "mcp_tool_listing" => Some(PartKind::Attachment),
            _ => None,
        }
    }

    fn get_nested_part_pointers(&self) -> &[&'static str] {
        &["/content", "/source/content"]
    }

    fn parse_call_part<'m>(&self, part: &'m Value) -> Option<ToolCall<'m>> {
        get_type(part).ends_with("tool_use").then(|| parse_call(part))
    }

    fn parse_result_part<'m>(&self, part: &'m Value) -> Option<ToolResult<'m>> {
        get_type(part).ends_with("tool_result").then(|| parse_result(part))
    }
}
