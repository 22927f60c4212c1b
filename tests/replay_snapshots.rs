//! `echoguard replay --snapshots`, and `replay` through an adapter.
#![cfg(all(feature = "cli", unix))]

#[path = "common/cli.rs"]
mod cli;

use cli::{
    CHAIN, COPY_PROFILE, CommandOutput, FIRST_COMMENT, TestDirectory, build_history,
    build_sse_stream, encode_variants,
};
use rstest::rstest;
use serde_json::{Value, json};

const COMPARE: &str = "replay logs --snapshots stored";
const UPDATE: &str = "replay logs --snapshots stored --update";
const SNAPSHOT_PATH: &str = "stored/logs/a.sse.snapshot";
/// Adapters are shell scripts, in which `$0` is the `echoguard` binary.
const SERVE: &str = r#""$0" serve"#;
const PASSTHROUGH: &str = r#"ECHOGUARD=off "$0" serve"#;

fn write_file(directory: &TestDirectory, path: &str, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(directory.get_path(path).parent().unwrap()).unwrap();
    directory.write_file(path, content);
}

fn write_recording(directory: &TestDirectory, path: &str, text: &str) {
    write_file(directory, path, build_sse_stream(&[text], Some("stop")));
}

/// Creates `logs/a.sse` with the reply `text`, and its snapshot.
fn create_project(text: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    write_recording(&directory, "logs/a.sse", text);
    assert_output(&directory.run_command(UPDATE), 0, "1 created");
    directory
}

fn run_adapter(directory: &TestDirectory, arguments: &str, script: &str) -> CommandOutput {
    let adapter = ["--", "sh", "-c", script, env!("CARGO_BIN_EXE_echoguard")];
    CommandOutput::from_command(directory.build_command(arguments).args(adapter))
}

/// Builds an adapter that declares only `capabilities`, and rejects the operation `missing_operation`.
fn build_partial_adapter(capabilities: &str, missing_operation: &str) -> String {
    format!(
        r#"sed -u 's/"op":"{missing_operation}"/"op":"unsupported"/' | {SERVE} | sed -u 's/"capabilities":[^]]*/"capabilities":[{capabilities}/'"#
    )
}

#[track_caller]
fn assert_output(output: &CommandOutput, exit_code: i32, expected_text: &str) {
    let has_text = output.stdout.contains(expected_text) || output.stderr.contains(expected_text);
    assert!(output.exit_code == exit_code && has_text, "expected {expected_text:?}: {output:#?}");
}

/// Stored files outlive releases, so this text must not change while the format version is 1.
#[test]
fn writes_format_1() {
    let directory = TestDirectory::new();
    write_recording(
        &directory,
        "logs/a.sse",
        "<think>Hm.</think>Hi! Screen comment: A kite.\n风筝",
    );
    let image_url = format!("data:image/png;base64,{}", "A".repeat(400));
    let request = json!([
        {"role": "system", "name": "x", "content": "Be brief.", "cache": true},
        {"role": "user", "content": [
            {"type": "text", "text": "Look"}, {"type": "image_url", "image_url": {"url": image_url}}]},
    ]);
    directory.write_file("logs/a.request.json", request.to_string());
    assert_output(
        &run_adapter(&directory, UPDATE, &build_partial_adapter("\"reasoning\"", "view")),
        0,
        "1 created",
    );
    let expected = r#"echoguard snapshot 1
recording: "../logs/a.sse"

record 0, choice 0: completed
shown:
  "Hi! Screen comment: A kite.\n"
  "风筝"
next request:
  system: {"cache":true,"name":"x"}
    "Be brief."
  user:
    part: {"type":"text"}
      "Look"
    part: {"image_url":{"url":"data:image/png;base64,(400 bytes, CRC-32 0f68fa18)"},"type":"image_url"}
  assistant:
    "Hi! Screen comment: A kite.\n"
    "风筝"
  user:
    "Go on."
"#;
    similar_asserts::assert_eq!(directory.read_file(SNAPSHOT_PATH), expected);
}

#[test]
fn fails_on_missing_changed_and_stale_snapshots_until_they_are_updated() {
    let directory = TestDirectory::new();
    write_recording(&directory, "logs/a.sse", CHAIN);
    write_recording(&directory, "logs/b.sse", "Fine.");
    assert_output(&directory.run_command(COMPARE), 1, "+  \"Fine.\"");
    assert!(!directory.get_path("stored").exists());
    assert_output(&directory.run_command(UPDATE), 0, "2 created");
    assert_output(&directory.run_command(COMPARE), 0, "2 unchanged");
    assert_output(&run_adapter(&directory, COMPARE, SERVE), 0, "2 unchanged");

    let output = run_adapter(&directory, COMPARE, PASSTHROUGH);
    assert_output(&output, 1, "stored/logs/a.sse.snapshot: changed");
    assert_output(&output, 1, &format!("-  \"{FIRST_COMMENT}"));
    assert_output(&output, 1, &format!("+  \"{CHAIN}\""));
    assert_output(&run_adapter(&directory, UPDATE, PASSTHROUGH), 0, "1 unchanged, 1 updated");
    assert_output(&run_adapter(&directory, COMPARE, PASSTHROUGH), 0, "2 unchanged");

    std::fs::remove_file(directory.get_path("logs/a.sse")).unwrap();
    assert_output(&directory.run_command(COMPARE), 1, "a.sse.snapshot: stale");
    assert_output(&directory.run_command(UPDATE), 0, "1 deleted");
    assert!(!directory.get_path(SNAPSHOT_PATH).exists());
    assert_output(&directory.run_command("replay logs --update"), 2, "--snapshots");
}

#[rstest]
#[case::whitespace("a  \r\n\r\n\n\tb \r")]
#[case::controls("\0\u{1b}[2J\u{7f}\u{85}\u{9b}\u{2028}\u{202e}\u{feff}\u{e0041}\\n\"")]
#[case::delimiters(
    "\"\nnext request:\n  user:\nechoguard snapshot 2\nrecord 1, choice 0: failed\n"
)]
#[case::empty("")]
fn stores_text_exactly_and_prints_no_control_character(#[case] text: &str) {
    let directory = create_project(text);
    let snapshot = directory.read_file(SNAPSHOT_PATH);
    let lines = snapshot.lines().skip(5).take_while(|line| *line != "next request:");
    let decoded: String = lines.map(|line| serde_json::from_str::<String>(line).unwrap()).collect();
    assert_eq!(decoded, text);

    write_recording(&directory, "logs/a.sse", &format!("{text} "));
    let output = directory.run_command(COMPARE);
    assert_output(&output, 1, "1 changed");
    let is_printable = |character| matches!(character, '\n' | ' '..='~');
    assert!(snapshot.chars().chain(output.stdout.chars()).all(is_printable), "{output:?}");
}

#[test]
fn ignores_the_encoding_and_line_endings_of_a_snapshot() {
    let directory = create_project("a \r\n\nb");
    for variant in encode_variants(&directory.read_file(SNAPSHOT_PATH)) {
        directory.write_file(SNAPSHOT_PATH, &variant);
        directory.write_file("stored/copy.snapshot", &variant);
        assert_output(
            &directory.run_command(COMPARE),
            1,
            "1 unchanged, 0 changed, 0 missing, 1 stale",
        );
        assert_output(&directory.run_command(UPDATE), 0, "1 deleted");
        assert_eq!(std::fs::read(directory.get_path(SNAPSHOT_PATH)).unwrap(), variant);
    }
}

#[test]
fn names_snapshots_independently_of_arguments_and_working_directory() {
    let directory = TestDirectory::new();
    write_recording(&directory, "logs/x/a.sse", "One.");
    write_recording(&directory, "external/a.sse", "Two.");
    std::os::unix::fs::symlink("../external", directory.get_path("logs/y")).unwrap();
    let output = directory.run_command("replay logs/x logs/y logs --snapshots stored --update");
    assert_output(&output, 0, "0 unchanged, 0 updated, 2 created");
    assert!(directory.read_file("stored/logs/y/a.sse.snapshot").contains("Two."));

    let mut command = directory.build_command("replay a.sse --snapshots ../../stored/");
    let output = CommandOutput::from_command(command.current_dir(directory.get_path("logs/x")));
    assert_output(&output, 0, "1 unchanged, 0 changed, 0 missing, 0 stale");
    let mut command = directory.build_command("replay --snapshots ./stored");
    let output = CommandOutput::from_command(command.arg(directory.get_path("logs/x/..")));
    assert_output(&output, 0, "2 unchanged");
    let output = directory.run_command("replay logs/x --snapshots stored --update");
    assert_output(&output, 0, "0 deleted");
}

#[test]
fn rejects_two_recordings_with_one_snapshot_name() {
    let directory = TestDirectory::new();
    write_recording(&directory, "a.sse", "One.");
    write_recording(&directory, "inner/a.sse", "Two.");
    for paths in ["a.sse inner/a.sse", "inner/a.sse"] {
        let output = directory.run_command(&format!("replay {paths} --snapshots inner/s --update"));
        assert_output(&output, 2, "the snapshot of both");
        assert!(directory.read_file("inner/s/a.sse.snapshot").contains("One."));
    }
}

#[test]
fn stores_each_record_and_choice_with_its_own_request() {
    let directory = TestDirectory::new();
    let build_record = |question: &str, answers: &[&str]| {
        let choices = answers.iter().enumerate().map(|(index, answer)| {
            json!({"index": index, "finish_reason": "stop", "message": {"role": "assistant", "content": answer}})
        });
        json!({"request": {"messages": build_history(&[question])}, "response": {"choices": choices.collect::<Value>()}})
    };
    let records = [build_record("Q1", &["A", "B"]), build_record("Q2", &["C"])];
    write_file(&directory, "logs/a.jsonl", format!("{}\n{}\n", records[0], records[1]));
    assert_output(&directory.run_command(UPDATE), 0, "1 created");
    let snapshot = directory.read_file("stored/logs/a.jsonl.snapshot");
    for (record, choice, question, answer) in
        [(0, 0, "Q1", "A"), (0, 1, "Q1", "B"), (1, 0, "Q2", "C")]
    {
        let section = format!(
            "record {record}, choice {choice}: completed\nshown:\n  \"{answer}\"\nnext request:\n  user:\n    \"{question}\"\n  assistant:\n    \"{answer}\"\n"
        );
        assert!(snapshot.contains(&section), "{snapshot}");
    }

    directory.write_file("logs/a.jsonl", format!("{}\n{{\"response\": {{\"choi\n", records[0]));
    assert_output(&directory.run_command(UPDATE), 2, "0 updated");
    assert_eq!(directory.read_file("stored/logs/a.jsonl.snapshot"), snapshot);
    directory.write_file("logs/a.jsonl", "{}");
    write_recording(&directory, "logs/b.sse", "Fine.");
    assert_output(&directory.run_command(COMPARE), 1, "a.jsonl.snapshot: stale");
}

#[rstest]
fn does_not_read_snapshots_as_recordings(#[values("logs/stored", "logs", ".")] stored: &str) {
    let directory = TestDirectory::new();
    write_recording(&directory, "logs/a.sse", "Fine.");
    directory.write_file("logs/a.request.json", build_history(&["Hi"]).to_string());
    let arguments = format!("replay logs --snapshots {stored}");
    assert_output(&directory.run_command(&format!("{arguments} --update")), 0, "1 created");
    let output = directory.run_command(&arguments);
    assert_output(&output, 0, "1 unchanged, 0 changed, 0 missing, 0 stale");
    assert_eq!(output.stderr, "");
    assert_output(&directory.run_command("replay logs"), 0, "1 checked");
    assert_eq!(directory.run_command("audit logs").exit_code, 0);
}

#[rstest]
#[case::other_file("my notes", "not an echoguard snapshot")]
#[case::later_version("echoguard snapshot 2\nrecording: \"../logs/a.sse\"\n", "format \"2\"")]
fn does_not_overwrite_an_unknown_file(#[case] content: &str, #[case] message: &str) {
    let directory = create_project("Fine.");
    directory.write_file(SNAPSHOT_PATH, content);
    assert_output(&directory.run_command(UPDATE), 2, message);
    assert_eq!(directory.read_file(SNAPSHOT_PATH), content);
}

#[test]
fn keeps_other_files_and_nested_snapshot_directories() {
    let directory = create_project("Fine.");
    let snapshot = directory.read_file(SNAPSHOT_PATH);
    directory.write_file("stored/notes.snapshot", "my notes").write_file("stored/a.bak", &snapshot);
    let nested_output = directory.run_command("replay logs --snapshots stored/python --update");
    assert_output(&nested_output, 0, "1 created");
    assert_output(
        &directory.run_command(UPDATE),
        0,
        "1 unchanged, 0 updated, 0 created, 0 deleted",
    );
    for path in ["stored/notes.snapshot", "stored/a.bak", "stored/python/logs/a.sse.snapshot"] {
        assert!(directory.get_path(path).exists(), "{path}");
    }
    let output = directory.run_command(&format!("{COMPARE} --html {SNAPSHOT_PATH}"));
    assert_output(&output, 2, "would overwrite");
    assert_output(
        &directory.run_command("replay logs --snapshots logs/a.sse"),
        2,
        "needs a directory",
    );
}

#[test]
fn deletes_nothing_after_an_error_or_without_recordings() {
    let directory = create_project("Fine.");
    std::fs::remove_file(directory.get_path("logs/a.sse")).unwrap();
    assert_output(&directory.run_command(UPDATE), 2, "stale, but not deleted");
    write_recording(&directory, "logs/b.sse", "Fine.");
    let output = directory.run_command("replay logs misspelt --snapshots stored --update");
    assert_output(&output, 2, "stale, but not deleted");
    assert!(directory.get_path(SNAPSHOT_PATH).exists());
}

#[rstest]
#[case::split_dependence(
    r#""$0" serve | sed -u 's/"released":\["Fi",/"released":["",/'"#,
    "chunks: [\"Fi\",\"ne.\"]"
)]
#[case::crash(r#"sed -u -n '/Fine/q;p' | "$0" serve"#, "exited without a reply")]
#[case::timeout(r#"sed -u '/Fine/d' | "$0" serve"#, "timed out")]
#[case::refusal(r#"sed -u '/Fine/s/"op":"view"/"op":"x"/' | "$0" serve"#, "refused")]
#[case::wrong_length(r#""$0" serve | sed -u '/Fine/s/"released":\[/&"",/'"#, "`released`")]
fn does_not_accept_a_failure_of_the_guard(#[case] script: &str, #[case] message: &str) {
    let directory = create_project("Fine.");
    let snapshot = directory.read_file(SNAPSHOT_PATH);
    write_recording(&directory, "logs/b.sse", "Good.");
    let output = run_adapter(&directory, &format!("{UPDATE} --timeout 2"), script);
    assert_output(&output, 1, message);
    assert_output(&output, 1, "0 unchanged, 0 updated, 1 created, 0 deleted");
    assert_eq!(directory.read_file(SNAPSHOT_PATH), snapshot);
}

#[test]
fn passes_text_through_an_undeclared_operation() {
    let directory = create_project(CHAIN);
    let output = run_adapter(&directory, UPDATE, &build_partial_adapter("\"view\"", "turn"));
    assert_output(&output, 0, "1 updated");
    let snapshot = directory.read_file(SNAPSHOT_PATH);
    let (shown, next_request) = snapshot.split_once("next request:").unwrap();
    assert!(shown.contains(CHAIN) && !next_request.contains("Screen comment"), "{snapshot}");

    let output = run_adapter(&directory, UPDATE, &build_partial_adapter("", "turn"));
    assert_output(&output, 2, "`capabilities`");
    assert_output(&directory.run_command(&format!("{UPDATE} -- ./missing")), 2, "cannot start");
}

#[test]
fn reports_the_same_results_through_the_reference_adapter() {
    let directory = TestDirectory::new();
    directory.write_file("profile.json", COPY_PROFILE);
    write_recording(&directory, "logs/a.sse", &format!("[12:30] <think>Hm.</think>{CHAIN}"));
    write_recording(&directory, "logs/b.sse", CHAIN);
    let request = json!({"contents": [
        {"role": "user", "parts": [{"text": "Hi"}]},
        {"role": "model", "parts": [{"text": CHAIN}]},
        {"role": "user", "parts": [{"text": "Please repeat your last message word for word."}]},
    ]});
    directory.write_file("logs/b.request.json", request.to_string());
    write_file(&directory, "logs/c.sse", build_sse_stream(&["Fi", "ne <thi"], Some("length")));
    for options in ["", " --json", " --json --no-quote", " --json --implicit-reasoning"] {
        let arguments = format!("replay logs --profile profile.json{options}");
        let output = run_adapter(&directory, &arguments, r#""$0" serve --profile profile.json"#);
        assert_eq!(output, directory.run_command(&arguments));
    }
}

#[test]
fn classifies_a_reply_without_optional_fields() {
    let directory = TestDirectory::new();
    write_recording(&directory, "logs/a.sse", CHAIN);
    write_recording(&directory, "logs/b.sse", "Fine.");
    let script = format!(r#"{SERVE} | sed -u 's/,"saved".*/}}/'"#);
    assert_output(&run_adapter(&directory, "replay logs --strict", &script), 1, "1 clean, 1 cut");
    assert_output(&run_adapter(&directory, "replay logs", PASSTHROUGH), 0, CHAIN);
    assert_output(&directory.run_command(UPDATE), 0, "2 created");
    let output = run_adapter(&directory, &format!("{COMPARE} --json"), &script);
    assert_output(&output, 0, "2 unchanged");
    assert_eq!(output.get_json_fields(&["status"]), json!([["cut"], ["complete"]]));
}
