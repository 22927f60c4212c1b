//! The status of a check, and the number of checks with each status.

use std::fmt;
use std::ops::AddAssign;

use serde::Serialize;

/// The status of one check, ordered from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CheckStatus {
    Passed,
    Skipped,
    KnownFailure,
    Failed,
}

/// The number of checks with each status. A check is one rule or law on one case.
/// Displays as a one-line summary.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct CheckCounts {
    /// Checks that passed.
    pub passed: usize,
    /// Checks that failed and are not in the known-failure list.
    pub failed: usize,
    /// Checks that failed and are in the known-failure list.
    pub known: usize,
    /// Checks that need another capability, reply field or profile, or that `skip` matches.
    pub skipped: usize,
}

impl CheckCounts {
    pub(super) fn increment_count(&mut self, status: CheckStatus) {
        match status {
            CheckStatus::Passed => self.passed += 1,
            CheckStatus::Skipped => self.skipped += 1,
            CheckStatus::KnownFailure => self.known += 1,
            CheckStatus::Failed => self.failed += 1,
        }
    }

    /// Whether any check was not skipped.
    pub(super) fn has_executed_checks(self) -> bool {
        self.count_executed_checks() > 0
    }

    /// Counts the checks that were not skipped.
    pub(super) fn count_executed_checks(self) -> usize {
        self.passed + self.failed + self.known
    }
}

impl AddAssign for CheckCounts {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.known += other.known;
        self.skipped += other.skipped;
    }
}

impl fmt::Display for CheckCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { passed, failed, known, skipped } = *self;
        write!(f, "{passed} passed, {failed} failed, {skipped} skipped")?;
        if known > 0 {
            write!(f, ", {known} known")?;
        }
        Ok(())
    }
}
