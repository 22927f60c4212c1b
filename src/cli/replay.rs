//! `echoguard replay`: runs stored responses through the built-in guard or an adapter.

use std::io;
use std::path::PathBuf;

use serde::Serialize;

use super::adapter::AdapterArgs;
use super::batch::{BatchReporter, SkippedRecords, format_json_line};
use super::exit::{CommandResult, ExitStatus};
use super::quote::QuoteArgs;
use super::setup::ProfileArgs;
use super::snapshots::{SnapshotArgs, SnapshotReport};
use crate::files::batch::InputFile;
use crate::files::outputs::{Output, validate_outputs};
use crate::files::{self, FileError, ParseError, escape_controls};
use crate::guard::Reasoning;
use crate::replay::replayer::{
    GuardFailure, ReplayedChoice, ReplayedRecord, Replayer, RequestFile, build_request_path,
    is_request_file,
};
use crate::replay::snapshot::SnapshotBuilder;
use crate::replay::subject::SharedSubject;
use crate::replay::{Category, CategoryCounts, CopyTotals, HtmlReport, ReplayResult};
use crate::spec::{AdapterProcess, Reported, kill_adapters_and_exit};
use crate::wire::FormatError;
use crate::wire::log_files::{self, LogListing, is_snapshot_file};

#[derive(clap::Args)]
pub struct Args {
    /// Responses, or directories of them; X.request.json is the request of X.sse
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The history that the responses answer, for grants and repetition
    #[arg(long, value_name = "FILE")]
    request: Option<PathBuf>,
    #[command(flatten)]
    quote: QuoteArgs,
    /// The model's template has already opened the reasoning block
    #[arg(long)]
    implicit_reasoning: bool,
    /// Print a line of JSON for each choice
    #[arg(long)]
    json: bool,
    /// Write an HTML report with raw and shown text side by side
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Exit 1 unless every choice is clean
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    snapshot: SnapshotArgs,
    #[command(flatten)]
    setup: ProfileArgs,
    #[command(flatten)]
    adapter: AdapterArgs,
}

pub fn run_command(args: &Args) -> CommandResult {
    let guard = &args.setup.build_guard()?;
    let mut listing = log_files::list_logs(&args.paths);
    let mut snapshots = SnapshotReport::from_args(&args.snapshot, args.json)?;
    validate_output_paths(args, &listing, snapshots.as_ref())?;
    // A shell glob also expands to request files, and a directory may contain its own snapshots.
    listing.inputs.retain(|input| !is_request_file(&input.path) && !is_snapshot_file(&input.path));
    listing.skipped_paths.retain(|path| !is_snapshot_file(path));
    if let Some(snapshots) = &mut snapshots {
        for path in &listing.skipped_paths {
            snapshots.store.add_file_without_response(path);
        }
    }
    let request = args.request.as_deref().map(RequestFile::from_path).transpose()?;
    let reasoning = if args.implicit_reasoning { Reasoning::Implicit } else { Reasoning::Tagged };
    let subject = &SharedSubject::new(guard, create_adapter(&args.adapter))?;
    let replayer = Replayer {
        guard,
        subject,
        takes_snapshots: snapshots.is_some(),
        request: request.as_ref(),
        quote: args.quote.get_indices(),
        reasoning,
    };
    let mut report = ReplayReport {
        reporter: BatchReporter::new(&listing)?,
        counts: CategoryCounts::default(),
        copy_totals: CopyTotals::from_profile(guard.get_profile()),
        html_report: args.html.is_some().then(HtmlReport::default),
        snapshots,
        failure_count: 0,
        is_json_output: args.json,
    };
    let replay_record = |input: &InputFile, record| replayer.replay_record(input, record);
    for (input, records) in log_files::map_records(&listing.inputs, &replay_record) {
        report.reporter.advance_progress();
        match records {
            Ok(records) => report.add_file(input, records)?,
            Err(error) => report.add_error(&error, None)?,
        }
    }
    let ReplayReport {
        mut reporter,
        counts,
        copy_totals,
        html_report,
        mut snapshots,
        failure_count,
        ..
    } = report;
    let mut summary = counts.to_string();
    summary.extend(copy_totals.iter_rows().map(|row| format!("\n{row}")));
    if failure_count > 0 {
        summary += &format!("\n{failure_count} not checked, because the guard failed");
    }
    if let Some(snapshots) = &mut snapshots {
        let error_count = failure_count + reporter.get_unreadable_count();
        snapshots.add_stale_snapshots(&mut reporter, error_count == 0 && counts.get_total() > 0)?;
        summary += &format!("\n{}", snapshots.format_summary());
    }
    reporter.print_summary(&summary, args.json)?;
    if let Some((path, report)) = args.html.as_ref().zip(html_report) {
        let document =
            report.render_document(&counts, &copy_totals, reporter.get_unreadable_count());
        files::write_file(path, document.as_bytes())?;
    }
    let is_all_clean = counts.get_count(Category::Clean) == counts.get_total();
    let has_failures = failure_count > 0
        || snapshots.is_some_and(|snapshots| snapshots.has_differences())
        || (args.strict && !is_all_clean);
    reporter.get_exit_status(counts.get_total() + failure_count, has_failures)
}

/// Fails if `--html` would overwrite a file that the run reads, or `--snapshots` is no directory.
fn validate_output_paths(
    args: &Args,
    listing: &LogListing,
    snapshots: Option<&SnapshotReport>,
) -> Result<(), FileError> {
    let directory = args.snapshot.snapshots.as_deref();
    let directory = directory.map(|path| Output::from_directory("--snapshots", path));
    let Some(html_path) = &args.html else { return validate_outputs(directory, [""; 0]) };
    let responses = listing.inputs.iter().map(|input| input.path.clone());
    let requests = listing.inputs.iter().map(|input| build_request_path(&input.path));
    let unreadable_files = listing.errors.iter().map(|error| PathBuf::from(&error.file));
    let options = args.request.iter().chain(&args.setup.profile).cloned();
    let snapshot_files =
        snapshots.into_iter().flat_map(|report| report.store.iter_snapshot_files());
    let input_paths = (responses.chain(requests).chain(unreadable_files).chain(options))
        .chain(snapshot_files.flatten())
        .chain(args.adapter.list_command_files());
    validate_outputs(
        directory.into_iter().chain([Output::from_file("--html", html_path)]),
        input_paths,
    )
}

fn create_adapter(args: &AdapterArgs) -> Option<AdapterProcess> {
    (!args.command.is_empty()).then(|| {
        // If the handler cannot be installed the run still works, but Ctrl-C may orphan the adapter.
        let _ = ctrlc::set_handler(|| kill_adapters_and_exit(ExitStatus::Interrupted as i32));
        AdapterProcess::new(args.command.clone(), args.timeout)
    })
}

#[derive(Serialize)]
struct ResultRecord<'a> {
    #[serde(rename = "record")]
    record_index: usize,
    #[serde(flatten)]
    result: &'a ReplayResult<Reported>,
}

struct ReplayReport {
    reporter: BatchReporter,
    counts: CategoryCounts,
    copy_totals: CopyTotals,
    html_report: Option<HtmlReport>,
    snapshots: Option<SnapshotReport>,
    /// The number of choices for which the guard has no usable result.
    failure_count: usize,
    is_json_output: bool,
}

impl ReplayReport {
    /// Prints the results and errors of `records`, which are those of `input`.
    fn add_file(
        &mut self,
        input: &InputFile,
        records: impl Iterator<Item = ReplayedRecord>,
    ) -> io::Result<()> {
        let file_name = input.path.to_string_lossy();
        let mut records = records.enumerate().peekable();
        let mut skipped_records = SkippedRecords::default();
        let mut has_output = false;
        let mut snapshot = SnapshotBuilder::default();
        let previous_error_count = self.count_errors();
        while let Some((record_index, ReplayedRecord { line, results })) = records.next() {
            let printed_index =
                (record_index > 0 || records.peek().is_some()).then_some(record_index);
            let title = match printed_index {
                Some(index) => format!("{file_name}, record {index}"),
                None => file_name.to_string(),
            };
            has_output |= !results.as_ref().is_ok_and(Vec::is_empty);
            match results {
                Err(error) => self.add_error(&error, printed_index)?,
                Ok(results) if results.is_empty() => skipped_records.add_record(line),
                Ok(choices) => {
                    for ReplayedChoice { index, outcome } in choices {
                        match outcome {
                            Ok((result, choice_snapshot)) => {
                                let record = ResultRecord { record_index, result: &result };
                                self.add_result(&file_name, &title, record)?;
                                if let Some(choice_snapshot) = choice_snapshot {
                                    snapshot.add_choice(record_index, choice_snapshot);
                                }
                            }
                            Err(failure) => self.add_failure(&title, index, &failure)?,
                        }
                    }
                }
            }
        }
        // A partial snapshot would look like a change, and `--update` would accept it.
        let is_complete = self.count_errors() == previous_error_count;
        if let Some(snapshots) = self.snapshots.as_mut().filter(|_| is_complete) {
            snapshots.add_recording(&mut self.reporter, &input.path, &snapshot)?;
        }
        if has_output {
            self.reporter.report_skipped_records(&input.path, &skipped_records, "response")
        } else if input.named || input.path.extension().is_some_and(|extension| extension == "sse")
        {
            let error = ParseError::from_line(1, FormatError::UnknownResponseFormat);
            self.add_error(&error.in_file(&input.path), None)
        } else {
            self.reporter.report_skipped_file(&input.path, "response")
        }
    }

    fn count_errors(&self) -> usize {
        self.failure_count + self.reporter.get_unreadable_count()
    }

    fn add_failure(
        &mut self,
        title: &str,
        choice_index: u64,
        failure: &GuardFailure,
    ) -> io::Result<()> {
        self.failure_count += 1;
        let text = format!("{}: {failure}", format_choice_title(title, choice_index));
        if let Some(report) = &mut self.html_report {
            report.add_error(&text);
        }
        self.reporter.print_footer(&escape_controls(&text), self.is_json_output)
    }

    fn add_result(&mut self, file_name: &str, title: &str, record: ResultRecord) -> io::Result<()> {
        self.counts.increment_count(record.result.get_category());
        self.copy_totals.add_counts(&record.result.copy_counts);
        if let Some(report) = &mut self.html_report {
            report.add_result(title, record.result);
        }
        let text = if self.is_json_output {
            format_json_line(file_name, &record)?
        } else if self.snapshots.is_some() {
            return Ok(());
        } else {
            format_result(title, record.result)
        };
        self.reporter.print_line(&text)
    }

    fn add_error(&mut self, error: &FileError, record_index: Option<usize>) -> io::Result<()> {
        if let Some(report) = &mut self.html_report {
            report.add_error(&error.to_string());
        }
        self.reporter.report_record_error(error, record_index)
    }
}

fn format_choice_title(title: &str, choice_index: u64) -> String {
    if choice_index > 0 { format!("{title}, choice {choice_index}") } else { title.to_owned() }
}

fn format_result(title: &str, result: &ReplayResult<Reported>) -> String {
    let mut text = format_choice_title(title, result.choice_index);
    text += &format!(": {}\n", result.get_category());
    text.extend(result.format_diagnostics().iter().map(|diagnostic| format!("  {diagnostic}\n")));
    text.extend(result.shown_text.lines().map(|line| format!("  | {line}\n")));
    escape_controls(&text)
}
