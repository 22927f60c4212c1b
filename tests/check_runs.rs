//! `echoguard check`: timeouts, `--skip`, `--duration`, usage errors and the size of the report.
#![cfg(all(feature = "cli", unix))]

#[path = "common/cli.rs"]
mod cli;

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use cli::{CHAIN, CommandOutput, TestDirectory, build_history};
use echoguard::Guard;
use echoguard::spec::{
    Capability, Check, Corpus, Hello, KnownFailures, NoReply, RuleId, Subject, ViewReply,
    ViewRequest, parse_cases,
};
use rstest::rstest;
use serde_json::{Value, json};

const CHINESE_CHAIN: &str =
    "屏幕搭话：风筝已经飞到沙丘上面去了，真高啊。屏幕搭话：海鸥刚刚把你的三明治叼走了呀。";
/// Declares `view` and returns each request as its reply, unless the request has a keyword.
const ECHO_ADAPTER: &str = r#"
while read -r line; do
  case "$line" in
    *'"op":"hello"'*) printf '%s\n' "${line%\}},\"capabilities\":[\"view\"]}" ;;
    *HANG*) sleep 100 ;;
    *CRASH*) echo "KeyError: 'content'" >&2; exit 1 ;;
    *) printf '%s\n' "$line" ;;
  esac
done
"#;

/// Creates `echo.sh`, and `own.json` with a case `own/INDEX` for each of `replies`. A reply with a
/// chain fails `review` and `law.clean`.
fn create_test_directory(replies: &[&str]) -> TestDirectory {
    let cases: Vec<_> = (replies.iter().enumerate())
        .map(|(index, reply)| {
            let removed_text = ["gull", "海鸥"].into_iter().find(|text| reply.contains(text));
            let expect = removed_text.map_or(json!({"same": true}), |text| json!({"lacks": [text]}));
            json!({"id": format!("own/{index}"), "rule": "review", "level": "core", "why": "So.", "view": {"messages": build_history(&["Hi", reply])}, "expect": expect})
        })
        .collect();
    let directory = TestDirectory::new();
    directory
        .write_file("own.json", json!({"format": 1, "cases": cases}).to_string())
        .write_file("echo.sh", ECHO_ADAPTER);
    directory
}

/// Returns the exit code and the JSON report of a run of `own.json`.
fn check_custom_cases(directory: &TestDirectory, arguments: &str) -> (i32, Value) {
    let output = directory.run_command(&format!(
        "check --json --corpus own.json --only own/ --generate 0 --jobs 1 {arguments} -- sh echo.sh"
    ));
    (output.exit_code, serde_json::from_str(&output.stdout).expect(&output.stderr))
}

fn read_known_entries(directory: &TestDirectory) -> Vec<String> {
    directory.read_file("known.txt").lines().skip(1).map(String::from).collect()
}

/// Implements `view` with a function.
struct ViewGuard<F>(F);

impl<F: FnMut(&ViewRequest) -> Result<ViewReply, NoReply>> Subject for ViewGuard<F> {
    fn hello(&mut self) -> Result<Hello, NoReply> {
        Ok(Hello { name: "test".into(), capabilities: vec![Capability::View] })
    }

    fn view(&mut self, request: &ViewRequest) -> Result<ViewReply, NoReply> {
        self.0(request)
    }
}

#[test]
fn never_accepts_timeout_and_keeps_entries_without_reply() {
    let directory = create_test_directory(&["HANG", "CRASH", CHAIN, "Fine."]);
    directory.write_file(
        "known.txt",
        "own/0 law.answers\nown/0 review # later\nown/1 review # soon\nown/3 review\n",
    );
    let (exit_code, report) =
        check_custom_cases(&directory, "--timeout 1 --known known.txt --update-known");
    assert_eq!((exit_code, &report["failed"], &report["known"]), (1, &json!(1), &json!(3)));
    assert_eq!(report["failures"][0]["case"]["id"], "own/0");
    assert_eq!(
        read_known_entries(&directory),
        [
            "own/0 law.answers",
            "own/0 review # later",
            "own/1 law.answers",
            "own/1 review # soon",
            "own/2 law.clean",
            "own/2 review"
        ]
    );
}

#[test]
fn ends_run_after_ten_timeouts_and_keeps_untried_entries() {
    let directory = create_test_directory(&["HANG"; 13]);
    directory.write_file("known.txt", "# header\nown/12 review # untried\n");
    let (exit_code, report) =
        check_custom_cases(&directory, "--timeout 0.2 --known known.txt --update-known");
    assert_eq!(
        (exit_code, json!([report["stopped"], report["failed"], report["untried_cases"]])),
        (1, json!(["timeouts", 10, 3]))
    );
    assert_eq!(read_known_entries(&directory), ["own/12 review # untried"]);
}

#[rstest]
#[case::consecutive(1, 10)]
#[case::intermittent(2, 15)]
fn counts_only_consecutive_timeouts(#[case] timeout_period: usize, #[case] expected_count: usize) {
    let replies: Vec<_> =
        (0..30).map(|index| if index % timeout_period == 0 { "HANG" } else { "Fine." }).collect();
    let mut corpus = Corpus::default();
    corpus.load_path(&create_test_directory(&replies).get_path("own.json")).unwrap();
    let reference = Guard::default();
    let view = |request: &ViewRequest| {
        if json!(request).to_string().contains("HANG") {
            return Err(NoReply::TimedOut("timed out".into()));
        }
        Subject::view(&mut &reference, request)
    };
    let check = Check { generate: 0, ..Check::new(&reference, corpus) };
    let report = check.run(|| ViewGuard(view), || ()).unwrap();
    assert_eq!(report.sum_counts().failed, expected_count);
}

#[test]
fn counts_skipped_checks_and_keeps_their_entries() {
    let directory = create_test_directory(&[CHAIN, "Fine."]);
    directory.write_file("known.txt", "own/0 review\nown/0 law.clean\n");
    let (exit_code, report) = check_custom_cases(&directory, "--skip own/0 --known known.txt");
    assert_eq!(
        (exit_code, json!([report["cases"], report["skipped_cases"], report["stale"]])),
        (0, json!([1, 1, []]))
    );
    let (exit_code, report) = check_custom_cases(&directory, "--skip law.cl*n --skip no-such-rule");
    assert_eq!((exit_code, &report["failed"]), (1, &json!(1)));
    assert_eq!(
        report["rules"]["law.clean"],
        json!({"passed": 0, "failed": 0, "known": 0, "skipped": 2})
    );
    assert_eq!(
        report["warnings"],
        json!(["`--skip` \"no-such-rule\" matches no case, rule or law"])
    );
    assert_eq!(check_custom_cases(&directory, "--skip review").0, 1, "nothing was checked");
}

#[test]
fn reports_crash_under_any_filter() {
    let directory = create_test_directory(&["CRASH", "Fine."]);
    assert_eq!(check_custom_cases(&directory, "--skip law.answers").1["failed"], 1);
}

#[test]
fn lists_each_distinct_failure_once_despite_known_entries() {
    let reference = Guard::default();
    let view = |request: &ViewRequest| -> Result<ViewReply, NoReply> {
        let length = json!(request).to_string().len();
        let exception = if length.is_multiple_of(2) { "KeyError" } else { "IndexError" };
        Err(NoReply::Broken(format!("exited\n  line {length}\n{exception}: '{length}'")))
    };
    let check = Check {
        duration: Some(Duration::from_secs(2)),
        known: KnownFailures::from_text("generated law.answers").unwrap(),
        jobs: 2,
        ..Check::new(&reference, Corpus::default())
    };
    let report = check.run(|| ViewGuard(view), || ()).unwrap();
    let exceptions: HashSet<_> =
        report.failures.iter().map(|failure| failure.fault.message.contains("KeyError")).collect();
    assert_eq!((report.failures.len(), exceptions.len()), (2, 2), "{report}");
    assert_eq!(report.sum_counts().failed, report.case_count);
}

#[test]
fn saves_case_during_run_and_reports_after_interrupt() {
    let directory = create_test_directory(&["Fine."]);
    let entries: String = RuleId::iter_all().map(|rule| format!("generated {rule}\n")).collect();
    let mut runner = (directory.write_file("known.txt", entries))
        .build_command(
            "check --duration 8h --seed 1 --only law.clean --jobs 1 --known known.txt --save found -- sh echo.sh",
        )
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stderr_lines =
        BufReader::new(runner.stderr.take().unwrap()).lines().map(Result::unwrap);
    let saved_line = stderr_lines.find(|line| line.starts_with("echoguard: saved ")).unwrap();
    let kill_command = format!("kill -INT {}", runner.id());
    assert!(Command::new("sh").args(["-c", &kill_command]).status().unwrap().success());
    let output = runner.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));

    let saved_text = directory.read_file(saved_line.rsplit(' ').next().unwrap());
    assert!(parse_cases(&saved_text).unwrap()[0].to_input().collect_text().chars().count() < 100);
    let stdout = String::from_utf8(output.stdout).unwrap();
    let repeat_arguments =
        stdout.lines().find_map(|line| line.trim().strip_prefix("repeat  echoguard ")).unwrap();
    for arguments in [repeat_arguments, "check --corpus found --only found/ -- sh echo.sh"] {
        assert!(
            directory.run_command(arguments).stdout.contains("FAILED law.clean"),
            "{arguments}"
        );
    }
}

#[test]
fn prints_progress_until_duration_elapses() {
    let output = TestDirectory::new().run_command("check --duration 1500ms --jobs 1 --seed 0");
    assert_eq!(output.exit_code, 0, "{output:?}");
    assert!(output.stderr.contains("s of 1s 500ms: cases: "), "{output:?}");
    assert!(output.stdout.lines().count() <= 3, "{output:?}");
}

#[test]
fn ends_timed_run_for_guard_without_capabilities() {
    let directory = create_test_directory(&["Fine."]);
    directory.write_file("idle.sh", ECHO_ADAPTER.replace(r#"\"view\""#, ""));
    let output = directory.run_command("check --duration 8h -- sh idle.sh");
    assert!(output.exit_code == 1 && output.stdout.contains("nothing was checked"), "{output:?}");
}

#[test]
fn prints_brief_report_whose_counts_match_junit() {
    let directory = create_test_directory(&["CRASH"]);
    let output = directory
        .run_command("check --corpus own.json --generate 20 --junit junit.xml -- sh echo.sh");
    let lines: Vec<_> = output.stdout.lines().collect();
    assert!(lines.len() <= 60 && lines[0].starts_with("FAILED law.answers"), "{}", output.stdout);
    assert!(output.stdout.contains("KeyError") && output.stdout.contains("ALSO FAILED"));
    assert!(lines[lines.len() - 1].contains("--update-known"));

    let xml = directory.read_file("junit.xml");
    let [total, failed, skipped] =
        ["<testcase ", "<failure", "<skipped"].map(|tag| xml.matches(tag).count());
    let summary =
        format!("{} passed, {failed} failed, {skipped} skipped", total - failed - skipped);
    assert!(lines.contains(&summary.as_str()), "{summary}\n{}", output.stdout);
    assert!(xml.contains(&format!(r#"tests="{total}" failures="{failed}""#)));
}

#[rstest]
#[case("en_GB.UTF-8", "own/0")]
#[case("zh_CN.UTF-8", "own/1")]
fn prefers_example_in_language_of_locale(#[case] locale: &str, #[case] expected_id: &str) {
    let directory = create_test_directory(&[CHAIN, CHINESE_CHAIN]);
    let mut command = directory.build_command("check --corpus own.json --only own/ -- sh echo.sh");
    let output = CommandOutput::from_command(command.env("LC_ALL", locale));
    assert!(output.stdout.lines().nth(1).unwrap().contains(expected_id), "{}", output.stdout);
}

#[rstest]
#[case("check python3 adapter.py", "echoguard check -- python3 adapter.py")]
#[case("check --jobs 1 python3 -u a.py", "echoguard check --jobs 1 -- python3 -u a.py")]
#[case("add --id a --why b --text c --same node a.js", "--same -- node a.js")]
#[case("check --duration 8", "such as 90s")]
#[case("check --duration 0s", "such as 90s")]
#[case("check --known .", "this is a directory")]
#[case("check --profile .", "this is a directory")]
#[case("check -- /", "this is a directory")]
#[case("add --id a --why b --same --text-file .", "this is a directory")]
#[case("add --id a --why b --same --response .", "this is a directory")]
#[case("add --id a --why b --same --history .", "this is a directory")]
#[case("view .", "this is a directory")]
#[case("serve --profile .", "this is a directory")]
fn explains_usage_error(#[case] arguments: &str, #[case] expected_message: &str) {
    let output = TestDirectory::new().run_command(arguments);
    assert!(output.exit_code == 2 && output.stderr.contains(expected_message), "{output:?}");
}
