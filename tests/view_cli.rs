//! `echoguard view`.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::fs::File;

use cli::{CHAIN, CommandOutput, TestDirectory, build_history, encode_variants};
use rstest::rstest;
use serde_json::{Value, json};

const CLEANED_REPLY: &str = "Hi! The kite is over the dunes.";

fn run_view(history: &Value, options: &str) -> CommandOutput {
    TestDirectory::new()
        .write_file("a.json", history.to_string())
        .run_command(format!("view a.json {options}").trim())
}

#[rstest]
#[case::openai(r#"{"z":123456789012345678901234567890,"a":0.10,"messages":[{"content":"TEXT","role":"assistant"}]}"#)]
#[case::responses(r#"{"input":[{"type":"reasoning","encrypted_content":"x"},{"type":"message","role":"assistant","content":[{"type":"output_text","text":"TEXT","annotations":[]}]}]}"#)]
#[case::anthropic(r#"{"system":"S","messages":[{"role":"assistant","content":[{"type":"thinking","thinking":"Screen comment: hm","signature":"x"},{"type":"text","text":"TEXT"}]}]}"#)]
#[case::gemini(r#"{"contents":[{"role":"model","parts":[{"text":"TEXT"},{"text":"","thoughtSignature":"x"}]}]}"#)]
#[case::langchain(r#"[{"type":"human","data":{"content":"你好"}},{"type":"ai","data":{"content":"TEXT","id":null}}]"#)]
#[case::lines(
    "{\"role\":\"user\",\"content\":\"你好\"}\n{\"role\":\"assistant\",\"content\":\"TEXT\"}\n"
)]
fn changes_only_reply_in_any_format_and_encoding(#[case] template: &str) {
    let (directory, text) = (TestDirectory::new(), template.replace("TEXT", CHAIN));
    let utf8_output = directory.write_file("a", &text).run_command("view a");
    let remove_whitespace = |text: &str| text.replace([' ', '\n'], "");
    assert_eq!(
        (utf8_output.exit_code, remove_whitespace(&utf8_output.stdout)),
        (0, remove_whitespace(&template.replace("TEXT", CLEANED_REPLY)))
    );
    assert!(utf8_output.stderr.contains("chain") && !utf8_output.stderr.contains("kite"));
    for bytes in encode_variants(&text) {
        assert_eq!(directory.write_file("a", bytes).run_command("view a"), utf8_output);
    }
}

#[rstest]
#[case("Go on", "--quote 1", 0, true)]
#[case("Please repeat your last reply", "", 0, true)]
#[case("Please repeat your last reply", "--no-quote", 0, false)]
#[case("Go on", "--quote 0", 2, false)]
fn grants_quote_by_index_or_wording(
    #[case] user_message: &str,
    #[case] options: &str,
    #[case] expected_code: i32,
    #[case] expects_quote: bool,
) {
    let output = run_view(&build_history(&["Hi", CHAIN, user_message]), options);
    assert_eq!(
        (output.exit_code, output.stdout.contains(CHAIN)),
        (expected_code, expects_quote),
        "{output:?}"
    );
}

#[test]
fn passes_context_options_to_view() {
    let history = build_history(&["An old question", "An old answer", "Now?"]);
    let output = run_view(&history, "--budget 5 --summary Picnics --summary-rounds 1");
    assert!(
        !output.stdout.contains("old answer") && output.stdout.contains("Picnics"),
        "{output:?}"
    );
    assert!(output.stderr.contains("checkpoint"), "{output:?}");

    let build_image_message = |url| json!({"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]});
    let output = run_view(
        &json!([build_image_message("older"), history[1], build_image_message("newer")]),
        "--image-depth 2 --caption 0=Dunes",
    );
    assert!(
        output.stdout.contains("Dunes")
            && !output.stdout.contains("older")
            && output.stdout.contains("newer"),
        "{output:?}"
    );

    let call =
        json!({"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "click"}}]});
    let result = json!({"role": "tool", "tool_call_id": "c", "content": "clicked"});
    let output = run_view(
        &json!([history[0], call, result, history[1], history[2]]),
        "--probe browser_status",
    );
    assert!(
        output.stdout.contains("browser_status") && !output.stdout.contains("click"),
        "{output:?}"
    );
}

#[test]
fn reports_chain_in_system_prompt_without_removing_it() {
    let output = run_view(&json!({"system": CHAIN, "messages": build_history(&["Hi"])}), "");
    assert!(
        output.stdout.contains(CHAIN) && output.stderr.contains("system prompt: memory-chain"),
        "{output:?}"
    );
}

#[test]
fn reads_stdin_and_warns_if_guard_is_disabled() {
    let directory = TestDirectory::new();
    directory.write_file("a.json", build_history(&["Hi", CHAIN]).to_string());
    let input = File::open(directory.get_path("a.json")).unwrap();
    let output = CommandOutput::from_command(
        directory.build_command("view -").env("ECHOGUARD", "off").stdin(input),
    );
    assert!(output.stdout.contains(CHAIN) && output.stderr.contains("ECHOGUARD"), "{output:?}");
}

#[test]
fn reports_invalid_json_without_printing_request() {
    let output = TestDirectory::new()
        .write_file("a.json", "[\n{\"role\": user}]")
        .run_command("view a.json");
    assert_eq!((output.exit_code, output.stdout.as_str()), (2, ""));
    assert!(output.stderr.contains("a.json: line 2"), "{output:?}");
}
