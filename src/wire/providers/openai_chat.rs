//! OpenAI's Chat Completions API, and compatible servers.

use serde_json::{Map, Value};

use crate::wire::builder::{ChoiceBuilder, PartKey, ResponseBuilder};
use crate::wire::chat_text::may_contain_chat;
use crate::wire::choice::Execution;
use crate::wire::failure::Failure;
use crate::wire::json::{extract_answer_text, get_str, has_value, iter_indexed};
use crate::wire::provider::{EventKind, Provider};

pub(super) struct OpenAiChat;

impl Provider for OpenAiChat {
    fn get_name(&self) -> &'static str {
        "OpenAI chat"
    }

    fn matches_event(&self, event: &Value) -> bool {
        // Other formats have `choices` too, such as a data set of multiple-choice questions.
        let is_foreign = |choice: &Value| {
            ["delta", "message", "text"].iter().all(|key| choice.get(key).is_none())
                && (choice.is_string() || may_contain_chat(choice))
        };
        event["choices"].as_array().is_some_and(|choices| !choices.iter().any(is_foreign))
    }

    fn classify_event(&self, event: &Value) -> EventKind {
        let choice = &event["choices"][0];
        let is_chunk = event["object"] == "chat.completion.chunk" || choice["delta"].is_object();
        let has_only_role = |delta: &Map<String, Value>| {
            delta.iter().filter(|(_, field)| has_value(field)).map(|(key, _)| key).eq(["role"])
        };
        if !is_chunk && choice["message"].is_object() {
            EventKind::Body
        } else if choice["delta"].as_object().is_some_and(has_only_role)
            && !has_value(&choice["finish_reason"])
            && event["id"].is_string()
        {
            EventKind::Start
        } else {
            EventKind::Delta
        }
    }

    fn get_response_id<'a>(&self, event: &'a Value) -> &'a Value {
        &event["id"]
    }

    fn parse_body(&self, body: &Value, response: &mut ResponseBuilder) {
        self.parse_event(body, response);
        // Some servers leave `finish_reason` empty, but a complete body was not interrupted.
        for (index, _) in iter_indexed(&body["choices"]) {
            response.get_choice(index).set_default_execution(Execution::Completed);
        }
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        for (index, choice) in iter_indexed(&event["choices"]) {
            parse_choice(choice, response.get_choice(index));
        }
    }
}

fn parse_choice(choice: &Value, builder: &mut ChoiceBuilder) {
    let (delta, message) = (&choice["delta"], &choice["message"]);
    // The legacy Completions API uses `text`, whether streamed or not.
    let delta_text = extract_message_text(delta, delta.get("content").unwrap_or(&choice["text"]));
    builder.append_delta(PartKey::FIRST, &delta_text);
    let message_text = extract_message_text(message, &message["content"]);
    // Some servers copy each delta into `message`.
    if message_text != delta_text {
        builder.set_full_text(PartKey::FIRST, &message_text);
    }
    builder.record_refusal(&delta["refusal"]);
    builder.record_refusal(&message["refusal"]);
    if let Some(failure) = Failure::from_event(choice, None) {
        builder.record_failure(failure);
    }
    builder.record_finish_reason(&choice["finish_reason"]);
}

/// Returns the answer text in `content`, or else the transcript of the audio in `message`.
fn extract_message_text(message: &Value, content: &Value) -> String {
    let text = extract_answer_text(content);
    if text.is_empty() { get_str(&message["audio"]["transcript"]).to_owned() } else { text }
}
