//! `echoguard replay`.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use std::process::Stdio;

use cli::{
    CHAIN, COPY_PROFILE, FIRST_COMMENT, TestDirectory, build_history, build_sse_stream,
    encode_variants,
};
use rstest::rstest;
use serde_json::{Value, json};

#[test]
fn reports_provider_execution_and_guard_status_separately() {
    let directory = TestDirectory::new();
    directory.write_file("a.sse", build_sse_stream(&["<think>Hm.</think>Fine."], Some("stop")));
    directory.write_file("b.sse", build_sse_stream(&[CHAIN], Some("stop")));
    directory.write_file("c.sse", build_sse_stream(&["Fine"], Some("length")));
    directory.write_file("d.sse", build_sse_stream(&["Fine"], None) + "data: [DONE]\n\n");
    directory.write_file("e.sse", "HTTP/1.1 429 Too Many Requests\r\n\r\nslow down");
    directory.write_file("settings.json", "{}");
    let output = directory.run_command("replay . --json");
    let expected = json!([
        ["completed", "complete"],
        ["completed", "cut"],
        ["truncated", "truncated"],
        ["truncated", "truncated"],
        ["failed", "failed"],
    ]);
    assert_eq!((output.exit_code, output.get_json_fields(&["execution", "status"])), (0, expected));
    assert_eq!(
        output.get_json_fields(&["shown"])[1][0].as_str().unwrap().trim_end(),
        FIRST_COMMENT
    );
    assert!(output.stderr.contains("settings.json"), "{output:?}");
    let strict_output = directory.run_command("replay . --strict");
    assert!(
        strict_output.stdout.contains("1 clean, 1 cut, 0 reported, 2 truncated, 1 failed"),
        "{strict_output:?}"
    );
    assert_eq!(
        (strict_output.exit_code, directory.run_command("replay a.sse --strict").exit_code),
        (1, 0)
    );
    assert_eq!(directory.run_command("replay settings.json").exit_code, 2);
}

#[test]
fn uses_adjacent_request_for_grant_and_replay_count() {
    let directory = TestDirectory::new();
    let earlier_reply =
        "The tide is going out fast. A crab is crossing the path. Your tent is flapping loose.";
    directory.write_file("a.sse", build_sse_stream(&[CHAIN], Some("stop")));
    directory.write_file(
        "a.request.json",
        build_history(&["Hi", CHAIN, "Please repeat your last reply"]).to_string(),
    );
    directory.write_file("b.sse", build_sse_stream(&[earlier_reply], Some("stop")));
    directory.write_file(
        "b.request.json",
        build_history(&["Hi", earlier_reply, "And now?"]).to_string(),
    );
    let output = directory.run_command("replay . --json");
    assert_eq!(
        output.get_json_fields(&["shown", "replay"]),
        json!([[CHAIN, false], [earlier_reply, true]])
    );
    assert_eq!(output.get_json_fields(&["replayed"])[1], json!([3]));
    for option in ["--no-quote", "--request b.request.json"] {
        assert_eq!(
            directory
                .run_command(&format!("replay a.sse --json {option}"))
                .get_json_fields(&["status"]),
            json!([["cut"]])
        );
    }
}

#[test]
fn reads_recording_in_any_encoding() {
    let (directory, text) =
        (TestDirectory::new(), build_sse_stream(&["你好。", CHAIN], Some("stop")));
    let expected = directory.write_file("a.sse", &text).run_command("replay a.sse --json");
    assert_eq!(expected.get_json_fields(&["raw"]), json!([[format!("你好。{CHAIN}")]]));
    for bytes in encode_variants(&text) {
        assert_eq!(
            directory.write_file("a.sse", bytes).run_command("replay a.sse --json"),
            expected
        );
    }
}

#[test]
fn reports_truncation_inside_utf8_sequence() {
    let (directory, text) = (TestDirectory::new(), build_sse_stream(&["你", "好"], None));
    let output = directory
        .write_file("a.sse", &text.as_bytes()[..=text.find('好').unwrap()])
        .run_command("replay a.sse --json");
    assert_eq!(output.get_json_fields(&["raw", "execution"]), json!([["你", "truncated"]]));
}

#[test]
fn reports_corrupt_file_and_keeps_order_of_remaining_files() {
    let directory = TestDirectory::new();
    for index in 0..1000 {
        directory.write_file(
            &format!("{index:03}.sse"),
            build_sse_stream(&[&index.to_string()], Some("stop")),
        );
    }
    directory.write_file("500.sse", build_sse_stream(&["a"], None) + "data: {oops}\n\n");
    let output = directory.run_command("replay . --json");
    let expected: Vec<_> =
        (0..1000).filter(|&index| index != 500).map(|index| [index.to_string()]).collect();
    assert_eq!((output.exit_code, output.get_json_fields(&["raw"])), (2, json!(expected)));
    assert!(output.stderr.contains("500.sse: line 3"), "{}", output.stderr);

    let mut command = directory.build_command("replay . --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let closed_pipe_output = child.wait_with_output().unwrap();
    assert!(!String::from_utf8_lossy(&closed_pipe_output.stderr).contains("panicked"));
}

#[test]
fn escapes_model_text_in_html_and_terminal() {
    let directory = TestDirectory::new();
    directory.write_file(
        "a.sse",
        build_sse_stream(&["<script>x</script>\u{1b}[2J ", CHAIN], Some("stop")),
    );
    let output = directory.run_command("replay a.sse --html out/page.html");
    let html = directory.read_file("out/page.html");
    assert!(output.stdout.contains(FIRST_COMMENT) && !output.stdout.contains('\u{1b}'));
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script"));
    assert!(html.split("<del>").nth(1).unwrap().contains("A gull"));
}

#[test]
fn refuses_to_overwrite_input_with_html_report() {
    let (directory, text) = (TestDirectory::new(), build_sse_stream(&["Hi"], Some("stop")));
    assert_eq!(
        directory.write_file("a.sse", &text).run_command("replay a.sse --html ./a.sse").exit_code,
        2
    );
    assert_eq!(directory.read_file("a.sse"), text);
}

#[test]
fn names_request_file_that_contains_invalid_message() {
    let directory = TestDirectory::new();
    let request = json!([{"role": "assistant", "content": 5}]).to_string();
    directory.write_file("a.sse", build_sse_stream(&["Hi."], Some("stop")));
    directory.write_file("a.request.json", &request).write_file("other.json", &request);
    for (arguments, expected_message) in [
        ("replay a.sse", "a.request.json: message 0"),
        ("replay a.sse --request other.json", "other.json: message 0"),
    ] {
        let output = directory.run_command(arguments);
        assert!(output.exit_code == 2 && output.stderr.contains(expected_message), "{output:?}");
    }
}

/// 20 characters, so a loop of it is confirmed at the end of the tenth copy.
const LOOP_UNIT: &str = "We sail on and on!! ";
const EARLIER_REPLY: &str = "The tide is going out fast. A crab is crossing the path.";

/// Creates a directory with [`COPY_PROFILE`] as `p.json`, and `reply` as `a.sse` with a request.
fn create_profile_directory(reply: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory
        .write_file("p.json", COPY_PROFILE)
        .write_file("a.sse", build_sse_stream(&[reply], Some("stop")))
        .write_file("a.request.json", build_history(&["Hi", EARLIER_REPLY, "So?"]).to_string());
    directory
}

#[rstest]
#[case::no_copy("Fine.", json!(["Fine.", "complete", {}, 0, 0]))]
#[case::remove("[09:15] Up [09:16] now.", json!(["Up now.", "complete", {"time": 2}, 0, 0]))]
#[case::adjacent_matches("[09:15][09:16]Up.", json!(["Up.", "complete", {"time": 2}, 0, 0]))]
#[case::stop("Hi.\nUser: [09:15] Bye.", json!(["Hi.\n", "cut", {"user-turn": 1}, 0, 0]))]
#[case::stop_split_by_token(
    "Hi.\nUser: Bye.<|im_end|> More.",
    json!(["Hi.\n", "cut", {"user-turn": 1}, 0, 0])
)]
#[case::long_loop(&LOOP_UNIT.repeat(14), json!([LOOP_UNIT.repeat(10), "cut", {}, 1, 0]))]
#[case::loop_split_by_matches(
    &format!("[09:15] {LOOP_UNIT}").repeat(14),
    json!([LOOP_UNIT.repeat(10), "cut", {"time": 14}, 1, 0])
)]
#[case::sentences(&format!("{EARLIER_REPLY} Look!"), json!(["Look!", "cut", {}, 0, 2]))]
#[case::sentences_with_matches(
    "The tide is [09:15] going out fast. [09:16] A crab is crossing the path. Look!",
    json!(["Look!", "cut", {"time": 2}, 0, 2])
)]
fn counts_each_match_loop_and_sentence_once(#[case] reply: &str, #[case] expected: Value) {
    let directory = create_profile_directory(reply);
    let output = directory.run_command("replay a.sse --profile p.json --json");
    let keys = ["shown", "status", "patterns", "loops", "dropped_sentences"];
    assert_eq!((output.exit_code, &output.get_json_fields(&keys)[0]), (0, &expected));
    let strict_output = directory.run_command("replay a.sse --profile p.json --strict");
    assert_eq!(strict_output.exit_code, i32::from(reply != expected[0]));
}

#[test]
fn prints_totals_by_pattern_name_in_terminal_and_html() {
    let directory = create_profile_directory(&format!("[09:15] {EARLIER_REPLY} Look!"));
    directory.write_file("b.sse", build_sse_stream(&["[09:", "16] Up [09:17] now."], Some("stop")));
    let output = directory
        .run_command("replay a.sse b.sse --request a.request.json --profile p.json --html r.html");
    let expected_summary = "2 checked: 0 clean, 1 cut, 1 reported, 0 truncated, 0 failed\n\
        pattern \"time\": 3 in 2 replies\npattern \"user-turn\": 0\nloops: 0\n\
        replayed sentences: 2 in 1 reply\n";
    assert!(output.stdout.ends_with(expected_summary), "{output:?}");
    assert!(output.stdout.contains("  pattern \"time\" at 11..19\n  | Up now.\n"), "{output:?}");
    let html = directory.read_file("r.html");
    assert!(html.contains("<td>pattern &quot;time&quot;</td><td>3</td><td>2</td>"), "{html}");
    assert!(html.contains("<del>[09:16] </del>Up <del>[09:17] </del>now."), "{html}");
}

#[test]
fn escapes_pattern_name_in_html_and_terminal() {
    let directory = create_profile_directory("[09:15] Up.");
    directory.write_file("p.json", COPY_PROFILE.replace("\"time\"", r#""<b>\n\u001b[2J""#));
    let output = directory.run_command("replay a.sse --profile p.json --html r.html");
    assert_eq!(output.stdout.matches(r#"pattern "<b>\n\u{1b}[2J""#).count(), 2, "{output:?}");
    let html = directory.read_file("r.html");
    assert!(html.contains("&lt;b&gt;") && !html.contains("<b>"), "{html}");
}

#[test]
fn reports_loop_under_default_profile_unless_request_asks_for_it() {
    let reply = LOOP_UNIT.repeat(14);
    let directory = create_profile_directory(&reply);
    let output = directory.run_command("replay a.sse --strict --html r.html");
    assert!(output.stdout.starts_with(&format!("a.sse: reported\n  loop\n  | {reply}\n")));
    assert!(output.exit_code == 1 && output.stdout.ends_with("failed\nloops: 1 in 1 reply\n"));
    assert!(!directory.read_file("r.html").contains("<del>"));

    let request = build_history(&[&format!("Write this 14 times: {LOOP_UNIT}")]);
    directory.write_file("a.request.json", request.to_string());
    let output = directory.run_command("replay a.sse --strict");
    assert!(output.exit_code == 0 && output.stdout.ends_with("0 failed\n"), "{output:?}");
}

#[test]
fn takes_history_from_log_record_and_keeps_granted_sentences() {
    let directory = create_profile_directory("");
    let build_record = |question| {
        let choice = json!({"message": {"content": EARLIER_REPLY}, "finish_reason": "stop"});
        let request = json!({"messages": build_history(&["Hi", EARLIER_REPLY, question])});
        format!("{}\n", json!({"request": request, "response": {"choices": [choice]}}))
    };
    let log = build_record("So?") + &build_record("Please repeat your last reply");
    let output = directory
        .write_file("log.jsonl", log)
        .run_command("replay log.jsonl --profile p.json --json");
    let expected = json!([["", 2], [EARLIER_REPLY, 0]]);
    assert_eq!(output.get_json_fields(&["shown", "dropped_sentences"]), expected);
}

#[test]
fn reports_missing_request_if_profile_sets_replays() {
    let directory = create_profile_directory("");
    directory.write_file("b.sse", build_sse_stream(&[EARLIER_REPLY], Some("stop")));
    let output = directory.run_command("replay b.sse --profile p.json --strict");
    assert!(
        output.exit_code == 1 && output.stdout.contains("reported\n  no request"),
        "{output:?}"
    );
}
