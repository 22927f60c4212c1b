//! `Guard::view_json`: it agrees with `Guard::view`, and copies everything else byte for byte.

use echoguard::{Error, Guard, ViewOptions};
use rstest::rstest;
use serde_json::{Value, json};

const LABELLED: &str = r#"{"role":"assistant","content":"Screen comment: Hi"}"#;
const LEAK: &str = r#"{"role": "assistant", "content": "<|im_end|>"}"#;
const USER: &str = r#"{ "content": "caf\u00e9", "role": "user" }"#;

fn expand_messages(template: &str) -> String {
    template.replace("LABELLED", LABELLED).replace("LEAK", LEAK).replace("USER", USER)
}

#[rstest]
#[case::unchanged(r#"{"seed": 1e400, "messages": [ USER ] , "n": 0.10}"#, None)]
#[case::empty_list("[ ]", None)]
#[case::prompt(r#"{"input": "Screen comment: Hi"}"#, None)]
#[case::edited(
    r#"{"input": [USER, LABELLED]}"#,
    Some(r#"{"input": [USER, {"role":"assistant","content":"Hi"}]}"#)
)]
#[case::preferred_key(
    r#"{"input": 1, "messages": [LEAK]}"#,
    Some(r#"{"input": 1, "messages": []}"#)
)]
#[case::first_removed("[LEAK, LEAK,\r\nUSER]", Some("[USER]"))]
#[case::last_removed("[USER, LEAK, LEAK ]", Some("[USER ]"))]
#[case::placeholder(
    "[USER,LEAK,LEAK,USER]",
    Some(r#"[USER,{"role": "assistant", "content": "…"},USER]"#)
)]
#[case::byte_order_mark("\u{feff}[USER]", Some("[USER]"))]
#[case::numbers_in_edited_message(
    r#"[{"role": "assistant", "id": 123456789012345678901234567890, "content": [{"type": "text", "text": "<|im_end|>"}, {"type": "tool_use", "id": "a", "name": "f", "input": {"x": 0.10}}]}]"#,
    Some(r#"[{"role":"assistant","id":123456789012345678901234567890,"content":[{"type": "tool_use", "id": "a", "name": "f", "input": {"x": 0.10}}]}]"#)
)]
fn edits_only_changed_messages(#[case] request: &str, #[case] expected: Option<&str>) {
    let (expected, request) =
        (expand_messages(expected.unwrap_or(request)), expand_messages(request));
    assert_eq!(Guard::default().view_json(&request, None).unwrap().body, expected);
}

#[rstest]
#[case::truncated("{\"messages\": [\nUSER", "line 2")]
#[case::trailing_comma("[USER,]", "trailing comma")]
#[case::trailing_text("[USER] x", "trailing characters")]
#[case::no_list(r#"{"prompt": "Hi"}"#, "expected a list of messages")]
#[case::text_for_list(r#"{"messages": "Hi"}"#, "expected a list of messages")]
#[case::array_for_message(r#"[["assistant", "Hi"]]"#, "message 0")]
fn rejects_invalid_request(#[case] request: &str, #[case] cause: &str) {
    let message =
        Guard::default().view_json(&expand_messages(request), None).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

/// Returns the histories in the JSON `value` of a corpus file.
fn collect_histories(value: &Value) -> Vec<&Vec<Value>> {
    match value {
        Value::Array(elements) => elements.iter().flat_map(collect_histories).collect(),
        Value::Object(fields) => match fields.get("messages").and_then(Value::as_array) {
            Some(messages) => vec![messages],
            None => fields.values().flat_map(collect_histories).collect(),
        },
        _ => Vec::new(),
    }
}

#[test]
fn agrees_with_view_on_corpus() {
    let (guard, mut changed_count) = (Guard::default().include_observations(true), 0);
    let entries = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus")).unwrap();
    let files = entries.flat_map(|entry| std::fs::read_dir(entry.unwrap().path())).flatten();
    for path in files.map(|entry| entry.unwrap().path()) {
        let cases: Value = std::fs::read_to_string(&path).unwrap().parse().unwrap();
        for messages in collect_histories(&cases) {
            let request = format!("{:#}", json!({"messages": messages}));
            let expected: Result<_, Error> =
                guard.view(messages, &ViewOptions::default()).map(|view| {
                    changed_count += usize::from(json!(view.messages) != json!(messages));
                    (json!({"messages": view.messages}), view.granted, view.findings)
                });
            let actual = guard.view_json(&request, None);
            let actual =
                actual.map(|view| (view.body.parse().unwrap(), view.granted, view.findings));
            assert_eq!(actual, expected, "{request}");
        }
    }
    assert!(changed_count > 100, "only {changed_count} histories were changed");
}
