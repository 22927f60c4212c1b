//! `law.untouched`: the fields that a view must preserve.

use serde_json::{Value, json};

use crate::guard::{Message, Role};
use crate::spec::messages::{self, is_equivalent_json, strip_source};
use crate::spec::verdict::{CheckResult, Fault};

const CACHE_MARKER_KEY: &str = "cache_control";

/// The parts of a message that a view must not change.
struct PreservedFields {
    /// The message without `dialog_source` and, if it is from the assistant, without its content.
    message: Value,
    /// The parts of an assistant message, with `text` cleared. A view may remove any text part.
    parts: Vec<Value>,
}

impl PreservedFields {
    fn from_message(original: &Value) -> Self {
        let mut message = strip_source(original);
        let is_assistant = Message::new(original).role() == Role::Assistant;
        let assistant_fields = message.as_object_mut().filter(|_| is_assistant);
        let content = assistant_fields.and_then(|fields| fields.shift_remove("content"));
        let mut parts = match content {
            Some(Value::Array(parts)) => parts,
            _ => Vec::new(),
        };
        // The view itself inserts `…` where an emptied reply must stay.
        parts.retain(|part| !is_text_part(part) || part["text"] != "…");
        for part in parts.iter_mut().filter(|part| is_text_part(part)) {
            part["text"] = json!("");
        }
        Self { message, parts }
    }

    /// Whether `self` equals `original`, except for the changes that follow from removing text.
    fn matches_original(&self, original: &Self) -> bool {
        let text_parts = || original.parts.iter().filter(|part| is_text_part(part));
        let matches_part = |part: &Value, original_part: &Value| {
            // A part may receive the cache marker of a removed text part.
            let mut part = part.clone();
            if original_part[CACHE_MARKER_KEY].is_null()
                && text_parts().any(|other| {
                    other[CACHE_MARKER_KEY].is_object()
                        && is_equivalent_json(&other[CACHE_MARKER_KEY], &part[CACHE_MARKER_KEY])
                })
            {
                part[CACHE_MARKER_KEY] = Value::Null;
                if original_part.get(CACHE_MARKER_KEY).is_none() {
                    part.as_object_mut().map(|fields| fields.shift_remove(CACHE_MARKER_KEY));
                }
            }
            matches_apart_from_offsets(&part, original_part)
        };
        let matches_parts = |is_text: bool| {
            let [parts, mut original_parts] = [self, original].map(|fields| {
                fields.parts.iter().filter(move |part| is_text_part(part) == is_text)
            });
            (is_text || parts.clone().count() == original_parts.clone().count())
                && parts
                    .into_iter()
                    .all(|part| original_parts.any(|other| matches_part(part, other)))
        };
        let matches_fields = match Message::new(&original.message).role() {
            Role::Assistant => matches_apart_from_offsets(&self.message, &original.message),
            _ => is_equivalent_json(&self.message, &original.message),
        };
        matches_fields && matches_parts(true) && matches_parts(false)
    }
}

fn is_text_part(part: &Value) -> bool {
    part["type"] == "text"
}

/// Whether `value` equals `original`, except that annotations with offsets may be changed or removed.
fn matches_apart_from_offsets(value: &Value, original: &Value) -> bool {
    let has_offset = |annotation: &Value| {
        let fields = annotation.get("url_citation").unwrap_or(annotation);
        ["end_index", "end", "index"].iter().any(|key| fields[key].is_u64())
    };
    let [value, original] = [value, original].map(|value| {
        let mut value = value.clone();
        for key in ["annotations", "citations"] {
            if let Some(Value::Array(annotations)) = value.get_mut(key) {
                annotations.retain(|annotation| !has_offset(annotation));
            }
        }
        value
    });
    is_equivalent_json(&value, &original)
}

/// Checks that `view` changes only assistant text and `dialog_source`, and that it removes only
/// assistant messages whose content is all text.
pub fn check_preserved_fields(history: &[Value], view: &[Value]) -> CheckResult {
    let mut view_fields = view.iter().map(PreservedFields::from_message).peekable();
    let preserves_history = history.iter().all(|value| {
        let (message, original) = (Message::new(value), PreservedFields::from_message(value));
        let is_removable = message.role() == Role::Assistant
            && message.get_tool_calls().is_empty()
            && original.parts.iter().all(is_text_part);
        view_fields.next_if(|fields| fields.matches_original(&original)).is_some() || is_removable
    });
    let adds_messages = view_fields.next().is_some();
    CheckResult::from_condition(preserves_history && !adds_messages, || {
        Fault::from_diff(
            "the view changed something other than assistant text and `dialog_source`",
            format_preserved_fields(history),
            format_preserved_fields(view),
        )
    })
}

fn format_preserved_fields(values: &[Value]) -> String {
    let fields = values.iter().map(|value| {
        let PreservedFields { mut message, mut parts } = PreservedFields::from_message(value);
        parts.retain(|part| !is_text_part(part));
        if !parts.is_empty() {
            message["content"] = parts.into();
        }
        message
    });
    messages::format_json_lines(&fields.collect::<Vec<_>>())
}
