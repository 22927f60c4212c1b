//! `echoguard audit`: reports which logged requests are affected, where, and since when.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::batch::{BatchReporter, SkippedRecords, format_json_line};
use super::check::quote_argument;
use super::exit::CommandResult;
use super::setup::ProfileArgs;
use crate::audit::logs::{self, AuditedRecord};
use crate::audit::suggestion::{build_profile, suggest_patterns};
use crate::audit::{
    Auditor, ConversationTracker, Finding, Recurrence, RecurrenceCollector, RequestOrigin, Rule,
    Severity, Summary, TrackedFinding,
};
use crate::files::batch::InputFile;
use crate::files::outputs::{Output, validate_outputs};
use crate::files::{self, FileError, ParseError, escape_controls};
use crate::guard::{Pattern, Repetition};
use crate::wire::{FormatError, Timestamp, log_files};

#[derive(Debug, thiserror::Error)]
#[error("--write-profile never replaces a file; specify a path that does not exist")]
struct ProfileExistsError;

#[derive(clap::Args)]
pub struct Args {
    /// Histories and logs, or directories of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read only the newest N files, by the time in their names or in their first records
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,
    /// Print a line of JSON for each finding
    #[arg(long)]
    json: bool,
    /// Quote the start of each message; the report is then no longer safe to share
    #[arg(long)]
    text: bool,
    /// Exit 1 on warnings too
    #[arg(long)]
    strict: bool,
    /// Write a new profile that removes what recurs; it contains the markers' text
    #[arg(long, value_name = "FILE")]
    write_profile: Option<PathBuf>,
    #[command(flatten)]
    setup: ProfileArgs,
}

pub fn run_command(args: &Args) -> CommandResult {
    let (guard, profile_json) = &args.setup.build_guard_with_source()?;
    if let Some(path) = &args.write_profile {
        validate_outputs([Output::from_file("--write-profile", path)], &args.setup.profile)?;
        if path.exists() {
            return Err(FileError::new(path, ProfileExistsError).into());
        }
    }
    let mut listing = log_files::list_logs(&args.paths);
    let timestamps =
        logs::retain_newest_files(&mut listing.inputs, args.limit.map(NonZeroUsize::get));
    let auditor = Auditor::new(guard)?.include_excerpts(args.text);
    let mut report = AuditReport {
        reporter: BatchReporter::new(&listing)?,
        summary: Summary::default(),
        collector: auditor.create_collector(),
        files: Vec::new(),
        has_response: false,
        is_json_output: args.json,
    };
    let mut chronological_tracker = ConversationTracker::default();
    let audit_record = |input: &InputFile, record| logs::audit_record(&auditor, input, record);
    for ((input, records), timestamp) in
        log_files::map_records(&listing.inputs, &audit_record).zip(timestamps)
    {
        report.reporter.advance_progress();
        // The requests of a file in unknown order are compared only with each other.
        let has_known_order = input.named || timestamp.is_some();
        let tracker = if has_known_order {
            &mut chronological_tracker
        } else {
            &mut ConversationTracker::default()
        };
        match records {
            Ok(records) => report.add_file(input, timestamp, records, tracker)?,
            Err(error) => report.reporter.report_error(&error)?,
        }
    }
    let AuditReport { mut reporter, mut summary, collector, files, has_response, .. } = report;
    let recurrences = collector.find_recurrences();
    let patterns = suggest_patterns(&recurrences, guard.get_profile());
    recurrences.iter().for_each(|recurrence| summary.add_recurrence(recurrence));
    let repetition = Repetition {
        loops: summary.rules.contains_key(&Rule::Loop),
        replays: summary.rules.contains_key(&Rule::Replay),
    };
    // The profile is written first, so that a closed pipe cannot prevent it.
    let profile_notice = (args.write_profile.as_deref())
        .map(|path| write_profile(path, profile_json.as_deref(), &patterns, repetition))
        .transpose();
    for (recurrence, pattern) in recurrences.iter().zip(&patterns) {
        let file = &files[recurrence.first.file_index];
        reporter.print_line(&format_recurrence(args, file, recurrence, &pattern.name)?)?;
    }
    reporter.print_summary(&format_summary(&summary, !recurrences.is_empty()), args.json)?;
    let current = guard.get_profile().get_repetition();
    let has_suggestion = !patterns.is_empty()
        || (repetition.loops && !current.loops)
        || (repetition.replays && !current.replays);
    let next_command = format_next_command(args, has_suggestion, has_response)
        .filter(|_| !summary.rules.is_empty());
    for text in profile_notice?.into_iter().chain(next_command) {
        reporter.print_footer(&text, args.json)?;
    }
    let has_failures =
        summary.rules.keys().any(|rule| args.strict || rule.get_severity() == Severity::Error);
    reporter.get_exit_status(summary.file_count, has_failures)
}

/// Creates the file `path`, and returns the notice for the user.
fn write_profile(
    path: &Path,
    base_json: Option<&str>,
    patterns: &[Pattern],
    repetition: Repetition,
) -> Result<String, FileError> {
    let profile = build_profile(base_json, patterns, repetition)
        .map_err(|error| FileError::new(path, error))?;
    files::create_file(path, profile.json.as_bytes())?;
    let added_count = profile.added_pattern_count;
    let mut notice =
        format!("Wrote {} with {}.", path.display(), format_count(added_count, "new pattern"));
    if added_count > 0 {
        notice += " Read it before you use it; it contains chat text.";
    }
    if added_count < patterns.len() {
        notice += &format!(
            "\n{} more did not fit the limits of a profile.",
            patterns.len() - added_count
        );
    }
    if repetition.loops {
        notice += "\nIt sets `loops`, which cuts a reply's loop.";
    }
    if repetition.replays {
        notice +=
            "\nIt sets `replays`, which also cuts the unchanged sentences of a requested revision.";
    }
    Ok(escape_controls(&notice))
}

/// Returns the line that names the next step after a finding, if there is one.
fn format_next_command(args: &Args, has_suggestion: bool, has_response: bool) -> Option<String> {
    let quote_path = |path: &PathBuf| quote_argument(path.as_os_str());
    let paths = args.paths.iter().map(quote_path).collect::<Option<Vec<_>>>();
    let paths = paths.map_or("PATH...".to_owned(), |paths| paths.join(" "));
    let profile = args.write_profile.as_ref().or(args.setup.profile.as_ref());
    let profile = profile
        .map(|path| format!(" --profile {}", quote_path(path).as_deref().unwrap_or("FILE")))
        .unwrap_or_default();
    let limit = args.limit.map(|limit| format!(" --limit {limit}")).unwrap_or_default();
    let command = if args.write_profile.is_none() && has_suggestion {
        let numbered_names = (2..).map(|number| format!("profile-{number}.json"));
        let mut names = ["profile.json".to_owned()].into_iter().chain(numbered_names);
        let name = names.find(|name| !Path::new(name).exists())?;
        format!("audit {paths}{limit}{profile} --write-profile {name}")
    } else if args.write_profile.is_none() && !args.text {
        format!("audit {paths}{limit}{profile} --text")
    } else if has_response {
        format!("replay {paths}{profile}")
    } else {
        format!("check{profile}")
    };
    Some(escape_controls(&format!("Next: echoguard {command}")))
}

/// A file that has been read.
struct AuditedFile {
    name: String,
    has_many_records: bool,
}

struct AuditReport {
    reporter: BatchReporter,
    summary: Summary,
    collector: RecurrenceCollector,
    files: Vec<AuditedFile>,
    has_response: bool,
    is_json_output: bool,
}

impl AuditReport {
    /// Prints the findings and errors of `records`, which are those of `input`.
    fn add_file(
        &mut self,
        input: &InputFile,
        file_timestamp: Option<Timestamp>,
        records: impl Iterator<Item = AuditedRecord>,
        tracker: &mut ConversationTracker,
    ) -> io::Result<()> {
        let file_name = input.path.to_string_lossy();
        let mut records = records.enumerate();
        let mut skipped_records = SkippedRecords::default();
        let (mut has_request, mut has_error, mut has_many_records) = (false, false, false);
        while let window = logs::read_sorted_window(&mut records)
            && !window.is_empty()
        {
            has_many_records |= window.len() > 1;
            for (index, AuditedRecord { line, message_offset, digest, errors }) in window {
                has_error |= !errors.is_empty();
                for error in &errors {
                    self.reporter.report_record_error(error, has_many_records.then_some(index))?;
                }
                let Some(digest) = digest else {
                    if errors.is_empty() {
                        skipped_records.add_record(line);
                    }
                    continue;
                };
                if !std::mem::replace(&mut has_request, true) {
                    self.summary.add_file();
                }
                let tracked = tracker.track_request(digest, index);
                let origin = RequestOrigin {
                    file_index: self.files.len(),
                    request_index: index,
                    message_offset,
                    file_timestamp,
                };
                self.collector.add_replies(&tracked.replies, tracked.conversation, origin);
                self.has_response |= tracked.replies.last().is_some_and(|reply| reply.is_response);
                for mut finding in tracked.findings {
                    finding.timestamp = finding.timestamp.or(file_timestamp);
                    finding.finding.message_index += message_offset;
                    self.summary.add_finding(&finding);
                    if self.is_json_output {
                        self.reporter.print_line(&format_json_line(&file_name, &finding)?)?;
                    } else if finding.finding.is_new {
                        self.reporter.print_line(&format_finding(
                            &file_name,
                            &finding,
                            has_many_records,
                            finding.finding.rule.get_description(),
                        ))?;
                    }
                }
            }
        }
        self.files.push(AuditedFile { name: file_name.into_owned(), has_many_records });
        if has_request || has_error {
            self.reporter.report_skipped_records(&input.path, &skipped_records, "chat request")
        } else if input.named || logs::is_request_dump(&input.path) {
            let error = ParseError::from_line(1, FormatError::UnknownHistoryFormat);
            self.reporter.report_error(&error.in_file(&input.path))
        } else {
            self.reporter.report_skipped_file(&input.path, "history")
        }
    }
}

/// Formats `tracked` as text. The request index is omitted unless the file `has_many_records`.
fn format_finding(
    file_name: &str,
    tracked: &TrackedFinding,
    has_many_records: bool,
    description: &str,
) -> String {
    let Finding { request_index, message_index, rule, severity, excerpt, .. } = &tracked.finding;
    let mut text = format!("{file_name}: ");
    if has_many_records {
        text += &format!("request {request_index}, ");
    }
    text += &match tracked.choice_index {
        None => format!("message {message_index}"),
        Some(0) => "response".to_owned(),
        Some(index) => format!("response, choice {index}"),
    };
    text += &format!(": {rule}: {description} ({severity})");
    if let Some(excerpt) = excerpt {
        text += &format!("\n  | {}", excerpt.replace('\n', " "));
    }
    escape_controls(&text)
}

/// Formats the finding for `recurrence`, which starts in `file` and has a pattern called `name`.
fn format_recurrence(
    args: &Args,
    file: &AuditedFile,
    recurrence: &Recurrence,
    name: &str,
) -> io::Result<String> {
    #[derive(serde::Serialize)]
    struct NamedFinding<'a> {
        #[serde(flatten)]
        finding: TrackedFinding,
        name: &'a str,
    }
    let finding = recurrence.to_finding(args.text);
    if args.json {
        return format_json_line(&file.name, &NamedFinding { finding, name });
    }
    let since = finding.timestamp.map(|timestamp| format!(", at {timestamp}")).unwrap_or_default();
    let description =
        format!("{name} is in {} replies and starts here{since}", recurrence.reply_count);
    Ok(format_finding(&file.name, &finding, file.has_many_records, &description))
}

fn format_count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn format_summary(summary: &Summary, has_recurrence: bool) -> String {
    let Summary { file_count, affected_file_count, rules } = summary;
    if rules.is_empty() {
        return format!("No finding in {file_count} files.");
    }
    let mut table = format!(
        "\n{:<22}{:<9}{:>9}{:>7}  {:<21}last\n",
        "rule", "severity", "findings", "files", "first"
    );
    for (rule, statistics) in rules {
        let [first_seen, last_seen] = [statistics.first_seen, statistics.last_seen]
            .map(|timestamp| timestamp.map_or("-".into(), String::from));
        table += &format!(
            "{rule:<22}{:<9}{:>9}{:>7}  {first_seen:<21}{last_seen}\n",
            rule.get_severity(),
            statistics.finding_count,
            statistics.file_count
        );
    }
    let earliest = rules.values().filter_map(|statistics| statistics.first_seen).min();
    let since = earliest.map(|timestamp| format!(", since {timestamp}")).unwrap_or_default();
    let bound = if has_recurrence && affected_file_count < file_count { "at least " } else { "" };
    let [errors, warnings] = [Severity::Error, Severity::Warning]
        .map(|severity| format_count(summary.count_findings(severity), severity.into()));
    format!(
        "{table}\nAffected: {bound}{affected_file_count} of {file_count} files{since}. {errors}, {warnings}."
    )
}
