//! DashScope's native API: OpenAI's chat messages, with untyped parts for multimodal models. Its
//! text part is the same as Bedrock's.

use serde_json::Value;

use crate::guard::message::provider::{PartKind, Provider, find_value};

pub struct DashScope;

impl Provider for DashScope {
    fn classify_part(&self, part: &Value) -> Option<PartKind> {
        if part["image"].is_string() {
            return Some(PartKind::Image);
        }
        find_value(part, &["audio", "video", "file"]).map(|_| PartKind::Attachment)
    }
}
