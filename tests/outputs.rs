//! No output of `check`, `add` or `replay` overwrites an input, another output, a link or a pipe.
#![cfg(all(feature = "cli", unix))]

#[path = "common/cli.rs"]
mod cli;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;

use cli::{CommandOutput, TestDirectory, build_history, build_sse_stream};
use rstest::rstest;
use serde_json::json;

const ECHOGUARD: &str = env!("CARGO_BIN_EXE_echoguard");
const CHECK: &str = "check --corpus cases --only own/ --generate 0 --jobs 1";
const XML_DECLARATION: &str = "<?xml";

/// Creates a directory with one input of each kind. `adapter.sh` creates `started` when it runs.
fn create_test_directory() -> TestDirectory {
    let history = build_history(&["Hi", "Fine."]);
    let case = json!({"id": "own/a", "rule": "review", "level": "core", "why": "So.", "view": {"messages": history}, "expect": {"same": true}});
    let directory = TestDirectory::new();
    fs::create_dir(directory.get_path("cases")).unwrap();
    directory
        .write_file("cases/own.json", json!({"format": 1, "cases": [case]}).to_string())
        .write_file("profile.json", r#"{"format": 1, "name": "mine"}"#)
        .write_file("known.txt", "# ours\n")
        .write_file("chat.txt", "user: Hi\nassistant: Hello.\n")
        .write_file("adapter.conf", "a = 1\n")
        .write_file("adapter.sh", format!("touch started\nexec '{ECHOGUARD}' serve"))
        .write_file("a.sse", build_sse_stream(&["Hi."], Some("stop")))
        .write_file("a.request.json", history.to_string());
    directory
}

/// Asserts that `arguments` is refused for every spelling of `input` in place of `OUTPUT`.
fn assert_input_is_protected(arguments: &str, input: &str) {
    let directory = create_test_directory();
    let (input_path, expected_text) = (directory.get_path(input), directory.read_file(input));
    symlink(input, directory.get_path("symlink")).unwrap();
    symlink(".", directory.get_path("parent")).unwrap();
    fs::hard_link(&input_path, directory.get_path("hardlink")).unwrap();
    let relative_paths =
        ["", "./", "parent/", "missing/../"].map(|prefix| format!("{prefix}{input}"));
    let other_paths = ["symlink", "hardlink", "missing/../hardlink", input_path.to_str().unwrap()];
    for path in relative_paths.iter().map(String::as_str).chain(other_paths) {
        let output = directory.run_command(&arguments.replace("OUTPUT", path));
        assert_eq!((output.exit_code, &*output.stdout), (2, ""), "{path}: {output:?}");
        assert!(output.stderr.contains("would overwrite the input file"), "{path}: {output:?}");
        assert_eq!(directory.read_file(input), expected_text);
        assert!(!directory.get_path("started").exists());
    }
}

#[rstest]
fn check_rejects_input_as_output(
    #[values("--junit", "--html", "--save")] option: &str,
    #[values("known.txt", "profile.json", "cases/own.json", "adapter.sh", "adapter.conf")]
    input: &str,
) {
    let inputs = "--known known.txt --profile profile.json -- sh adapter.sh --config=adapter.conf";
    assert_input_is_protected(&format!("{CHECK} {option} OUTPUT {inputs}"), input);
}

#[rstest]
#[case("check --update-known --known OUTPUT -- sh adapter.sh", "adapter.sh")]
#[case("add --id b --why So. --same --text-file known.txt --corpus OUTPUT", "known.txt")]
#[case("replay a.sse --html OUTPUT", "a.sse")]
#[case("replay a.sse --html OUTPUT", "a.request.json")]
#[case("replay a.sse --request known.txt --html OUTPUT", "known.txt")]
#[case("replay a.sse --profile profile.json --html OUTPUT", "profile.json")]
#[case("replay . --html OUTPUT", "chat.txt")]
#[case("replay cases --html OUTPUT", "cases/own.json")]
fn rejects_input_as_output(#[case] arguments: &str, #[case] input: &str) {
    assert_input_is_protected(arguments, input);
}

#[rstest]
#[case::shell_script(&["/bin/sh", "-c", "cd . && sh 'adapter.sh'; true"])]
#[case::program_on_path(&["adapter.sh"])]
fn rejects_output_that_adapter_command_names_indirectly(#[case] adapter_command: &[&str]) {
    let directory = create_test_directory();
    let mut command = directory.build_command(&format!("{CHECK} --html adapter.sh --"));
    command.args(adapter_command).env("PATH", directory.get_path(""));
    let output = CommandOutput::from_command(&mut command);
    assert!(output.exit_code == 2 && output.stderr.contains("would overwrite"), "{output:?}");
}

#[test]
fn rejects_output_that_is_standard_input() {
    let directory = create_test_directory();
    let mut command = directory.build_command("replay - --html a.sse");
    let output = CommandOutput::from_command(
        command.stdin(File::open(directory.get_path("a.sse")).unwrap()),
    );
    assert!(output.exit_code == 2 && output.stderr.contains("would overwrite"), "{output:?}");
}

#[rstest]
#[case("--junit new --html ./new", "would overwrite the file of")]
#[case("--junit new --html dangling", "would overwrite the file of")]
#[case("--junit new --save new", "would overwrite the file of")]
#[case("--junit new --html new/page.html", "would overwrite the file of")]
#[case("--junit new --known new --update-known", "would overwrite the file of")]
#[case("--junit cases", "needs a file")]
#[case("--junit new/", "needs a file")]
#[case("--save a.sse", "needs a directory")]
#[case("--html a.sse/page.html", "needs a directory")]
#[case("--html loop", "too many levels")]
fn rejects_unusable_outputs_before_run(#[case] options: &str, #[case] expected_message: &str) {
    let directory = create_test_directory();
    symlink("new", directory.get_path("dangling")).unwrap();
    symlink("loop", directory.get_path("loop")).unwrap();
    let output = directory.run_command(&format!("{CHECK} {options} -- sh adapter.sh"));
    assert!(output.exit_code == 2 && output.stderr.contains(expected_message), "{output:?}");
    assert!(!directory.get_path("new").exists() && !directory.get_path("started").exists());
}

#[test]
fn accepts_outputs_in_corpus_directory() {
    let options = "--save cases --junit cases/junit.xml --html cases/page.html";
    let directory = create_test_directory();
    for _ in 0..2 {
        assert_eq!(directory.run_command(&format!("{CHECK} {options}")).exit_code, 0);
    }
}

#[test]
fn writes_through_symlinks_and_keeps_permissions() {
    let directory = create_test_directory();
    directory.write_file("known.txt", "own/a review\nother/b review\n");
    fs::set_permissions(directory.get_path("known.txt"), Permissions::from_mode(0o600)).unwrap();
    let links = [("known", "known.txt"), ("cases/junit", "../reports/a.xml"), ("added", "new")];
    for (link, target) in links {
        symlink(target, directory.get_path(link)).unwrap();
    }
    let options = "--known known --update-known --junit cases/junit";
    assert_eq!(directory.run_command(&format!("{CHECK} {options}")).exit_code, 0);
    assert_eq!(
        directory.run_command("add --id b --why So. --text Hi --same --corpus added").exit_code,
        0
    );

    assert!(links.iter().all(|(link, _)| directory.get_path(link).is_symlink()));
    assert!(directory.read_file("reports/a.xml").starts_with(XML_DECLARATION));
    assert!(directory.get_path("new/b.json").is_file());
    assert!(!directory.read_file("known.txt").contains("own/a"));
    let permissions = directory.get_path("known.txt").metadata().unwrap().permissions();
    assert_eq!(permissions.mode() & 0o777, 0o600);
}

#[test]
fn writes_into_named_pipe() {
    let directory = create_test_directory();
    let path = directory.get_path("pipe");
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    let reader = std::thread::spawn(move || fs::read_to_string(path).unwrap());
    assert_eq!(directory.run_command(&format!("{CHECK} --junit pipe")).exit_code, 0);
    assert!(directory.get_path("pipe").metadata().unwrap().file_type().is_fifo());
    assert!(reader.join().unwrap().starts_with(XML_DECLARATION));
}

#[rstest]
#[case::anonymous_pipe("--junit /dev/fd/3 3>&1 >/dev/null | cat >> log")]
#[case::standard_output("--junit /dev/fd/1 >> log")]
#[case::standard_error("--junit /dev/fd/2 2>> log")]
#[case::other_descriptor("--junit /dev/fd/3 3>> log")]
fn appends_to_inherited_descriptor(#[case] options: &str) {
    let directory = create_test_directory();
    directory.write_file("log", "earlier\n");
    let script = format!("'{ECHOGUARD}' {CHECK} {options}");
    let output = CommandOutput::from_command(
        Command::new("sh").args(["-c", &script]).current_dir(directory.get_path("")),
    );
    assert!(directory.read_file("log").starts_with("earlier\n<?xml"), "{output:?}");
}
