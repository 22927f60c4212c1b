//! What the plain-text and HTML reports share: their options, the order of failures and the summary.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::counts::CheckCounts;
use super::failure::Failure;
use super::results::{Report, StopReason};
use crate::spec::known::CheckId;
use crate::spec::law::ANSWERS;
use crate::spec::protocol::MAX_CONSECUTIVE_TIMEOUTS;
use crate::spec::rule::RuleId;

/// How much the plain-text report displays.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary uses every variant"))]
pub enum Verbosity {
    /// At most 60 lines, with one example for each of the worst rules.
    Brief,
    /// Every failure.
    AllFailures,
    /// Every failure, and the counts of every rule.
    Full,
}

/// The preferred language of examples.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

impl Language {
    fn from_failure(failure: &Failure) -> Self {
        let is_han = |character| matches!(character, '\u{3400}'..='\u{9fff}');
        let has_han = failure.case.to_input().collect_text().contains(is_han);
        if has_han { Self::Chinese } else { Self::English }
    }
}

/// The settings of a plain-text or HTML report.
pub struct DisplayOptions<'a> {
    pub verbosity: Verbosity,
    pub language: Language,
    /// Returns the shell command that reproduces a failure, if there is one.
    pub format_repeat_command: &'a dyn Fn(&Failure) -> Option<String>,
    /// The purpose and the text of each command to suggest.
    pub next_steps: Vec<(&'static str, String)>,
}

impl Default for DisplayOptions<'_> {
    fn default() -> Self {
        Self {
            verbosity: Verbosity::Brief,
            language: Language::English,
            format_repeat_command: &|_| None,
            next_steps: Vec::new(),
        }
    }
}

/// The failures of one rule.
pub(super) struct FailureGroup<'r> {
    pub rule: RuleId,
    pub counts: CheckCounts,
    /// Never empty. Those in the preferred language come first, and then the smallest.
    pub failures: Vec<&'r Failure>,
}

impl FailureGroup<'_> {
    pub fn format_counts(&self) -> String {
        format!("{} of {} checks", self.counts.failed, self.counts.count_executed_checks())
    }
}

impl Report {
    /// Groups `failures` by rule: missing replies first, then by descending number of failures.
    pub(super) fn group_failures(&self, language: Language) -> Vec<FailureGroup<'_>> {
        let counts_by_rule: HashMap<_, _> = self.iter_rule_counts().collect();
        let mut groups = Vec::new();
        for failures in self.failures.chunk_by(|left, right| left.rule == right.rule) {
            let rule = failures[0].rule;
            let mut failures = Vec::from_iter(failures);
            failures.sort_by_cached_key(|failure| Language::from_failure(failure) != language);
            let counts = counts_by_rule.get(&rule).copied().unwrap_or_default();
            groups.push(FailureGroup { rule, counts, failures });
        }
        groups.sort_by_key(|group| (group.rule != ANSWERS, Reverse(group.counts.failed)));
        groups
    }

    /// Returns the rule whose failures are displayed first.
    #[cfg(feature = "cli")]
    pub(crate) fn find_worst_rule(&self) -> Option<RuleId> {
        self.group_failures(Language::English).first().map(|group| group.rule)
    }

    /// Whether `--update-known` would add an entry.
    #[cfg(feature = "cli")]
    pub(crate) fn has_acceptable_failures(&self) -> bool {
        !self.is_empty() && self.failures.iter().any(|failure| failure.fault.is_acceptable())
    }

    /// Formats the numbers of cases that ran, were skipped and were not tried.
    pub(super) fn format_case_counts(&self) -> String {
        let noun = if self.case_count == 1 { "case" } else { "cases" };
        let mut text = format!("{} {noun} ran", self.case_count);
        for (count, status) in
            [(self.skipped_case_count, "skipped"), (self.untried_case_count, "not tried")]
        {
            if count > 0 {
                text += &format!(", {count} {status}");
            }
        }
        text
    }

    /// Describes why the run fails as a whole, apart from its checks and stale entries.
    pub(super) fn describe_run_error(&self) -> Option<String> {
        if self.stop_reason == Some(StopReason::Timeouts) {
            Some(format!(
                "the run ended after {MAX_CONSECUTIVE_TIMEOUTS} consecutive timeouts; fix the guard or raise `--timeout`"
            ))
        } else if !self.is_empty() {
            None
        } else if self.case_count + self.skipped_case_count == 0 {
            Some("nothing was checked; no case matches the filters and the capabilities".into())
        } else {
            Some("nothing was checked; each case was skipped or got no reply".into())
        }
    }

    pub(super) fn describe_stale_entry(&self, check_id: &CheckId) -> String {
        let cause = if check_id.is_generated() || self.corpus_statuses.contains_key(check_id) {
            "it does not fail"
        } else {
            "no such check ran (is a `--corpus` missing?)"
        };
        format!("{check_id}: listed as known, but {cause}; `--update-known` removes it")
    }
}
