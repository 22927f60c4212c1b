//! The totals of an audit over all files.

use std::collections::BTreeMap;

use super::finding::{Rule, Severity, TrackedFinding};
use super::recurrence::Recurrence;
use crate::wire::Timestamp;

/// The totals of one rule.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct RuleStatistics {
    /// The number of findings. One that carries over to later requests is counted once.
    pub finding_count: usize,
    /// The number of files with a finding, new or carried over.
    pub file_count: usize,
    /// The time of the earliest finding.
    pub first_seen: Option<Timestamp>,
    /// The time of the latest finding.
    pub last_seen: Option<Timestamp>,
    /// The 1-based number of the last file that is included in `file_count`.
    last_file_number: usize,
}

/// The totals of an audit.
#[derive(Debug, Default)]
pub struct Summary {
    /// The number of audited files.
    pub file_count: usize,
    /// The number of files with a finding. It is a lower bound if something recurs, because the
    /// files of a recurring text are only counted.
    pub affected_file_count: usize,
    /// The totals of each violated rule.
    pub rules: BTreeMap<Rule, RuleStatistics>,
}

impl Summary {
    /// Starts the next file.
    pub fn add_file(&mut self) {
        self.file_count += 1;
    }

    /// Adds a marker or sentence that recurs.
    pub fn add_recurrence(&mut self, recurrence: &Recurrence) {
        self.affected_file_count = self.affected_file_count.max(recurrence.file_count);
        let statistics = self.rules.entry(recurrence.rule).or_default();
        statistics.finding_count += 1;
        statistics.file_count = statistics.file_count.max(recurrence.file_count);
        statistics.first_seen =
            statistics.first_seen.into_iter().chain(recurrence.first.timestamp).min();
        statistics.last_seen = statistics.last_seen.max(recurrence.last.timestamp);
    }

    /// Counts the findings with `severity`.
    pub fn count_findings(&self, severity: Severity) -> usize {
        let rules = self.rules.iter().filter(|(rule, _)| rule.get_severity() == severity);
        rules.map(|(_, statistics)| statistics.finding_count).sum()
    }

    /// Adds a finding in the current file.
    pub fn add_finding(&mut self, TrackedFinding { timestamp, finding, .. }: &TrackedFinding) {
        let file_number = self.file_count;
        let is_counted = |statistics: &RuleStatistics| statistics.last_file_number == file_number;
        self.affected_file_count += usize::from(!self.rules.values().any(is_counted));
        let statistics = self.rules.entry(finding.rule).or_default();
        statistics.finding_count += usize::from(finding.is_new);
        statistics.file_count += usize::from(!is_counted(statistics));
        statistics.last_file_number = file_number;
        statistics.first_seen = statistics.first_seen.into_iter().chain(*timestamp).min();
        statistics.last_seen = statistics.last_seen.max(*timestamp);
    }
}
