//! [`RunMonitor`]: shows the progress of a check, saves its generated failures and handles signals.

use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use humantime::format_duration;
use indicatif::{ProgressBar, ProgressFinish};

use super::exit::ExitStatus;
use super::stderr::print_warning;
use crate::files::FileError;
use crate::spec::{Check, Failure, RunObserver, kill_adapters_and_exit, save_generated_case};

/// A run with `--duration` prints this many progress lines, within the bounds on the interval.
const PROGRESS_LINE_COUNT: u64 = 10;
const MIN_PROGRESS_INTERVAL_SECONDS: u64 = 1;
const MAX_PROGRESS_INTERVAL_SECONDS: u64 = 60;

/// Set by the first SIGINT, SIGTERM or SIGHUP.
static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);

pub struct RunMonitor<'a> {
    save_directory: Option<&'a Path>,
    /// The first error in writing to `save_directory`, which interrupts the run.
    save_error: OnceLock<FileError>,
    /// Counts the cases. It is hidden with a `duration`, where lines also reach a CI log.
    progress_bar: ProgressBar,
    duration: Option<Duration>,
    start_time: Instant,
    printed_interval_count: AtomicU64,
    failure_count: AtomicU64,
}

impl<'a> RunMonitor<'a> {
    /// Installs the signal handler. With a duration, the first signal ends the run normally; any
    /// other signal kills the adapters and exits.
    pub fn start_monitor(check: &Check<'_>, save_directory: Option<&'a Path>) -> Self {
        let duration = check.duration;
        // If the handler cannot be installed the run still works, but Ctrl-C may orphan adapters.
        let _ = ctrlc::set_handler(move || {
            if IS_SIGNALLED.swap(true, Relaxed) || duration.is_none() {
                kill_adapters_and_exit(ExitStatus::Interrupted as i32);
            }
            print_warning("interrupted; finishing the current cases (interrupt again to exit now)");
        });
        let progress_bar = if let Some(duration) = duration {
            let duration = format_duration(duration);
            print_warning(&format!("generating cases for {duration} with --seed {}", check.seed));
            ProgressBar::hidden()
        } else {
            ProgressBar::new(check.count_cases() as u64).with_finish(ProgressFinish::AndClear)
        };
        Self {
            save_directory,
            save_error: OnceLock::new(),
            progress_bar,
            duration,
            start_time: Instant::now(),
            printed_interval_count: AtomicU64::new(0),
            failure_count: AtomicU64::new(0),
        }
    }

    /// Clears the progress bar. Fails if a case could not be saved.
    pub fn finish_monitor(self) -> Result<(), FileError> {
        self.save_error.into_inner().map_or(Ok(()), Err)
    }
}

impl RunObserver for RunMonitor<'_> {
    fn record_case(&self) {
        self.progress_bar.inc(1);
        let Some(duration) = self.duration else { return };
        let interval_seconds = (duration.as_secs() / PROGRESS_LINE_COUNT)
            .clamp(MIN_PROGRESS_INTERVAL_SECONDS, MAX_PROGRESS_INTERVAL_SECONDS);
        let elapsed_seconds = self.start_time.elapsed().as_secs();
        let interval_count = elapsed_seconds / interval_seconds;
        if self.printed_interval_count.fetch_max(interval_count, Relaxed) < interval_count {
            print_warning(&format!(
                "{} of {}: cases: {}, distinct failures: {}",
                format_duration(Duration::from_secs(elapsed_seconds)),
                format_duration(duration),
                self.progress_bar.position(),
                self.failure_count.load(Relaxed)
            ));
        }
    }

    fn record_generated_failure(&self, failure: &Failure) {
        self.failure_count.fetch_add(1, Relaxed);
        let Some(directory) = self.save_directory else { return };
        match save_generated_case(directory, failure.case.clone(), failure.rule, &failure.fault) {
            Ok(path) => {
                self.progress_bar.suspend(|| print_warning(&format!("saved {}", path.display())));
            }
            Err(error) => {
                self.save_error.get_or_init(|| error);
            }
        }
    }

    fn is_interrupted(&self) -> bool {
        IS_SIGNALLED.load(Relaxed) || self.save_error.get().is_some()
    }
}
