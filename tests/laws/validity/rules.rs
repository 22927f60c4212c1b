//! `law.valid` detects each defect, and only in the formats that reject it.

use echoguard::spec::{CheckResult, RequestFormat, RequestFormat::*};
use rstest::rstest;
use serde_json::{Value, json};

fn build_message(role: &str) -> Value {
    json!({"role": role, "content": "Hi"})
}

/// Expands each string of `list` to a message with that role.
fn build_messages(list: &Value) -> Vec<Value> {
    let elements = list.as_array().unwrap().iter();
    elements.map(|element| element.as_str().map_or(element.clone(), build_message)).collect()
}

#[rstest]
#[case(OpenAiChat, json!(["user"]), json!(["user", "assistant"]), Some("an ending"))]
#[case(OpenAiChat, json!(["user"]), json!(["user", "user"]), Some("two consecutive user"))]
#[case(OpenAiChat, json!(["user"]), json!(["assistant", "assistant", "user"]), Some("two consecutive assistant"))]
#[case(OpenAiChat, json!(["user", "assistant", "assistant"]), json!(["user", "assistant", "assistant"]), None)]
#[case(OpenAiChat, json!(["user"]), json!(["user", "tool"]), Some("an unmatched"))]
#[case(OpenAiChat, json!(["user"]), json!([{"role": "user", "content": " "}]), Some("empty text"))]
#[case(OpenAiChat, json!(["user"]),
    json!([{"role": "assistant", "tool_calls": [{"id": "c"}]}, "user", {"role": "tool", "tool_call_id": "c"}]), Some("directly follow"))]
#[case(OpenAiChat, json!(["user", "system", "assistant", "user"]), json!(["system", "user"]), None)]
#[case(Anthropic, json!(["user", "system", "assistant", "user"]), json!(["system", "user"]), Some("a first message"))]
#[case(Anthropic, json!(["user"]), json!(["user", "system", "user"]), Some("a system message"))]
#[case(Anthropic, json!(["user"]),
    json!(["user", {"role": "assistant", "content": [{"type": "thinking"}]}, "user"]), Some("ends in reasoning"))]
#[case(Anthropic, json!(["user", "assistant"]), json!(["user", {"role": "assistant", "content": "Hi "}]), Some("whitespace"))]
#[case(Bedrock, json!([{"role": "user", "content": [{"text": "Hi"}]}]),
    json!([{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]), Some("shape"))]
#[case(Gemini, json!([{"role": "user", "parts": [{"text": "Hi"}]}]), json!(["user"]), Some("shape"))]
#[case(OpenAiResponses, json!(["user"]), json!([{"type": "reasoning", "id": "rs_1"}, "user"]), Some("a reasoning item"))]
#[case(OpenAiResponses,
    json!([{"type": "reasoning", "id": "rs_1"}, {"id": "msg_1", "role": "assistant", "content": "Hi"}, "user"]),
    json!([{"id": "msg_1", "role": "assistant", "content": "Hi"}, "user"]), Some("a reasoning item"))]
#[case(OpenAiResponses, json!([{"type": "function_call_output", "call_id": "c"}]), json!(["user"]), Some("the provider stores"))]
#[case(OpenAiResponses, json!(["user"]),
    json!([{"role": "assistant", "content": [{"type": "output_text", "text": "é", "annotations": [{"end_index": 2}]}]}, "user"]), Some("an annotation"))]
fn detects_defect(
    #[case] format: RequestFormat,
    #[case] history: Value,
    #[case] view: Value,
    #[case] expected_defect: Option<&str>,
) {
    match (
        format.check_validity(&build_messages(&history), &build_messages(&view)),
        expected_defect,
    ) {
        (CheckResult::Failed(fault), Some(defect)) => {
            assert!(fault.message.contains(defect), "{fault:?}")
        }
        (result, _) => assert_eq!((result, expected_defect), (CheckResult::Passed, None)),
    }
}

#[rstest]
#[case(json!(["user", "system", "assistant"]), OpenAiChat)]
#[case(json!([{"role": "user", "content": [{"type": "extension"}]}]), OpenAiChat)]
#[case(json!([{"role": "assistant", "content": [{"type": "tool_use", "id": "c"}]}]), Anthropic)]
#[case(json!([{"role": "model", "parts": [{"text": "Hi"}]}]), Gemini)]
fn applies_chat_rules_unless_history_has_other_format(
    #[case] history: Value,
    #[case] expected: RequestFormat,
) {
    assert_eq!(RequestFormat::from_history(&build_messages(&history)), expected);
}
