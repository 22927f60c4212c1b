//! Tests that the spec detects every faulty guard of `examples/gallery`.
#![cfg(feature = "spec")]

#[path = "../examples/gallery/guards/mod.rs"]
mod guards;

use std::collections::HashSet;
use std::process::Command;
use std::time::Duration;

use echoguard::spec::{
    AdapterProcess, Capability, Case, CaseKind, Check, ChunkingCoverage, Corpus, Input, Level,
    RuleId, Selection, Trial, generate_seeded_bytes,
};
use echoguard::{Guard, Profile};
use guards::{FaultyGuard, iter_guards};
use serde_json::Value;

fn iter_default_guards() -> impl Iterator<Item = FaultyGuard> {
    iter_guards().filter(|guard| !guard.uses_luna_profile())
}

fn is_port_guard(guard: &FaultyGuard) -> bool {
    guards::ports::GUARDS.iter().any(|other| other.name == guard.name)
}

fn is_port_case(case: &Case) -> bool {
    ["grid/", "ports/"].iter().any(|prefix| case.id.starts_with(prefix))
}

/// Returns the names of the rules that `guard` fails on `case`.
fn find_failed_rules(mut guard: FaultyGuard, reference: &Guard, case: &Case) -> Vec<&'static str> {
    let effort = if guard.expected_rule == "law.split" {
        ChunkingCoverage::Generated
    } else {
        ChunkingCoverage::Quick
    };
    let verdict = Trial::new(&mut guard, &Capability::ALL, reference).check_case(case, effort);
    verdict.iter_faults().map(|(rule, _)| rule.get_name()).collect()
}

/// Builds the `gallery` example and returns the path of its executable.
fn build_gallery_executable() -> String {
    let mut cargo = Command::new(env!("CARGO"));
    // Cargo sets these variables for a test. Inheriting them would rerun every build script.
    let is_set_by_cargo = |name: &String| {
        ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|prefix| name.starts_with(prefix))
    };
    for name in
        std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()).filter(is_set_by_cargo)
    {
        cargo.env_remove(name);
    }
    let build_output =
        cargo.args(["build", "--example", "gallery", "--message-format=json"]).output().unwrap();
    let messages = serde_json::Deserializer::from_slice(&build_output.stdout)
        .into_iter::<Value>()
        .map(Result::unwrap);
    messages.filter_map(|message| message["executable"].as_str().map(str::to_owned)).last().unwrap()
}

#[test]
fn detects_each_guard_with_corpus_in_process_and_over_protocol() {
    let (reference, corpus, executable) =
        (Guard::default(), Corpus::built_in().unwrap(), build_gallery_executable());
    assert!(iter_default_guards().count() >= 25);
    for guard in iter_default_guards() {
        let checks_expected_rule = |case: &&Case| {
            case.level != Level::Reference
                && case.profile.is_none()
                && is_port_case(case) == is_port_guard(&guard)
                && (guard.expected_rule.starts_with("law.")
                    || case.rule.get_name() == guard.expected_rule)
        };
        let case =
            corpus.get_cases().iter().filter(checks_expected_rule).find(|case| {
                find_failed_rules(guard, &reference, case).contains(&guard.expected_rule)
            });
        let case = case.unwrap_or_else(|| {
            panic!("{} fails {} on no corpus case", guard.name, guard.expected_rule)
        });

        let create_adapter = || {
            AdapterProcess::new(
                vec![executable.clone().into(), guard.name.into()],
                Duration::from_secs(60),
            )
        };
        let report = Check { generate: 0, ..Check::new(&reference, case.clone().into()) }
            .run(create_adapter, || ())
            .unwrap();
        assert!(
            report.failures.iter().any(|failure| failure.rule.get_name() == guard.expected_rule),
            "{}: {report}",
            guard.name
        );
    }
}

#[test]
fn passes_valid_and_unique_grid_cases_with_reference_guard() {
    let (reference, corpus) = (Guard::default(), Corpus::built_in().unwrap());
    let mut ids = HashSet::new();
    for case in corpus.get_cases() {
        assert_eq!(case.validate_fields(), Ok(()), "{}", case.id);
        assert!(ids.insert(&case.id), "duplicate id {}", case.id);
        assert!(RuleId::iter_all().any(|rule| rule == case.rule), "{}", case.id);
    }
    let selection = Selection { only: Some("grid/".to_owned()), ..Selection::default() };
    assert!(ids.iter().filter(|id| id.starts_with("grid/")).count() >= 500);
    let check = Check { generate: 0, selection, ..Check::new(&reference, corpus) };
    let report = check.run(|| &reference, || ()).unwrap();
    assert!(report.passed(), "{report}");
}

#[test]
fn detects_most_guards_with_generated_cases() {
    let reference = Guard::default();
    let cases: Vec<_> = (0..2_000)
        .map(|index| {
            CaseKind::Any.generate_case(reference.get_profile(), &generate_seeded_bytes(0, index))
        })
        .collect();
    // The faults of ports are the subject of the grid, not of random input.
    let iter_default_guards = || iter_default_guards().filter(|guard| !is_port_guard(guard));
    let undetected_guards = iter_default_guards().filter(|&guard| {
        cases.iter().all(|case| find_failed_rules(guard, &reference, case).is_empty())
    });
    let undetected_names: Vec<_> = undetected_guards.map(|guard| guard.name).collect();
    println!("undetected, of {} guards: {undetected_names:?}", iter_default_guards().count());
    assert!(undetected_names.len() * 5 <= iter_default_guards().count(), "{undetected_names:?}");
    assert!(
        !undetected_names.contains(&"does-nothing")
            && !undetected_names.contains(&"deletes-everything")
    );
}

#[test]
fn fails_every_pair_for_guard_that_always_or_never_grants() {
    let (reference, corpus) = (Guard::default(), Corpus::built_in().unwrap());
    let pair_cases: Vec<_> = corpus
        .get_cases()
        .iter()
        .filter(|case| matches!(case.to_input(), Input::Pair(_)))
        .collect();
    assert!(pair_cases.len() >= 80);
    for guard in iter_default_guards().filter(|guard| guard.name.ends_with("-grants")) {
        for &pair in &pair_cases {
            assert!(
                find_failed_rules(guard, &reference, pair).contains(&pair.rule.get_name()),
                "{} passes {}",
                guard.name,
                pair.id
            );
        }
    }
}

#[test]
fn detects_each_pattern_and_repetition_guard_with_corpus_and_with_generated_cases() {
    let profile = Profile::from_json(include_str!("../examples/profiles/luna.json")).unwrap();
    let (reference, corpus) = (Guard::new(profile), Corpus::built_in().unwrap());
    let executable = build_gallery_executable();
    for guard in iter_guards().filter(FaultyGuard::uses_luna_profile) {
        let selection = Selection { only: Some(guard.expected_rule.to_owned()), level: None };
        let check = Check::new(&reference, corpus.clone());
        let create_adapter = || {
            let command = vec![executable.clone().into(), guard.name.into()];
            AdapterProcess::new(command, Duration::from_secs(60))
        };
        let check = Check { generate: 0, selection, fail_fast: true, ..check };
        let report = check.run(create_adapter, || ()).unwrap();
        let fails_expected_rule =
            report.failures.iter().any(|failure| failure.rule.get_name() == guard.expected_rule);
        assert!(fails_expected_rule, "{}: {report}", guard.name);

        let check = Check { fail_fast: true, ..Check::new(&reference, Corpus::default()) };
        let report = check.run(|| guard, || ()).unwrap();
        assert!(!report.failures.is_empty(), "{} passes the generated cases", guard.name);
    }
}
