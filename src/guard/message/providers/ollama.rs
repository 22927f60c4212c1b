//! Ollama's chat API, which lists images beside the content.

use serde_json::Value;

use crate::guard::message::provider::{Provider, get_elements};

pub struct Ollama;

impl Provider for Ollama {
    fn get_known_keys(&self) -> &[&str] {
        &["images", "thinking", "tool_name"]
    }

    fn count_embedded_images(&self, value: &Value) -> usize {
        get_elements(&value["images"]).len()
    }

    fn remove_embedded_images(&self, value: &mut Value, _caption: &str) -> bool {
        value.as_object_mut().map(|fields| fields.shift_remove("images"));
        false
    }
}
