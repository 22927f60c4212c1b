//! [`RunObserver`]: the callbacks of a run.

use crate::spec::report::Failure;

/// Receives the events of a run, on any worker thread. A closure receives the progress only.
pub trait RunObserver: Sync {
    /// Called after each case.
    fn record_case(&self);

    /// Called once for each generated failure that the report lists, after shrinking. A run with
    /// a `duration` calls it as soon as it finds the failure.
    fn record_generated_failure(&self, _failure: &Failure) {}

    /// Whether the run must end and return the report of the cases so far.
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl<F: Fn() + Sync> RunObserver for F {
    fn record_case(&self) {
        self();
    }
}
