//! Reduces a failing generated case to a smaller one that fails the same rule.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::case::{Case, Expect, parse_cases};
use super::generate::CaseKind;
use super::protocol::NoReply;
use super::rule::RuleId;
use super::verdict::{Fault, Verdict};
use crate::guard::Profile;

/// The limit on checked candidates in each of the two phases: bytes, then JSON.
const MAX_ATTEMPTS: usize = 3_000;
/// The time limit for both phases together, which a slow or hanging guard reaches first.
const TIMEOUT: Duration = Duration::from_secs(10);

/// JSON pointers to the arrays of a case that the JSON phase shortens.
const SHRINKABLE_POINTERS: [&str; 6] =
    ["/turn/events", "/turn/messages", "/view/messages", "/chat/steps", "/chat/messages", "/bytes"];
/// The keys whose values the JSON phase shortens in the objects inside those arrays.
const SHRINKABLE_KEYS: [&str; 4] = ["content", "text", "ask", "adds"];

/// A failing case after shrinking.
#[derive(Debug, Clone)]
pub struct ShrunkFailure {
    /// The rule or law that `case` fails.
    pub rule: RuleId,
    /// The smallest failing case that was found.
    pub case: Case,
    /// How `case` fails `rule`.
    pub fault: Fault,
}

impl CaseKind {
    /// Checks the case that `bytes` encode with `check_case`, and shrinks it for the first rule
    /// that it fails. Returns `None` if it fails none.
    pub fn shrink_first_fault(
        self,
        profile: &Profile,
        bytes: &[u8],
        mut check_case: impl FnMut(&Case) -> Verdict,
    ) -> Option<ShrunkFailure> {
        let (rule, _) = check_case(&self.generate_case(profile, bytes)).iter_faults().next()?;
        let (case, fault) = shrink_case(self, profile, bytes, rule, check_case)?;
        Some(ShrunkFailure { rule, case, fault })
    }
}

/// Returns the smallest case found that fails `rule` according to `check_case`, with its fault.
/// Returns `None` if the case that `bytes` encode does not fail `rule`.
///
/// The first phase shrinks `bytes`, so that the generator recomputes the expected result. A law
/// needs no expected result, so for a law a second phase shrinks the JSON of the input.
pub fn shrink_case(
    recipe: CaseKind,
    profile: &Profile,
    bytes: &[u8],
    rule: RuleId,
    check_case: impl FnMut(&Case) -> Verdict,
) -> Option<(Case, Fault)> {
    let mut shrinker = Shrinker {
        rule,
        check_case,
        smallest: None,
        rejected_hashes: HashSet::new(),
        attempt_count: 0,
        start_time: Instant::now(),
    };
    if !shrinker.try_candidate(recipe.generate_case(profile, bytes)) {
        return None;
    }
    shrink_bytes(bytes.to_vec(), |bytes| {
        shrinker.try_candidate(recipe.generate_case(profile, bytes))
    });
    if rule.get_area() == "law" {
        let (case, _) = shrinker.smallest.as_mut()?;
        case.rule = rule;
        case.expect = Expect::require_only_laws();
        case.near_miss = false;
        let mut case_json = serde_json::to_value(case).ok()?;
        shrinker.attempt_count = 0;
        for pointer in SHRINKABLE_POINTERS {
            shrinker.shrink_json(&mut case_json, pointer);
        }
    }
    shrinker.smallest
}

struct Shrinker<F> {
    rule: RuleId,
    check_case: F,
    smallest: Option<(Case, Fault)>,
    /// The hashes of the candidates that did not fail `rule`.
    rejected_hashes: HashSet<u64>,
    attempt_count: usize,
    start_time: Instant,
}

impl<F: FnMut(&Case) -> Verdict> Shrinker<F> {
    /// Stores `candidate` and returns `true` if it is no larger than `smallest` and fails `rule`.
    fn try_candidate(&mut self, candidate: Case) -> bool {
        if self.attempt_count >= MAX_ATTEMPTS || self.start_time.elapsed() > TIMEOUT {
            return false;
        }
        if let Some((smallest_case, _)) = &self.smallest
            && measure_input_size(&candidate) > measure_input_size(smallest_case)
        {
            return false;
        }
        // Most changes to the bytes produce a case that has been checked already.
        if self.smallest.as_ref().is_some_and(|(smallest_case, _)| *smallest_case == candidate) {
            return true;
        }
        let hash = self.rejected_hashes.hasher().hash_one(json!(candidate).to_string());
        if !self.rejected_hashes.insert(hash) {
            return false;
        }
        self.attempt_count += 1;
        let verdict = (self.check_case)(&candidate);
        let Some((_, fault)) = verdict.iter_faults().find(|(rule, _)| *rule == self.rule) else {
            return false;
        };
        // Removing a message can invalidate an index, and a guard is right to refuse that request.
        if let Some((_, smallest_fault)) = &self.smallest
            && is_refusal(fault) != is_refusal(smallest_fault)
        {
            return false;
        }
        self.rejected_hashes.remove(&hash);
        self.smallest = Some((candidate, fault.clone()));
        true
    }

    /// Shortens the string or array at `pointer` in `case_json`, and then the values inside it.
    fn shrink_json(&mut self, case_json: &mut Value, pointer: &str) {
        let mut try_replacement = |value: Value| {
            let mut candidate_json = case_json.clone();
            replace_value(&mut candidate_json, pointer, value);
            parse_case(candidate_json).is_some_and(|candidate| self.try_candidate(candidate))
        };
        let child_keys: Vec<String> = match case_json.pointer(pointer).cloned() {
            Some(Value::String(text)) => {
                let mut chars: Vec<_> = text.chars().collect();
                remove_slices(&mut chars, |chars| try_replacement(String::from_iter(chars).into()));
                replace_value(case_json, pointer, String::from_iter(chars).into());
                Vec::new()
            }
            Some(Value::Array(mut items)) => {
                remove_slices(&mut items, |items| try_replacement(items.into()));
                let indexes = (0..items.len()).map(|index| index.to_string()).collect();
                replace_value(case_json, pointer, items.into());
                indexes
            }
            Some(Value::Object(_)) => SHRINKABLE_KEYS.map(String::from).into(),
            _ => Vec::new(),
        };
        for key in child_keys {
            self.shrink_json(case_json, &format!("{pointer}/{key}"));
        }
    }
}

/// Returns the byte length of the case's input as JSON.
fn measure_input_size(case: &Case) -> usize {
    serde_json::to_string(&case.to_input()).map_or(0, |json| json.len())
}

fn is_refusal(fault: &Fault) -> bool {
    matches!(fault.no_reply, Some(NoReply::Refused(_)))
}

/// Returns `None` if `case_json` is not a valid case.
fn parse_case(case_json: Value) -> Option<Case> {
    parse_cases(&json!({"format": 1, "cases": [case_json]}).to_string()).ok()?.pop()
}

fn replace_value(json: &mut Value, pointer: &str, value: Value) {
    if let Some(target) = json.pointer_mut(pointer) {
        *target = value;
    }
}

/// Removes slices of `bytes`, then sets single bytes to zero, wherever `still_fails` stays true.
fn shrink_bytes(mut bytes: Vec<u8>, mut still_fails: impl FnMut(&[u8]) -> bool) {
    remove_slices(&mut bytes, &mut still_fails);
    for index in 0..bytes.len() {
        let original_byte = std::mem::take(&mut bytes[index]);
        if original_byte != 0 && !still_fails(&bytes) {
            bytes[index] = original_byte;
        }
    }
}

/// Removes each slice of `items` without which `still_fails` is true, halving the slice length
/// after each pass.
fn remove_slices<T: Clone>(items: &mut Vec<T>, mut still_fails: impl FnMut(&[T]) -> bool) {
    let mut slice_length = items.len().next_power_of_two();
    while slice_length > 0 {
        for start in (0..items.len()).step_by(slice_length).rev() {
            let end = (start + slice_length).min(items.len());
            let remaining_items = [&items[..start], &items[end..]].concat();
            if still_fails(&remaining_items) {
                *items = remaining_items;
            }
        }
        slice_length /= 2;
    }
}
