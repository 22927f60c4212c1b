//! Replaces the text of a reply.

use std::ops::Range;

use serde_json::Value;

use super::annotations::{ANNOTATION_KEYS, OffsetMap, OffsetUnit};
use super::content::{PLACEHOLDER, edit_content, remove_parts};
use crate::guard::message::create::create_text_part;
use crate::guard::message::parsed::Message;
use crate::guard::message::part;
use crate::guard::message::provider::get_elements;
use crate::guard::message::providers::langchain::get_fields_mut;

/// What is left of one text part.
pub struct TextEdit {
    pub text: String,
    /// The byte ranges of the stored text that `text` consists of.
    pub kept_spans: Vec<Range<usize>>,
}

/// Applies each of `edits` to the text part with its index. A part left with only whitespace is
/// removed. Returns whether no content is left, in which case the text is [`PLACEHOLDER`].
pub fn replace_texts(message: &mut Value, edits: Vec<Option<TextEdit>>) -> bool {
    if Message::new(message).has_other_keys() {
        update_message_annotations(message, &edits);
    }
    let unit = if message["type"] == "model_output" { OffsetUnit::Byte } else { OffsetUnit::Char };
    let mut edits = edits.into_iter();
    let mut apply_edit = |part: &mut Value| {
        let Some(edit) = part::get_text(part).and_then(|_| edits.next()).flatten() else {
            return false;
        };
        let is_blank = edit.text.trim().is_empty();
        if !get_elements(&part["annotations"]).is_empty() {
            let kept_spans = if is_blank { &[][..] } else { &edit.kept_spans };
            let map = OffsetMap::new(part::get_text(part).unwrap_or_default(), kept_spans, unit);
            if let Value::Array(annotations) = &mut part["annotations"] {
                annotations.retain_mut(|annotation| map.update_annotation(annotation) && !is_blank);
            }
        }
        part::set_text(part, if is_blank { String::new() } else { edit.text });
        is_blank && !part::is_signed(part)
    };
    let (mut is_removed, mut placeholder, mut is_string_blank) = (Vec::new(), None, false);
    edit_content(message, |content| match content {
        Value::Array(parts) => {
            is_removed = parts.iter_mut().map(apply_edit).collect();
            placeholder =
                is_removed.iter().rposition(|&flag| flag).map(|index| parts[index].clone());
        }
        text => is_string_blank = apply_edit(text),
    });
    if is_string_blank {
        placeholder = Some(create_text_part(&Message::new(message), ""));
    }
    placeholder.is_some_and(|mut placeholder| {
        part::set_text(&mut placeholder, PLACEHOLDER.to_owned());
        remove_parts(message, &is_removed, placeholder)
    })
}

/// Updates the annotations that a message lists beside its content. They refer to its first text part,
/// or in Cohere's API to the part with the index `content_index`.
fn update_message_annotations(message: &mut Value, edits: &[Option<TextEdit>]) {
    let parsed = Message::new(message);
    if ANNOTATION_KEYS.iter().all(|key| get_elements(&parsed.get_fields()[key]).is_empty()) {
        return;
    }
    let (mut edits, mut kept_count) = (edits.iter(), 0);
    let parts = match parsed.get_content() {
        Value::Array(parts) => parts,
        text => std::slice::from_ref(text),
    };
    let first_text_index = parts.iter().position(|part| part::get_text(part).is_some());
    // For each part that stays, its new index and, if it is edited, the edit.
    let targets = parts.iter().map(|part| {
        let edit = part::get_text(part).and_then(|text| Some((text, edits.next()?.as_ref()?)));
        if edit.is_some_and(|(_, edit)| edit.text.trim().is_empty()) {
            return None;
        }
        kept_count += 1;
        let edit = edit.map(|(text, edit)| {
            (
                OffsetMap::new(text, &edit.kept_spans, OffsetUnit::Char),
                Vec::from_iter(edit.text.chars()),
            )
        });
        Some((kept_count - 1, edit))
    });
    let targets: Vec<_> = targets.collect();
    let update_annotation = |annotation: &mut Value| {
        let stated_index = annotation["content_index"].as_u64().map(|index| index as usize);
        let Some(target) = stated_index.or(first_text_index).and_then(|index| targets.get(index))
        else {
            return true;
        };
        let Some((new_index, edit)) = target else { return !annotation.is_object() };
        if stated_index.is_some() {
            annotation["content_index"] = (*new_index).into();
        }
        let Some((map, chars)) = edit else { return true };
        let is_kept = map.update_annotation(annotation);
        // Cohere repeats the cited text.
        if let (Some(start), Some(end)) = (annotation["start"].as_u64(), annotation["end"].as_u64())
            && let Some(cited) = chars.get(start as usize..end as usize)
            && let Some(Value::String(text)) = annotation.get_mut("text")
            && cited.len() < text.chars().count()
        {
            *text = cited.iter().collect();
        }
        is_kept
    };
    for key in ANNOTATION_KEYS {
        if let Some(Value::Array(annotations)) = get_fields_mut(message).get_mut(key) {
            annotations.retain_mut(update_annotation);
        }
    }
}
