//! Runs every corpus case against the reference guard, and tests the corpus's coverage and loader.
#![cfg(feature = "spec")]

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use echoguard::Guard;
use echoguard::audit::check_reference_guard;
use echoguard::spec::{
    Case, CaseProfile, ChunkingCoverage, Corpus, Input, Level, RuleId, generate_case_schema,
    parse_cases,
};
use rstest::rstest;
use serde_json::{Value, json};
use similar_asserts::SimpleDiff;

static GUARD: LazyLock<Guard> = LazyLock::new(Guard::default);

#[rstest]
fn passes_corpus_file(
    #[files("corpus/**/*.json")]
    #[exclude(r"\.schema\.json$")]
    path: PathBuf,
) {
    let cases = parse_cases(&fs::read_to_string(&path).unwrap())
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut failures = String::new();
    for case in &cases {
        if let Some(CaseProfile::Name(name)) = &case.profile {
            assert_eq!(name, "default", "{} must define the profile that it needs", case.id);
        }
        for (rule, fault) in
            check_reference_guard(&GUARD, case, ChunkingCoverage::Exhaustive).iter_faults()
        {
            let [expected, actual] = [&fault.expected, &fault.actual]
                .map(|text| text.escape_debug().to_string().replace("\\n", "\\n\n"));
            let diff = SimpleDiff::from_str(&expected, &actual, "expected", "actual");
            failures += &format!(
                "\ncase  {}\nrule  {rule}: {}\nsplit {}\n{diff}\n",
                case.id,
                fault.message,
                json!(fault.events)
            );
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[rstest]
#[case::exact_match(json!([{"rule": "label", "message": 0, "text": "屏幕搭话："}]), true)]
#[case::other_rule(json!([{"rule": "chain", "message": 0, "text": "屏幕搭话："}]), false)]
#[case::other_span(json!([{"rule": "label", "message": 0, "text": "屏幕搭话"}]), false)]
#[case::other_message(json!([{"rule": "label", "message": 1, "text": "屏幕搭话："}]), false)]
#[case::none(json!([]), false)]
fn compares_findings_by_rule_message_and_text(#[case] found: Value, #[case] should_pass: bool) {
    let view = json!({"messages": [{"role": "assistant", "content": "好。屏幕搭话：好"}]});
    let case = json!({"id": "a", "rule": "review", "level": "reference", "why": "So.", "view": view, "expect": {"found": found}});
    let case = &parse_cases(&json!({"format": 1, "cases": [case]}).to_string()).unwrap()[0];
    assert_eq!(
        check_reference_guard(&GUARD, case, ChunkingCoverage::Quick).iter_faults().next().is_none(),
        should_pass
    );
}

fn contains_chinese(case: &Case) -> bool {
    json!(case.to_input())
        .to_string()
        .contains(|character| ('\u{4e00}'..='\u{9fff}').contains(&character))
}

#[test]
fn covers_every_rule_with_match_and_near_miss_in_both_languages() {
    let corpus = Corpus::built_in().unwrap();
    let mut missing_cases = Vec::new();
    for rule in RuleId::iter_all().filter(|rule| !matches!(rule.get_area(), "law" | "review")) {
        for (near_miss, uses_chinese) in
            [(false, false), (false, true), (true, false), (true, true)]
        {
            let matches_near_miss = |case: &Case| {
                case.near_miss == near_miss || matches!(case.to_input(), Input::Pair(_))
            };
            if !corpus.get_cases().iter().any(|case| {
                case.rule == rule
                    && case.level != Level::Reference
                    && matches_near_miss(case)
                    && contains_chinese(case) == uses_chinese
            }) {
                missing_cases
                    .push(format!("{rule}: near miss {near_miss}, Chinese {uses_chinese}"));
            }
        }
    }
    assert_eq!(missing_cases, [""; 0]);
}

#[test]
fn documents_every_rule() {
    let manual = [
        include_str!("../docs/rules.md"),
        include_str!("../docs/tags.md"),
        include_str!("../docs/patterns.md"),
        include_str!("../docs/repetition.md"),
        include_str!("../docs/context.md"),
    ]
    .concat();
    let is_documented = |rule: &RuleId| match rule.get_name().strip_prefix("audit.") {
        Some(name) => include_str!("../docs/audit.md").contains(&format!("`{name}`")),
        None => manual.contains(&format!("`{rule}`")),
    };
    assert_eq!(RuleId::iter_all().filter(|rule| !is_documented(rule)).collect::<Vec<_>>(), []);
}

#[test]
fn matches_generated_schema() {
    let path = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/case.schema.json"));
    if std::env::var_os("ECHOGUARD_UPDATE_SCHEMA").is_some() {
        fs::write(&path, generate_case_schema()).unwrap();
    }
    similar_asserts::assert_eq!(
        fs::read_to_string(&path).unwrap(),
        generate_case_schema(),
        "run with ECHOGUARD_UPDATE_SCHEMA=1"
    );
}

#[rstest]
#[case::unknown_field(json!({"note": 1}), "unknown field `note`")]
#[case::unknown_assertion(json!({"expect": {"shows": "x"}}), "unknown field `shows`")]
#[case::unknown_input_field(json!({"turn": {"events": [], "end": "stop", "ending": 1}}), "unknown field `ending`")]
#[case::unknown_rule(json!({"rule": "chain.fourth"}), "unknown rule")]
#[case::no_assertion(json!({"expect": {}}), "asserts nothing")]
#[case::empty_assertions(json!({"expect": {"same": false, "has": []}}), "asserts nothing")]
#[case::empty_text(json!({"expect": {"has": [""]}}), "asserts nothing")]
#[case::assertion_of_another_kind(json!({"expect": {"granted": []}}), "never checked")]
#[case::two_inputs(json!({"view": {"messages": []}}), "exactly one")]
#[case::no_input(json!({"turn": null}), "exactly one")]
#[case::no_reason(json!({"why": " "}), "`why`")]
#[case::invalid_id(json!({"id": "a b"}), "`id`")]
#[case::invalid_profile(json!({"profile": {"format": 1, "name": "a", "patterns": [{"name": "b", "regex": "(", "action": "stop"}]}}), "the pattern \"b\"")]
#[case::profile_of_another_type(json!({"profile": 7}), "`profile` must be")]
#[case::invalid_message(json!({"turn": {"events": [], "end": "stop", "messages": [7]}}), "message 0")]
fn rejects_invalid_case(#[case] overrides: Value, #[case] expected_message: &str) {
    let mut case = json!({"id": "a", "rule": "review", "level": "core", "why": "So.", "turn": {"events": ["x"], "end": "stop"}, "expect": {"same": true}});
    let parse_case =
        |case: &Value| parse_cases(&format!("{:#}", json!({"format": 1, "cases": [case]})));
    assert!(parse_case(&case).is_ok());
    case.as_object_mut().unwrap().extend(overrides.as_object().unwrap().clone());
    let message = parse_case(&case).unwrap_err().to_string();
    assert!(message.starts_with("line ") && message.contains(expected_message), "{message}");
}

#[test]
fn reports_unsupported_format_version() {
    let error = parse_cases(r#"{"format": 2, "suites": []}"#).unwrap_err();
    assert_eq!(error.to_string(), "`format` is 2; this version reads format 1");
}
