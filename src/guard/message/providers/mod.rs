//! One file for each provider's message shape.

mod ai_sdk;
mod anthropic;
mod bedrock;
mod cohere;
mod dashscope;
mod gemini;
mod gemini_interactions;
pub mod langchain;
mod ollama;
pub mod openai_chat;
pub mod openai_responses;
mod opentelemetry;
mod sharegpt;
mod sillytavern;

use super::provider::Provider;

/// The first provider that recognises a value decides.
pub const PROVIDERS: &[&dyn Provider] = &[
    &openai_chat::OpenAiChat,
    &anthropic::Anthropic,
    &langchain::LangChain,
    &gemini_interactions::GeminiInteractions,
    &openai_responses::OpenAiResponses,
    &opentelemetry::OpenTelemetry,
    &ai_sdk::AiSdk,
    &gemini::Gemini,
    &bedrock::Bedrock,
    &dashscope::DashScope,
    &cohere::Cohere,
    &ollama::Ollama,
    &sharegpt::ShareGpt,
    &sillytavern::SillyTavern,
];
