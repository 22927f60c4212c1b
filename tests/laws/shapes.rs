//! The view of a history is the same in every provider's message shape, and keeps that shape.

use std::borrow::Cow;

use echoguard::{Guard, Images, Message, Switched, ViewOptions};
use proptest::prelude::*;
use proptest::sample::select;
use rstest::rstest;
use serde_json::{Value, json};

use crate::harness::check_property;

const TOOL_RESULT: &str = "Zoomed";
const REPLIES: [&str; 3] = [
    "What a day.",
    "Screen comment: The kite is over the dunes. Screen comment: A gull took your sandwich.",
    "屏幕搭话：",
];

#[derive(Debug, Clone, Copy, PartialEq)]
enum Shape {
    OpenAi,
    Anthropic,
    Gemini,
    Responses,
    Ollama,
    LangChain,
}

/// A message that is independent of any provider's shape.
#[derive(Debug, Clone)]
struct NeutralMessage {
    role: String,
    /// `Some` is a text part, and `None` is an image.
    parts: Vec<Option<String>>,
    has_tool_call: bool,
}

impl NeutralMessage {
    fn new(role: &str, text: &str) -> Self {
        Self { role: role.into(), parts: vec![Some(text.into())], has_tool_call: false }
    }

    fn split_reply(self) -> Vec<Self> {
        if self.role != "assistant" {
            return vec![self];
        }
        self.parts.iter().map(|part| Self { parts: vec![part.clone()], ..self.clone() }).collect()
    }

    fn from_openai(message: &Value) -> Self {
        let parts = message["content"].as_array().into_iter().flatten();
        Self {
            role: message["role"].as_str().unwrap().into(),
            parts: parts.map(|part| part["text"].as_str().map(String::from)).collect(),
            has_tool_call: message.get("tool_calls").is_some(),
        }
    }
}

impl Shape {
    fn encode_part(self, role: &str, text: Option<&str>) -> Value {
        match (self, text) {
            (Self::Gemini, Some(text)) => json!({"text": text}),
            (Self::Gemini, None) => json!({"inlineData": {"mimeType": "image/png"}}),
            (Self::Responses, Some(text)) if role == "assistant" => {
                json!({"type": "output_text", "text": text})
            }
            (Self::Responses, Some(text)) => json!({"type": "input_text", "text": text}),
            (Self::Responses, None) => json!({"type": "input_image"}),
            (Self::Anthropic, None) => json!({"type": "image"}),
            (_, Some(text)) => json!({"type": "text", "text": text}),
            (_, None) => json!({"type": "image_url"}),
        }
    }

    fn encode_tool_result(self) -> Value {
        match self {
            Self::OpenAi | Self::Ollama => {
                json!({"role": "tool", "tool_call_id": "c", "content": TOOL_RESULT})
            }
            Self::Anthropic => {
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": TOOL_RESULT}]})
            }
            Self::Gemini => {
                json!({"role": "user", "parts": [{"functionResponse": {"name": "zoom", "response": TOOL_RESULT}}]})
            }
            Self::Responses => {
                json!({"type": "function_call_output", "call_id": "c", "output": TOOL_RESULT})
            }
            Self::LangChain => {
                json!({"type": "tool", "data": {"tool_call_id": "c", "content": TOOL_RESULT}})
            }
        }
    }

    fn encode_message(self, neutral: &NeutralMessage) -> Value {
        let role = &*neutral.role;
        let parts = Value::from_iter(
            neutral.parts.iter().map(|text| self.encode_part(role, text.as_deref())),
        );
        match self {
            Self::OpenAi | Self::Anthropic => json!({"role": role, "content": parts}),
            Self::Gemini => json!({"role": role.replace("assistant", "model"), "parts": parts}),
            // `type` is optional on a user message.
            Self::Responses if role == "user" => json!({"role": role, "content": parts}),
            Self::Responses => json!({"type": "message", "role": role, "content": parts}),
            Self::LangChain => {
                json!({"type": role.replace("assistant", "ai").replace("user", "human"), "data": {"content": parts}})
            }
            Self::Ollama => {
                let texts = Vec::from_iter(neutral.parts.iter().flatten().cloned());
                let mut message = json!({"role": role, "content": texts.join("\n\n")});
                if neutral.parts.contains(&None) {
                    message["images"] = json!(["AAAA"]);
                }
                message
            }
        }
    }

    fn add_tool_call(self, mut message: Value) -> Vec<Value> {
        let tool_calls = json!([{"id": "c", "function": {"name": "zoom"}}]);
        let push_part = |parts: &mut Value, part| parts.as_array_mut().unwrap().push(part);
        match self {
            Self::OpenAi | Self::Ollama => message["tool_calls"] = tool_calls,
            Self::LangChain => message["data"]["tool_calls"] = tool_calls,
            Self::Anthropic => push_part(
                &mut message["content"],
                json!({"type": "tool_use", "id": "c", "name": "zoom"}),
            ),
            Self::Gemini => {
                push_part(&mut message["parts"], json!({"functionCall": {"name": "zoom"}}))
            }
            Self::Responses => {
                return vec![
                    message,
                    json!({"type": "function_call", "call_id": "c", "name": "zoom"}),
                ];
            }
        }
        vec![message]
    }

    fn encode_history(self, history: &[NeutralMessage]) -> Vec<Value> {
        let items = history.iter().flat_map(|neutral| match neutral {
            _ if neutral.role == "tool" => vec![self.encode_tool_result()],
            NeutralMessage { has_tool_call: true, .. } => {
                self.add_tool_call(self.encode_message(neutral))
            }
            _ => vec![self.encode_message(neutral)],
        });
        items.collect()
    }
}

/// Generates rounds of a user message with an optional image, an optional tool call, and a reply.
fn generate_histories() -> impl Strategy<Value = Vec<NeutralMessage>> {
    // A reply next to a tool result must stay non-empty after cleaning. Shapes that send results
    // as user messages would keep it as `…`, and the other shapes would remove it.
    let select_nonempty_reply = || select(&REPLIES[..2]);
    let replies = prop_oneof![
        (Just(None), select(&REPLIES)),
        (select_nonempty_reply().prop_map(Some), select_nonempty_reply())
    ];
    let round = (any::<bool>(), replies);
    prop::collection::vec(round, 0..5).prop_map(|rounds| {
        let mut history = vec![NeutralMessage::new("system", "Be kind.")];
        for (has_image, (tool_call_text, reply)) in rounds {
            let mut question = NeutralMessage::new("user", "Look");
            question.parts.extend(has_image.then_some(None));
            history.push(question);
            if let Some(text) = tool_call_text {
                history.extend([
                    NeutralMessage {
                        has_tool_call: true,
                        ..NeutralMessage::new("assistant", text)
                    },
                    NeutralMessage::new("tool", TOOL_RESULT),
                ]);
            }
            history.push(NeutralMessage::new("assistant", reply));
        }
        history.push(NeutralMessage::new("user", "And now?"));
        history
    })
}

fn generate_view_options() -> impl Strategy<Value = ViewOptions> {
    let choices = (prop::option::of(1..150usize), any::<bool>(), any::<bool>());
    choices.prop_map(|(budget, is_switched, limits_images)| ViewOptions {
        budget,
        switched: is_switched.then(Switched::default),
        images: limits_images.then(|| Images { depth: 2, grace: 0, ..Images::default() }),
        ..ViewOptions::default()
    })
}

#[rstest]
fn produces_same_view_in_every_shape(
    #[values(Shape::Anthropic, Shape::Gemini, Shape::Responses, Shape::Ollama, Shape::LangChain)]
    shape: Shape,
) {
    let guard = Guard::default();
    check_property(200, (generate_histories(), generate_view_options()), |(history, options)| {
        let compute_view = |shape: Shape| {
            let stored = shape.encode_history(&history);
            Vec::from_iter(
                guard.view(&stored, &options).unwrap().messages.into_iter().map(Cow::into_owned),
            )
        };
        let mut expected =
            Vec::from_iter(compute_view(Shape::OpenAi).iter().map(NeutralMessage::from_openai));
        if shape == Shape::Responses {
            // Roles need not alternate among items, so replies are not merged.
            expected = expected.into_iter().flat_map(NeutralMessage::split_reply).collect();
        }
        assert_eq!(compute_view(shape), shape.encode_history(&expected));
    });
}

/// Constraints that are specific to one provider.
#[rstest]
#[case::gemini_requires_signed_parts(
    json!({"role": "model", "parts": [{"text": REPLIES[2], "thoughtSignature": "s"}, {"text": REPLIES[2]}]}),
    json!({"role": "model", "parts": [{"text": "", "thoughtSignature": "s"}]})
)]
#[case::langchain_has_no_null_content(
    json!({"type": "ai", "data": {"content": REPLIES[2], "tool_calls": [{"name": "zoom"}]}}),
    json!({"type": "ai", "data": {"content": "", "tool_calls": [{"name": "zoom"}]}})
)]
#[case::anthropic_has_images_in_results(
    json!({"role": "user", "content": [{"type": "tool_result", "content": [{"type": "image"}, {"type": "image"}]}]}),
    json!({"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "[An image was here: Gulls]"}]}]})
)]
fn keeps_edited_message_valid_for_provider(#[case] stored: Value, #[case] expected: Value) {
    let captions = (Message::new(&stored).count_images() > 0).then(|| (0, Some("Gulls".into())));
    let images = Images { depth: 2, captions: captions.into_iter().collect(), ..Images::default() };
    let options = ViewOptions { images: Some(images), ..ViewOptions::default() };
    let history = [stored, json!({"role": "user", "content": [{"type": "image"}]})];
    assert_eq!(*Guard::default().view(&history, &options).unwrap().messages[0], expected);
}
