//! `echoguard view` on the requests of `tests/data/formats`.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::path::Path;

use cli::{CommandOutput, TestDirectory};
use echoguard::spec::{CheckResult, RequestFormat, RequestFormat::*};
use rstest::rstest;
use serde_json::{Value, json};

const FIRST_COMMENT: &str = "That boss fight looks really hard today!";
const IMAGE_OPTIONS: &str = "--images --image-depth 2 --image-grace 0";
const PLACEHOLDER: &str = "…";

fn read_fixture(file_name: &str) -> String {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/formats");
    std::fs::read_to_string(directory.join(file_name)).unwrap()
}

fn run_view(file_name: &str, options: &str) -> CommandOutput {
    let command = format!("view {file_name} {options}");
    TestDirectory::new().write_file(file_name, read_fixture(file_name)).run_command(command.trim())
}

fn parse_messages(request_text: &str) -> Vec<Value> {
    let request: Value = serde_json::from_str(request_text).unwrap();
    let pointers = ["", "/messages", "/contents", "/input", "/input/messages"];
    pointers.iter().find_map(|pointer| request.pointer(pointer)?.as_array()).unwrap().clone()
}

fn compute_view(file_name: &str, options: &str) -> Value {
    let output = run_view(file_name, options);
    assert_eq!(output.exit_code, 0, "{}", output.stderr);
    parse_messages(&output.stdout).into()
}

/// The `role`, or else the `type`, of each message.
fn list_roles(view: &Value) -> String {
    let names = view
        .as_array()
        .unwrap()
        .iter()
        .map(|message| message.get("role").unwrap_or(&message["type"]));
    Vec::from_iter(names.map(|name| name.as_str().unwrap())).join(" ")
}

#[rstest]
#[case("v01-anthropic-result-plus-text.json", Anthropic)]
#[case("v01b-anthropic-result-plus-image-earlier.json", Anthropic)]
#[case("v02-anthropic-mid-tool-loop.json", Anthropic)]
#[case("v02b-anthropic-thinking-last.json", Anthropic)]
#[case("v02d-chat-two-assistants.json", OpenAiChat)]
#[case("v03-responses-reasoning-call.json", OpenAiResponses)]
#[case("v03b-responses-emptied-message.json", OpenAiResponses)]
#[case("v05-bedrock-converse.json", Bedrock)]
#[case("v06-anthropic-mid-system.json", Anthropic)]
#[case("v07-anthropic-server-tool.json", Anthropic)]
#[case("v07b-responses-computer-call.json", OpenAiResponses)]
#[case("v08-responses-tool-images.json", OpenAiResponses)]
#[case("v08b-gemini-tool-images.json", Gemini)]
#[case("v09-responses-item-reference.json", OpenAiResponses)]
#[case("v10-anthropic-cache-marker.json", Anthropic)]
#[case("v11-anthropic-thinking-only-left.json", Anthropic)]
#[case("v12-responses-annotations.json", OpenAiResponses)]
#[case("v13-gemini-no-user.json", Gemini)]
#[case("v18-dashscope-request.json", DashScope)]
#[case("gemini-sdk-dump-tools.json", Gemini)]
#[case("lc-dumpd.json", LangChain)]
#[case("lc-v1-tool-call-block.json", LangChain)]
#[case("lc-invalid-tool-calls.json", LangChain)]
#[case("c06-otel-input-messages.json", OpenTelemetry)]
#[case("c10-uimessages.json", AiSdkUi)]
#[case("c10b-uimessages-v4.json", AiSdkUi)]
#[case("c10c-uimessages-tool.json", AiSdkUi)]
#[case("c10d-modelmessages.json", AiSdkModel)]
fn prints_valid_request_with_each_option(#[case] file_name: &str, #[case] format: RequestFormat) {
    let history = parse_messages(&read_fixture(file_name));
    let summary = "--summary Earlier --summary-rounds 1";
    for options in ["", "--budget 1", "--switched", IMAGE_OPTIONS, summary, "--budget 1 --switched"]
    {
        let view = compute_view(file_name, options);
        assert_eq!(
            format.check_validity(&history, view.as_array().unwrap()),
            CheckResult::Passed,
            "{options}"
        );
    }
}

#[rstest]
#[case("v01-anthropic-result-plus-text.json", "--budget 5")]
#[case("v05-bedrock-converse.json", "--budget 1")]
#[case("v04-responses-previous-id.json", "--budget 1")]
#[case("v09-responses-item-reference.json", "")]
#[case("v14-gemini-string-contents.json", "")]
fn prints_request_unchanged(#[case] file_name: &str, #[case] options: &str) {
    assert_eq!(compute_view(file_name, options), json!(parse_messages(&read_fixture(file_name))));
}

#[rstest]
#[case("v01b-anthropic-result-plus-image-earlier.json", "--budget 30", "user", "t1")]
#[case("v02-anthropic-mid-tool-loop.json", "--switched", "user assistant user", "t1")]
#[case("v02b-anthropic-thinking-last.json", "--switched", "user", "thinking")]
#[case("v02d-chat-two-assistants.json", "--switched", "user assistant user", "abcdefghi")]
#[case("v03-responses-reasoning-call.json", "--switched", "user", "rs_1")]
#[case(
    "v03b-responses-emptied-message.json",
    "",
    "user reasoning assistant user",
    "Screen comment"
)]
#[case("v05-bedrock-converse.json", "--switched", "user", "type")]
#[case("v06-anthropic-mid-system.json", "--budget 1", "user system assistant user", "Hello")]
#[case("v07-anthropic-server-tool.json", "--switched", "user assistant user", "s1")]
#[case("v07b-responses-computer-call.json", "--switched", "user", "computer")]
#[case("v13-gemini-no-user.json", "--switched", "model user", "content")]
#[case("lc-v1-tool-call-block.json", "--switched", "human ai human", "\"c1\"")]
#[case("lc-invalid-tool-calls.json", "--switched", "human ai human", "\"c1\"")]
#[case("c10c-uimessages-tool.json", "--switched", "user assistant user", "c1")]
#[case("c10d-modelmessages.json", "--switched", "user assistant user", "c1")]
fn removes_only_what_option_names(
    #[case] file_name: &str,
    #[case] options: &str,
    #[case] expected_roles: &str,
    #[case] removed_text: &str,
) {
    let view = compute_view(file_name, options);
    assert_eq!(list_roles(&view), expected_roles);
    assert!(!view.to_string().contains(removed_text), "{view}");
}

#[rstest]
#[case("v02d-chat-two-assistants.json", "--switched", "/1/content", json!("Let me check.\n\nSunny."))]
#[case("v03b-responses-emptied-message.json", "", "/2/content/0/text", json!(PLACEHOLDER))]
#[case("v06-anthropic-mid-system.json", "--budget 1", "/1/content", json!("Be brief."))]
#[case("v10-anthropic-cache-marker.json", "", "/1/content",
    json!([{"type": "text", "text": FIRST_COMMENT, "cache_control": {"type": "ephemeral"}}]))]
#[case("v11-anthropic-thinking-only-left.json", "", "/1/content",
    json!([{"type": "thinking", "thinking": "hm", "signature": "sig"}, {"type": "text", "text": PLACEHOLDER}]))]
#[case("v12-responses-annotations.json", "", "/1/content/0/annotations/0/start_index", json!(8))]
#[case("v12-responses-annotations.json", "", "/1/content/0/annotations/0/end_index", json!(27))]
#[case("c10-uimessages.json", "--budget 1", "/0/parts/1/type", json!("text"))]
fn edits_field(
    #[case] file_name: &str,
    #[case] options: &str,
    #[case] pointer: &str,
    #[case] expected: Value,
) {
    assert_eq!(compute_view(file_name, options).pointer(pointer), Some(&expected));
}

#[rstest]
#[case("v18-dashscope-request.json", 1)]
#[case("lc-dumpd.json", 1)]
#[case("c06-otel-input-messages.json", 1)]
#[case("c10b-uimessages-v4.json", 2)]
fn cuts_chain_in_every_copy(#[case] file_name: &str, #[case] copy_count: usize) {
    let output = run_view(file_name, "");
    assert!(
        output.stderr.contains("chain") && !output.stdout.contains("Screen comment"),
        "{output:?}"
    );
    assert_eq!(output.stdout.matches(FIRST_COMMENT).count(), copy_count);
}

#[test]
fn cuts_chain_in_json_string() {
    let output = run_view("c05c-langfuse-input-string.jsonl", "");
    assert!(output.stderr.contains("message 1: chain"), "{output:?}");
    let record: Value = serde_json::from_str(&output.stdout).unwrap();
    let messages = parse_messages(record["input"].as_str().unwrap());
    assert_eq!(messages[1]["content"].as_str().map(str::trim), Some(FIRST_COMMENT));
}

#[rstest]
#[case("v07b-responses-computer-call.json", 3)]
#[case("v08-responses-tool-images.json", 2)]
#[case("v08b-gemini-tool-images.json", 2)]
fn replaces_all_but_newest_tool_image(#[case] file_name: &str, #[case] replaced_count: usize) {
    let view = compute_view(file_name, IMAGE_OPTIONS);
    let counts = ["AA==", "An image was here"].map(|text| view.to_string().matches(text).count());
    assert_eq!(counts, [1, replaced_count]);
    assert!(view.as_array().unwrap().last().unwrap().to_string().contains("AA=="));
}

#[test]
fn refuses_to_remove_result_of_stored_call() {
    let output = run_view("v04-responses-previous-id.json", "--switched");
    assert_eq!((output.exit_code, &*output.stdout), (2, ""));
    assert!(output.stderr.contains("`switched` cannot remove message 0"), "{}", output.stderr);
}
