//! Checks one case against one guard.

mod assertions;
mod capabilities;
mod pair;

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::case::{Case, Conversation, Expect, Input};
use super::chunking::ChunkingCoverage;
use super::law::{self, ANSWERS, LawChecker};
use super::protocol::{Capability, NoReply, Subject};
use super::verdict::{CheckResult, Verdict};
use crate::guard::Guard;

#[cfg(feature = "cli")]
pub(super) use capabilities::TURN_CAPABILITIES;

/// Checks a case against the audit. It is injected because the `audit` module depends on `spec`.
pub type AuditCheck = fn(&Guard, &Case) -> CheckResult;

/// A check of one case against a guard under test.
pub struct Trial<'t> {
    checker: LawChecker<'t>,
    auditor: Option<AuditCheck>,
}

impl<'t> Trial<'t> {
    /// Creates a trial of `subject`, which declares `capabilities` and uses the same profile as
    /// `reference`.
    pub fn new(
        subject: &'t mut dyn Subject,
        capabilities: &'t [Capability],
        reference: &'t Guard,
    ) -> Self {
        Self { checker: LawChecker::new(subject, capabilities, reference), auditor: None }
    }

    /// Sets the function that checks audit cases. Without one, they are skipped.
    #[must_use]
    pub fn with_auditor(self, auditor: Option<AuditCheck>) -> Self {
        Self { auditor, ..self }
    }

    /// Whether the guard declares every capability that `case` requires.
    pub fn supports_case(&self, case: &Case) -> bool {
        capabilities::supports_case(&self.checker, case)
    }

    /// Checks the assertions of `case` and every law that applies to it. A panic in the guard is
    /// reported as a failure of `law.answers`.
    pub fn check_case(mut self, case: &Case, effort: ChunkingCoverage) -> Verdict {
        let input = case.to_input();
        if !self.supports_case(case) {
            return Verdict(vec![(case.rule, CheckResult::Skipped)]);
        }
        let outcome = catch_unwind(AssertUnwindSafe(|| self.check_input(case, &input, effort)))
            .unwrap_or_else(|payload| Err(convert_panic(&*payload)));
        let (rule, result) = match outcome {
            Err(NoReply::Refused(_)) if case.expect.error => (case.rule, CheckResult::Passed),
            Err(cause) => (ANSWERS, CheckResult::Failed(Box::new(cause.into()))),
            Ok(_) if case.expect.error => (
                case.rule,
                CheckResult::from_failure_message("the request must be refused with an `error`"),
            ),
            Ok(result) => {
                self.checker.record_result(ANSWERS, CheckResult::Passed);
                // A case that asserts only the laws does not count as a check of its own rule.
                (
                    if case.expect == Expect::require_only_laws() { ANSWERS } else { case.rule },
                    result,
                )
            }
        };
        self.checker.record_result(rule, result);
        self.checker.into_verdict()
    }

    /// Runs `conversation` with a simulated model that copies its history. Returns the number of
    /// labelled comments shown in each turn.
    pub fn run_conversation(mut self, conversation: &Conversation) -> Result<Vec<usize>, NoReply> {
        law::conversation::check_laws(&mut self.checker, conversation)
    }

    /// Records the results of the laws in `checker`, and returns the result of the case's assertions.
    fn check_input(
        &mut self,
        case: &Case,
        input: &Input,
        effort: ChunkingCoverage,
    ) -> Result<CheckResult, NoReply> {
        let checker = &mut self.checker;
        let reference = checker.reference;
        let run_audit = || self.auditor.map(|check_audit| check_audit(reference, case));
        Ok(match input {
            Input::Turn(request) => {
                let reply = law::turn::check_laws(checker, request, effort)?;
                assertions::check_turn(&case.expect, request, &reply)
            }
            Input::View(request) => {
                let reply = law::view::check_laws(checker, request)?;
                assertions::check_view(&case.expect, request, &reply)
            }
            Input::Pair(pair) => pair::check_pair(checker, pair, &case.expect)?,
            Input::Chat(conversation) => {
                law::conversation::check_laws(checker, conversation)?;
                CheckResult::Passed
            }
            Input::Bytes(bytes) => law::bytes::check_laws(reference, bytes)
                .merge_result(run_audit().unwrap_or(CheckResult::Passed)),
            Input::Audit(_) => run_audit().unwrap_or(CheckResult::Skipped),
        })
    }
}

fn convert_panic(payload: &(dyn Any + Send)) -> NoReply {
    let owned_message = payload.downcast_ref::<String>().map(String::as_str);
    let message = owned_message.or(payload.downcast_ref::<&str>().copied()).unwrap_or_default();
    NoReply::Broken(format!("the guard panicked: {message}"))
}
