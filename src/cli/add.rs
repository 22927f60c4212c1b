//! `echoguard add`: writes a review finding as a case file and runs the new case.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::ArgGroup;

use super::adapter::AdapterArgs;
use super::exit::{CommandResult, ExitStatus};
use super::setup::ProfileArgs;
use crate::files::outputs::{Output, validate_outputs};
use crate::files::{self, FileError, escape_controls};
use crate::replay::read_recording;
use crate::spec::{
    Case, CaseProfile, Check, Corpus, Event, Expect, Input, Level, RuleId, Selection, TurnRequest,
    ViewRequest, build_case_path, save_case,
};
use crate::wire::{History, parse_response};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("input").required(true).multiple(true)), group(ArgGroup::new("expect").required(true).multiple(true)))]
pub struct Args {
    /// The id of the new case, such as review/inch-mark
    #[arg(long)]
    id: String,
    /// The rationale of the case, in one sentence
    #[arg(long, visible_alias = "reason")]
    why: String,
    /// The unfiltered text of a model reply
    #[arg(long, group = "input", allow_hyphen_values = true, conflicts_with_all = ["text_file", "response"])]
    text: Option<String>,
    /// A text file that contains the unfiltered model reply
    #[arg(long, group = "input", value_name = "FILE", conflicts_with = "response")]
    text_file: Option<PathBuf>,
    /// A recorded response, in any provider's format
    #[arg(long, group = "input", value_name = "FILE")]
    response: Option<PathBuf>,
    /// The index of the choice to use from --response
    #[arg(long, value_name = "N", requires = "response")]
    choice: Option<u64>,
    /// A message history, in any format. Creates a view case or, with a reply, sets the messages of the turn case
    #[arg(long, group = "input", value_name = "FILE")]
    history: Option<PathBuf>,
    /// A substring of the input that the output must contain; may be repeated
    #[arg(long, group = "expect", value_name = "TEXT", allow_hyphen_values = true)]
    keep: Vec<String>,
    /// A substring of the input that the output must not contain; may be repeated
    #[arg(long, group = "expect", value_name = "TEXT", allow_hyphen_values = true)]
    drop: Vec<String>,
    /// The output must equal the input
    #[arg(long, group = "expect", conflicts_with_all = ["keep", "drop"])]
    same: bool,
    /// The id of the rule that the case tests
    #[arg(long, default_value = "review")]
    rule: RuleId,
    /// The conformance level of the case
    #[arg(long, default_value = "core", ignore_case = true)]
    level: Level,
    /// The output directory for the case file
    #[arg(long, value_name = "DIR", default_value = "corpus")]
    corpus: PathBuf,
    #[command(flatten)]
    setup: ProfileArgs,
    #[command(flatten)]
    adapter: AdapterArgs,
}

#[derive(Debug, thiserror::Error)]
#[error("has {choice_count} choices; select one with --choice")]
struct ChoiceNotSelectedError {
    choice_count: usize,
}

pub fn run_command(args: &Args) -> CommandResult {
    args.validate_outputs()?;
    let guard = args.setup.build_guard()?;
    let case = args.build_case(guard.get_profile().get_name())?;
    let path = save_case(&args.corpus, &case)?;
    let mut stdout = io::stdout();
    writeln!(stdout, "wrote {}", escape_controls(&path.display().to_string()))?;

    let selection = Selection { only: Some(args.id.clone()), level: None };
    let mut check = Check { generate: 0, selection, ..Check::new(&guard, Corpus::from(case)) };
    let report = args.adapter.run_check(&mut check, None)??;
    let result_description = match report.failures.len() {
        0 if report.is_empty() => "is skipped, because it needs an undeclared capability",
        0 => "passes now",
        _ => "fails now",
    };
    writeln!(stdout, "with the guard {:?} it {result_description}", report.guard_name)?;
    for failure in &report.failures {
        write!(stdout, "\n{}", escape_controls(&failure.to_string()))?;
    }
    Ok(ExitStatus::Success)
}

impl Args {
    fn validate_outputs(&self) -> Result<(), FileError> {
        let case_path = build_case_path(&self.corpus, &self.id);
        let outputs = [
            Output::from_directory("--corpus", &self.corpus),
            Output::from_file("--id", &case_path),
        ];
        let inputs = [&self.text_file, &self.response, &self.history, &self.setup.profile];
        let inputs = inputs.into_iter().flatten().cloned();
        validate_outputs(outputs, inputs.chain(self.adapter.list_command_files()))
    }

    fn build_case(&self, profile_name: &str) -> Result<Case, FileError> {
        let expect = Expect {
            same: self.same,
            has: self.keep.clone(),
            lacks: self.drop.clone(),
            ..Expect::default()
        };
        let mut case = Case::new(self.rule, self.read_input()?, expect);
        case.id = self.id.clone();
        case.why = self.why.clone();
        case.level = self.level;
        case.profile =
            self.setup.profile.is_some().then(|| CaseProfile::Name(profile_name.to_owned()));
        Ok(case)
    }

    /// Returns a turn if a reply was given, and otherwise a view of `--history`.
    fn read_input(&self) -> Result<Input, FileError> {
        let history = self.history.as_deref().map(History::from_file).transpose()?;
        let messages = history.map(|history| history.to_chat_messages());
        let turn = if let Some(text) = &self.text {
            TurnRequest::from_text(text)
        } else if let Some(path) = &self.text_file {
            // CRLF and trailing line feeds come from the editor, not from the model.
            TurnRequest::from_text(
                files::read_text(path)?.replace("\r\n", "\n").trim_end_matches('\n'),
            )
        } else if let Some(path) = &self.response {
            read_recorded_turn(path, self.choice)?
        } else {
            return Ok(Input::View(ViewRequest::from_messages(messages.unwrap_or_default())));
        };
        Ok(Input::Turn(TurnRequest { messages, ..turn }))
    }
}

/// Reads one choice of the response at `path`. `choice_index` may be `None` if there is only one.
fn read_recorded_turn(path: &Path, choice_index: Option<u64>) -> Result<TurnRequest, FileError> {
    let response = parse_response(&read_recording(path)?).map_err(|error| error.in_file(path))?;
    let choice_count = response.choices.len();
    let selected_choice = match choice_index {
        Some(index) => response.choices.iter().find(|choice| choice.index == index),
        None => response.choices.first().filter(|_| choice_count == 1),
    };
    let choice = selected_choice
        .ok_or_else(|| FileError::new(path, ChoiceNotSelectedError { choice_count }))?;
    Ok(TurnRequest {
        events: choice.chunks.iter().cloned().map(Event::Text).collect(),
        end: choice.get_ending(),
        ..TurnRequest::from_text("")
    })
}
