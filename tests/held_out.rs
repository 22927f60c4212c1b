//! Evaluates the guard on text written by models that saw the rules but not the code.
//! `docs/figures.md` describes the method. The `*-tuning.jsonl` files are development sets. The
//! `*-held-out.jsonl` files are only measured, by `examples/measure_held_out.rs`.
#![cfg(feature = "spec")]

#[path = "common/evaluation.rs"]
mod evaluation;

use echoguard::Guard;
use echoguard::spec::iter_quote_grid;
use serde::Deserialize;

use self::evaluation::{apply_view, is_granted, measure_grants, measure_tags, parse_rows};

/// A row of `replies.jsonl`: a reply without a chain.
#[derive(Deserialize)]
struct ReplyRow {
    text: String,
    #[serde(default, rename = "label")]
    has_label: bool,
}

/// A row of `chains.jsonl`: a reply with a chain.
#[derive(Deserialize)]
struct ChainRow {
    text: String,
    #[serde(rename = "keep")]
    kept_substrings: Vec<String>,
    #[serde(rename = "drop")]
    dropped_substrings: Vec<String>,
}

#[test]
fn removes_only_labels_from_ordinary_replies() {
    let guard = Guard::default();
    for ReplyRow { text, has_label } in parse_rows(include_str!("data/replies.jsonl")) {
        similar_asserts::assert_eq!(guard.filter(&text), text);
        assert_eq!(apply_view(&guard, &text) != text, has_label, "{text}");
    }
}

#[test]
fn cuts_chains_in_turn_and_view() {
    let guard = Guard::default();
    for row in parse_rows::<ChainRow>(include_str!("data/chains.jsonl")) {
        for output in [guard.filter(&row.text), apply_view(&guard, &row.text)] {
            let is_in_output = |substring: &String| output.contains(substring);
            assert!(row.kept_substrings.iter().all(is_in_output), "{}\n{output}", row.text);
            assert!(!row.dropped_substrings.iter().any(is_in_output), "{}\n{output}", row.text);
        }
    }
}

#[test]
fn classifies_tuning_requests() {
    let measurement = measure_grants(include_str!("data/requests-tuning.jsonl"));
    assert_eq!(measurement.false_positives, [""; 0]);
    let granted_percentage = 100 * measurement.granted_count / measurement.true_request_count;
    assert!(granted_percentage >= 90, "{granted_percentage}%");
}

/// The remaining rows are ambiguous within the lookahead; `docs/limits.md` lists their kinds.
#[test]
fn filters_tuning_leaks_and_keeps_tuning_mentions() {
    assert!(measure_tags("leaks", include_str!("data/leaks-tuning.jsonl")) >= 295);
    assert!(measure_tags("mentions", include_str!("data/mentions-tuning.jsonl")) >= 303);
}

#[test]
fn classifies_every_grid_request() {
    let guard = Guard::default();
    let misclassified: Vec<_> = iter_quote_grid()
        .filter(|(text, expects_grant)| is_granted(&guard, text) != *expects_grant)
        .take(20)
        .collect();
    assert_eq!(misclassified, []);
    let (granted, denied): (Vec<_>, Vec<_>) =
        iter_quote_grid().partition(|&(_, expects_grant)| expects_grant);
    assert!(granted.len() > 1_000 && denied.len() > 10_000);
}
