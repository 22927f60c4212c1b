//! Decides whether data in an unknown format may contain chat text. If so, it is an error not to
//! have read it.

use serde_json::Value;

use super::json::{decode_embedded_json, get_str, iter_fields};

/// Substrings of keys under which any phrase may be chat text.
const CHAT_KEY_WORDS: [&str; 20] = [
    "answer",
    "assistant",
    "bot",
    "chat",
    "completion",
    "content",
    "conversation",
    "dialog",
    "history",
    "human",
    "input",
    "message",
    "output",
    "prompt",
    "question",
    "reply",
    "response",
    "text",
    "turn",
    "utterance",
];
/// Keys whose values are never chat text.
const METADATA_KEYS: [&str; 9] = [
    "description",
    "headers",
    "cookies",
    "comment",
    "statusText",
    "status",
    "error",
    "tools",
    "response_format",
];
/// Keys that name the API of a logged call.
const ENDPOINT_KEYS: [&str; 9] = [
    "url",
    "uri",
    "path",
    "endpoint",
    "call_type",
    "object",
    "type",
    "model",
    "gen_ai.operation.name",
];
/// Substrings that identify an API other than chat.
const OTHER_ENDPOINT_WORDS: [&str; 9] = [
    "embed",
    "moderation",
    "rerank",
    "transcription",
    "/audio/",
    "speech",
    "tts",
    "/images/",
    "image_generation",
];
const MIN_SENTENCE_WORDS: usize = 4;
const MIN_UNPUNCTUATED_WORDS: usize = 10;

/// Whether `value` has a sentence anywhere, or a phrase under a key that chats use.
pub(super) fn may_contain_chat(value: &Value) -> bool {
    search_value(value, false)
}

/// Like [`may_contain_chat`], for the field `key` of an object.
pub(super) fn may_field_contain_chat(key: &str, field: &Value) -> bool {
    search_field(key, field, false)
}

fn search_value(value: &Value, is_under_chat_key: bool) -> bool {
    match value {
        Value::String(text) => match decode_embedded_json(value) {
            Some(decoded) => search_value(&decoded, is_under_chat_key),
            None => contains_sentence(text) || (is_under_chat_key && count_words(text) > 1),
        },
        Value::Array(elements) => {
            elements.iter().any(|element| search_value(element, is_under_chat_key))
        }
        Value::Object(fields) => {
            // In the line of an application log, `message` is a status text such as "server started".
            let is_log_line =
                ["level", "levelname", "severity"].iter().any(|key| fields.contains_key(*key));
            value["role"] == "assistant"
                || iter_fields(value).any(|(key, field)| match key {
                    "message" if is_log_line => search_value(field, false),
                    _ => search_field(key, field, is_under_chat_key),
                })
        }
        _ => false,
    }
}

fn search_field(key: &str, field: &Value, is_under_chat_key: bool) -> bool {
    let lowercase_key = key.to_ascii_lowercase();
    let is_chat_key = CHAT_KEY_WORDS.iter().any(|word| lowercase_key.contains(word));
    !METADATA_KEYS.contains(&key)
        && !lowercase_key.ends_with("type")
        && search_value(field, is_chat_key || is_under_chat_key)
}

/// Whether a line of `text` is a sentence, as opposed to a name, an identifier or a status text.
pub(crate) fn contains_sentence(text: &str) -> bool {
    text.lines().any(|line| {
        let has_terminator = line.contains(['。', '！', '？'])
            || line.split_whitespace().any(|word| word.ends_with(['.', '!', '?']));
        count_words(line)
            >= if has_terminator { MIN_SENTENCE_WORDS } else { MIN_UNPUNCTUATED_WORDS }
    })
}

/// Counts alphabetic words. Two ideographs or kana count as one word.
fn count_words(text: &str) -> usize {
    let is_word = |word: &&str| {
        let word = word.trim_matches(|character: char| !character.is_alphanumeric());
        !word.is_empty()
            && word.chars().all(|character| character.is_alphabetic() || "'’-".contains(character))
    };
    let ideographs = text.chars().filter(|character| ('\u{3040}'..='\u{9fff}').contains(character));
    text.split_whitespace().filter(is_word).count() + ideographs.count() / 2
}

/// Whether `record` is a call of an API other than chat, such as embeddings.
pub(super) fn is_other_endpoint(record: &Value) -> bool {
    let names_other_endpoint = |key: &&str| {
        let name = get_str(&record[key]).to_ascii_lowercase();
        OTHER_ENDPOINT_WORDS.iter().any(|word| name.contains(word))
    };
    // Only embeddings and moderation take a list of strings as `input`.
    let has_text_list = record["model"].is_string() && record["input"][0].is_string();
    ENDPOINT_KEYS.iter().any(names_other_endpoint)
        || has_text_list
        || record.get("encoding_format").is_some()
        || record["data"][0].get("embedding").is_some()
        || ["request", "body", "parsed_body", "attributes", "response"].iter().any(|key| {
            let field = &record[key];
            field.is_object() && is_other_endpoint(field)
                || (*key == "body"
                    && decode_embedded_json(field).is_some_and(|body| is_other_endpoint(&body)))
        })
}
