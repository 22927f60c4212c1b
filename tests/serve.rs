//! `echoguard serve`: error replies, encodings and `ECHOGUARD=off`.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::fs::File;

use cli::{CHAIN, CommandOutput, FIRST_COMMENT, TestDirectory, build_history, encode_variants};
use rstest::rstest;
use serde_json::{Value, json};

/// Runs `serve` on `input`, with the environment variable `ECHOGUARD` set to `switch_value`.
fn run_serve(input: impl AsRef<[u8]>, switch_value: &str) -> CommandOutput {
    let directory = TestDirectory::new();
    directory.write_file("in", input);
    CommandOutput::from_command(
        directory
            .build_command("serve")
            .env("ECHOGUARD", switch_value)
            .stdin(File::open(directory.get_path("in")).unwrap()),
    )
}

fn build_request_lines() -> String {
    let turn = json!({"id": "a", "op": "turn", "events": [CHAIN], "end": "stop"});
    format!(
        "{turn}\n{}\n",
        json!({"id": 2, "op": "view", "messages": build_history(&["Hi", CHAIN])})
    )
}

#[rstest]
#[case::not_json(b"hello".to_vec(), Value::Null, "not a JSON object")]
#[case::not_utf8(b"{\"id\":1,\"op\":\"\xff\"}".to_vec(), json!(1), "not a JSON object")]
#[case::unpaired_surrogate_in_message(br#"{"id":1,"op":"view","messages":[{"role":"user","content":"\ud83d"}]}"#.to_vec(), json!(1), "not a JSON object")]
#[case::too_deep(format!("{{\"id\":1,\"x\":{}{}}}", "[".repeat(200), "]".repeat(200)).into(), json!(1), "recursion limit")]
#[case::unknown_op(br#"{"id":1,"op":"sing"}"#.to_vec(), json!(1), "`op`")]
#[case::unsupported_protocol(br#"{"id":1,"op":"hello","protocol":2}"#.to_vec(), json!(1), "protocol 1")]
#[case::invalid_ending(br#"{"id":1,"op":"turn","events":[],"end":"done"}"#.to_vec(), json!(1), "end: unknown variant")]
#[case::invalid_event(br#"{"id":1,"op":"turn","events":["a",7],"end":"stop"}"#.to_vec(), json!(1), "events[1]")]
#[case::misspelled_field(br#"{"id":1,"op":"view","messages":[],"qoute":[]}"#.to_vec(), json!(1), "qoute")]
#[case::invalid_index(br#"{"id":1,"op":"view","messages":[],"quote":[0]}"#.to_vec(), json!(1), "not an assistant message")]
fn rejects_invalid_line_and_serves_next(
    #[case] line: Vec<u8>,
    #[case] expected_id: Value,
    #[case] expected_message: &str,
) {
    let output =
        run_serve([&line[..], b"\n{\"id\":9,\"op\":\"hello\",\"protocol\":1}"].concat(), "");
    assert_eq!(
        (output.exit_code, output.get_json_fields(&["id", "protocol"])),
        (0, json!([[expected_id, null], [9, 1]]))
    );
    assert!(
        output.get_json_fields(&["error"])[0][0].as_str().unwrap().contains(expected_message),
        "{}",
        output.stdout
    );
}

#[rstest]
#[case::split_pair(r#""a\ud83d","\uDE0Ab""#, json!(["a", "😊b", ""]))]
#[case::consecutive_pairs(r#""\ud83d","","\ude0a\uD83D","\ude0a""#, json!(["", "", "😊", "😊", ""]))]
#[case::escaped_backslash(r#""\\ud83d","\\\ud83d","\ude0a""#, json!([r"\ud83d", r"\", "😊", ""]))]
#[case::unpaired_halves(r#""\ude0aa\ud83d","b\ud83d""#, json!(["\u{fffd}a", "\u{fffd}b\u{fffd}", ""]))]
#[case::across_rounds(r#""\ud83d",{"event":"tool"},"\ude0a""#, json!(["\u{fffd}", "", "\u{fffd}", ""]))]
fn joins_surrogate_pairs_across_chunks(#[case] events: &str, #[case] expected_released: Value) {
    let output =
        run_serve(format!(r#"{{"id":1,"op":"turn","events":[{events}],"end":"stop"}}"#), "");
    assert_eq!(output.get_json_fields(&["released"]), json!([[expected_released]]));
}

#[test]
fn reads_requests_in_any_encoding() {
    let expected_output = run_serve(build_request_lines(), "");
    assert_eq!(
        expected_output.get_json_fields(&["id", "status"]),
        json!([["a", "cut"], [2, null]])
    );
    assert_eq!(
        expected_output.get_json_fields(&["saved"])[0][0],
        json!([format!("{FIRST_COMMENT} ")])
    );
    encode_variants(&build_request_lines())
        .into_iter()
        .for_each(|bytes| assert_eq!(run_serve(bytes, ""), expected_output));
}

#[test]
fn preserves_numbers_and_escapes_non_ascii_text() {
    let message = r#"{"z":12345678901234567890123,"role":"user","a":1.50,"content":"\u597d\u2028\ud83d\ude0a"}"#;
    assert!(
        run_serve(format!(r#"{{"id":1,"op":"view","messages":[{message}]}}"#), "")
            .stdout
            .contains(message)
    );
}

#[test]
fn passes_text_unchanged_and_warns_when_disabled() {
    let output = run_serve(build_request_lines(), "off");
    assert_eq!(
        output.get_json_fields(&["saved", "messages"]),
        json!([[[CHAIN], null], [null, build_history(&["Hi", CHAIN])]])
    );
    assert!(output.stderr.contains("switched off"));
}
