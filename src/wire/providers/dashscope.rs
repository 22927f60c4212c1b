//! DashScope's native API, with `result_format` set to `message` or `text`. Unless the request sets
//! `incremental_output`, each event of a stream repeats all earlier text.

use serde_json::Value;

use crate::wire::builder::{PartKey, ResponseBuilder};
use crate::wire::json::{extract_answer_text, get_str, has_value, iter_indexed};
use crate::wire::provider::{EventKind, Provider};

pub(super) struct DashScope;

impl Provider for DashScope {
    fn get_name(&self) -> &'static str {
        "DashScope"
    }

    fn matches_event(&self, event: &Value) -> bool {
        let output = &event["output"];
        let has_text = output["text"].is_string()
            && (output.get("finish_reason").is_some() || event["request_id"].is_string());
        // A log may store OpenAI's response, which has an `object` or `id`, under `output`.
        let is_openai = output.get("object").is_some() || output.get("id").is_some();
        has_text || (output["choices"][0]["message"].is_object() && !is_openai)
    }

    fn classify_event(&self, _event: &Value) -> EventKind {
        // A body and a chunk have the same shape.
        EventKind::Delta
    }

    fn get_response_id<'a>(&self, event: &'a Value) -> &'a Value {
        &event["request_id"]
    }

    fn parse_event(&self, event: &Value, response: &mut ResponseBuilder) {
        let output = &event["output"];
        if !has_value(&output["choices"]) {
            let builder = response.get_choice(0);
            builder.append_delta_or_snapshot(PartKey::FIRST, get_str(&output["text"]));
            builder.record_finish_reason(&output["finish_reason"]);
        }
        for (index, choice) in iter_indexed(&output["choices"]) {
            let builder = response.get_choice(index);
            let text = extract_answer_text(&choice["message"]["content"]);
            builder.append_delta_or_snapshot(PartKey::FIRST, &text);
            builder.record_finish_reason(&choice["finish_reason"]);
        }
    }
}
