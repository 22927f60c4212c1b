//! The JUnit XML report of `check --junit`.

use std::collections::HashMap;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::counts::{CheckCounts, CheckStatus};
use super::failure::Failure;
use super::results::Report;
use crate::files::escape_controls;
use crate::spec::rule::RuleId;

impl Report {
    /// Returns JUnit XML with one test suite per rule and one test case per check. A known failure
    /// is a skipped test case; a stale entry or a run that fails as a whole is an error.
    pub fn to_junit_xml(&self) -> Result<String, quick_junit::SerializeError> {
        let mut junit_report = quick_junit::Report::new(escape_controls(&self.guard_name));
        junit_report.add_test_suites(
            self.iter_rule_counts().map(|(rule, counts)| self.build_rule_suite(rule, counts)),
        );
        junit_report.add_test_suites(self.build_run_suite());
        junit_report.to_string()
    }

    fn build_rule_suite(&self, rule: RuleId, counts: CheckCounts) -> TestSuite {
        let (generated_failures, corpus_failures): (Vec<_>, Vec<_>) = (self.failures.iter())
            .filter(|failure| failure.rule == rule)
            .partition(|failure| failure.is_generated);
        let failures_by_case_id: HashMap<_, _> =
            corpus_failures.into_iter().map(|failure| (&failure.case.id, failure)).collect();
        let mut corpus_checks: Vec<_> =
            self.corpus_statuses.iter().filter(|(check_id, _)| check_id.rule == rule).collect();
        corpus_checks.sort_unstable();

        let mut suite = TestSuite::new(rule.get_name());
        let mut add_test_case = |name: &str, status, failure| {
            let mut test_case = TestCase::new(name, convert_status(status, failure));
            test_case.set_classname(rule.get_name());
            suite.add_test_case(test_case);
        };
        for (check_id, &status) in corpus_checks {
            let failure = failures_by_case_id.get(&check_id.case_id).copied();
            add_test_case(&check_id.case_id, status, failure);
        }
        for (index, status) in self.iter_generated_statuses(rule, &generated_failures).enumerate() {
            let failure = generated_failures.get(index).copied();
            add_test_case(&format!("generated #{}", index + 1), status, failure);
        }
        // A run with a duration has fewer elements than checks.
        suite.tests = counts.count_executed_checks() + counts.skipped;
        suite.failures = counts.failed;
        suite.disabled = counts.known + counts.skipped;
        suite.extra.insert("skipped".into(), suite.disabled.to_string().into());
        suite
    }

    /// Iterates over the status of each generated check of `rule`, failures first. For a run with a
    /// duration, yields one status for each of `listed_failures` and each other status once.
    fn iter_generated_statuses(
        &self,
        rule: RuleId,
        listed_failures: &[&Failure],
    ) -> impl Iterator<Item = CheckStatus> {
        let counts = self.generated_counts.get(&rule).copied().unwrap_or_default();
        let (max_failed_count, max_count) =
            if self.is_timed_run { (listed_failures.len(), 1) } else { (usize::MAX, usize::MAX) };
        [
            (CheckStatus::Failed, counts.failed.min(max_failed_count)),
            (CheckStatus::KnownFailure, counts.known.min(max_count)),
            (CheckStatus::Skipped, counts.skipped.min(max_count)),
            (CheckStatus::Passed, counts.passed.min(max_count)),
        ]
        .into_iter()
        .flat_map(|(status, count)| std::iter::repeat_n(status, count))
    }

    /// Builds the suite of errors that belong to no check.
    fn build_run_suite(&self) -> Option<TestSuite> {
        let stale_errors = (self.stale_entries.iter())
            .map(|check_id| (check_id.to_string(), self.describe_stale_entry(check_id)));
        let run_error = self.describe_run_error().map(|message| ("run".to_owned(), message));
        let mut suite = TestSuite::new("run");
        for (name, message) in stale_errors.chain(run_error) {
            let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
            status.set_message(escape_controls(&message));
            suite.add_test_case(TestCase::new(escape_controls(&name), status));
        }
        (!suite.test_cases.is_empty()).then_some(suite)
    }
}

fn convert_status(status: CheckStatus, failure: Option<&Failure>) -> TestCaseStatus {
    let mut junit_status = match status {
        CheckStatus::Passed => TestCaseStatus::success(),
        CheckStatus::Skipped | CheckStatus::KnownFailure => TestCaseStatus::skipped(),
        CheckStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    match (status, failure) {
        (CheckStatus::KnownFailure, _) => junit_status.set_message("known failure"),
        (CheckStatus::Failed, Some(failure)) => junit_status
            .set_message(escape_controls(&failure.fault.message))
            .set_description(escape_controls(&failure.to_string())),
        (CheckStatus::Failed, None) => {
            junit_status.set_message("another generated case failed; see `generated #1`")
        }
        (CheckStatus::Passed | CheckStatus::Skipped, _) => &mut junit_status,
    };
    junit_status
}
