//! Creates text parts and messages in the shape of existing ones.

use serde_json::Value;

use super::parsed::Message;
use super::provider::Provider;
use super::providers::PROVIDERS;
use super::providers::openai_chat::OpenAiChat;
use super::types::Role;

fn find_provider(message: &Message<'_>) -> Option<&'static dyn Provider> {
    let (value, parts) = (message.get_value(), message.get_parts());
    PROVIDERS.iter().copied().find(|provider| provider.is_own_message(value, parts))
}

/// A text part that fits beside the parts of `message`.
pub fn create_text_part(message: &Message<'_>, text: &str) -> Value {
    find_provider(message).unwrap_or(&OpenAiChat).create_text_part(message.get_wire_role(), text)
}

/// Creates messages in the shape of a history.
pub struct MessageFactory<'m> {
    provider: &'static dyn Provider,
    sample: &'m Value,
}

impl<'m> MessageFactory<'m> {
    pub fn from_history(history: &[Message<'m>]) -> Self {
        let own_shape = history.iter().find_map(|message| {
            Some(Self { provider: find_provider(message)?, sample: message.get_value() })
        });
        own_shape.unwrap_or(Self { provider: &OpenAiChat, sample: &Value::Null })
    }

    /// `role` is the user or the assistant.
    pub fn create_message(&self, role: Role, text: &str) -> Value {
        self.provider.create_message(self.sample, role, text)
    }
}
