//! `echoguard audit`. The positive and negative cases of each rule are in `corpus/audit`.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use cli::{CHAIN, FIRST_COMMENT, TestDirectory, build_history, encode_variants};
use echoguard::Guard;
use echoguard::audit::{AuditError, RequestError, audit_requests};
use echoguard::wire::FormatError;
use rstest::rstest;
use serde_json::json;

fn build_request_dump(texts: &[&str]) -> String {
    format!(
        "{:#}",
        json!({"llm_request": {"system": "Be kind.", "messages": build_history(texts)}})
    )
}

/// Creates the logs of a chat that has a chain from 12:00 on. Names sort in reverse time order.
fn create_log_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("c_20260301_110000.json", build_request_dump(&["One"]));
    directory.write_file("b_20260301_120000.json", build_request_dump(&["One", CHAIN, "Two"]));
    directory.write_file(
        "a_20260301_130000.json",
        build_request_dump(&["One", CHAIN, "Two", "Fine.", "Three"]),
    );
    directory.write_file("llm_response_20260301_130001.json", "{}");
    directory
}

#[test]
fn reports_location_and_first_timestamp_without_chat_text() {
    let directory = create_log_directory();
    let (text_output, json_output) =
        (directory.run_command("audit ."), directory.run_command("audit . --json"));
    let expected = json!([
        ["2026-03-01 12:00:00", 1, "chain", true],
        ["2026-03-01 13:00:00", 1, "chain", false]
    ]);
    assert_eq!(
        (json_output.exit_code, json_output.get_json_fields(&["time", "message", "rule", "new"])),
        (1, expected)
    );
    assert!(
        text_output.stdout.contains("2 of 3 files")
            && text_output.stdout.contains("since 2026-03-01 12:00:00"),
        "{text_output:?}"
    );
    assert!(!format!("{text_output:?}{json_output:?}").contains("kite"));
    assert!(directory.run_command("audit . --text").stdout.contains("kite"));
}

#[test]
fn keeps_newest_requests_within_limit() {
    let directory = create_log_directory();
    assert_eq!(
        directory.run_command("audit . --json --limit 1").get_json_fields(&["time"]),
        json!([["2026-03-01 13:00:00"]])
    );
    directory.write_file("d_20260302_090000.json", build_request_dump(&["Another chat"]));
    assert_eq!(directory.run_command("audit . --limit 1").exit_code, 0);
}

#[test]
fn compares_requests_only_if_order_is_known() {
    let directory = TestDirectory::new();
    let [first_request, second_request] = [&["One", "Yes.", "Two"][..], &["Two", "No.", "Three"]]
        .map(|texts| json!({"messages": build_history(texts)}));
    directory
        .write_file("a.json", first_request.to_string())
        .write_file("b.json", second_request.to_string());
    assert_eq!(directory.run_command("audit .").exit_code, 0);
    assert_eq!(
        directory.run_command("audit a.json b.json --json").get_json_fields(&["file", "rule"]),
        json!([["b.json", "silent-drop"]])
    );
    directory.write_file("log.jsonl", format!("{first_request}\n{second_request}\n"));
    assert_eq!(
        directory.run_command("audit log.jsonl --json").get_json_fields(&["request", "rule"]),
        json!([[1, "silent-drop"]])
    );
}

#[test]
fn finds_receipt_in_every_provider_format() {
    let (receipt, name) = (json!({"message_id": 7, "sha256": "ab"}), "deliver_artifacts");
    let text = receipt.to_string();
    let deliveries = [
        json!([{"type": "function_call", "call_id": "c", "name": name}, {"type": "function_call_output", "call_id": "c", "output": text}]),
        json!([{"role": "model", "parts": [{"functionCall": {"name": name}}]}, {"role": "user", "parts": [{"functionResponse": {"name": name, "response": receipt}}]}]),
        json!([{"type": "ai", "data": {"content": "", "tool_calls": [{"id": "c", "name": name}]}}, {"type": "tool", "data": {"tool_call_id": "c", "content": text}}]),
        json!([{"role": "assistant", "tool_calls": [{"function": {"name": name}}]}, {"role": "tool", "tool_name": name, "content": text}]),
    ];
    for delivery in deliveries {
        let messages = json!([delivery[0], delivery[1], delivery[0], delivery[1]]);
        let output = TestDirectory::new()
            .write_file("a.json", messages.to_string())
            .run_command("audit a.json --json");
        assert_eq!(
            output.get_json_fields(&["message", "rule"]),
            json!([[3, "duplicate-delivery"]]),
            "{delivery}"
        );
    }
}

#[test]
fn reads_log_in_any_encoding() {
    let (directory, text) =
        (TestDirectory::new(), build_request_dump(&["你好", FIRST_COMMENT, "再见"]));
    let expected = directory.write_file("a.json", &text).run_command("audit a.json --json");
    assert_eq!(expected.get_json_fields(&["rule"]), json!([["label"]]));
    for bytes in encode_variants(&text) {
        assert_eq!(
            directory.write_file("a.json", bytes).run_command("audit a.json --json"),
            expected
        );
    }
}

#[test]
fn reports_corrupt_file_and_audits_remaining_files() {
    let directory = TestDirectory::new();
    for index in 0..1000 {
        directory.write_file(
            &format!("llm_request_20260301_120000_{index:03}.json"),
            build_request_dump(&["One", CHAIN, "Two"]),
        );
    }
    directory.write_file("llm_request_20260301_120000_500.json", "{\n\"messages\": [\noops");
    let output = directory.run_command("audit . --json");
    assert_eq!((output.exit_code, output.stdout.lines().count()), (2, 999));
    assert!(output.stderr.contains("_500.json: line 3"), "{}", output.stderr);
}

#[test]
fn rejects_directory_without_histories() {
    assert_eq!(
        TestDirectory::new().write_file("settings.json", "{}").run_command("audit .").exit_code,
        2
    );
}

#[test]
fn overrides_one_vocabulary_key_from_profile_in_any_encoding() {
    let directory = TestDirectory::new();
    let build_tool_call =
        |name| json!({"role": "assistant", "tool_calls": [{"function": {"name": name}}]});
    let log = json!({"system": "# CLI session rules", "messages": [build_tool_call("send_to_chat"), build_tool_call("post_dm")]});
    directory.write_file("a.json", log.to_string());
    let profile = json!({"format": 1, "name": "mine", "audit": {"chat_tools": ["post_*"]}});
    for bytes in encode_variants(&format!("{profile:#}")) {
        let output = directory
            .write_file("p.json", bytes)
            .run_command("audit a.json --json --profile p.json");
        assert_eq!(
            output.get_json_fields(&["message", "rule"]),
            json!([[1, "undeliverable-send"]]),
            "{output:?}"
        );
    }
    let invalid_profile = profile.to_string().replace("chat_tools", "chat_tool");
    let output = directory
        .write_file("p.json", invalid_profile)
        .run_command("audit a.json --profile p.json");
    assert!(output.exit_code == 2 && output.stderr.contains("chat_tool"), "{output:?}");
}

/// `tests/probe.rs` covers `probe`, which needs a server.
#[rstest]
#[case::audit("audit a.json")]
#[case::view("view a.json")]
#[case::replay("replay a.json")]
#[case::serve("serve")]
#[case::check("check")]
#[case::add("add --id own/case --why Test. --text Hi --same")]
fn rejects_invalid_audit_section_with_file_and_line(#[case] command: &str) {
    let directory = TestDirectory::new();
    directory.write_file("a.json", "[]");
    directory.write_file(
        "p.json",
        "{\"format\": 1, \"name\": \"mine\",\n\"audit\": {\"chat_tool\": []}}",
    );
    let output = directory.run_command(&format!("{command} --profile p.json"));
    assert_eq!(output.exit_code, 2);
    assert!(output.stderr.contains("p.json: line 2: unknown field `chat_tool`"), "{output:?}");
}

#[test]
fn returns_index_and_cause_of_invalid_request() {
    let error = audit_requests(&Guard::default(), &[build_history(&["Hi"]), json!(7)]).unwrap_err();
    assert!(matches!(
        error,
        AuditError::Request {
            index: 1,
            source: RequestError::InvalidFormat(FormatError::UnknownHistoryFormat)
        }
    ));
}
