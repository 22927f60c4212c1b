//! The formats of a request's messages, and the rules that apply to each.

use serde_json::Value;
use strum::IntoEnumIterator;

use super::formats::{self, MessageParser};
use super::outline::Outline;
use super::rules::{
    ADJACENT_RESULTS, ALTERNATING_REPLIES, COMMON_RULES, ENCLOSED_SYSTEM_MESSAGES,
    NO_FINAL_REASONING, PAIRED_REASONING_ITEMS, Rule, STORED_CALL_RESULTS, TRIMMED_PREFILL,
    USER_FIRST, count_invalid_shapes,
};
use crate::spec::messages::format_json_lines;
use crate::spec::verdict::{CheckResult, Fault};

/// A format of messages, with its own rules under `law.valid`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumIter)]
#[non_exhaustive]
pub enum RequestFormat {
    /// OpenAI's chat completions API, Ollama's chat API and version 2 of Cohere's.
    OpenAiChat,
    /// OpenAI's Responses API.
    OpenAiResponses,
    /// Anthropic's Messages API.
    Anthropic,
    /// Bedrock's Converse API.
    Bedrock,
    /// Gemini's `generateContent`.
    Gemini,
    /// The steps of Gemini's Interactions API.
    GeminiInteractions,
    /// DashScope's native API.
    DashScope,
    /// Version 1 of Cohere's chat API.
    CohereV1,
    /// LangChain's serialised messages.
    LangChain,
    /// The AI SDK's model messages.
    AiSdkModel,
    /// The AI SDK's UI messages.
    AiSdkUi,
    /// OpenTelemetry's GenAI messages.
    OpenTelemetry,
    /// ShareGPT's data sets.
    ShareGpt,
    /// SillyTavern's chat files.
    SillyTavern,
}

impl RequestFormat {
    /// The first format that all of `history` conforms to. Messages that are valid in several formats,
    /// or in none, count as OpenAI's chat messages, which is what the protocol sends.
    pub fn from_history(history: &[Value]) -> Self {
        let mut formats = Self::iter();
        let format =
            formats.find(|format| count_invalid_shapes(&format.parse_messages(history)) == 0);
        format.unwrap_or(Self::OpenAiChat)
    }

    /// Checks `law.valid`: no defect of this format is more frequent in `view` than in `history`.
    pub fn check_validity(self, history: &[Value], view: &[Value]) -> CheckResult {
        let (stored, sent) = (self.parse_messages(history), self.parse_messages(view));
        let results = COMMON_RULES.iter().chain(self.get_own_rules()).map(|rule| {
            let is_valid =
                (rule.count_defects)(&sent, &stored) <= (rule.count_defects)(&stored, &stored);
            CheckResult::from_condition(is_valid, || {
                let message = format!("the view adds {}", rule.defect);
                Fault::from_diff(message, format_json_lines(history), format_json_lines(view))
            })
        });
        results.collect()
    }

    fn get_own_rules(self) -> &'static [Rule] {
        match self {
            Self::OpenAiChat
            | Self::DashScope
            | Self::CohereV1
            | Self::ShareGpt
            | Self::SillyTavern => &[ALTERNATING_REPLIES, ADJACENT_RESULTS],
            Self::LangChain | Self::AiSdkModel | Self::AiSdkUi | Self::OpenTelemetry => {
                &[ALTERNATING_REPLIES, ADJACENT_RESULTS, NO_FINAL_REASONING]
            }
            Self::Gemini => {
                &[ALTERNATING_REPLIES, ADJACENT_RESULTS, NO_FINAL_REASONING, USER_FIRST]
            }
            Self::Anthropic | Self::Bedrock => &[
                ALTERNATING_REPLIES,
                ADJACENT_RESULTS,
                NO_FINAL_REASONING,
                USER_FIRST,
                ENCLOSED_SYSTEM_MESSAGES,
                TRIMMED_PREFILL,
            ],
            Self::OpenAiResponses | Self::GeminiInteractions => {
                &[PAIRED_REASONING_ITEMS, STORED_CALL_RESULTS]
            }
        }
    }

    fn parse_messages(self, messages: &[Value]) -> Vec<Outline<'_>> {
        let parse_message: MessageParser = match self {
            Self::OpenAiChat => formats::openai_chat::parse_message,
            Self::OpenAiResponses => formats::openai_responses::parse_message,
            Self::Anthropic => formats::anthropic::parse_message,
            Self::Bedrock => formats::bedrock::parse_message,
            Self::Gemini => formats::gemini::parse_message,
            Self::GeminiInteractions => formats::gemini_interactions::parse_message,
            Self::DashScope => formats::dashscope::parse_message,
            Self::CohereV1 => formats::cohere::parse_message,
            Self::LangChain => formats::langchain::parse_message,
            Self::AiSdkModel => formats::ai_sdk::parse_model_message,
            Self::AiSdkUi => formats::ai_sdk::parse_ui_message,
            Self::OpenTelemetry => formats::opentelemetry::parse_message,
            Self::ShareGpt => formats::sharegpt::parse_message,
            Self::SillyTavern => formats::sillytavern::parse_message,
        };
        let outlines = messages.iter().map(|value| {
            let (author, blocks) = parse_message(value);
            Outline { value, author, blocks }
        });
        outlines.collect()
    }
}
