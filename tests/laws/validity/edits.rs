//! Edits that only one provider's shape needs.

use echoguard::{Error, Guard, Images, Switched, ViewOptions};
use rstest::rstest;
use serde_json::{Value, json};

/// The label has 16 characters, and the deleted label of `LABELLED_ZH` has 5 characters in 15 bytes.
const LABELLED: &str = "Screen comment: See the wiki.";
const LABELLED_ZH: &str = "屏幕搭话：看 wiki";
const LABEL: &str = "Screen comment:";

fn compute_view(history: &Value, options: ViewOptions) -> Result<Value, Error> {
    let view = Guard::default().view(history.as_array().unwrap(), &options)?;
    Ok(json!(view.messages))
}

fn build_switched_options() -> ViewOptions {
    ViewOptions { switched: Some(Switched::default()), ..ViewOptions::default() }
}

fn build_budget_options() -> ViewOptions {
    ViewOptions { budget: Some(1), ..ViewOptions::default() }
}

#[rstest]
#[case::responses_counts_characters(
    json!({"role": "assistant", "content": [{"type": "output_text", "text": LABELLED_ZH,
        "annotations": [{"start_index": 0, "end_index": 4}, {"start_index": 7, "end_index": 11}, {"index": 11}]}]}),
    json!({"role": "assistant", "content": [{"type": "output_text", "text": "看 wiki",
        "annotations": [{"start_index": 2, "end_index": 6}, {"index": 6}]}]})
)]
#[case::interactions_counts_bytes(
    json!({"type": "model_output", "content": [{"type": "text", "text": LABELLED_ZH, "annotations": [{"start_index": 19, "end_index": 23}]}]}),
    json!({"type": "model_output", "content": [{"type": "text", "text": "看 wiki", "annotations": [{"start_index": 4, "end_index": 8}]}]})
)]
#[case::chat_nests_offsets(
    json!({"role": "assistant", "content": LABELLED, "annotations": [{"url_citation": {"start_index": 24, "end_index": 28}}]}),
    json!({"role": "assistant", "content": "See the wiki.", "annotations": [{"url_citation": {"start_index": 8, "end_index": 12}}]})
)]
#[case::cohere_cites_part_and_text(
    json!({"role": "assistant", "content": [{"type": "text", "text": LABEL}, {"type": "text", "text": LABELLED}],
        "citations": [{"start": 7, "end": 19, "text": "comment: See", "content_index": 1}]}),
    json!({"role": "assistant", "content": [{"type": "text", "text": "See the wiki."}],
        "citations": [{"start": 0, "end": 3, "text": "See", "content_index": 0}]})
)]
#[case::cache_marker_moves_to_next_part(
    json!({"role": "assistant", "content": [{"type": "text", "text": LABEL, "cache_control": {}}, {"type": "tool_use"}]}),
    json!({"role": "assistant", "content": [{"type": "tool_use", "cache_control": {}}]})
)]
#[case::bedrock_cache_point_needs_content(
    json!({"role": "assistant", "content": [{"text": LABEL}, {"cachePoint": {}}]}),
    json!({"role": "assistant", "content": [{"text": "…"}, {"cachePoint": {}}]})
)]
#[case::bedrock_cited_text(
    json!({"role": "assistant", "content": [{"citationsContent": {"content": [{"text": LABELLED}]}}]}),
    json!({"role": "assistant", "content": [{"citationsContent": {"content": [{"text": "See the wiki."}]}}]})
)]
#[case::reply_does_not_end_in_thinking(
    json!({"role": "assistant", "content": [{"type": "text", "text": "Hi."}, {"type": "thinking"}, {"type": "text", "text": LABEL}]}),
    json!({"role": "assistant", "content": [{"type": "text", "text": "Hi."}, {"type": "thinking"}, {"type": "text", "text": "…"}]})
)]
#[case::ui_message_without_text_part(
    json!({"role": "assistant", "parts": [{"type": "step-start"}], "content": LABELLED}),
    json!({"role": "assistant", "parts": [{"type": "step-start"}], "content": "See the wiki."})
)]
#[case::emptied_ui_message_keeps_call(
    json!({"role": "assistant", "parts": [{"type": "tool-invocation", "toolInvocation": {}}], "content": LABEL}),
    json!({"role": "assistant", "parts": [{"type": "tool-invocation", "toolInvocation": {}}], "content": ""})
)]
fn cleans_reply(#[case] stored: Value, #[case] expected: Value) {
    assert_eq!(compute_view(&json!([stored]), ViewOptions::default()), Ok(json!([expected])));
}

#[rstest]
#[case::chat_audio(json!([{"role": "user", "content": [{"type": "input_audio"}]}]), "/0/content/1/type", "text")]
#[case::bare_interactions_parts(json!([{"type": "text", "text": "Hi"}]), "/1/type", "text")]
#[case::sharegpt(json!([{"from": "gpt", "value": "Hi"}]), "/1/from", "human")]
fn adds_note_in_own_shape(#[case] history: Value, #[case] pointer: &str, #[case] expected: &str) {
    assert_eq!(
        compute_view(&history, build_switched_options()).unwrap().pointer(pointer),
        Some(&json!(expected))
    );
}

#[rstest]
#[case(json!({"type": "function_call_output", "call_id": "c", "output": "sunny"}))]
#[case(json!({"type": "mcp_approval_response", "approval_request_id": "c", "approve": true}))]
#[case(json!({"type": "function_result", "call_id": "c", "result": "sunny"}))]
fn keeps_result_of_stored_call_or_refuses(#[case] result: Value) {
    let history = json!([result, {"role": "assistant", "content": "Sunny."}, {"role": "user", "content": "Thanks"}]);
    assert_eq!(compute_view(&history, build_switched_options()), Err(Error::StoredCall(0)));
    let view = compute_view(&history, build_budget_options()).unwrap();
    assert_eq!((&view[0], &view[1]["role"]), (&result, &json!("user")));
}

#[test]
fn removes_references_to_call_and_its_reasoning() {
    let history = json!([
        {"role": "user", "content": "Weather?"}, {"id": "rs_1"}, {"type": "item_reference", "id": "fc_1"},
        {"type": "function_call_output", "call_id": "c", "output": "sunny"},
        {"id": "rs_2"}, {"id": "msg_1"}, {"role": "user", "content": "Thanks"},
    ]);
    let view = compute_view(&history, build_switched_options()).unwrap();
    assert_eq!(view.as_array().unwrap()[..3], [0, 4, 5].map(|index| history[index].clone()));
}

#[test]
fn detaches_message_item_from_removed_call() {
    let history = json!([
        {"type": "reasoning", "id": "rs_1"}, {"type": "web_search_call", "id": "ws_1"},
        {"type": "message", "id": "msg_1", "status": "completed", "role": "assistant", "content": [{"type": "output_text", "text": "None."}]},
    ]);
    let view = compute_view(&history, build_switched_options()).unwrap();
    assert_eq!(view[0], json!({"type": "message", "role": "assistant", "content": "None."}));
}

#[test]
fn starts_no_round_between_call_and_result() {
    let history = json!([
        {"role": "user", "content": "Weather?"}, {"type": "function_call", "call_id": "c"},
        {"role": "user", "content": "Hurry"}, {"type": "function_call_output", "call_id": "c", "output": "sunny"},
    ]);
    assert_eq!(compute_view(&history, build_budget_options()), Ok(history));
}

#[rstest]
#[case::search_result(build_switched_options(), json!({"type": "tool_result", "tool_use_id": "c"}), false)]
#[case::document(build_budget_options(), json!({"type": "document"}), false)]
#[case::no_source_lost(build_budget_options(), json!({"type": "image"}), true)]
fn removes_citations_with_their_source(
    #[case] options: ViewOptions,
    #[case] part: Value,
    #[case] is_kept: bool,
) {
    let history = json!([
        {"role": "user", "content": [part, {"type": "text", "text": "Read it"}]},
        {"role": "assistant", "content": "Done."}, {"role": "user", "content": "Quote it"},
        {"role": "assistant", "content": [{"type": "text", "text": "Here.", "citations": [{"document_index": 0}]}]},
    ]);
    assert_eq!(compute_view(&history, options).unwrap().to_string().contains("citations"), is_kept);
}

#[test]
fn replaces_reference_to_removed_gemini_image() {
    let image = json!({"inlineData": {"mimeType": "image/png", "displayName": "a.png"}});
    let result =
        json!({"functionResponse": {"response": {"picture": {"$ref": "a.png"}}, "parts": [image]}});
    let history = json!([{"role": "user", "parts": [result]}, {"role": "user", "parts": [image]}]);
    let images = Images { depth: 2, captions: [(0, Some("Gulls".into()))].into(), grace: 0 };
    let view =
        compute_view(&history, ViewOptions { images: Some(images), ..ViewOptions::default() });
    let caption = "[An image was here: Gulls]";
    let expected = json!({"response": {"picture": caption, "removed_image": caption}});
    assert_eq!(view.unwrap()[0]["parts"], json!([{"functionResponse": expected}]));
}

#[test]
fn merges_long_tool_loop() {
    let exchange = [
        json!({"role": "assistant", "content": [{"type": "text", "text": "Wait."}, {"type": "tool_use", "id": "c"}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c"}]}),
    ];
    let history = Value::from_iter(exchange.iter().cycle().take(40_000).cloned());
    let view = compute_view(&history, build_switched_options()).unwrap();
    assert_eq!(view[0]["content"].as_array().unwrap().len(), 20_000);
}
