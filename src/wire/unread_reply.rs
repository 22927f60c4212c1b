//! Detects a reply that a record has outside both its message list and its response.

use std::collections::HashSet;

use serde_json::Value;

use super::chat_text::contains_sentence;
use super::history::History;
use super::json::{get_elements, get_str, iter_fields};
use super::logged_response::is_response_field;
use crate::guard::{Message, Role, is_message};

/// Substrings of the keys under which a sentence is likely to be a reply.
const REPLY_KEY_WORDS: [&str; 6] =
    ["assistant", "reply", "answer", "chosen", "rejected", "generat"];

/// Whether the record of `history` has such a reply, as preference data does. A copy of a message
/// in `history`, which proxies log, does not count.
pub(super) fn has_unread_reply(history: &History) -> bool {
    let mut replies = Vec::new();
    for envelope in history.list_envelopes() {
        collect_replies(envelope, &mut replies);
        let has_reply_text = |(key, field): (&str, &Value)| {
            let is_reply_key =
                REPLY_KEY_WORDS.iter().any(|word| key.contains(word)) && !key.contains("prompt");
            is_reply_key && !is_response_field(key, field) && contains_sentence(get_str(field))
        };
        if iter_fields(envelope).any(has_reply_text) {
            return true;
        }
    }
    if replies.is_empty() {
        return false;
    }
    let texts: HashSet<_> =
        history.get_messages().iter().map(|message| Message::new(message).text()).collect();
    replies.iter().map(Message::text).any(|text| !text.is_empty() && !texts.contains(&text))
}

fn collect_replies<'a>(value: &'a Value, replies: &mut Vec<Message<'a>>) {
    let fields = iter_fields(value).filter(|(key, field)| !is_response_field(key, field));
    for child in fields.map(|(_, field)| field).chain(get_elements(value)) {
        if child.is_object() && is_message(child) {
            replies.extend(
                Some(Message::new(child)).filter(|message| message.role() == Role::Assistant),
            );
        } else {
            collect_replies(child, replies);
        }
    }
}
