//! Numbers of any size and notation pass through the command line digit for digit.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::fs::File;

use cli::{CHAIN, CommandOutput, NUMBERS, TestDirectory};
use echoguard::wire::parse_history;
use rstest::rstest;
use serde_json::{Value, json};

const CLEANED_REPLY: &str = "Hi! The kite is over the dunes.";

fn build_reply(text: &str) -> String {
    format!(r#"{{"role":"assistant","content":[{{"type":"text","text":"{text}","x":{NUMBERS}}}]}}"#)
}

fn remove_whitespace(text: &str) -> String {
    text.replace([' ', '\n'], "")
}

fn run_serve(request: &str) -> String {
    let directory = TestDirectory::new();
    let input = File::open(directory.write_file("in", request).get_path("in")).unwrap();
    CommandOutput::from_command(directory.build_command("serve").stdin(input)).stdout
}

#[rstest]
#[case::request(r#"{"top_p":0.90,"messages":[REPLY]}"#)]
#[case::array("[REPLY]")]
#[case::lines("{\"role\":\"user\",\"content\":\"Hi\",\"x\":1e999}\nREPLY")]
fn preserves_numbers_in_edited_view(#[case] template: &str) {
    let [input, expected] =
        [CHAIN, CLEANED_REPLY].map(|text| template.replace("REPLY", &build_reply(text)));
    let output = TestDirectory::new().write_file("a", input).run_command("view a");
    assert_eq!(remove_whitespace(&output.stdout), remove_whitespace(&expected));
}

#[test]
fn preserves_numbers_in_served_view() {
    let reply =
        run_serve(&format!(r#"{{"id":1e999,"op":"view","messages":[{}]}}"#, build_reply(CHAIN)));
    let expected_prefix = format!(r#"{{"id":1e999,"messages":[{}]"#, build_reply(CLEANED_REPLY));
    assert!(reply.starts_with(&expected_prefix), "{reply}");
}

#[test]
fn preserves_strings_and_objects_that_resemble_numbers() {
    let message = r#"{"role":"user","content":"0.10 \" 1e999 \\","0.10":0.10,"a":{"":"0.10"},"b":{"$serde_json::private::Number":"1"}}"#;
    let output = TestDirectory::new().write_file("a", message).run_command("view a");
    assert_eq!(output.stdout.trim_end(), message);
}

#[rstest]
#[case::after_numbers(r#"[{"role":"user","x":[0.10,1e999],}]"#, "(column 34)")]
#[case::leading_zero(r#"[{"role":"user","x":00.10}]"#, "invalid number (column 22)")]
#[case::missing_exponent(r#"[{"role":"user","x":1.0e}]"#, "invalid number (column 25)")]
fn reports_original_column(#[case] input: &str, #[case] expected_message: &str) {
    let output = TestDirectory::new().write_file("a", input).run_command("view a");
    assert!(output.stderr.contains(expected_message), "{output:?}");
}

#[rstest]
#[case("budget")]
#[case("images")]
#[case("switched")]
fn rejects_fraction_in_option(#[case] option: &str) {
    let reply = run_serve(&format!(r#"{{"id":1,"op":"view","messages":[],"{option}":1.50}}"#));
    assert!(reply.contains(&format!("{option}: invalid type: floating point `1.5`")), "{reply}");
}

/// The first round has 13 characters: 2 of text and 11 of the tool result.
#[rstest]
#[case(13, true)]
#[case(12, false)]
fn counts_original_digits_in_budget(#[case] budget: usize, #[case] is_kept: bool) {
    let messages = r#"[{"role":"user","parts":[{"text":"Hi"}]},{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"t":21.50}}}]},{"role":"user","parts":[{"text":"Next"}]}]"#;
    let output = TestDirectory::new()
        .write_file("a", messages)
        .run_command(&format!("view a --budget {budget}"));
    assert_eq!((output.exit_code, remove_whitespace(&output.stdout) == messages), (0, is_kept));
    let reply =
        run_serve(&format!(r#"{{"id":1,"op":"view","budget":{budget},"messages":{messages}}}"#));
    assert_eq!(reply.contains(messages), is_kept, "{reply}");
}

#[test]
fn preserves_numbers_in_added_case() {
    let directory = TestDirectory::new();
    let result = format!(
        r#"{{"role":"user","parts":[{{"functionResponse":{{"name":"f","response":{{"x":{NUMBERS}}}}}}}]}}"#
    );
    directory.write_file("a", format!("[{},{result}]", build_reply(CHAIN)));
    directory.run_command("add --id own --why test --history a --drop gull");
    let case_text = remove_whitespace(&directory.read_file("corpus/own.json"));
    assert!(case_text.contains(&format!(r#""x":{NUMBERS}"#)), "{case_text}");
    assert!(case_text.contains(&format!(r#""{{\"x\":{NUMBERS}}}""#)), "{case_text}");
}

/// The adapter is `serve`, with `sent` replaced by `returned` in its replies.
#[cfg(unix)]
#[rstest]
#[case("1e999", "1e+999", true)]
#[case("0.10", "0.1", true)]
#[case("1.0E+2", "100", true)]
#[case("0.12345678901234567890123", "0.12345678901234568", true)]
#[case("123456789012345678901234567890", "123456789012345678901234567890", true)]
#[case("123456789012345678901234567890", "123456789012345680000000000000", false)]
#[case("123456789012345678901234567890", "1.2345678901234568e+29", false)]
#[case("18446744073709551615", "18446744073709552000", false)]
#[case("9007199254740993", "9007199254740992", false)]
#[case("1e999", "null", false)]
#[case("0.10", r#""0.10""#, false)]
fn compares_adapter_numbers(#[case] sent: &str, #[case] returned: &str, #[case] is_accepted: bool) {
    let directory = TestDirectory::new();
    let view = format!(r#"{{"messages":[{{"role":"user","content":"Hi","x":{sent}}}]}}"#);
    directory.write_file("own.json", format!(
        r#"{{"format":1,"cases":[{{"id":"own/number","rule":"review","level":"core","why":"Test.","view":{view},"expect":{{"same":true}}}}]}}"#
    ));
    let echoguard = env!("CARGO_BIN_EXE_echoguard");
    directory.write_file("adapter.sh", format!(
        r#"while read -r line; do printf '%s\n' "$line" | '{echoguard}' serve | sed 's/"x":{sent}/"x":{returned}/'; done"#
    ));
    let output = directory
        .run_command("check --corpus own.json --only own/ --jobs 1 --json -- sh adapter.sh");
    assert_eq!(output.exit_code, i32::from(!is_accepted), "{output:?}");
    assert_eq!(output.stdout.contains(&view), !is_accepted, "{output:?}");
}

#[test]
fn accepts_numbers_in_audit_and_replay() {
    let directory = TestDirectory::new();
    directory.write_file("a.request.json", format!("[{}]", build_reply(CHAIN)));
    let choice = json!({"delta": {"content": "1e999"}, "finish_reason": "stop"});
    directory
        .write_file("a.sse", format!(": \"\ndata: {{\"x\":{NUMBERS},\"choices\":[{choice}]}}\n\n"));
    assert_eq!(directory.run_command("audit a.request.json").exit_code, 1);
    let output = directory.run_command("replay a.sse --json");
    assert_eq!((output.exit_code, output.get_json_fields(&["shown"])), (0, json!([["1e999"]])));
}

#[test]
fn returns_plain_numbers_from_library() {
    let history = parse_history(r#"[{"role":"user","x":0.10}]"#).unwrap();
    assert_eq!(history.get_messages()[0]["x"], json!(0.1));
    // This would print `0.10` if a feature enabled serde_json's `arbitrary_precision`.
    assert_eq!(serde_json::from_str::<Value>("0.10").unwrap().to_string(), "0.1");
}
