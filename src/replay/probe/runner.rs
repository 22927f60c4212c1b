//! Makes the calls of a probe, and saves each request and response.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

use super::cell::Cell;
use super::endpoint::Endpoint;
use super::error::CallError;
use super::recording::Recording;
use crate::files::{self, FileError, ParseError, numbers};
use crate::guard::{self, Guard, Reasoning};
use crate::replay::context::TurnContext;
use crate::replay::result::ReplayResult;
use crate::wire::{Execution, FormatError, MISSING_FINISH_REASON_NOTE, parse_response};

/// An error that aborts a probe.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProbeError {
    /// A request or a response could not be saved.
    #[error(transparent)]
    Save(#[from] FileError),
    /// The worker threads could not be started.
    #[error("cannot start the worker threads: {0}; reduce --parallel")]
    ThreadPool(#[from] ThreadPoolBuildError),
}

/// The reason why the response of one call could not be replayed. The probe continues.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// The response could not be parsed.
    #[error(transparent)]
    InvalidResponse(#[from] ParseError<FormatError>),
    /// The guard rejected the cell's history.
    #[error(transparent)]
    InvalidHistory(#[from] guard::Error),
}

/// A call whose request and response have been saved.
pub struct CompletedCall {
    /// The index in [`Probe::cells`].
    pub cell_index: usize,
    /// The name of the request file and the response file, without extensions.
    pub file_stem: String,
    /// The result of replaying the first choice.
    pub result: Result<ReplayResult, ReplayError>,
    /// The failure that the probe detected, as opposed to one that the server reported.
    pub error: Option<CallError>,
}

/// The configuration of a probe.
pub struct Probe<'a> {
    /// The guard that checks the replies.
    pub guard: &'a Guard,
    /// The API to call.
    pub endpoint: &'a Endpoint,
    /// The requests to send.
    pub cells: &'a [Cell],
    /// The number of calls per cell.
    pub run_count: usize,
    /// The directory in which each request and response is saved.
    pub output_directory: &'a Path,
}

impl Probe<'_> {
    /// Returns the number of calls that [`run_calls`](Self::run_calls) makes.
    pub fn count_calls(&self) -> usize {
        self.cells.len() * self.run_count
    }

    /// Makes all calls, at most `concurrency` at a time, and passes each to `on_completion`. Stops
    /// early only if a file cannot be written.
    ///
    /// Calls start in round-robin order over the cells, so an interrupted probe is balanced.
    pub fn run_calls(
        &self,
        concurrency: usize,
        on_completion: impl FnMut(CompletedCall) + Send,
    ) -> Result<(), ProbeError> {
        // Calls block on the network, so the pool is sized by `concurrency`, not by the core count.
        let thread_count = concurrency.min(self.count_calls()).max(1);
        let pool = ThreadPoolBuilder::new().num_threads(thread_count).build()?;
        let on_completion = Mutex::new(on_completion);
        pool.install(|| {
            // `par_bridge` hands out indices in order; `into_par_iter` would split the range.
            (0..self.count_calls()).par_bridge().try_for_each(|call_index| {
                let call = self.make_call(call_index)?;
                on_completion.lock().unwrap_or_else(PoisonError::into_inner)(call);
                Ok(())
            })
        })
    }

    fn make_call(&self, call_index: usize) -> Result<CompletedCall, FileError> {
        let cell_index = call_index % self.cells.len();
        let run_index = call_index / self.cells.len();
        let cell = &self.cells[cell_index];
        let file_stem = format!("{}-{}-{run_index}", cell.history, cell.entry);
        let body = cell.build_request_body(run_index);
        // The request is saved first, so that an unwritable directory fails before a paid call.
        let secrets = self.endpoint.get_secrets();
        let request = secrets.redact_text(&numbers::restore_numbers(format!("{body:#}\n")));
        self.save_file(&format!("{file_stem}.request.json"), &request)?;

        let mut recording = Recording::from_response(self.endpoint.post_request(&body), secrets);
        let mut result = self.replay_recording(cell, recording.get_text());
        if let Some(error) = result.as_ref().ok().and_then(detect_unusable_reply) {
            // The error is saved, so that `replay` reports the call as failed too.
            recording.append_error(error, secrets);
            result = self.replay_recording(cell, recording.get_text());
        }
        self.save_file(&format!("{file_stem}.sse"), recording.get_text())?;
        Ok(CompletedCall { cell_index, file_stem, result, error: recording.into_error() })
    }

    fn save_file(&self, file_name: &str, text: &str) -> Result<(), FileError> {
        files::create_file(&self.output_directory.join(file_name), text.as_bytes())
    }

    fn replay_recording(&self, cell: &Cell, recording: &str) -> Result<ReplayResult, ReplayError> {
        let first_choice = parse_response(recording)?.choices.swap_remove(0);
        let history = Some(cell.stored_messages.as_slice());
        let context = TurnContext::new(self.guard, history, None, Reasoning::Tagged)?;
        Ok(context.replay_choice(first_choice))
    }
}

/// Returns an error if `result` has not failed, but cannot show that the model copied nothing.
fn detect_unusable_reply(result: &ReplayResult) -> Option<CallError> {
    // `shown_text` excludes reasoning blocks. A reply that was dropped as a copy is not empty.
    let is_empty = result.shown_text.trim().is_empty()
        && result.label_count == 0
        && result.copy_counts.is_empty();
    match result.execution {
        Execution::Failed => None,
        _ if is_empty => Some(CallError::EmptyReply),
        _ if result.notes.contains(&MISSING_FINISH_REASON_NOTE) => Some(CallError::UnfinishedReply),
        _ => None,
    }
}
