//! Encodes a conversation in each message shape. All tool state contains `zoom`, and every image
//! contains [`IMAGE_DATA`].

use echoguard::spec::RequestFormat;
use serde_json::{Value, json};

use super::conversation::{Event, Reply, ToolExchange};

pub const IMAGE_DATA: &str = "SU1H";
const IMAGE_URL: &str = "data:image/png;base64,SU1H";
const RESULT: &str = "zoomed";
const USER_TEXT: &str = "Look";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Chat,
    Ollama,
    CohereV2,
    DashScope,
    Responses,
    Anthropic,
    Bedrock,
    Gemini,
    Interactions,
    CohereV1,
    LangChainDict,
    LangChainDumpd,
    LangChainFlat,
    AiModel,
    AiUi,
    AiUiV4,
    OpenTelemetry,
    ShareGpt,
    SillyTavern,
}

use Shape::*;

impl Shape {
    pub fn get_format(self) -> RequestFormat {
        match self {
            Chat | Ollama | CohereV2 => RequestFormat::OpenAiChat,
            DashScope => RequestFormat::DashScope,
            Responses => RequestFormat::OpenAiResponses,
            Anthropic => RequestFormat::Anthropic,
            Bedrock => RequestFormat::Bedrock,
            Gemini => RequestFormat::Gemini,
            Interactions => RequestFormat::GeminiInteractions,
            CohereV1 => RequestFormat::CohereV1,
            LangChainDict | LangChainDumpd | LangChainFlat => RequestFormat::LangChain,
            AiModel => RequestFormat::AiSdkModel,
            AiUi | AiUiV4 => RequestFormat::AiSdkUi,
            OpenTelemetry => RequestFormat::OpenTelemetry,
            ShareGpt => RequestFormat::ShareGpt,
            SillyTavern => RequestFormat::SillyTavern,
        }
    }

    pub fn encode_conversation(self, events: &[Event]) -> Vec<Value> {
        let messages = events.iter().enumerate().flat_map(|(index, event)| match event {
            Event::System if self == Gemini => vec![],
            Event::System if index == 0 && matches!(self, Anthropic | Bedrock) => vec![],
            Event::System => {
                vec![self.encode_message("system", vec![self.encode_text("Be kind.")])]
            }
            Event::User { has_image } => vec![self.encode_user_message(*has_image)],
            Event::Reply(reply) => self.encode_reply(reply, index, Vec::new()),
            Event::ToolExchange(exchange) => self.encode_exchange(exchange, index),
        });
        messages.collect()
    }

    fn encode_text(self, text: &str) -> Value {
        match self {
            DashScope | Bedrock | Gemini => json!({"text": text}),
            Responses => json!({"type": "input_text", "text": text}),
            OpenTelemetry => json!({"type": "text", "content": text}),
            _ => json!({"type": "text", "text": text}),
        }
    }

    fn encode_image(self) -> Value {
        match self {
            DashScope => json!({"image": IMAGE_URL}),
            Responses => json!({"type": "input_image", "image_url": IMAGE_URL, "detail": "auto"}),
            Anthropic => {
                json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": IMAGE_DATA}})
            }
            Bedrock => json!({"image": {"format": "png", "source": {"bytes": IMAGE_DATA}}}),
            Gemini => json!({"inlineData": {"mimeType": "image/png", "data": IMAGE_DATA}}),
            Interactions => json!({"type": "image", "mime_type": "image/png", "data": IMAGE_DATA}),
            LangChainDict | LangChainDumpd | LangChainFlat => {
                json!({"type": "image", "url": IMAGE_URL})
            }
            AiModel => json!({"type": "image", "image": IMAGE_URL}),
            AiUi => json!({"type": "file", "mediaType": "image/png", "url": IMAGE_URL}),
            OpenTelemetry => json!({"type": "blob", "modality": "image", "content": IMAGE_DATA}),
            _ => json!({"type": "image_url", "image_url": {"url": IMAGE_URL}}),
        }
    }

    /// `role` is a role of OpenAI's chat API.
    fn encode_message(self, role: &str, parts: Vec<Value>) -> Value {
        let role_index =
            ["system", "user", "assistant", "tool"].iter().position(|name| *name == role);
        let select_name = |names: [&'static str; 4]| names[role_index.unwrap()];
        let text_parts = parts.iter().filter(|part| part["type"] == "text");
        let text = Vec::from_iter(text_parts.filter_map(|part| part["text"].as_str())).join("\n");
        let langchain_type = select_name(["system", "human", "ai", "tool"]);
        match self {
            Chat | CohereV2 | DashScope if parts.is_empty() => json!({"role": role}),
            Ollama => json!({"role": role, "content": text}),
            Gemini => json!({"role": select_name(["", "user", "model", "user"]), "parts": parts}),
            Anthropic | Bedrock => json!({"role": role.replace("tool", "user"), "content": parts}),
            Interactions => {
                json!({"type": select_name(["system_input", "user_input", "model_output", ""]), "content": parts})
            }
            CohereV1 => {
                json!({"role": select_name(["SYSTEM", "USER", "CHATBOT", "TOOL"]), "message": text})
            }
            LangChainDict => json!({"type": langchain_type, "data": {"content": parts}}),
            LangChainFlat => json!({"type": langchain_type, "content": parts}),
            LangChainDumpd => {
                let class_name =
                    select_name(["SystemMessage", "HumanMessage", "AIMessage", "ToolMessage"]);
                json!({"lc": 1, "type": "constructor", "id": ["langchain_core", "messages", class_name], "kwargs": {"content": parts}})
            }
            AiUi => json!({"id": "m", "role": role, "parts": parts}),
            AiUiV4 => json!({"id": "m", "role": role, "content": text, "parts": parts}),
            OpenTelemetry => json!({"role": role, "parts": parts}),
            ShareGpt => {
                json!({"from": select_name(["system", "human", "gpt", "observation"]), "value": text})
            }
            SillyTavern => {
                json!({"is_user": role == "user", "is_system": role == "system", "mes": text, "swipe_id": 0, "swipes": [text]})
            }
            _ => json!({"role": role, "content": parts}),
        }
    }

    fn set_field(self, mut message: Value, key: &str, value: Value) -> Value {
        match self {
            LangChainDict => message["data"][key] = value,
            LangChainDumpd => message["kwargs"][key] = value,
            _ => message[key] = value,
        }
        message
    }

    fn encode_user_message(self, has_image: bool) -> Value {
        let message = self.encode_message("user", vec![self.encode_text(USER_TEXT)]);
        match self {
            _ if !has_image => message,
            Ollama => self.set_field(message, "images", json!([IMAGE_DATA])),
            AiUiV4 => {
                let files = json!([{"contentType": "image/png", "url": IMAGE_URL}]);
                self.set_field(message, "experimental_attachments", files)
            }
            _ => {
                self.encode_message("user", vec![self.encode_text(USER_TEXT), self.encode_image()])
            }
        }
    }

    fn encode_reasoning(self, index: usize) -> Option<Value> {
        Some(match self {
            Responses => json!({"type": "reasoning", "id": format!("rs_{index}"), "summary": []}),
            Interactions => json!({"type": "thought", "signature": format!("s{index}")}),
            Anthropic => json!({"type": "thinking", "thinking": "Let me think.", "signature": "s"}),
            Bedrock => json!({"reasoningContent": {"reasoningText": {"text": "Let me think."}}}),
            Gemini => json!({"thought": true, "text": "Let me think."}),
            LangChainDict | LangChainDumpd => {
                json!({"type": "reasoning", "reasoning": "Let me think."})
            }
            AiModel | AiUi => json!({"type": "reasoning", "text": "Let me think."}),
            OpenTelemetry => json!({"type": "reasoning", "content": "Let me think."}),
            _ => return None,
        })
    }

    fn encode_server_tool(self, index: usize) -> Vec<Value> {
        let id = format!("zoom_{index}");
        match self {
            Responses => {
                vec![
                    json!({"type": "web_search_call", "id": id, "status": "completed", "action": {"type": "search", "query": "q"}}),
                ]
            }
            Interactions => vec![
                json!({"type": "google_search_call", "id": id, "arguments": {}}),
                json!({"type": "google_search_result", "call_id": id, "result": []}),
            ],
            Anthropic => vec![
                json!({"type": "server_tool_use", "id": id, "name": "web_search", "input": {}}),
                json!({"type": "web_search_tool_result", "tool_use_id": id, "content": []}),
            ],
            Gemini => vec![
                json!({"executableCode": {"language": "PYTHON", "code": "zoom()"}}),
                json!({"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": RESULT}}),
            ],
            LangChainDict => vec![
                json!({"type": "server_tool_call", "id": id, "name": "zoom", "args": {}}),
                json!({"type": "server_tool_result", "tool_call_id": id, "status": "success"}),
            ],
            _ => Vec::new(),
        }
    }

    /// `calls` are parts, or items in a format of items.
    fn encode_reply(self, reply: &Reply, index: usize, calls: Vec<Value>) -> Vec<Value> {
        let mut parts =
            Vec::from_iter(self.encode_reasoning(index).filter(|_| reply.has_reasoning));
        parts.extend(self.encode_server_tool(index).into_iter().filter(|_| reply.has_server_tool));
        let annotate = |text: &str, end_index: usize, part_type: &str| {
            let citation = json!({"type": "url_citation", "start_index": 0, "end_index": end_index, "url": "u", "title": "t"});
            json!({"type": part_type, "text": text, "annotations": [citation]})
        };
        let mut texts = Vec::from_iter(reply.texts.iter().map(|text| match self {
            Responses => annotate(text, text.chars().count(), "output_text"),
            Interactions => annotate(text, text.len(), "text"),
            _ => self.encode_text(text),
        }));
        match (self, texts.last_mut().filter(|_| reply.has_cache_marker)) {
            (Anthropic | Chat, Some(last)) => last["cache_control"] = json!({"type": "ephemeral"}),
            (Bedrock, Some(_)) => texts.push(json!({"cachePoint": {"type": "default"}})),
            (AiUi | AiUiV4, _) => parts.insert(0, json!({"type": "step-start"})),
            _ => {}
        }
        if !matches!(self, Responses | Interactions) {
            return vec![self.encode_message("assistant", [parts, texts, calls].concat())];
        }
        parts.extend((!texts.is_empty()).then(|| match self {
            Responses => {
                json!({"type": "message", "id": format!("msg_{index}"), "status": "completed", "role": "assistant", "content": texts})
            }
            _ => self.encode_message("assistant", texts),
        }));
        [parts, calls].concat()
    }

    /// Returns a call and its result, each a part, an item, a message or an element of a list.
    fn encode_call(self, exchange: &ToolExchange, id: &str) -> (Value, Value) {
        let mut output = vec![self.encode_text(RESULT)];
        output.extend(exchange.has_image.then(|| self.encode_image()));
        let function =
            json!({"id": id, "type": "function", "function": {"name": "zoom", "arguments": "{}"}});
        let media = json!({"type": "media", "mediaType": "image/png", "data": IMAGE_DATA});
        let ai_output = match exchange.has_image {
            true => json!({"type": "content", "value": [media]}),
            false => json!({"type": "text", "value": RESULT}),
        };
        match self {
            Responses => encode_responses_call(exchange.call_kind, id, output),
            Anthropic => (
                json!({"type": "tool_use", "id": id, "name": "zoom", "input": {}}),
                json!({"type": "tool_result", "tool_use_id": id, "content": output}),
            ),
            Bedrock => (
                json!({"toolUse": {"toolUseId": id, "name": "zoom", "input": {}}}),
                json!({"toolResult": {"toolUseId": id, "content": output}}),
            ),
            Gemini => (
                json!({"functionCall": {"name": "zoom", "args": {}}, "thoughtSignature": "c2ln"}),
                json!({"functionResponse": {"name": "zoom", "response": {"output": RESULT}, "parts": output[1..]}}),
            ),
            Interactions => (
                json!({"type": "function_call", "id": id, "name": "zoom", "arguments": {}}),
                json!({"type": "function_result", "call_id": id, "result": output}),
            ),
            CohereV1 => (
                json!({"name": "zoom", "parameters": {}}),
                json!({"call": {"name": "zoom", "parameters": {}}, "outputs": [{"text": RESULT}]}),
            ),
            LangChainDict | LangChainDumpd | LangChainFlat => (
                json!({"type": "tool_call", "id": id, "name": "zoom", "args": {}}),
                self.set_field(self.encode_message("tool", output), "tool_call_id", id.into()),
            ),
            AiModel => (
                json!({"type": "tool-call", "toolCallId": id, "toolName": "zoom", "input": {}}),
                json!({"type": "tool-result", "toolCallId": id, "toolName": "zoom", "output": ai_output}),
            ),
            AiUi => (
                json!({"type": "tool-zoom", "toolCallId": id, "state": "output-available", "output": ai_output}),
                Value::Null,
            ),
            AiUiV4 => {
                let invocation = json!({"toolCallId": id, "toolName": "zoom", "state": "result", "result": RESULT});
                (json!({"type": "tool-invocation", "toolInvocation": invocation}), invocation)
            }
            OpenTelemetry => (
                json!({"type": "tool_call", "id": id, "name": "zoom"}),
                json!({"type": "tool_call_response", "id": id, "response": RESULT}),
            ),
            _ => (function, json!({"role": "tool", "tool_call_id": id, "content": RESULT})),
        }
    }

    fn encode_exchange(self, exchange: &ToolExchange, index: usize) -> Vec<Value> {
        let ids = (0..exchange.call_count).map(|number| format!("zoom_{index}_{number}"));
        let (calls, mut results): (Vec<_>, Vec<_>) =
            ids.map(|id| self.encode_call(exchange, &id)).unzip();
        let encode_reply =
            |calls: &[Value]| self.encode_reply(&exchange.reply, index, calls.to_vec());
        let encode_listed_calls = |key: &str, parts: &[Value]| {
            vec![self.set_field(encode_reply(parts).remove(0), key, calls.clone().into())]
        };
        let user_message = self.encode_user_message(false);
        let mut messages = match self {
            SillyTavern => return Vec::new(),
            // A UI message holds the calls and their results, so the user speaks next.
            AiUi => return [encode_reply(&calls), vec![user_message]].concat(),
            AiUiV4 => {
                let reply = self.set_field(
                    encode_reply(&calls).remove(0),
                    "toolInvocations",
                    results.into(),
                );
                return vec![reply, user_message];
            }
            Anthropic | Bedrock | Gemini => {
                results.extend(exchange.has_user_text.then(|| self.encode_text(USER_TEXT)));
                return [encode_reply(&calls), vec![self.encode_message("tool", results)]].concat();
            }
            ShareGpt => vec![
                json!({"from": "function_call", "value": r#"{"name": "zoom"}"#}),
                json!({"from": "observation", "value": RESULT}),
            ],
            Responses | Interactions => [encode_reply(&calls), results].concat(),
            AiModel | OpenTelemetry => {
                [encode_reply(&calls), vec![self.encode_message("tool", results)]].concat()
            }
            CohereV1 => {
                let results = json!({"role": "TOOL", "tool_results": results});
                [encode_listed_calls("tool_calls", &[]), vec![results]].concat()
            }
            LangChainDict => [encode_listed_calls("tool_calls", &calls), results].concat(),
            LangChainFlat => [encode_listed_calls("invalid_tool_calls", &[]), results].concat(),
            _ => [encode_listed_calls("tool_calls", &[]), results].concat(),
        };
        if self == CohereV2 {
            messages[0]["tool_plan"] = "I will zoom in.".into();
        }
        messages.extend(exchange.has_user_text.then_some(user_message));
        messages
    }
}

fn encode_responses_call(kind: usize, id: &str, output: Vec<Value>) -> (Value, Value) {
    let (mut call, mut result) = match kind % 6 {
        0 => (
            json!({"type": "computer_call", "action": {"type": "screenshot"}, "pending_safety_checks": [], "status": "completed"}),
            json!({"type": "computer_call_output", "output": {"type": "computer_screenshot", "image_url": IMAGE_URL}}),
        ),
        1 => (
            json!({"type": "custom_tool_call", "name": "zoom", "input": "in"}),
            json!({"type": "custom_tool_call_output", "output": output}),
        ),
        2 => (
            json!({"type": "shell_call", "action": {"commands": ["zoom"]}}),
            json!({"type": "shell_call_output", "output": []}),
        ),
        3 => {
            return (
                json!({"type": "mcp_approval_request", "id": id, "name": "zoom", "arguments": "{}", "server_label": "s"}),
                json!({"type": "mcp_approval_response", "approval_request_id": id, "approve": true}),
            );
        }
        _ => (
            json!({"type": "function_call", "name": "zoom", "arguments": "{}"}),
            json!({"type": "function_call_output", "output": output}),
        ),
    };
    (call["id"], call["call_id"], result["call_id"]) =
        (format!("item_{id}").into(), id.into(), id.into());
    (call, result)
}
