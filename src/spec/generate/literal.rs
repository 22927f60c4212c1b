//! The literal input format: plain text that a fuzzer can seed from the corpus and mutate with a
//! dictionary.
//!
//! The input starts with [`PREFIX`]. A delimiter from U+0001 to U+0004 starts each event of a turn
//! or each message of a history, and determines its kind.

use std::borrow::Cow;

use serde_json::Value;

use super::random::ENDINGS;
use crate::guard::{Message, Role, Source};
use crate::spec::case::{Conversation, Step};
use crate::spec::messages::{
    add_source, build_assistant_message, build_text_part, build_user_message,
};
use crate::spec::protocol::{Event, TurnRequest};

/// The first byte of literal input. Any other input is a sequence of generator choices.
const PREFIX: u8 = b'=';

// Delimiters in a turn. The other two delimiters start a new chunk.
const TOOL_BOUNDARY: char = '\u{1}';
const RETRY_BOUNDARY: char = '\u{2}';

// Delimiters in a history.
const USER_MESSAGE: char = '\u{1}';
const ASSISTANT_MESSAGE: char = '\u{2}';
const PROACTIVE_MESSAGE: char = '\u{3}';
const TEXT_PART: char = '\u{4}';

const MAX_CONVERSATION_FIELDS: usize = 12;

/// Returns the text after [`PREFIX`], or `None` if `bytes` is not literal input.
pub fn strip_prefix(bytes: &[u8]) -> Option<Cow<'_, str>> {
    bytes.strip_prefix(&[PREFIX]).map(String::from_utf8_lossy)
}

pub fn add_prefix(text: &str) -> Vec<u8> {
    [&[PREFIX], text.as_bytes()].concat()
}

fn is_delimiter(character: char) -> bool {
    (USER_MESSAGE..=TEXT_PART).contains(&character)
}

/// Yields each field with the delimiter before it, which is `first_delimiter` for the first field.
fn split_fields(text: &str, first_delimiter: char) -> impl Iterator<Item = (char, &str)> {
    let delimiters = text.chars().filter(|&character| is_delimiter(character));
    [first_delimiter].into_iter().chain(delimiters).zip(text.split(is_delimiter))
}

pub fn decode_turn(text: &str) -> TurnRequest {
    let mut events = Vec::new();
    for (delimiter, chunk) in split_fields(text, TEXT_PART) {
        match delimiter {
            TOOL_BOUNDARY => events.push(Event::TOOL),
            RETRY_BOUNDARY => events.push(Event::RETRY),
            _ => {}
        }
        events.push(Event::Text(chunk.to_owned()));
    }
    // The byte length selects the ending: `stop` if it is even, and any of the four if it is odd.
    let ending_index =
        if text.len().is_multiple_of(2) { 0 } else { text.len() / 2 % ENDINGS.len() };
    TurnRequest { events, end: ENDINGS[ending_index], ..TurnRequest::from_text("") }
}

pub fn encode_turn(request: &TurnRequest) -> String {
    let encode_event = |event: &Event| match event.text() {
        Some(chunk) => chunk.to_owned(),
        None if *event == Event::TOOL => TOOL_BOUNDARY.to_string(),
        None => RETRY_BOUNDARY.to_string(),
    };
    request.events.iter().map(encode_event).collect()
}

pub fn decode_history(text: &str) -> Vec<Value> {
    let mut messages: Vec<Value> = Vec::new();
    for (delimiter, field) in split_fields(text, ASSISTANT_MESSAGE) {
        match (delimiter, messages.last_mut()) {
            (TEXT_PART, Some(last)) => {
                last["content"] =
                    Message::new(last).iter_texts().chain([field]).map(build_text_part).collect();
            }
            (USER_MESSAGE, _) => messages.push(build_user_message(field)),
            (PROACTIVE_MESSAGE, _) => {
                messages.push(add_source(build_assistant_message(field), "proactive"));
            }
            _ => messages.push(build_assistant_message(field)),
        }
    }
    messages
}

pub fn encode_history(messages: &[Value]) -> String {
    let encode_message = |message: Message<'_>| {
        let delimiter = match (message.role(), message.get_source()) {
            (Role::Assistant, Some(Source::Proactive)) => PROACTIVE_MESSAGE,
            (Role::Assistant, _) => ASSISTANT_MESSAGE,
            _ => USER_MESSAGE,
        };
        let texts: Vec<_> = message.iter_texts().collect();
        format!("{delimiter}{}", texts.join(&TEXT_PART.to_string()))
    };
    messages.iter().map(Message::new).map(encode_message).collect()
}

/// Decodes a history as a conversation: each user message starts a step, and the fields after it
/// become the text that the model adds in that step.
pub fn decode_conversation(text: &str) -> Conversation {
    let mut steps = vec![Step { ask: "Hi".to_owned(), ..Step::default() }];
    for (delimiter, field) in split_fields(text, ASSISTANT_MESSAGE).take(MAX_CONVERSATION_FIELDS) {
        match steps.last_mut().filter(|_| delimiter != USER_MESSAGE) {
            Some(step) => step.adds += field,
            None => steps.push(Step { ask: field.to_owned(), ..Step::default() }),
        }
    }
    Conversation { messages: Vec::new(), steps }
}
