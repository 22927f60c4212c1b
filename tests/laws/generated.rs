//! Checks the reference guard against generated cases: their assertions and the spec's laws.

use std::collections::HashSet;

use echoguard::audit::check_reference_guard;
use echoguard::spec::{
    Case, CaseKind, CheckResult, ChunkingCoverage, RuleId, generate_seeded_bytes,
    serialize_case_file,
};
use echoguard::{Guard, Profile};
use proptest::prelude::*;
use proptest::test_runner::TestError;
use rstest::rstest;

use crate::harness::{create_runner, generate_bytes};

const RADIO_PROFILE: &str = include_str!("../../examples/profiles/radio.json");
/// Overlapping markers, a one-character marker, low thresholds and no tags.
const EDGE_CASE_PROFILE: &str = r#"{"format": 1, "name": "odd", "markers": ["note", "note taken", "📺", "заметка"],
    "reasoning": {"open": [], "close": []}, "markup": [], "thresholds": {"complete": 3, "hold": 64}}"#;

const LUNA_PROFILE: &str = include_str!("../../examples/profiles/luna.json");

#[rstest]
fn passes_generated_cases(
    #[values(CaseKind::Turn, CaseKind::View, CaseKind::Chat, CaseKind::Bytes)] recipe: CaseKind,
    #[values(None, Some(RADIO_PROFILE), Some(EDGE_CASE_PROFILE))] profile_json: Option<&str>,
) {
    let (profile, case_count) = match profile_json {
        Some(json) => (Profile::from_json(json).unwrap(), 400),
        None => (Profile::default(), 1_500),
    };
    assert_cases_pass(recipe, profile, case_count);
}

/// Compares the guard with the oracles: on the regexes of one profile, on generated regexes, and
/// on loops and replays.
#[rstest]
#[case::patterns(CaseKind::Patterns, Some(LUNA_PROFILE), 500)]
#[case::generated_regexes(CaseKind::Profile, None, 800)]
#[case::default_repetition(CaseKind::Repetition, None, 300)]
#[case::cut_repetition(CaseKind::Repetition, Some(LUNA_PROFILE), 300)]
#[case::other_rules(CaseKind::Any, Some(LUNA_PROFILE), 400)]
fn agrees_with_oracles(
    #[case] kind: CaseKind,
    #[case] profile_json: Option<&str>,
    #[case] case_count: u64,
) {
    let profile = profile_json.map(|json| Profile::from_json(json).unwrap());
    assert_cases_pass(kind, profile.unwrap_or_default(), case_count);
}

fn assert_cases_pass(recipe: CaseKind, profile: Profile, case_count: u64) {
    let guard = Guard::new(profile);
    let check_case = |case: &Case| check_reference_guard(&guard, case, ChunkingCoverage::Generated);
    let result = create_runner(case_count).run(&generate_bytes(), |bytes| {
        let case = recipe.generate_case(guard.get_profile(), &bytes);
        case.validate_fields()
            .map_err(|error| TestCaseError::fail(format!("invalid case: {error}")))?;
        prop_assert!(check_case(&case).iter_faults().next().is_none());
        Ok(())
    });
    if let Err(TestError::Fail(_, bytes)) = &result
        && let Some(failure) = recipe.shrink_first_fault(guard.get_profile(), bytes, check_case)
    {
        panic!(
            "{}: {:#?}\nas a case:\n{}",
            failure.rule,
            failure.fault,
            serialize_case_file(&failure.case)
        );
    }
    result.unwrap();
}

#[test]
fn covers_every_guard_rule_and_law() {
    let guard = Guard::default();
    let passed_rules: HashSet<_> = (0..1_000)
        .flat_map(|index| {
            [CaseKind::Any, CaseKind::Profile].map(|kind| {
                kind.generate_case(guard.get_profile(), &generate_seeded_bytes(0, index))
            })
        })
        .flat_map(|case| check_reference_guard(&guard, &case, ChunkingCoverage::Quick).0)
        .filter_map(|(rule, result)| (result == CheckResult::Passed).then_some(rule))
        .collect();
    let guard_rules =
        RuleId::iter_all().filter(|rule| !matches!(rule.get_area(), "audit" | "review"));
    let uncovered_rules: Vec<_> = guard_rules.filter(|rule| !passed_rules.contains(rule)).collect();
    assert_eq!(uncovered_rules, []);
}
