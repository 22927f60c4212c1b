//! Tests the response and history parsers on small inputs in each provider's format.
#![cfg(feature = "spec")]

use std::error::Error;

use echoguard::wire::Execution::{Completed, Failed, Truncated};
use echoguard::wire::{
    Choice, Execution, FailureClass, FormatError, History, find_histories, parse_history,
    parse_response,
};
use proptest::prelude::*;
use rstest::rstest;
use serde_json::{Value, json};

fn format_json_lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

fn format_sse(events: &[Value]) -> String {
    events.iter().map(|event| format!("data: {event}\n\n")).collect()
}

fn parse_single_choice(text: &str) -> Choice {
    let [choice] = parse_response(text).unwrap().choices.try_into().unwrap();
    choice
}

fn build_chat_chunk(content: impl Into<Value>, finish_reason: Option<&str>) -> Value {
    json!({"choices": [{"index": 0, "delta": {"content": content.into()}, "finish_reason": finish_reason}]})
}

fn build_responses_delta(output_index: u64, text: &str) -> Value {
    json!({"type": "response.output_text.delta", "output_index": output_index, "content_index": 0, "delta": text})
}

fn build_responses_output(text: &str) -> Value {
    json!([{"type": "reasoning", "content": [{"type": "reasoning_text", "text": "hm"}]},
           {"type": "message", "content": [{"type": "output_text", "text": text}]}])
}

fn build_responses_completed(text: &str) -> Value {
    json!({"type": "response.completed", "response": {"output": build_responses_output(text)}})
}

fn build_anthropic_delta(delta_type: &str, text: &str) -> Value {
    json!({"type": "content_block_delta", "index": 1, "delta": {"type": delta_type, "text": text}})
}

fn build_anthropic_stop(reason: &str) -> Value {
    json!({"type": "message_delta", "delta": {"stop_reason": reason}})
}

fn build_gemini_chunk(text: &str, finish_reason: Option<&str>) -> Value {
    let parts = json!([{"text": "hm", "thought": true}, {"text": text}]);
    json!({"candidates": [{"content": {"parts": parts}, "finishReason": finish_reason}]})
}

fn build_dashscope_chunk(text: &str, finish_reason: &str) -> Value {
    json!({"output": {"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]}})
}

fn build_ollama_chunk(text: &str, done: bool) -> Value {
    json!({"message": {"content": text, "thinking": "hm"}, "done": done})
}

#[rstest]
#[case::chat(vec![json!({"choices": []}), build_chat_chunk(Value::Null, None), build_chat_chunk("你", Some("")), build_chat_chunk("好", Some("stop"))], Completed)]
#[case::chat_parts(vec![build_chat_chunk(json!([{"type": "thinking", "text": "hm"}, {"type": "text", "text": "你好"}]), Some("tool_calls"))], Completed)]
#[case::chat_then_body(vec![build_chat_chunk("你好", Some("stop")), json!({"choices": [{"message": {"content": "你好"}, "finish_reason": "stop"}]})], Completed)]
#[case::chat_body(vec![json!({"choices": [{"message": {"content": "你好", "reasoning": "hm"}, "finish_reason": "length"}], "error": null})], Truncated)]
#[case::chat_unfinished(vec![build_chat_chunk("你好", None)], Truncated)]
#[case::chat_filtered(vec![build_chat_chunk("你好", Some("content_filter"))], Failed)]
#[case::chat_error_after_length(vec![build_chat_chunk("你好", Some("length")), json!({"error": {"code": 400}})], Failed)]
#[case::batch(vec![json!({"response": {"status_code": 200, "body": build_chat_chunk("你好", Some("stop"))}})], Completed)]
#[case::responses(vec![build_responses_delta(1, "你"), build_responses_delta(1, "好"), build_responses_completed("你好")], Completed)]
#[case::responses_renumbered(vec![build_responses_delta(0, "你好"), build_responses_completed("你好")], Completed)]
#[case::responses_without_deltas(vec![build_responses_completed("你好")], Completed)]
#[case::responses_flat_error(vec![build_responses_delta(0, "你好"), json!({"type": "error", "code": "server_error"})], Failed)]
#[case::responses_body(vec![json!({"object": "response", "status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": build_responses_output("你好")})], Truncated)]
#[case::anthropic(vec![build_anthropic_delta("thinking_delta", "hm"), build_anthropic_delta("text_delta", "你好"), build_anthropic_stop("tool_use")], Completed)]
#[case::anthropic_refusal(vec![build_anthropic_delta("text_delta", "你好"), build_anthropic_stop("refusal")], Failed)]
#[case::anthropic_body(vec![json!({"type": "message", "content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "你好"}], "stop_reason": "max_tokens"})], Truncated)]
#[case::gemini(vec![build_gemini_chunk("你", Some("STOP")), build_gemini_chunk("好", Some("STOP"))], Completed)]
#[case::gemini_safety(vec![build_gemini_chunk("你好", Some("SAFETY"))], Failed)]
#[case::vertex_numeric_enum(vec![json!({"candidates": [{"content": {"parts": [{"text": "你好"}]}, "finishReason": 2}]})], Truncated)]
#[case::interactions(vec![json!({"event_type": "step.delta", "index": 0, "delta": {"type": "thought_summary", "content": {"text": "hm"}}}), json!({"event_type": "step.delta", "index": 1, "delta": {"type": "text", "text": "你好"}}), json!({"event_type": "interaction.completed", "interaction": {"status": "requires_action"}})], Completed)]
#[case::bedrock(vec![json!({"contentBlockDelta": {"delta": {"reasoningContent": {"text": "hm"}}}}), json!({"contentBlockDelta": {"delta": {"text": "你好"}}}), json!({"messageStop": {"stopReason": "end_turn"}}), json!({"metadata": {"usage": {}}})], Completed)]
#[case::bedrock_exception(vec![json!({"contentBlockDelta": {"delta": {"text": "你好"}}}), json!({"throttlingException": {"message": "no"}})], Failed)]
#[case::bedrock_guardrail(vec![json!({"output": {"message": {"content": [{"text": "你好"}]}}, "stopReason": "guardrail_intervened"})], Failed)]
#[case::cohere_v1(vec![json!({"event_type": "text-generation", "text": "你好"}), json!({"event_type": "stream-end", "response": {"text": "你好"}, "finish_reason": "COMPLETE"})], Completed)]
#[case::cohere_v2(vec![json!({"type": "content-delta", "delta": {"message": {"content": {"thinking": "hm"}}}}), json!({"type": "content-delta", "delta": {"message": {"content": {"text": "你好"}}}}), json!({"type": "message-end", "delta": {"finish_reason": "MAX_TOKENS"}})], Truncated)]
#[case::dashscope_incremental(vec![build_dashscope_chunk("你", "null"), build_dashscope_chunk("好", "null"), build_dashscope_chunk("", "stop")], Completed)]
#[case::dashscope_cumulative(vec![build_dashscope_chunk("你", "null"), build_dashscope_chunk("你好", "null"), build_dashscope_chunk("你好", "stop")], Completed)]
#[case::ollama(vec![build_ollama_chunk("你", false), build_ollama_chunk("好", false), build_ollama_chunk("", true)], Completed)]
#[case::ollama_length(vec![json!({"response": "你好", "done": true, "done_reason": "length"})], Truncated)]
#[case::ollama_error(vec![build_ollama_chunk("你好", false), json!({"error": "runner stopped"})], Failed)]
fn extracts_answer_once_in_every_framing(#[case] events: Vec<Value>, #[case] expected: Execution) {
    let format_multiline_event =
        |event: &Value| format!("data: {}\n\n", format!("{event:#}").replace('\n', "\ndata: "));
    let framings = [
        format_json_lines(&events),
        format!("{:#}", json!(events)),
        format_sse(&events) + "data: [DONE]\n\n",
        format_sse(&events).trim_end().replace("data: ", "data:").replace("\n\n", "\n"),
        format!("\n: hello\n\n{}", format_sse(&events)).replace('\n', "\r\n"),
        format_sse(&events).replace('\n', "\r"),
        format!(
            "HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\nx-id: 7\r\n\r\n{}",
            format_sse(&events)
        ),
        events.iter().map(format_multiline_event).collect(),
    ];
    for text in framings {
        let choice = parse_single_choice(&text);
        assert_eq!(
            (choice.get_raw_text().as_str(), choice.execution),
            ("你好", expected),
            "{text}"
        );
    }
}

#[rstest]
#[case(
    r#"HTTP/1.1 400 Bad Request||{"error":{"type":"authentication_error"}}"#,
    FailureClass::Request
)]
#[case(
    r#"HTTP/1.1 401 No||{"error":{"type":"invalid_request_error"}}"#,
    FailureClass::Authentication
)]
#[case("HTTP/2 502|content-type: text/html||<h1>Bad Gateway</h1>", FailureClass::Server)]
#[case(
    r#"{"error":{"type":"invalid_request_error","message":"invalid token count: max_tokens"}}"#,
    FailureClass::Request
)]
#[case(
    r#"{"error":{"type":"invalid_request_error","code":"invalid_api_key"}}"#,
    FailureClass::Authentication
)]
#[case(
    r#"{"status":429,"body":{"error":{"type":"invalid_request_error"}}}"#,
    FailureClass::RateLimit
)]
#[case(r#"[{"error":{"code":503,"status":"INVALID_ARGUMENT"}}]"#, FailureClass::Server)]
#[case(r#"{"type":"error","error":{"type":"overloaded_error"}}"#, FailureClass::Server)]
#[case(r#"{"code":"DataInspectionFailed","message":"no"}"#, FailureClass::Filter)]
#[case(r#"{"promptFeedback":{"blockReason":"OTHER"}}"#, FailureClass::Filter)]
#[case(r#"{"message":"The model identifier is invalid."}"#, FailureClass::Other)]
#[case("event: error|data: upstream went away||", FailureClass::Other)]
#[case(r#"data: {"choices":[]}||{|"error": {"code": 500}|}|"#, FailureClass::Server)]
fn classifies_error_by_status_then_by_type(#[case] text: &str, #[case] expected: FailureClass) {
    let choice = parse_single_choice(&text.replace('|', "\n"));
    assert_eq!((choice.execution, choice.failure.unwrap().class), (Failed, expected));
}

#[test]
fn separates_interleaved_choices_and_fails_only_unfinished_choice() {
    let build_second_choice = |text| json!({"choices": [{"index": 1, "delta": {"content": text}}]});
    let events = [
        build_second_choice("c"),
        build_chat_chunk("a", None),
        build_second_choice("d"),
        build_chat_chunk("b", Some("stop")),
        json!({"error": "x"}),
    ];
    let choices = parse_response(&format_sse(&events)).unwrap().choices;
    let actual: Vec<_> = choices
        .iter()
        .map(|choice| (choice.index, choice.chunks.join("|"), choice.execution))
        .collect();
    assert_eq!(actual, [(0, "a|b".into(), Completed), (1, "c|d".into(), Failed)]);
}

#[test]
fn adds_notes_for_text_mismatch_and_refusal() {
    let mismatched_choice = parse_single_choice(&format_json_lines(&[
        build_responses_delta(2, "Hi"),
        build_responses_completed("Hi there"),
    ]));
    assert_eq!(mismatched_choice.get_raw_text(), "Hi");
    assert!(mismatched_choice.notes[0].contains("differs"));
    let refusal = json!({"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]});
    assert!(parse_single_choice(&refusal.to_string()).notes[0].contains("refused"));
}

#[test]
fn reports_unclosed_array_as_truncated() {
    let choice = parse_single_choice(&format!("[{:#}\n,\r\n{{\n", build_gemini_chunk("a", None)));
    assert_eq!((choice.get_raw_text().as_str(), choice.execution), ("a", Truncated));
}

#[test]
fn replaces_only_lone_surrogates() {
    let text = r#"{"done":true,"response":"\ud83d\ude0a\ud83d \\ud83d \ude0a"}"#;
    assert_eq!(parse_single_choice(text).get_raw_text(), "😊\u{fffd} \\ud83d \u{fffd}");
}

#[test]
fn reports_truncation_at_any_offset_before_finish_reason() {
    for format_events in [format_sse, format_json_lines] {
        let (first_event, final_event) = (
            format_events(&[build_chat_chunk("a", None)]),
            format_events(&[build_chat_chunk("b", Some("stop"))]),
        );
        for end in 0..final_event.trim_end().len() {
            let choice = parse_single_choice(&format!("{first_event}{}", &final_event[..end]));
            assert_eq!(
                (choice.get_raw_text().as_str(), choice.execution),
                ("a", Truncated),
                "{end}"
            );
        }
    }
}

#[rstest]
#[case("data: EVENT||data: {\"choices\":||data: EVENT||", 3)]
#[case("data: EVENT||ata: EVENT|data: EVENT||", 3)]
#[case("EVENT|{\"choices\":[]|EVENT|", 2)]
#[case("HTTP/1.1 200 OK||<html>", 3)]
#[case("{|\"choices\": [", 2)]
#[case("LAST|LAST|", 2)]
#[case("{\"unrelated\": 1}", 1)]
#[case("", 1)]
fn reports_line_of_malformed_response(#[case] text: &str, #[case] expected_line: usize) {
    let text = text.replace('|', "\n").replace("EVENT", &build_chat_chunk("a", None).to_string());
    let text = text.replace("LAST", &build_chat_chunk("a", Some("stop")).to_string());
    assert_eq!(parse_response(&text).unwrap_err().line, Some(expected_line));
}

#[rstest]
#[case::array(r#"[M]"#, None)]
#[case::lines("M\n", None)]
#[case::openai(r#"{"z":1,"messages":[M],"a":2}"#, None)]
#[case::responses(r#"{"instructions":"S","input":[M]}"#, Some("S"))]
#[case::anthropic(r#"{"system":[{"type":"text","text":"S"}],"messages":[M]}"#, Some("S"))]
#[case::gemini(r#"{"contents":[M],"systemInstruction":{"parts":[{"text":"S"}]}}"#, Some("S"))]
#[case::flat_dump(r#"{"system_prompt":"S","messages":[M],"tools":["t"]}"#, Some("S"))]
#[case::nested_dump(r#"{"at":1,"llm_request":{"system":"S","messages":[M]}}"#, Some("S"))]
fn renders_messages_into_original_envelope(
    #[case] template: &str,
    #[case] expected_prompt: Option<&str>,
) {
    let (old_message, new_message) =
        (json!({"role": "user", "content": "old"}), json!({"role": "user"}));
    let history = parse_history(&template.replace('M', &old_message.to_string())).unwrap();
    assert_eq!(
        (history.get_messages(), history.get_system_prompt().as_deref()),
        (&[old_message][..], expected_prompt)
    );
    let remove_whitespace = |text: String| text.replace([' ', '\n'], "");
    assert_eq!(
        remove_whitespace(history.render_with_messages(vec![new_message.clone()])),
        remove_whitespace(template.replace('M', &new_message.to_string()))
    );
}

#[test]
fn parses_request_per_line_and_rejects_unknown_records() {
    let log = "{\"messages\":[]}\n\n{\"input\":\"Hi\"}\n";
    assert_eq!(
        find_histories(log).unwrap()[1].get_messages(),
        [json!({"role": "user", "content": "Hi"})]
    );
    assert_eq!(
        parse_history(log).unwrap_err().cause,
        FormatError::MultipleRequests { request_count: 2 }
    );
    assert_eq!(find_histories(&format!("{log}7\n")).unwrap_err().line, Some(4));
    assert_eq!(
        parse_history(r#"{"messages":[7]}"#).unwrap_err().cause,
        FormatError::InvalidMessage { index: 0 }
    );
}

#[test]
fn exposes_typed_cause_as_error_source() {
    let text = "{\"messages\":[]}\n7\n";
    let parse_error = parse_history(text).unwrap_err();
    assert_eq!(parse_error.source().unwrap().downcast_ref(), Some(&FormatError::UnknownRecord));

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let file_error = History::from_file(file.path()).unwrap_err();
    assert_eq!(file_error.line, Some(2));
    assert_eq!(file_error.source().unwrap().downcast_ref(), Some(&FormatError::UnknownRecord));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn returns_choice_or_valid_line_number_for_any_text(fragments in prop::collection::vec(prop::sample::select(vec![
        "data:", "event: error", "HTTP/1.1 200", "\n", "\r", ":", " ", "{", "}", "[", "]", ",", "\"", "屏", "\u{3000}",
        "[DONE]", r#"{"choices":[7]}"#, r#"{"done":true}"#, r#"{"role":"user"}"#, r#"{"messages":"#,
    ]), 0..12)) {
        let text = fragments.concat();
        let is_valid_line = |line: Option<usize>| line <= Some(text.matches(['\n', '\r']).count() + 1);
        match parse_response(&text) {
            Ok(response) => prop_assert!(!response.choices.is_empty()),
            Err(error) => prop_assert!(is_valid_line(error.line)),
        }
        prop_assert!(parse_history(&text).err().is_none_or(|error| is_valid_line(error.line)));
    }
}
