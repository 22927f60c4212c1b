//! [`RunState`]: distributes case indexes to the worker threads, and decides when a run ends.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::guard::Profile;
use crate::spec::protocol::{Hello, MAX_CONSECUTIVE_TIMEOUTS, NoReply};
use crate::spec::report::{Failure, StopReason};
use crate::spec::rule::RuleId;
use crate::spec::verdict::{CheckResult, Verdict};

/// Bounds the memory and the saved files of a run whose failure messages all differ.
const MAX_DISTINCT_FAILURES_PER_RULE: usize = 16;
/// A run with a duration ends if its filters exclude all of this many initial cases.
const MAX_INITIAL_EXCLUDED_CASES: usize = 10_000;

/// The state that the worker threads of one run share.
pub struct RunState {
    pub hello: Hello,
    pub default_profile: Profile,
    case_indexes: Range<usize>,
    next_case_index: AtomicUsize,
    start_time: Instant,
    duration: Option<Duration>,
    stop_reason: OnceLock<StopReason>,
    has_run_case: AtomicBool,
    consecutive_timeout_count: AtomicUsize,
    signatures_by_rule: Mutex<HashMap<RuleId, HashSet<String>>>,
}

impl RunState {
    pub fn new(hello: Hello, case_indexes: Range<usize>, duration: Option<Duration>) -> Self {
        Self {
            hello,
            default_profile: Profile::default(),
            next_case_index: AtomicUsize::new(case_indexes.start),
            case_indexes,
            start_time: Instant::now(),
            duration,
            stop_reason: OnceLock::new(),
            has_run_case: AtomicBool::new(false),
            consecutive_timeout_count: AtomicUsize::new(0),
            signatures_by_rule: Mutex::default(),
        }
    }

    /// Returns the index of the next case, or `None` if the run is over.
    pub fn claim_case_index(&self) -> Option<usize> {
        if self.get_stop_reason().is_some() || self.has_timed_run_ended() {
            return None;
        }
        let advance_index = |index| (index < self.case_indexes.end).then(|| index + 1);
        self.next_case_index.fetch_update(Relaxed, Relaxed, advance_index).ok()
    }

    fn has_timed_run_ended(&self) -> bool {
        let claimed_count = self.next_case_index.load(Relaxed) - self.case_indexes.start;
        let excludes_all_cases =
            claimed_count >= MAX_INITIAL_EXCLUDED_CASES && !self.has_run_case.load(Relaxed);
        self.duration
            .is_some_and(|duration| excludes_all_cases || self.start_time.elapsed() >= duration)
    }

    pub fn get_unclaimed_indexes(&self) -> Range<usize> {
        self.next_case_index.load(Relaxed)..self.case_indexes.end
    }

    /// Ends the run. Only the first `reason` is kept.
    pub fn stop_run(&self, reason: StopReason) {
        self.stop_reason.get_or_init(|| reason);
    }

    pub fn get_stop_reason(&self) -> Option<StopReason> {
        self.stop_reason.get().copied()
    }

    /// Counts consecutive timeouts over all workers, and ends the run at the limit. A skipped case
    /// sends no request, so it does not reset the count.
    pub fn record_verdict(&self, verdict: &Verdict) {
        if verdict.0.iter().all(|(_, result)| *result == CheckResult::Skipped) {
            return;
        }
        self.has_run_case.store(true, Relaxed);
        match verdict.iter_faults().find_map(|(_, fault)| fault.no_reply.as_ref()) {
            Some(NoReply::NotTried(_)) => self.stop_run(StopReason::Timeouts),
            Some(NoReply::TimedOut(_)) => {
                let timeout_count = self.consecutive_timeout_count.fetch_add(1, Relaxed) + 1;
                if timeout_count >= MAX_CONSECUTIVE_TIMEOUTS {
                    self.stop_run(StopReason::Timeouts);
                }
            }
            _ => self.consecutive_timeout_count.store(0, Relaxed),
        }
    }

    /// Returns whether `failure` is the first with its rule and signature, and within the limit.
    pub fn insert_distinct_failure(&self, failure: &Failure) -> bool {
        let mut signatures_by_rule =
            self.signatures_by_rule.lock().unwrap_or_else(PoisonError::into_inner);
        let signatures = signatures_by_rule.entry(failure.rule).or_default();
        signatures.len() < MAX_DISTINCT_FAILURES_PER_RULE
            && signatures.insert(failure.fault.compute_signature())
    }
}
