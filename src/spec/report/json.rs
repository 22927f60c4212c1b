//! The JSON report of `check --json`.

use serde_json::{Map, Value, json};

use super::counts::CheckCounts;
use super::results::Report;

impl Report {
    /// Returns the report as one JSON object.
    pub fn to_json(&self) -> Value {
        let counts_by_rule: Map<_, _> = self
            .iter_rule_counts()
            .map(|(rule, counts)| (rule.to_string(), json!(counts)))
            .collect();
        let CheckCounts { passed, failed, known, skipped } = self.sum_counts();
        json!({
            "format": 1,
            "guard": self.guard_name,
            "ok": self.passed(),
            "cases": self.case_count,
            "skipped_cases": self.skipped_case_count,
            "untried_cases": self.untried_case_count,
            "stopped": self.stop_reason,
            "passed": passed,
            "failed": failed,
            "known": known,
            "skipped": skipped,
            "rules": counts_by_rule,
            "failures": self.failures,
            "stale": self.stale_entries,
            "warnings": self.warnings,
        })
    }
}
