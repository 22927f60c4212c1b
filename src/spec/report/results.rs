//! [`Report`]: accumulates check results and compares them with the known-failure list.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::counts::{CheckCounts, CheckStatus};
use super::failure::Failure;
use crate::spec::case::{Case, Expect, Input};
use crate::spec::known::{CheckId, KnownFailures};
use crate::spec::law::ANSWERS;
use crate::spec::protocol::NoReply;
use crate::spec::rule::RuleId;
use crate::spec::verdict::{CheckResult, Verdict};

/// A case and the results of its selected checks.
pub struct CaseResult {
    /// The index of the case in the run.
    pub case_index: usize,
    pub case: Case,
    /// The bytes that the case was generated from; `None` for a corpus case.
    pub generator_input: Option<Vec<u8>>,
    pub verdict: Verdict,
}

/// How much of the suite a run covered, which limits the entries that it can prove stale.
#[derive(Debug, Clone, Copy)]
pub struct RunCoverage {
    /// The run had no filter and did not stop early.
    pub ran_all_cases: bool,
    /// In addition, `generate` and `seed` had their default values.
    pub ran_default_generated_cases: bool,
}

/// Why a run ended before its last case or its deadline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StopReason {
    /// A check failed under `fail_fast`.
    FailFast,
    /// The guard timed out on ten consecutive cases. This fails the run.
    Timeouts,
    /// The observer of the run interrupted it.
    Interrupt,
}

/// The results of a run.
#[derive(Debug, Clone, Default)]
pub struct Report {
    /// The name from the guard's `hello` reply.
    pub guard_name: String,
    /// The number of cases that ran.
    pub case_count: usize,
    /// The number of selected cases whose checks were all skipped.
    pub skipped_case_count: usize,
    /// The number of selected cases that were not sent, because the run ended early.
    pub untried_case_count: usize,
    /// Why the run ended early, if it did.
    pub stop_reason: Option<StopReason>,
    /// The failures that are not in the known-failure list, sorted by rule and then by input length.
    pub failures: Vec<Failure>,
    /// The entries of the known-failure list that no longer fail.
    pub stale_entries: Vec<CheckId>,
    /// Conditions that reduced the coverage of the run.
    pub warnings: Vec<String>,
    /// Whether the run had a `duration`, so that its number of checks is unbounded.
    pub(in crate::spec) is_timed_run: bool,
    /// The status of each check on a corpus case.
    pub(super) corpus_statuses: HashMap<CheckId, CheckStatus>,
    /// The checks on generated cases, which are only counted so that memory stays constant.
    pub(super) generated_counts: HashMap<RuleId, CheckCounts>,
    /// The number of generated cases with a failure of `law.answers` that cannot be accepted.
    unacceptable_generated_count: usize,
    /// The [`CheckId::case_id`] of each case that got no reply.
    unanswered_case_ids: HashSet<String>,
}

impl Report {
    /// The id of the placeholder case in the report for a guard whose `hello` request failed.
    pub const HELLO_CASE_ID: &str = "hello";

    pub(in crate::spec) fn new(guard_name: &str) -> Self {
        let guard_name = if guard_name.is_empty() { "the guard" } else { guard_name };
        Self { guard_name: guard_name.to_owned(), ..Self::default() }
    }

    /// Creates the report for a guard whose `hello` request failed with `error`.
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary uses it"))]
    pub(crate) fn from_hello_error(error: &NoReply) -> Self {
        let mut case = Case::new(ANSWERS, Input::Bytes(Vec::new()), Expect::require_only_laws());
        case.id = Self::HELLO_CASE_ID.to_owned();
        case.why = "No check can run without a reply to `hello`.".to_owned();
        let verdict =
            Verdict(vec![(ANSWERS, CheckResult::from_failure_message(error.to_string()))]);
        let result = CaseResult { case_index: 0, case, generator_input: None, verdict };
        let mut report = Self::new("");
        report.failures = report.add_case_result(result, &KnownFailures::default());
        report
    }

    /// Counts the checks of a case. Returns its failures that `known_failures` does not accept.
    pub(in crate::spec) fn add_case_result(
        &mut self,
        result: CaseResult,
        known_failures: &KnownFailures,
    ) -> Vec<Failure> {
        let CaseResult { case_index, case, generator_input, verdict } = result;
        let is_generated = generator_input.is_some();
        let build_check_id = |rule| {
            if is_generated {
                CheckId::from_generated_rule(rule)
            } else {
                CheckId { case_id: case.id.clone(), rule }
            }
        };
        let no_reply = verdict.iter_faults().find_map(|(_, fault)| fault.no_reply.as_ref());
        if no_reply.is_some() {
            self.unanswered_case_ids.insert(build_check_id(ANSWERS).case_id);
        }
        if matches!(no_reply, Some(NoReply::NotTried(_))) {
            self.untried_case_count += 1;
            return Vec::new();
        }
        if verdict.0.iter().any(|(_, result)| *result != CheckResult::Skipped) {
            self.case_count += 1;
        } else if !verdict.0.is_empty() {
            self.skipped_case_count += 1;
        }
        let mut failures = Vec::new();
        for (rule, check_result) in verdict.0 {
            let check_id = build_check_id(rule);
            let status = match check_result {
                CheckResult::Passed => CheckStatus::Passed,
                CheckResult::Skipped => CheckStatus::Skipped,
                CheckResult::Failed(fault)
                    if fault.is_acceptable() && known_failures.contains_entry(&check_id) =>
                {
                    CheckStatus::KnownFailure
                }
                CheckResult::Failed(fault) => {
                    self.unacceptable_generated_count +=
                        usize::from(is_generated && !fault.is_acceptable());
                    failures.push(Failure {
                        rule,
                        fault: *fault,
                        case: case.clone(),
                        is_generated,
                        generator_input: generator_input.clone(),
                        case_index,
                    });
                    CheckStatus::Failed
                }
            };
            if is_generated {
                self.generated_counts.entry(rule).or_default().increment_count(status);
            } else {
                self.corpus_statuses.insert(check_id, status);
            }
        }
        failures
    }

    /// Adds the results of a worker thread.
    pub(in crate::spec) fn merge_report(mut self, other: Self) -> Self {
        self.case_count += other.case_count;
        self.skipped_case_count += other.skipped_case_count;
        self.untried_case_count += other.untried_case_count;
        self.unacceptable_generated_count += other.unacceptable_generated_count;
        self.failures.extend(other.failures);
        self.corpus_statuses.extend(other.corpus_statuses);
        self.unanswered_case_ids.extend(other.unanswered_case_ids);
        for (rule, counts) in other.generated_counts {
            *self.generated_counts.entry(rule).or_default() += counts;
        }
        self
    }

    /// Keeps the earliest failure with each [`Failure::to_listing_key`].
    pub(in crate::spec) fn deduplicate_failures(&mut self) {
        self.failures.sort_by_key(|failure| failure.case_index);
        let mut listed_keys = HashSet::new();
        self.failures.retain(|failure| listed_keys.insert(failure.to_listing_key()));
    }

    /// Sorts `failures` by rule and then by input length.
    pub(in crate::spec) fn sort_failures(&mut self) {
        self.failures.sort_by_cached_key(|failure| {
            let rule_index = RuleId::iter_all().position(|rule| rule == failure.rule);
            let input_length = failure.case.to_input().collect_text().chars().count();
            (rule_index, input_length, failure.case_index)
        });
    }

    /// Sets `stale_entries`. An entry whose check did not run is stale only if all cases ran; a
    /// `generated` entry is stale only if the default generated cases ran. An entry is never stale
    /// if its case got no reply or `is_skipped` returns true for it.
    pub(in crate::spec) fn mark_stale_entries(
        &mut self,
        known_failures: &KnownFailures,
        coverage: RunCoverage,
        is_skipped: impl Fn(&CheckId) -> bool,
    ) {
        let is_stale = |check_id: &&CheckId| match self.corpus_statuses.get(check_id) {
            _ if self.unanswered_case_ids.contains(&check_id.case_id) => false,
            _ if check_id.is_generated() => {
                coverage.ran_default_generated_cases
                    && self
                        .generated_counts
                        .get(&check_id.rule)
                        .is_none_or(|counts| counts.known == 0)
            }
            Some(status) => *status != CheckStatus::KnownFailure,
            None => coverage.ran_all_cases,
        };
        let stale_entries = known_failures.iter_entries().filter(is_stale);
        self.stale_entries = stale_entries.filter(|entry| !is_skipped(entry)).cloned().collect();
    }

    /// Adds this run's acceptable failures to `known_failures`, removes the stale entries from it,
    /// and recounts those failures as known. Returns the number of entries added.
    #[cfg(feature = "cli")]
    pub(crate) fn accept_failures(&mut self, known_failures: &mut KnownFailures) -> usize {
        for check_id in self.stale_entries.drain(..) {
            known_failures.remove_entry(&check_id);
        }
        let mut added_count = 0;
        for failure in self.failures.extract_if(.., |failure| failure.fault.is_acceptable()) {
            let check_id = failure.to_check_id();
            if let Some(status) = self.corpus_statuses.get_mut(&check_id) {
                *status = CheckStatus::KnownFailure;
            }
            known_failures.insert_entry(check_id);
            added_count += 1;
        }
        for (&rule, counts) in &mut self.generated_counts {
            let failed_count = if rule == ANSWERS { self.unacceptable_generated_count } else { 0 };
            counts.known += counts.failed - failed_count;
            counts.failed = failed_count;
        }
        added_count
    }

    /// Iterates over the counts of each rule that had a check, in the order of the manual.
    pub fn iter_rule_counts(&self) -> impl Iterator<Item = (RuleId, CheckCounts)> {
        let mut counts_by_rule = self.generated_counts.clone();
        for (check_id, &status) in &self.corpus_statuses {
            counts_by_rule.entry(check_id.rule).or_default().increment_count(status);
        }
        RuleId::iter_all().filter_map(move |rule| Some((rule, *counts_by_rule.get(&rule)?)))
    }

    /// Sums the counts of all rules.
    pub fn sum_counts(&self) -> CheckCounts {
        let mut total = CheckCounts::default();
        for (_, counts) in self.iter_rule_counts() {
            total += counts;
        }
        total
    }

    /// Whether no reply was checked: every check was skipped, or failed for lack of a reply.
    pub fn is_empty(&self) -> bool {
        self.iter_rule_counts().all(|(rule, counts)| {
            !counts.has_executed_checks() || (rule == ANSWERS && counts.passed == 0)
        })
    }

    /// Whether at least one reply was checked, no case was left untried, and `failures` and
    /// `stale_entries` are empty.
    pub fn passed(&self) -> bool {
        !self.is_empty()
            && self.failures.is_empty()
            && self.stale_entries.is_empty()
            && self.untried_case_count == 0
    }
}
