//! The supported response formats. To add one, implement [`Provider`] in a new module here and
//! list it in [`PROVIDERS`].

mod anthropic;
mod bedrock;
mod cohere;
mod dashscope;
mod gemini;
mod gemini_interactions;
mod ollama;
mod openai_chat;
mod openai_responses;

use serde_json::Value;

use super::provider::Provider;

/// The providers in detection order: the first one that matches an event parses it.
const PROVIDERS: &[&dyn Provider] = &[
    &openai_chat::OpenAiChat,
    &openai_responses::OpenAiResponses,
    &anthropic::Anthropic,
    &gemini::Gemini,
    &gemini_interactions::GeminiInteractions,
    &bedrock::BedrockConverse,
    &cohere::Cohere,
    &dashscope::DashScope,
    &ollama::Ollama,
];

pub(super) fn detect_provider(event: &Value) -> Option<&'static dyn Provider> {
    PROVIDERS.iter().copied().find(|provider| provider.matches_event(event))
}

pub(super) fn list_provider_names() -> Vec<&'static str> {
    PROVIDERS.iter().map(|provider| provider.get_name()).collect()
}
