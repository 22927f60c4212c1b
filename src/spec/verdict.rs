//! The results of a case: one for its own rule, and one for each applicable law.

use serde::Serialize;
use serde_json::json;

use super::protocol::{Event, NoReply};
use super::rule::RuleId;

/// The words that identify the line with the exception in a stack trace.
const EXCEPTION_KEYWORDS: [&str; 3] = ["Error", "Exception", "panicked"];

/// The details of a failed check.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Fault {
    /// A one-sentence description of the failure.
    pub message: String,
    /// For a turn, the simplest chunking that reproduces the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub events: Option<Vec<Event>>,
    /// The expected text. Both it and `actual` are empty if the failure has no diff.
    pub expected: String,
    /// The text that the guard produced.
    pub actual: String,
    /// The error, if the check failed because the guard did not reply.
    #[serde(skip)]
    pub no_reply: Option<NoReply>,
}

impl Fault {
    /// Creates a fault without a diff.
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// Creates a fault that is displayed with a diff of `expected` and `actual`.
    pub fn from_diff(
        message: impl Into<String>,
        expected: impl Into<String>,
        actual: impl Into<String>,
    ) -> Self {
        Self { expected: expected.into(), actual: actual.into(), ..Self::new(message) }
    }

    /// Whether a known-failure list may accept this fault. A timeout depends on the machine, and
    /// a request that was not sent proves nothing about the guard.
    pub(super) fn is_acceptable(&self) -> bool {
        matches!(self.no_reply, None | Some(NoReply::Broken(_) | NoReply::Refused(_)))
    }

    /// Returns the parts of `message` that do not depend on the input: its first line and, after
    /// a crash, the exception. Faults of one rule with equal signatures count as the same failure.
    pub(super) fn compute_signature(&self) -> String {
        let mut lines = self.message.lines();
        let first_line = lines.next();
        let is_exception = |line: &&str| EXCEPTION_KEYWORDS.iter().any(|word| line.contains(word));
        let exception = match self.no_reply {
            Some(NoReply::Broken(_)) => lines.clone().rfind(is_exception).or(lines.next_back()),
            _ => None,
        };
        let unquoted_prefixes = first_line.into_iter().chain(exception).flat_map(|line| {
            line.chars().take_while(|character| !matches!(character, '"' | '\'' | '[' | '{'))
        });
        unquoted_prefixes.filter(|character| !character.is_ascii_digit()).collect()
    }
}

impl From<NoReply> for Fault {
    fn from(error: NoReply) -> Self {
        let message = match &error {
            NoReply::Refused(reason) => format!("a valid request was refused: {reason}"),
            other => other.to_string(),
        };
        Self { no_reply: Some(error), ..Self::new(message) }
    }
}

/// The result of one check. When results are combined, `Failed` takes precedence over `Skipped`,
/// and `Skipped` over `Passed`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum CheckResult {
    /// The guard satisfies the rule.
    Passed,
    /// The check needs a capability or a reply field that the guard does not provide.
    Skipped,
    /// The guard violates the rule.
    Failed(Box<Fault>),
}

impl CheckResult {
    /// Creates a failed result without a diff.
    pub fn from_failure_message(message: impl Into<String>) -> Self {
        Self::Failed(Box::new(Fault::new(message)))
    }

    /// Passes if `condition` is true; otherwise fails with the result of `create_fault`.
    pub fn from_condition(condition: bool, create_fault: impl FnOnce() -> Fault) -> Self {
        if condition { Self::Passed } else { Self::Failed(Box::new(create_fault())) }
    }

    /// Compares an optional reply field with `expected`. The check is skipped if `actual` is `None`.
    pub fn compare_field<T: PartialEq + Serialize>(
        field_name: &str,
        expected: &T,
        actual: Option<&T>,
    ) -> Self {
        actual.map_or(Self::Skipped, |actual| {
            Self::from_condition(expected == actual, || {
                Fault::new(format!(
                    "{field_name} differs\nexpected {}\nbut got  {}",
                    json!(expected),
                    json!(actual)
                ))
            })
        })
    }

    /// Returns the worse of two results, or `self` if both failed.
    #[must_use]
    pub fn merge_result(self, other: Self) -> Self {
        match (&self, &other) {
            (Self::Failed(_), _) | (_, Self::Passed) => self,
            _ => other,
        }
    }

    /// Applies `update` to the fault of a failed result.
    #[must_use]
    pub fn update_fault(mut self, update: impl FnOnce(&mut Fault)) -> Self {
        if let Self::Failed(fault) = &mut self {
            update(fault);
        }
        self
    }
}

impl FromIterator<Self> for CheckResult {
    fn from_iter<I: IntoIterator<Item = Self>>(results: I) -> Self {
        results.into_iter().fold(Self::Passed, Self::merge_result)
    }
}

/// The results of one case, with one entry per rule.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict(pub Vec<(RuleId, CheckResult)>);

impl Verdict {
    /// Combines `result` with the existing result for `rule`, keeping the worse one.
    pub fn record_result(&mut self, rule: RuleId, result: CheckResult) {
        match self.0.iter_mut().find(|(existing_rule, _)| *existing_rule == rule) {
            Some(_) if result == CheckResult::Passed => {}
            Some((_, existing_result)) => {
                *existing_result =
                    std::mem::replace(existing_result, CheckResult::Passed).merge_result(result)
            }
            None => self.0.push((rule, result)),
        }
    }

    /// Iterates over the failed checks.
    pub fn iter_faults(&self) -> impl Iterator<Item = (RuleId, &Fault)> {
        self.0.iter().filter_map(|(rule, result)| {
            if let CheckResult::Failed(fault) = result { Some((*rule, &**fault)) } else { None }
        })
    }
}
