//! One parser for each format. Unlike the guard, a parser accepts only its own format's shapes.

pub mod ai_sdk;
pub mod anthropic;
pub mod bedrock;
pub mod cohere;
pub mod dashscope;
pub mod gemini;
pub mod gemini_interactions;
pub mod langchain;
pub mod openai_chat;
pub mod openai_responses;
pub mod opentelemetry;
pub mod sharegpt;
pub mod sillytavern;

use serde_json::Value;

use super::outline::{Author, Block};

pub type MessageParser = fn(&Value) -> (Author, Vec<Block<'_>>);
