//! `echoguard check` and `echoguard add`, with shell scripts as adapters.
#![cfg(all(feature = "cli", unix))]

#[path = "common/cli.rs"]
mod cli;

use cli::{CHAIN, CommandOutput, TestDirectory, build_history, build_sse_stream, encode_variants};
use echoguard::spec::parse_cases;
use rstest::rstest;
use serde_json::{Value, json};

const ECHOGUARD: &str = env!("CARGO_BIN_EXE_echoguard");
const PROFILES_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/profiles");
const HELLO_REPLY_COMMAND: &str =
    r#"echo '{"id":'$(id)',"protocol":1,"name":"<b>","capabilities":["view"]}'"#;

/// Creates a directory with `own.json`, which has two custom cases, and `off.sh`, an adapter that
/// changes nothing.
fn create_test_directory() -> TestDirectory {
    let build_case = |id: &str, reply: &str, expect: Value| json!({"id": id, "rule": "review", "level": "core", "why": "<script>\u{1b}[31m", "view": {"messages": build_history(&["Hi", reply])}, "expect": expect});
    let cases = [
        build_case("own/chain", CHAIN, json!({"lacks": ["gull"]})),
        build_case("own/plain", "Fine.", json!({"same": true})),
    ];
    let directory = TestDirectory::new();
    directory.write_file("own.json", format!("{:#}", json!({"format": 1, "cases": cases})));
    directory.write_file("off.sh", format!("ECHOGUARD=off exec '{ECHOGUARD}' serve"));
    directory
}

/// Runs `check` on the cases of `own.json` only.
fn check_custom_cases(directory: &TestDirectory, arguments: &str) -> CommandOutput {
    directory.run_command(&format!("check --corpus own.json --only own/ --jobs 1 {arguments}"))
}

fn parse_report(output: &CommandOutput) -> Value {
    serde_json::from_str(&output.stdout).unwrap()
}

/// Returns the arguments of the first `repeat` command in a plain-text report.
fn find_repeat_arguments(output: &CommandOutput) -> &str {
    output.stdout.lines().find_map(|line| line.trim().strip_prefix("repeat  echoguard ")).unwrap()
}

#[test]
fn passes_reference_guard_over_protocol_without_skips() {
    let output = CommandOutput::from_command(
        TestDirectory::new()
            .build_command("check --json --")
            .args([ECHOGUARD, "serve"])
            .env("ECHOGUARD", "off"),
    );
    let report = parse_report(&output);
    assert_eq!(
        (output.exit_code, &report["failed"], &report["skipped"]),
        (0, &json!(0), &json!(0))
    );
    assert!(report["cases"].as_u64() > Some(1_000));
}

#[test]
fn runs_reference_level_only_on_request() {
    let directory = create_test_directory();
    let arguments = "check --json --only reference/";
    let default_report = parse_report(&directory.run_command(&format!("{arguments} -- sh off.sh")));
    assert_eq!(default_report["cases"], 0);
    let reference_report = parse_report(
        &directory.run_command(&format!("{arguments} --level reference -- sh off.sh")),
    );
    assert!(reference_report["failed"].as_u64() > Some(200));
    let built_in_report =
        parse_report(&directory.run_command(&format!("{arguments} --level reference")));
    assert_eq!([&built_in_report["ok"], &built_in_report["skipped"]], [&json!(true), &json!(0)]);
}

#[test]
fn runs_reference_case_from_add_and_repeat_command() {
    let directory = create_test_directory();
    let add_output = directory
        .run_command("add --id own/choice --why So. --text Hi --drop Hi --level reference");
    assert!(add_output.stdout.contains("fails now"), "{}", add_output.stdout);
    let output = directory.run_command("check --corpus corpus --only own/ --level reference");
    let repeat_arguments = find_repeat_arguments(&output);
    assert!(directory.run_command(repeat_arguments).stdout.contains("FAILED review"));
}

#[test]
fn skips_cases_written_for_another_profile() {
    let run_check = |extra_arguments: &[&str]| {
        let mut command =
            TestDirectory::new().build_command("check --json --generate 100 --corpus");
        parse_report(&CommandOutput::from_command(
            command.current_dir(PROFILES_DIRECTORY).arg("radio-cases").args(extra_arguments),
        ))
    };
    let full_report = run_check(&["--profile", "radio.json"]);
    assert_eq!(full_report["ok"], true);
    assert!(
        full_report["skipped"].as_u64() > Some(500)
            && full_report["rules"]["context.budget"]["passed"].as_u64() > Some(20)
    );
    let (matching_report, mismatched_report) = (
        run_check(&["--only", "radio/", "--profile", "radio.json"]),
        run_check(&["--only", "radio/"]),
    );
    assert_eq!(
        [
            &matching_report["ok"],
            &matching_report["skipped"],
            &mismatched_report["ok"],
            &mismatched_report["skipped"]
        ],
        [&json!(true), &json!(0), &json!(false), &json!(5)]
    );
}

#[test]
fn accepts_known_failures_until_stale() {
    let directory = create_test_directory();
    assert_eq!(check_custom_cases(&directory, "-- sh off.sh").exit_code, 1);
    assert_eq!(check_custom_cases(&directory, "--known known.txt -- sh off.sh").exit_code, 2);
    directory.write_file("known.txt", "# ours\nown/chain review # next week\nother/case review\n");
    assert_eq!(check_custom_cases(&directory, "--known known.txt -- sh off.sh").exit_code, 1);
    assert_eq!(
        check_custom_cases(&directory, "--known known.txt --update-known -- sh off.sh").exit_code,
        0
    );
    let known_text = directory.read_file("known.txt");
    assert!(
        known_text.ends_with(
            "other/case review\nown/chain law.clean\n# ours\nown/chain review # next week\n"
        ),
        "{known_text}"
    );
    for bytes in encode_variants(&known_text) {
        assert_eq!(
            check_custom_cases(
                directory.write_file("known.txt", bytes),
                "--known known.txt -- sh off.sh"
            )
            .exit_code,
            0
        );
    }
    let fixed_output = check_custom_cases(&directory, "--known known.txt");
    assert!(
        fixed_output.exit_code == 1
            && fixed_output.stdout.contains("STALE own/chain review")
            && !fixed_output.stdout.contains("other/case")
    );
}

#[test]
fn reads_case_file_in_any_encoding() {
    let directory = create_test_directory();
    let expected_output = check_custom_cases(&directory, "-- sh off.sh");
    for bytes in encode_variants(&directory.read_file("own.json")) {
        assert_eq!(
            check_custom_cases(directory.write_file("own.json", bytes), "-- sh off.sh"),
            expected_output
        );
    }
}

#[test]
fn rejects_duplicate_id_and_names_both_files() {
    let directory = create_test_directory();
    let output = check_custom_cases(
        directory.write_file("copy.json", directory.read_file("own.json")),
        "--corpus copy.json",
    );
    assert!(
        output.exit_code == 2
            && output.stderr.contains("copy.json: line")
            && output.stderr.contains("in own.json"),
        "{}",
        output.stderr
    );
}

#[rstest]
#[case::crash("exit 3", "exited without a reply (exit status: 3), on this `view`: {\"messages")]
#[case::stderr_output("echo boom >&2; exit 1", "its standard error ends with:\nboom")]
#[case::timeout("sleep 1000 & echo $! >> pids; wait", "timed out")]
#[case::non_json_output("echo loading...", "not a JSON object")]
#[case::out_of_order(r#"echo '{"id":999,"messages":[]}'"#, "out of order")]
#[case::invalid_field(r#"echo '{"id":'$(id)',"messages":7}'"#, "messages: invalid type")]
fn restarts_adapter_after_protocol_violation(
    #[case] faulty_command: &str,
    #[case] expected_message: &str,
) {
    let directory = create_test_directory();
    let id_function = r#"id() { n=${line#*:}; echo "${n%%,*}"; }"#;
    directory.write_file(
        "bad.sh",
        format!(
            "{id_function}\necho $$ >> pids\nread -r line\n{HELLO_REPLY_COMMAND}\nread -r line\n{faulty_command}\nread -r line"
        ),
    );
    let output = check_custom_cases(&directory, "--json --timeout 1 -- sh bad.sh");
    let failures = parse_report(&output)["failures"].as_array().unwrap().clone();
    assert_eq!((output.exit_code, failures.len()), (1, 2));
    assert!(
        failures.iter().all(|failure| failure["rule"] == "law.answers"
            && failure["message"].as_str().unwrap().contains(expected_message)),
        "{failures:?}"
    );
    #[cfg(target_os = "linux")]
    for pid in directory.read_file("pids").lines() {
        assert!(!is_process_running(pid), "process {pid} is still running");
    }
}

/// Whether process `pid` exists and is not a zombie.
#[cfg(target_os = "linux")]
fn is_process_running(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[cfg(target_os = "linux")]
#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    use std::time::{Duration, Instant};

    let deadline = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition was still false after 30 s");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn kills_adapter_descendants_after_run() {
    let directory = create_test_directory();
    directory
        .write_file("parent.sh", format!("sleep 100 & echo $! > pid\nexec '{ECHOGUARD}' serve"));
    assert_eq!(check_custom_cases(&directory, "-- sh parent.sh").exit_code, 0);
    wait_until(|| !is_process_running(directory.read_file("pid").trim()));
}

#[test]
#[cfg(target_os = "linux")]
fn kills_adapter_descendants_on_interrupt() {
    let directory = create_test_directory();
    directory.write_file("parent.sh", "sleep 100 & echo $$ $! > pids.tmp; mv pids.tmp pids; wait");
    let mut runner =
        directory.build_command("check --jobs 1 --timeout 60 -- sh parent.sh").spawn().unwrap();
    wait_until(|| directory.get_path("pids").exists());
    let kill_command = format!("kill -INT {}", runner.id());
    assert!(
        std::process::Command::new("sh").args(["-c", &kill_command]).status().unwrap().success()
    );
    assert_eq!(runner.wait().unwrap().code(), Some(130));
    wait_until(|| !directory.read_file("pids").split_whitespace().any(is_process_running));
}

#[test]
fn fails_run_that_checks_nothing() {
    let directory = create_test_directory();
    directory.write_file(
        "idle.sh",
        r#"read -r line; echo '{"id":0,"protocol":1,"capabilities":[]}'; read -r line"#,
    );
    directory.write_file(
        "mute.sh",
        r#"read -r line; echo '{"id":0,"protocol":1,"capabilities":["view"]}'"#,
    );
    let no_reply_outputs = ["--known known.txt --update-known -- sh mute.sh", "-- true"]
        .map(|extra_arguments| check_custom_cases(&directory, extra_arguments));
    assert!(
        no_reply_outputs.iter().all(|output| output.exit_code == 1)
            && !directory.get_path("known.txt").exists()
    );
    for output in [
        check_custom_cases(&directory, "-- sh idle.sh"),
        directory.run_command("check --only no-such-case"),
    ] {
        assert!(output.exit_code == 1 && output.stdout.contains("nothing was checked"));
    }
    assert_eq!(check_custom_cases(&directory, "-- ./no-such-program").exit_code, 2);
}

#[test]
fn escapes_case_text_in_every_report() {
    let directory = create_test_directory();
    let output = check_custom_cases(&directory, "--html page.html --junit junit.xml -- sh off.sh");
    assert!(
        output.stdout.contains("<script>\\u{1b}[31m") && output.stdout.contains("{+extra: gull+}"),
        "{}",
        output.stdout
    );
    for text in ["page.html", "junit.xml"].map(|name| directory.read_file(name)) {
        assert!(
            text.contains("&lt;script&gt;")
                && !text.contains("<script>")
                && !text.contains('\u{1b}')
        );
    }
    assert!(directory.read_file("junit.xml").contains(r#"failures="2""#));
}

#[test]
fn shrinks_repeats_and_saves_generated_failure() {
    let directory = create_test_directory();
    let output = directory.run_command("check --only generated/ --generate 10 --seed 5 --fail-fast --jobs 1 --save found -- sh off.sh");
    let repeat_arguments = find_repeat_arguments(&output);
    assert_eq!((output.exit_code, directory.run_command(repeat_arguments).exit_code), (1, 1));
    for file in std::fs::read_dir(directory.get_path("found")).unwrap() {
        let cases = parse_cases(&std::fs::read_to_string(file.unwrap().path()).unwrap()).unwrap();
        assert!(cases[0].to_input().collect_text().chars().count() < 250);
    }
    assert_eq!(
        directory.run_command("check --corpus found --only found/ -- sh off.sh").exit_code,
        1
    );
    assert_eq!(directory.run_command("check --corpus found --only found/").exit_code, 0);
}

#[rstest]
#[case::text("--text-file reply.txt", "turn")]
#[case::response("--response reply.sse", "turn")]
#[case::history("--history history.json", "view")]
fn adds_case_and_reports_its_result(#[case] input_arguments: &str, #[case] input_kind: &str) {
    let directory = create_test_directory();
    let history = json!({"contents": [{"role": "user", "parts": [{"text": "Hi"}]}, {"role": "model", "parts": [{"text": CHAIN}]}]});
    directory
        .write_file("reply.txt", CHAIN)
        .write_file("reply.sse", build_sse_stream(&[&CHAIN[..9], &CHAIN[9..]], Some("stop")))
        .write_file("history.json", history.to_string());
    let run_add = |extra_arguments: &str| {
        directory.run_command(&format!("add --why So. {input_arguments} {extra_arguments}"))
    };

    assert!(run_add("--id a/b --keep kite --drop gull").stdout.contains("passes now"));
    let file_text = directory.read_file("corpus/a-b.json");
    let case = &serde_json::from_str::<Value>(&file_text).unwrap()["cases"][0];
    assert!(
        case[input_kind].is_object()
            && case["expect"] == json!({"has": ["kite"], "lacks": ["gull"]})
    );
    assert!(run_add("--id c --keep gull").stdout.contains("fails now"));
    assert!(run_add("--id d --drop gull -- sh off.sh").stdout.contains("fails now"));
    for invalid_arguments in [
        "--id a/b --same",
        "--id a.b --same",
        "--id stream/chain --same",
        "--id e --drop gul1",
        "--id ../f --same",
        "--id g",
    ] {
        assert_eq!(run_add(invalid_arguments).exit_code, 2, "{invalid_arguments}");
    }
    assert_eq!(
        (
            directory.read_file("corpus/a-b.json"),
            std::fs::read_dir(directory.get_path("corpus")).unwrap().count()
        ),
        (file_text, 3)
    );
}

/// The last three profiles change the result of most built-in cases.
#[rstest]
#[case::repetition(json!({"repetition": {"loops": true, "replays": true}}))]
#[case::digits(json!({"patterns": [{"name": "a", "regex": r"\d+", "action": "remove"}]}))]
#[case::prefix(json!({"patterns": [{"name": "a", "regex": r"(?m)^\w+: ", "action": "remove"}]}))]
#[case::stop(json!({"patterns": [{"name": "a", "regex": r"[.。]\s", "action": "stop"}]}))]
fn passes_reference_guard_under_patterns_and_repetition(#[case] mut profile: Value) {
    (profile["format"], profile["name"]) = (json!(1), json!("wide"));
    let directory = TestDirectory::new();
    directory.write_file("wide.json", profile.to_string());
    let report =
        parse_report(&directory.run_command("check --json --generate 100 --profile wide.json"));
    assert_eq!((&report["ok"], &report["failures"]), (&json!(true), &json!([])));
}

#[test]
fn checks_patterns_only_of_guard_that_declares_them() {
    let directory = create_test_directory();
    directory.write_file("luna.json", include_str!("../examples/profiles/luna.json"));
    directory.write_file(
        "undeclared.sh",
        format!(r#"read -r line; echo '{{"id":0,"protocol":1,"capabilities":["chain"]}}'; exec '{ECHOGUARD}' serve"#),
    );
    let run_check = |script: &str| {
        directory.run_command(&format!(
            "check --only generated/ --generate 40 --profile luna.json -- sh {script}"
        ))
    };
    let declared_output = run_check("off.sh");
    assert!(declared_output.stdout.contains("FAILED pattern."), "{}", declared_output.stdout);
    let undeclared_output = run_check("undeclared.sh");
    assert_eq!(undeclared_output.exit_code, 0, "{}", undeclared_output.stdout);
    assert!(undeclared_output.stdout.contains("does not declare the capability \"patterns\""));
}
