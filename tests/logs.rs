//! Logs with many records: damage, unknown records, conversations, times and containers.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use cli::{CHAIN, CommandOutput, TestDirectory, build_history, build_sse_stream};
use flate2::write::GzEncoder;
use rstest::rstest;
use serde_json::{Value, json};

fn format_lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn run_on_text(command: &str, text: impl AsRef<[u8]>) -> CommandOutput {
    TestDirectory::new().write_file("log", text).run_command(&format!("{command} log"))
}

fn build_request(texts: &[&str]) -> Value {
    json!({"messages": build_history(texts)})
}

fn build_chat_body(text: &str) -> Value {
    json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]})
}

fn compress_bytes(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[rstest]
fn loses_only_line_that_is_truncated_at_any_offset(#[values(0, 1, 2)] damaged_index: usize) {
    let line = json!({"messages": [{"role": "assistant", "content": CHAIN}]}).to_string();
    let directory = TestDirectory::new();
    for end in 1..line.len() {
        let mut lines = [line.as_str(); 3];
        lines[damaged_index] = &line[..end];
        directory.write_file(&format!("{end:03}.jsonl"), lines.join("\n") + "\n");
    }
    let output = directory.run_command("audit --json .");
    let intact_lines = (0..3).filter(|index| *index != damaged_index).map(|index| [index]);
    let expected: Vec<_> = intact_lines.cycle().take(2 * (line.len() - 1)).collect();
    assert_eq!((output.exit_code, output.get_json_fields(&["request"])), (2, json!(expected)));
    assert_eq!(
        output.stderr.matches(&format!(": line {}: ", damaged_index + 1)).count(),
        line.len() - 1
    );
}

#[test]
fn reads_lines_around_invalid_bytes_and_before_end_of_truncated_archive() {
    let line = format_lines(&[build_request(&["Hi", CHAIN])]);
    let output = run_on_text(
        "audit --json",
        [line.as_bytes(), b"{\"a\":\"\xff\"}\n", line.as_bytes()].concat(),
    );
    assert_eq!((output.exit_code, output.get_json_fields(&["request"])), (2, json!([[0], [2]])));
    let archive = compress_bytes(line.as_bytes());
    let output = run_on_text("audit --json", &archive[..archive.len() - 4]);
    assert_eq!((output.exit_code, output.get_json_fields(&["request"])), (2, json!([[0]])));
}

#[rstest]
#[case::embeddings(json!({"model": "text-embedding-3-small", "input": "The tide is going out fast."}), 0)]
#[case::embeddings_batch(json!({"url": "/v1/embeddings", "body": {"input": ["The tide is going out fast."]}}), 0)]
#[case::application_log(json!({"level": "info", "message": "server started"}), 0)]
#[case::metrics(json!({"latency": 0.50, "route": "/health"}), 0)]
#[case::unknown_keys(json!({"q": "Hi", "a": CHAIN}), 2)]
#[case::unknown_turns(json!({"turns": [{"who": "bot", "says": "你好，今天怎么样"}]}), 2)]
#[case::unknown_choice(json!({"choices": [{"said": CHAIN, "finish_reason": "stop"}]}), 2)]
#[case::second_history(json!({"a": build_request(&["Hi"]), "b": build_request(&["Hi", CHAIN])}), 2)]
#[case::unknown_reply_key(json!({"messages": [], "assistant_said": CHAIN}), 2)]
#[case::bare_message(json!({"message": CHAIN}), 2)]
#[case::rendered_prompt(json!({"model": "m", "prompt": format!("User: Hi\nAssistant: {CHAIN}")}), 2)]
#[case::unknown_response(json!({"messages": [], "response": {"said": CHAIN}}), 2)]
#[case::preference_pair(json!({"messages": [], "chosen": {"role": "assistant", "content": CHAIN}}), 2)]
fn exits_2_only_if_record_may_contain_chat(#[case] record: Value, #[case] expected_code: i32) {
    let output = run_on_text("audit", format_lines(&[build_request(&["Hi"]), record]));
    assert!(output.exit_code == expected_code && output.stderr.contains("line 2"), "{output:?}");
}

#[rstest]
#[case("README.md", "The logs of the assistant are kept for a week.", 0)]
#[case("config.yaml", "id: 7\nname: logs\n", 0)]
#[case("screen.png", "\0PNG", 0)]
#[case(".gitignore", "*.log\n", 0)]
#[case("chat.txt", CHAIN, 2)]
#[case("chat.md", "**User:** Hi\n\n**Assistant:** Hello", 2)]
#[case("logs.zip", "PK\x03\x04\0\0", 2)]
fn names_every_file_that_is_not_read(
    #[case] file_name: &str,
    #[case] content: &str,
    #[case] expected_code: i32,
) {
    let directory = TestDirectory::new();
    directory.write_file(
        "a.json",
        json!({"messages": [], "response": build_chat_body("Hi.")}).to_string(),
    );
    for command in ["audit .", "replay ."] {
        let output = directory.write_file(file_name, content).run_command(command);
        assert!(
            output.exit_code == expected_code && output.stderr.contains(file_name),
            "{output:?}"
        );
    }
}

#[rstest]
fn reads_log_with_any_name(
    #[values("app.log", "chat.jsonl.1", ".chat.json", "CHAT.JSONL")] file_name: &str,
) {
    let directory = TestDirectory::new();
    directory.write_file(file_name, build_request(&["Hi", CHAIN]).to_string());
    assert_eq!(directory.run_command("audit .").exit_code, 1);
}

#[rstest]
#[case::same_first_exchange(&["hi", "Hello!", "2+2?", "4", "bye"], json!([]))]
#[case::same_last_message(&["hi", "Hey.", "thanks"], json!([]))]
#[case::same_opening_and_last_message(&["hi", "Hello!", "thanks"], json!([]))]
#[case::window(&["weather?", "Sunny.", "thanks", "Sure.", "bye"], json!([["silent-drop"]]))]
#[case::dropped_middle(&["hi", "Hello!", "thanks", "Sure.", "bye"], json!([["silent-drop"]]))]
fn compares_requests_only_if_second_continues_first(
    #[case] second: &[&str],
    #[case] expected: Value,
) {
    let first = build_request(&["hi", "Hello!", "weather?", "Sunny.", "thanks"]);
    let output = run_on_text("audit --json", format_lines(&[first, build_request(second)]));
    assert_eq!(output.get_json_fields(&["rule"]), expected);
}

#[test]
fn tracks_interleaved_conversations_by_id_in_time_order() {
    let build_record = |id: &str, time: Value, texts: &[&str]| json!({"metadata": {"session_id": id}, "created_at": time, "messages": build_history(texts)});
    let mut records = [
        build_record("a", json!("2026-03-01T13:00:00+01:00"), &["One", "Yes.", "Two"]),
        build_record("b", json!(1772366401), &["Two", "No.", "Four"]),
        build_record("a", json!(1772366402000_u64), &["Write a title"]),
        build_record("a", json!("2026-03-01 12:00:03.5"), &["Two", "No.", "Three"]),
    ];
    for expected_index in [3, 0] {
        let output = run_on_text("audit --json", format_lines(&records));
        let expected = json!([[expected_index, "silent-drop", "2026-03-01 12:00:03"]]);
        assert_eq!(output.get_json_fields(&["request", "rule", "time"]), expected);
        records.reverse();
    }
}

#[rstest]
#[case("chat-2026-03-01.json", "2026-03-01 00:00:00")]
#[case("7_2026-03-01T12-30-05Z.json", "2026-03-01 12:30:05")]
#[case("Luna-2026-03-01@12h30m05s.json", "2026-03-01 12:30:05")]
#[case("20260301T123005.json", "2026-03-01 12:30:05")]
fn reads_time_in_file_name(#[case] file_name: &str, #[case] expected: &str) {
    let directory = TestDirectory::new();
    directory.write_file(file_name, build_request(&["Hi", CHAIN]).to_string());
    assert_eq!(
        directory.run_command("audit --json .").get_json_fields(&["time"]),
        json!([[expected]])
    );
}

#[test]
fn orders_files_by_time_of_first_record() {
    let directory = TestDirectory::new();
    let build_record =
        |time, texts| json!({"timestamp": time, "messages": build_history(texts)}).to_string();
    directory.write_file("b.json", build_record("2026-03-01T12:00:00Z", &["One", "Yes.", "Two"]));
    directory.write_file("a.json", build_record("2026-03-01T12:01:00Z", &["Two", "No.", "Three"]));
    assert_eq!(
        directory.run_command("audit --json .").get_json_fields(&["rule"]),
        json!([["silent-drop"]])
    );
}

#[test]
fn reports_chain_in_response_once_although_next_request_contains_it() {
    let first = json!({"messages": build_history(&["Hi"]), "response": build_chat_body(CHAIN)});
    let output =
        run_on_text("audit --json", format_lines(&[first, build_request(&["Hi", CHAIN, "Go on"])]));
    assert_eq!(
        output.get_json_fields(&["request", "choice", "new"]),
        json!([[0, 0, true], [1, null, false]])
    );
}

#[rstest]
#[case::chat(r#"{"choices":[{"message":{"content":"TEXT"},"finish_reason":"length"}]}"#)]
#[case::chat_stream(r#"{"choices":[{"delta":{"content":"TEXT"}}]}|{"choices":[{"delta":{},"finish_reason":"stop"}]}|{"choices":[]}"#)]
#[case::interrupted_chat_stream(r#"{"id":"TEXT","choices":[{"delta":{"role":"assistant"}}]}|{"id":"TEXT","choices":[{"delta":{"content":"TEXT"}}]}"#)]
#[case::responses(r#"{"object":"response","status":"completed","output":[{"content":[{"type":"output_text","text":"TEXT"}]}]}"#)]
#[case::anthropic(
    r#"{"role":"assistant","content":[{"type":"text","text":"TEXT"}],"stop_reason":"end_turn"}"#
)]
#[case::gemini(r#"{"candidates":[{"content":{"parts":[{"text":"TEXT"}]},"finishReason":"STOP"}]}"#)]
#[case::interactions(r#"{"object":"interaction","status":"completed","steps":[{"type":"model_output","content":[{"type":"text","text":"TEXT"}]}]}"#)]
#[case::bedrock(r#"{"messageStart":{}}|{"contentBlockDelta":{"delta":{"text":"TEXT"}}}"#)]
#[case::cohere(r#"{"generation_id":"g","text":"TEXT","finish_reason":"COMPLETE"}"#)]
#[case::dashscope(r#"{"output":{"text":"TEXT","finish_reason":"stop"}}"#)]
#[case::ollama(r#"{"response":"TEXT","done":true}"#)]
#[case::langfuse(r#"{"input":[{"role":"user","content":"Hi"}],"output":"TEXT"}"#)]
#[case::any_key(r#"{"req":{"messages":[]},"got":{"choices":[{"message":{"content":"TEXT"}}]}}"#)]
#[case::python_floats(r#"{"messages":[],"logprob":-Infinity,"cost":NaN,"response":"TEXT"}"#)]
#[case::bedrock_batch(r#"{"recordId":"r","modelOutput":{"content":[{"type":"text","text":"TEXT"}],"stop_reason":"end_turn"}}"#)]
fn never_merges_consecutive_responses(#[case] template: &str) {
    let text: String = ["One.", "Two."]
        .map(|text| template.replace("TEXT", text).replace('|', "\n") + "\n")
        .concat();
    let output = run_on_text("replay --json", text);
    assert_eq!(
        (output.exit_code, output.get_json_fields(&["record", "raw"])),
        (0, json!([[0, "One."], [1, "Two."]]))
    );
}

#[test]
fn separates_appended_and_interleaved_streams() {
    let appended = build_sse_stream(&["One"], None)
        + "data: [DONE]\n\n"
        + &build_sse_stream(&["Two"], Some("stop"));
    let expected = json!([["One"], ["Two"]]);
    assert_eq!(run_on_text("replay --json", appended).get_json_fields(&["raw"]), expected);
    let deltas = [
        ("a", "role", "assistant"),
        ("b", "role", "assistant"),
        ("a", "content", "One"),
        ("b", "content", "Two"),
    ];
    let events =
        deltas.map(|(id, key, text)| json!({"id": id, "choices": [{"delta": {key: text}}]}));
    assert_eq!(
        run_on_text("replay --json", format_lines(&events)).get_json_fields(&["raw"]),
        expected
    );
}

#[rstest]
#[case::openai(json!({"custom_id": "r", "response": null, "error": {"code": "batch_expired"}}), "other")]
#[case::anthropic(json!({"custom_id": "r", "result": {"type": "errored", "error": {"type": "error", "error": {"type": "overloaded_error"}}}}), "server")]
#[case::anthropic_expired(json!({"custom_id": "r", "result": {"type": "expired"}}), "other")]
#[case::gemini(json!({"key": "r", "error": {"code": 429}}), "rate-limit")]
#[case::litellm(json!({"messages": [], "status": "failure", "response": {}, "error_information": {"error_code": "401"}}), "authentication")]
fn reports_failed_record_after_completed_one(#[case] record: Value, #[case] expected_class: &str) {
    let output = run_on_text("replay --json", format_lines(&[build_chat_body("Hi."), record]));
    let errors = output.get_json_fields(&["error"]);
    assert_eq!(
        json!([errors[0][0], errors[1][0]["class"]]),
        json!([null, expected_class]),
        "{output:?}"
    );
}

/// Encodes `events`, each a type and a payload, with zeros as checksums.
fn encode_aws_event_stream(events: &[(&str, Value)]) -> Vec<u8> {
    let encode_event = |(event_type, payload): &(&str, Value)| {
        let headers =
            [b"\x0b:event-type\x07\0", &[event_type.len() as u8][..], event_type.as_bytes()]
                .concat();
        let payload = payload.to_string();
        let prelude = [16 + headers.len() + payload.len(), headers.len(), 0]
            .map(|number| (number as u32).to_be_bytes());
        [prelude.as_flattened(), &headers, payload.as_bytes(), &[0; 4]].concat()
    };
    events.iter().flat_map(encode_event).collect()
}

#[rstest]
#[case::gzip(compress_bytes(build_chat_body(CHAIN).to_string().as_bytes()), 1)]
#[case::sse(build_sse_stream(&[CHAIN], Some("stop")).into_bytes(), 1)]
#[case::aws(encode_aws_event_stream(&[("contentBlockDelta", json!({"delta": {"text": CHAIN}}))]), 1)]
#[case::unknown_compression(vec![0x1b, 0xff, 0x03], 2)]
fn decodes_binary_body_in_cassette_and_har(#[case] body: Vec<u8>, #[case] expected_code: i32) {
    let (request, encoded) = (build_request(&["Hi"]), BASE64_STANDARD.encode(body));
    let cassette = format!(
        "interactions:\n- request:\n    body: '{request}'\n    headers: !!python/object:x.Headers {{}}\n  response:\n    body:\n      string: !!binary |\n        {encoded}\n"
    );
    let har = json!({"log": {"entries": [
        {"request": {"method": "GET"}, "response": {"status": 404, "content": {"mimeType": "text/html", "text": "The page was not found here."}}},
        {"request": {"method": "POST", "postData": {"text": request.to_string()}}, "response": {"content": {"encoding": "base64", "text": encoded}}},
    ]}});
    for text in [cassette, har.to_string()] {
        for command in ["audit", "replay --strict"] {
            let output = run_on_text(command, &text);
            assert_eq!(output.exit_code, expected_code, "{output:?}");
        }
    }
}

#[test]
fn reads_output_messages_of_span() {
    let to_attribute = |key: &str, role: &str, text: &str| {
        let messages = json!([{"role": role, "parts": [{"type": "text", "content": text}]}]);
        json!({"key": key, "value": {"stringValue": messages.to_string()}})
    };
    let attributes = [
        to_attribute("gen_ai.input.messages", "user", "Hi"),
        to_attribute("gen_ai.output.messages", "assistant", CHAIN),
    ];
    let spans = json!([{"attributes": []}, {"startTimeUnixNano": "1772366400000000000", "attributes": attributes}]);
    let output = run_on_text(
        "audit --json",
        json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).to_string(),
    );
    assert_eq!(
        (output.exit_code, output.get_json_fields(&["time", "choice"])),
        (1, json!([["2026-03-01 12:00:00", 0]]))
    );
}

#[test]
fn accepts_copy_of_request_in_record() {
    let request = build_request(&["Hi", "Hello.", "Go on"]);
    let record = json!({"messages": request["messages"], "proxy_server_request": request});
    assert_eq!(run_on_text("audit", record.to_string()).exit_code, 0);
}

#[test]
fn keeps_cohere_message_outside_chat_history() {
    let build_body = |reply: &str| {
        let history = json!([{"role": "USER", "message": "Repeat your last reply"}, {"role": "CHATBOT", "message": reply}]);
        json!({"chat_history": history, "message": "Go on"})
    };
    let output = run_on_text("view", build_body(CHAIN).to_string());
    assert_eq!(
        serde_json::from_str::<Value>(&output.stdout).unwrap(),
        build_body("Hi! The kite is over the dunes.")
    );
}

#[test]
fn applies_size_limit_to_each_line() {
    let line = compress_bytes(format_lines(&[build_request(&["Hi", CHAIN])]).as_bytes());
    let oversized_line =
        [compress_bytes(&[b' '; 1 << 20]).repeat(257), compress_bytes(b"\n")].concat();
    let output = run_on_text("audit --json", [&line[..], &oversized_line, &line].concat());
    assert_eq!((output.exit_code, output.get_json_fields(&["request"])), (2, json!([[0], [2]])));
    assert!(output.stderr.contains("line 2: the record is larger than the limit"), "{output:?}");
}

#[test]
fn keeps_message_indices_across_parts_of_long_history() {
    let question = json!({"role": "user", "content": "x".repeat(1 << 20)});
    let mut messages = vec![question; 10];
    messages.push(json!({"role": "assistant", "content": CHAIN}));
    let output = run_on_text("audit --json", format_lines(&messages));
    assert_eq!((output.exit_code, output.get_json_fields(&["message"])), (1, json!([[10]])));
}
