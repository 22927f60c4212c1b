//! Replays a logged response, using its record's request or the request file next to it.

use std::path::{Path, PathBuf};

use super::context::TurnContext;
use super::result::ReplayResult;
use super::snapshot::{ChoiceSnapshot, format_split_fault};
use super::subject::SharedSubject;
use crate::files::batch::InputFile;
use crate::files::{FileError, ParseError};
use crate::guard::{Guard, Reasoning};
use crate::spec::{Fault, NoReply, Reported, SubjectDriver, TurnReply};
use crate::wire::{Choice, FormatError, History, Record};

/// `X.request.json` is the request of the response `X.sse`.
const REQUEST_EXTENSION: &str = "request.json";

/// Whether `path` is named like the request of a response file.
pub fn is_request_file(path: &Path) -> bool {
    path.to_string_lossy().strip_suffix(REQUEST_EXTENSION).is_some_and(|stem| stem.ends_with('.'))
}

/// Returns the path of the request file that belongs to the response at `path`.
pub fn build_request_path(path: &Path) -> PathBuf {
    let is_compressed = path.extension().is_some_and(|extension| extension == "gz");
    let uncompressed_path = if is_compressed { path.with_extension("") } else { path.to_owned() };
    uncompressed_path.with_extension(REQUEST_EXTENSION)
}

/// A request, with the path that errors in its messages refer to.
pub struct RequestFile {
    path: PathBuf,
    history: History,
}

impl RequestFile {
    pub fn from_path(path: &Path) -> Result<Self, FileError> {
        Ok(Self { path: path.to_owned(), history: History::from_file(path)? })
    }
}

/// Why the guard has no usable result for a choice.
#[derive(Debug, thiserror::Error)]
pub enum GuardFailure {
    #[error("{}", Fault::from(.0.clone()).message)]
    NoReply(#[from] NoReply),
    #[error("{}", format_split_fault(.0))]
    SplitDependence(Box<Fault>),
}

/// The outcome for one choice of a record.
pub struct ReplayedChoice {
    /// The provider's index of the choice.
    pub index: u64,
    /// The result, with its snapshot if [`Replayer::takes_snapshots`] is set.
    pub outcome: Result<ChoiceOutput, GuardFailure>,
}

type ChoiceOutput = (ReplayResult<Reported>, Option<ChoiceSnapshot>);

/// The results for one record of a file.
pub struct ReplayedRecord {
    /// The 1-based number of the line on which the record starts.
    pub line: usize,
    /// One result for each choice. It is empty if the record has no response.
    pub results: Result<Vec<ReplayedChoice>, FileError>,
}

/// The settings for replaying response files.
pub struct Replayer<'a> {
    /// Provides the profile, and measures the raw text.
    pub guard: &'a Guard,
    pub subject: &'a SharedSubject<'a>,
    /// Whether to replay at every split and to build the next request.
    pub takes_snapshots: bool,
    /// The request of every response. If set, logged requests and request files are ignored.
    pub request: Option<&'a RequestFile>,
    /// The indices of the messages that the application granted a quote of.
    pub quote: Option<&'a [usize]>,
    /// Whether the model's template opens the reasoning block.
    pub reasoning: Reasoning,
}

impl Replayer<'_> {
    /// Replays each choice in `record`, which is from `input`.
    pub fn replay_record(&self, input: &InputFile, record: Record) -> ReplayedRecord {
        ReplayedRecord { line: record.line, results: self.replay_choices(&input.path, record) }
    }

    fn replay_choices(
        &self,
        path: &Path,
        record: Record,
    ) -> Result<Vec<ReplayedChoice>, FileError> {
        let Some(response) = record.response.map_err(|error| error.in_file(path))? else {
            if record.has_unread_reply {
                return Err(
                    ParseError::from_line(record.line, FormatError::UnreadReply).in_file(path)
                );
            }
            // A record of unknown shape may be a response.
            return record.request.map(|_| Vec::new()).map_err(|error| error.in_file(path));
        };
        let request_path = build_request_path(path);
        let own_request = match record.request {
            _ if self.request.is_some() => None,
            Ok(Some(history)) => Some(RequestFile { path: path.to_owned(), history }),
            _ => {
                request_path.is_file().then(|| RequestFile::from_path(&request_path)).transpose()?
            }
        };
        let request = self.request.or(own_request.as_ref());
        let history = request.map(|request| request.history.get_messages());
        let context =
            TurnContext::new(self.guard, history, self.quote, self.reasoning).map_err(|error| {
                FileError::new(request.map_or(path, |request| &request.path), error)
            })?;
        let replay_choice = |choice: Choice| ReplayedChoice {
            index: choice.index,
            outcome: self
                .subject
                .with_driver(|driver| self.replay_choice(driver, &context, choice)),
        };
        Ok(response.choices.into_iter().map(replay_choice).collect())
    }

    fn replay_choice(
        &self,
        driver: &mut SubjectDriver<'_>,
        context: &TurnContext<'_>,
        choice: Choice,
    ) -> Result<ChoiceOutput, GuardFailure> {
        let (reply, snapshot) = self
            .takes_snapshots
            .then(|| take_snapshot(driver, context, &choice))
            .transpose()?
            .unzip();
        // The protocol does not say which findings are parts of one match, so the built-in guard's
        // counts come from the guard itself.
        if !self.subject.is_adapter() {
            return Ok((context.replay_choice(choice).into(), snapshot));
        }
        let reply = match reply {
            Some(reply) => reply,
            None => driver.run_turn(&context.build_turn_request(&choice, driver))?,
        };
        Ok((context.convert_reply(choice, reply), snapshot))
    }
}

/// Runs `choice` at every split, and then the view. Returns the reply to the recorded chunks too.
fn take_snapshot(
    driver: &mut SubjectDriver<'_>,
    context: &TurnContext<'_>,
    choice: &Choice,
) -> Result<(TurnReply, ChoiceSnapshot), GuardFailure> {
    let request = context.build_turn_request(choice, driver);
    let (reply, split_fault) = driver.run_turn_at_every_split(&request)?;
    if let Some(fault) = split_fault {
        return Err(GuardFailure::SplitDependence(Box::new(fault)));
    }
    let snapshot = ChoiceSnapshot {
        choice_index: choice.index,
        execution: choice.execution,
        shown_text: reply.join_released_text(),
        next_messages: driver.run_view(context.build_next_history(&reply))?,
    };
    Ok((reply, snapshot))
}
