//! SillyTavern's chat files, in which a message is `is_user` and `mes`.

use serde_json::{Map, Value, json};

use crate::guard::message::provider::{Provider, select_name};
use crate::guard::message::types::Role;

pub struct SillyTavern;

impl Provider for SillyTavern {
    fn infer_role(&self, message: &Value) -> Option<Role> {
        self.find_content_key(message)?;
        // `is_system` also marks a reply that is hidden from the model.
        Some(if message["is_system"] == true || message["extra"]["type"] == "narrator" {
            Role::System
        } else if message["is_user"] == true {
            Role::User
        } else {
            Role::Assistant
        })
    }

    fn find_content_key(&self, fields: &Value) -> Option<&'static str> {
        (fields.get("mes").is_some() && fields.get("is_user").is_some()).then_some("mes")
    }

    fn get_known_keys(&self) -> &[&str] {
        &["send_date", "extra", "swipes", "swipe_info"]
    }

    fn is_own_message(&self, message: &Value, _parts: &[Value]) -> bool {
        self.find_content_key(message).is_some()
    }

    fn create_message(&self, _sample: &Value, role: Role, text: &str) -> Value {
        let name = select_name(role, "User", "Assistant");
        json!({"name": name, "is_user": role == Role::User, "is_system": false, "mes": text})
    }

    /// `swipes` lists the alternative replies, and `mes` repeats the selected one.
    fn update_text_copy(&self, fields: &mut Map<String, Value>) {
        let Some(index) = fields.get("swipe_id").and_then(Value::as_u64) else { return };
        let Some(text) = fields.get("mes").cloned() else { return };
        if let Some(copy) =
            fields.get_mut("swipes").and_then(|swipes| swipes.get_mut(index as usize))
        {
            *copy = text;
        }
    }
}
