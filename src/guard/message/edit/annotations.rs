//! Keeps the annotations and citations of a reply consistent with its text and their sources.

use std::ops::Range;

use serde_json::{Value, json};

use crate::guard::message::provider::get_elements;
use crate::guard::message::providers::langchain::get_fields_mut;

/// The keys of an annotation's start and end offset: OpenAI's and Gemini's, Cohere's, and the single
/// offset of OpenAI's file citations.
const OFFSET_KEYS: [[&str; 2]; 3] =
    [["start_index", "end_index"], ["start", "end"], ["index", "index"]];

/// The lists of annotations on a message's fields or on a text part.
pub const ANNOTATION_KEYS: [&str; 2] = ["annotations", "citations"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OffsetUnit {
    Byte,
    Char,
}

/// Converts offsets in a text to offsets in what an edit keeps of it.
pub struct OffsetMap {
    /// Each kept span, with the total length of the spans before it.
    spans: Vec<(Range<usize>, usize)>,
}

impl OffsetMap {
    /// `kept_spans` are sorted byte ranges of `text`.
    pub fn new(text: &str, kept_spans: &[Range<usize>], unit: OffsetUnit) -> Self {
        let measure = |span: Range<usize>| match unit {
            OffsetUnit::Byte => span.len(),
            OffsetUnit::Char => text[span].chars().count(),
        };
        let (mut byte_end, mut end, mut kept_length) = (0, 0, 0);
        let spans = kept_spans.iter().filter(|span| !span.is_empty()).map(|span| {
            let start = end + measure(byte_end..span.start);
            (byte_end, end) = (span.end, start + measure(span.clone()));
            let entry = (start..end, kept_length);
            kept_length += end - start;
            entry
        });
        Self { spans: spans.collect() }
    }

    fn convert_offset(&self, offset: usize) -> usize {
        let count = self.spans.partition_point(|(span, _)| span.start < offset);
        let last = self.spans[..count].last();
        last.map_or(0, |(span, kept_length)| kept_length + offset.min(span.end) - span.start)
    }

    /// Updates the offsets of `annotation`. Returns false if all the text that it covered was removed.
    pub fn update_annotation(&self, annotation: &mut Value) -> bool {
        // OpenAI's chat API nests the offsets.
        let is_nested = annotation["url_citation"].is_object();
        let fields = if is_nested { &mut annotation["url_citation"] } else { annotation };
        let Some([start_key, end_key]) =
            OFFSET_KEYS.into_iter().find(|[_, key]| fields[key].is_u64())
        else {
            return true;
        };
        let [start, end] =
            [start_key, end_key].map(|key| fields[key].as_u64().unwrap_or(0) as usize);
        let [new_start, new_end] = [start, end].map(|offset| self.convert_offset(offset));
        for (key, offset) in [(start_key, new_start), (end_key, new_end)] {
            if fields[key].is_u64() {
                fields[key] = offset.into();
            }
        }
        new_start < new_end || start >= end
    }
}

/// Removes the citations of `message`, which refer to tool results and documents in the request.
pub fn remove_citations(message: &mut Value) {
    let fields = get_fields_mut(message);
    let remove_list = |value: &mut Value| {
        value.as_object_mut().map(|fields| fields.shift_remove("citations"));
    };
    remove_list(fields);
    let Some(Value::Array(parts)) = fields.get_mut("content") else { return };
    for part in std::mem::take(parts) {
        match part.get("citationsContent") {
            Some(cited) => {
                let texts = get_elements(&cited["content"]).iter();
                parts.extend(texts.map(|content| json!({"text": content["text"]})));
            }
            None => parts.push(part),
        }
    }
    parts.iter_mut().for_each(remove_list);
}

/// Whether `remove_citations` would change `fields`.
pub fn has_citations(fields: &Value) -> bool {
    let has_list = |value: &Value| {
        !get_elements(&value["citations"]).is_empty() || value.get("citationsContent").is_some()
    };
    has_list(fields) || get_elements(&fields["content"]).iter().any(has_list)
}
