//! Runs the corpus cases of the audit rules.

use serde_json::Value;

use super::auditor::audit_requests;
use crate::guard::Guard;
use crate::spec::{
    Capability, Case, CheckResult, ChunkingCoverage, Input, MessageLocation, Trial, Verdict,
};

/// Checks that an audit reports the rule of `case` at exactly the expected messages.
pub fn check_case(guard: &Guard, case: &Case) -> CheckResult {
    let audit = match case.to_input() {
        Input::Audit(audit) => audit,
        // Arbitrary JSON may be accepted or rejected; this only checks that it causes no panic.
        Input::Bytes(bytes) => {
            if let Ok(request) = serde_json::from_slice::<Value>(&bytes) {
                let _ = audit_requests(guard, &[request.clone(), request]);
            }
            return CheckResult::Passed;
        }
        _ => return CheckResult::Skipped,
    };
    let findings = match audit_requests(guard, &audit.requests) {
        Ok(findings) => findings,
        Err(error) => return CheckResult::from_failure_message(error.to_string()),
    };
    let mut actual: Vec<_> = findings
        .iter()
        .filter(|finding| case.rule.get_name().strip_prefix("audit.") == Some(finding.rule.into()))
        .map(|finding| MessageLocation {
            request: finding.request_index,
            message: finding.message_index,
        })
        .collect();
    let mut expected = case.expect.findings.clone().unwrap_or_default();
    actual.sort_unstable();
    expected.sort_unstable();
    CheckResult::compare_field("the list of findings", &expected, Some(&actual))
}

/// Runs a `case` of any kind against the reference `guard`, the file parsers and the audit. A case
/// that defines its own profile runs against a guard with that profile.
pub fn check_reference_guard(guard: &Guard, case: &Case, effort: ChunkingCoverage) -> Verdict {
    let case_guard = case.parse_profile().map(Guard::new);
    let mut guard = case_guard.as_ref().unwrap_or(guard);
    let reference = guard;
    Trial::new(&mut guard, &Capability::ALL, reference)
        .with_auditor(Some(check_case))
        .check_case(case, effort)
}
