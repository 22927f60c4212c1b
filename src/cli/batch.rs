//! Output for commands that read many files: a progress bar, errors and the exit code.

use std::io::{self, Write};
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::exit::{CommandResult, ExitStatus};
use super::stderr::print_warning;
use crate::files::FileError;
use crate::wire::log_files::LogListing;

const MAX_BUFFER_BYTES: usize = 16 << 10;

#[derive(Debug, thiserror::Error)]
#[error("the given paths contain no file in a supported format")]
struct NoInputError;

/// Serializes `record` as one line of JSON, with `file` as its first key.
pub fn format_json_line(file: &str, record: &impl Serialize) -> io::Result<String> {
    #[derive(Serialize)]
    struct FileRecord<'a, T> {
        file: &'a str,
        #[serde(flatten)]
        record: T,
    }
    Ok(serde_json::to_string(&FileRecord { file, record })?)
}

/// The records of one file that are plainly not what the command checks.
#[derive(Default, Clone, Copy)]
pub struct SkippedRecords {
    count: usize,
    first_line: Option<usize>,
}

impl SkippedRecords {
    /// Counts the record that starts at line number `line`.
    pub fn add_record(&mut self, line: usize) {
        self.count += 1;
        self.first_line.get_or_insert(line);
    }
}

/// Prints results without corrupting the progress bar, which is drawn only on a terminal.
pub struct BatchReporter {
    progress_bar: ProgressBar,
    /// Buffered because the progress bar is redrawn after each write.
    stdout_buffer: String,
    unreadable_count: usize,
    skipped_count: usize,
}

impl BatchReporter {
    /// Starts a progress bar for the inputs of `listing`, and reports its other files.
    pub fn new(listing: &LogListing) -> io::Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} files, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let progress_bar = ProgressBar::new(listing.inputs.len() as u64)
            .with_finish(ProgressFinish::AndClear)
            .with_style(style);
        let mut reporter = Self {
            progress_bar,
            stdout_buffer: String::new(),
            unreadable_count: 0,
            skipped_count: 0,
        };
        for path in &listing.skipped_paths {
            reporter.report_skipped_file(path, "log")?;
        }
        for error in &listing.errors {
            reporter.report_error(error)?;
        }
        Ok(reporter)
    }

    /// Advances the progress bar by one file.
    pub fn advance_progress(&self) {
        self.progress_bar.inc(1);
    }

    /// Prints `line` to standard output without escaping it.
    pub fn print_line(&mut self, line: &str) -> io::Result<()> {
        self.stdout_buffer.push_str(line);
        self.stdout_buffer.push('\n');
        if self.stdout_buffer.len() > MAX_BUFFER_BYTES { self.flush_stdout() } else { Ok(()) }
    }

    /// Prints `error` and counts its file, record or message as unreadable.
    pub fn report_error(&mut self, error: &FileError) -> io::Result<()> {
        self.report_record_error(error, None)
    }

    /// Like `report_error`, and prints `record_index`, since the records of a container share a line.
    pub fn report_record_error(
        &mut self,
        error: &FileError,
        record_index: Option<usize>,
    ) -> io::Result<()> {
        self.unreadable_count += 1;
        let suffix = record_index.map(|index| format!(" (record {index})")).unwrap_or_default();
        self.print_notice(&format!("{error}{suffix}"))
    }

    /// Reports that the file at `path` is not an `expected_kind`, such as "response".
    pub fn report_skipped_file(&mut self, path: &Path, expected_kind: &str) -> io::Result<()> {
        self.skipped_count += 1;
        self.print_notice(&format!("skipped {}: not a {expected_kind}", path.display()))
    }

    /// Reports the records of the file at `path` that are not an `expected_kind`.
    pub fn report_skipped_records(
        &mut self,
        path: &Path,
        records: &SkippedRecords,
        expected_kind: &str,
    ) -> io::Result<()> {
        let SkippedRecords { count, first_line } = *records;
        let Some(line) = first_line else { return Ok(()) };
        self.skipped_count += count;
        let description = match count {
            1 => format!("1 record at line {line}"),
            _ => format!("{count} records, the first at line {line}"),
        };
        self.print_notice(&format!(
            "{}: skipped {description}: not a {expected_kind}",
            path.display()
        ))
    }

    /// Removes the progress bar and prints `summary`. If `is_json_output`, it is printed to
    /// standard error, so that standard output contains only JSON.
    pub fn print_summary(&mut self, summary: &str, is_json_output: bool) -> io::Result<()> {
        self.progress_bar.finish_and_clear();
        let mut summary = summary.to_owned();
        if self.skipped_count > 0 {
            summary += &format!("\n{} skipped", self.skipped_count);
        }
        if self.unreadable_count > 0 {
            summary += &format!("\n{} could not be read", self.unreadable_count);
        }
        self.print_footer(&summary, is_json_output)
    }

    /// Prints `text` to the stream that has the summary.
    pub fn print_footer(&mut self, text: &str, is_json_output: bool) -> io::Result<()> {
        if is_json_output {
            self.print_notice(text.trim_start())
        } else {
            self.print_line(text)?;
            self.flush_stdout()
        }
    }

    pub fn get_unreadable_count(&self) -> usize {
        self.unreadable_count
    }

    /// Returns the exit status. An unreadable file takes precedence over `has_failures`, and a
    /// `checked_count` of 0 is an error.
    pub fn get_exit_status(&self, checked_count: usize, has_failures: bool) -> CommandResult {
        if self.unreadable_count > 0 {
            Ok(ExitStatus::InvalidInput)
        } else if checked_count == 0 {
            Err(NoInputError.into())
        } else {
            Ok(if has_failures { ExitStatus::CheckFailed } else { ExitStatus::Success })
        }
    }

    fn print_notice(&mut self, notice: &str) -> io::Result<()> {
        self.flush_stdout()?;
        self.progress_bar.suspend(|| print_warning(notice));
        Ok(())
    }

    fn flush_stdout(&mut self) -> io::Result<()> {
        let buffer = std::mem::take(&mut self.stdout_buffer);
        self.progress_bar.suspend(|| io::stdout().write_all(buffer.as_bytes()))
    }
}
