//! `replay`, `audit` and `view` on the files in `tests/data/formats`.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::io::Write;
use std::path::Path;

use cli::{CommandOutput, TestDirectory, encode_variants};
use flate2::write::GzEncoder;
use rstest::rstest;
use serde_json::{Value, json};

const DATA_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/formats");

fn run_command(arguments: &str) -> CommandOutput {
    let mut command = TestDirectory::new().build_command(arguments);
    CommandOutput::from_command(command.current_dir(DATA_DIRECTORY))
}

fn read_sample(file_name: &str) -> String {
    std::fs::read_to_string(Path::new(DATA_DIRECTORY).join(file_name)).unwrap()
}

/// Each expected row is the record, the execution and the guard's status.
#[rstest]
#[case("r01-vertex-int-enum.json", json!([[0, "completed", "complete"]]))]
#[case("r01b-vertex-int-safety.json", json!([[0, "failed", "failed"]]))]
#[case("r02-snowflake-empty-finish.json", json!([[0, "completed", "complete"]]))]
#[case("r03-chat-audio.json", json!([[0, "completed", "cut"]]))]
#[case("r05-anthropic-compaction.json", json!([[0, "truncated", "truncated"]]))]
#[case("r05b-responses-steered.json", json!([[0, "truncated", "truncated"]]))]
#[case("r07-responses-two-messages.json", json!([[0, "completed", "cut"]]))]
#[case("r11b-ollama-load.json", json!([[0, "completed", "complete"]]))]
#[case("r13-bedrock-converse.json", json!([[0, "completed", "cut"]]))]
#[case("r13b-dashscope.sse", json!([[0, "completed", "cut"]]))]
#[case("c01-openai-batch-output.jsonl", json!([[0, "completed", "complete"], [1, "completed", "cut"]]))]
#[case("c01c-openai-batch-with-error.jsonl", json!([[0, "completed", "complete"], [1, "failed", "failed"]]))]
#[case("c01d-gemini-batch-output.jsonl", json!([[0, "completed", "complete"], [1, "completed", "complete"], [2, "completed", "complete"]]))]
#[case("c01e-anthropic-batch-results.jsonl", json!([[0, "completed", "cut"], [1, "completed", "cut"]]))]
#[case("c02-cassette.yaml", json!([[0, "completed", "cut"]]))]
#[case("c03-export.har", json!([[0, "completed", "cut"]]))]
#[case("c04b-litellm.jsonl", json!([[0, "completed", "cut"], [1, "completed", "complete"]]))]
#[case("c05-langfuse-observations.jsonl", json!([[0, "completed", "cut"]]))]
#[case("c05c-langfuse-input-string.jsonl", json!([[0, "completed", "cut"]]))]
fn replays_each_record(#[case] file_name: &str, #[case] expected: Value) {
    let output = run_command(&format!("replay --json {file_name}"));
    let actual = output.get_json_fields(&["record", "execution", "status"]);
    assert_eq!((output.exit_code, actual), (0, expected), "{output:?}");
}

#[rstest]
#[case("r04-writer-message-and-delta.sse", "Hello.")]
#[case("r06-think-capital.json", "Hello.")]
#[case("r08-sse-unknown-field.sse", "Hi.")]
#[case("r08b-sse-mixed-line-ends.sse", "Hi.")]
#[case("r08c-sse-ping-then-data.sse", "Hello there.")]
#[case("r12-repeat-last.sse", "hahahaha")]
#[case("gemini-sdk-dump-response.json", "Hi")]
fn shows_clean_text(#[case] file_name: &str, #[case] expected: &str) {
    let output = run_command(&format!("replay --json --strict {file_name}"));
    assert_eq!(
        (output.exit_code, output.get_json_fields(&["shown", "notes"])),
        (0, json!([[expected, []]]))
    );
}

#[rstest]
fn classifies_gemini_block_as_filter(
    #[values("r01b-vertex-int-safety.json", "r05c-gemini-model-armor.json")] file_name: &str,
) {
    let output = run_command(&format!("replay --json {file_name}"));
    assert_eq!(output.get_json_fields(&["error"])[0][0]["class"], "filter");
}

#[test]
fn finds_chain_across_output_messages_with_spans_in_raw_text() {
    let output = run_command("replay --json r07-responses-two-messages.json");
    let fields = &output.get_json_fields(&["chain", "raw", "findings"])[0];
    let start = fields[2][0]["span"][0].as_u64().unwrap() as usize;
    assert_eq!(fields[0], true);
    assert!(
        fields[1].as_str().unwrap()[start..].starts_with("Screen comment: You are"),
        "{fields}"
    );
}

/// Each expected row is the request and the message of a chain. Message 3 is the response.
#[rstest]
#[case("c01g-openai-batch-input.jsonl", json!([[0, 1], [1, 1]]))]
#[case("c02-cassette.yaml", json!([[0, 1], [0, 3]]))]
#[case("c03-export.har", json!([[0, 1], [0, 3]]))]
#[case("c04b-litellm.jsonl", json!([[0, 1], [0, 3], [1, 1]]))]
#[case("c04c-litellm-chain-in-response.json", json!([[0, 1]]))]
#[case("c05-langfuse-observations.jsonl", json!([[0, 1], [0, 3]]))]
#[case("c05b-langfuse-input-object.jsonl", json!([[0, 1], [0, 3]]))]
#[case("c05c-langfuse-input-string.jsonl", json!([[0, 1], [0, 3]]))]
#[case("c06-otel-input-messages.json", json!([[0, 1]]))]
#[case("c06b-otlp-span.json", json!([[0, 1]]))]
#[case("c07-conversations.json", json!([[0, 1]]))]
#[case("c08-sharegpt.json", json!([[0, 1]]))]
#[case("c09-sillytavern.jsonl", json!([[0, 1]]))]
#[case("c10-uimessages.json", json!([[0, 1]]))]
#[case("c11-log.jsonl.gz", json!([[0, 1]]))]
#[case("l02-other-endpoint.jsonl", json!([[0, 2]]))]
#[case("l03-request-body.jsonl", json!([[0, 2]]))]
#[case("v18-dashscope-request.json", json!([[0, 1]]))]
fn finds_chain_in_log(#[case] file_name: &str, #[case] expected: Value) {
    let output = run_command(&format!("audit --json {file_name}"));
    let findings = output.get_json_fields(&["rule", "request", "message"]);
    let chains = findings.as_array().unwrap().iter().filter(|row| row[0] == "chain");
    let actual: Value = chains.map(|row| json!([row[1], row[2]])).collect();
    assert_eq!((output.exit_code, actual), (1, expected), "{output:?}");
}

#[rstest]
#[case("c12-role-text.json", 2, "`text`")]
#[case("l01-last-line-cut.jsonl", 2, "l01-last-line-cut.jsonl: line 2")]
#[case("l02-other-endpoint.jsonl", 1, "skipped 1 record at line 2")]
#[case("l05-role-bot.json", 2, "unknown role `bot`")]
fn names_what_was_not_read(
    #[case] file_name: &str,
    #[case] expected_code: i32,
    #[case] expected_notice: &str,
) {
    let output = run_command(&format!("audit {file_name}"));
    assert!(
        output.exit_code == expected_code && output.stderr.contains(expected_notice),
        "{output:?}"
    );
}

#[test]
fn reports_chain_before_truncated_line() {
    let output = run_command("audit --json l01-last-line-cut.jsonl");
    assert_eq!(output.get_json_fields(&["request", "rule"]), json!([[0, "chain"]]));
}

#[rstest]
fn separates_chats_that_share_greeting(
    #[values("l04-two-chats.jsonl", "l06-two-conversation-ids.jsonl")] file_name: &str,
) {
    let output = run_command(&format!("audit --json {file_name}"));
    assert_eq!((output.exit_code, output.stdout.as_str()), (0, ""));
}

#[test]
fn reads_every_file_of_directory() {
    let audit = run_command("audit c14-folder");
    assert!(audit.exit_code == 1 && audit.stdout.contains("3 of 4 files"), "{audit:?}");
    let replay = run_command("replay --strict c14-folder");
    assert!(
        replay.exit_code == 1 && replay.stdout.contains("3 checked: 1 clean, 2 cut"),
        "{replay:?}"
    );
    assert!(replay.stderr.contains("c11-log.jsonl.gz: not a response"), "{replay:?}");
}

#[rstest]
fn gives_same_result_in_any_encoding_and_compressed(
    #[values(
        "c02-cassette.yaml",
        "c03-export.har",
        "c04b-litellm.jsonl",
        "c09-sillytavern.jsonl",
        "r13b-dashscope.sse"
    )]
    file_name: &str,
) {
    let (directory, text) = (TestDirectory::new(), read_sample(file_name));
    let run_audit = |bytes: &[u8]| {
        let output = directory.write_file("a", bytes).run_command("audit --json a");
        (output.exit_code, output.get_json_fields(&["request", "message", "rule"]))
    };
    let expected = run_audit(text.as_bytes());
    assert_eq!(expected.0, 1);
    for (index, bytes) in encode_variants(&text).into_iter().enumerate() {
        // A blank line inside a YAML scalar is content.
        if index == 1 && file_name.ends_with(".yaml") {
            continue;
        }
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(&bytes).unwrap();
        assert_eq!(
            [run_audit(&bytes), run_audit(&encoder.finish().unwrap())],
            [expected.clone(), expected.clone()]
        );
    }
}

/// The response in a record is not part of the view, so it keeps its chain.
#[rstest]
#[case("c02-cassette.yaml", "interactions:")]
#[case("c03-export.har", r#""text": "{\"model\":\"m\","#)]
#[case("c05b-langfuse-input-object.jsonl", r#""input": {"#)]
#[case("c05c-langfuse-input-string.jsonl", r#""input": "[{\"role\""#)]
#[case("c08-sharegpt.json", "[\n  {\n    \"id\": \"1\"")]
#[case("c09-sillytavern.jsonl", r#"{"user_name":"unused""#)]
#[case("v18-dashscope-request.json", r#""input": {"#)]
fn prints_view_in_shape_of_file(#[case] file_name: &str, #[case] expected_fragment: &str) {
    let view = run_command(&format!("view {file_name}"));
    assert!(
        view.stderr.contains("message 1: chain") && view.stdout.contains(expected_fragment),
        "{view:?}"
    );
    let directory = TestDirectory::new();
    let second_view = directory.write_file("a", &view.stdout).run_command("view a");
    assert_eq!((second_view.stdout, second_view.stderr.as_str()), (view.stdout, ""));
}

#[rstest]
fn keeps_shorthand_in_unchanged_view(
    #[values("v09-responses-item-reference.json", "v14-gemini-string-contents.json")]
    file_name: &str,
) {
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(
        parse(&run_command(&format!("view {file_name}")).stdout),
        parse(&read_sample(file_name))
    );
}

#[rstest]
fn refuses_view_of_converted_format(
    #[values("c06b-otlp-span.json", "c07-conversations.json")] file_name: &str,
) {
    let output = run_command(&format!("view {file_name}"));
    assert!(
        output.exit_code == 2 && output.stderr.contains("cannot be written back"),
        "{output:?}"
    );
}
