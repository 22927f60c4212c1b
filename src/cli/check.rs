//! `echoguard check`: runs the spec against a guard and writes the reports.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::ValueEnum;
use clap::builder::NonEmptyStringValueParser;

use super::adapter::{AdapterArgs, DEFAULT_TIMEOUT};
use super::exit::{CommandResult, ExitStatus};
use super::setup::ProfileArgs;
use super::stderr::print_warning;
use crate::files::outputs::{Output, validate_outputs};
use crate::files::{self, FileError, batch, numbers};
use crate::spec::{
    Check, Corpus, DisplayOptions, Failure, KnownFailures, Language, Level, NoReply, Report,
    Selection, StopReason, Verbosity,
};

/// The upper bound on the default value of `--jobs`.
const MAX_DEFAULT_JOBS: usize = 8;

#[derive(Debug, thiserror::Error)]
enum UsageError {
    #[error("contains no case files (*.json)")]
    EmptyCorpusDirectory,
    #[error("no such file; `--update-known` creates it")]
    MissingKnownFile,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    setup: ProfileArgs,
    /// Also run the cases in this directory or file; may be repeated
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Run only the cases, rules or laws whose name contains PATTERN, or matches it if it has * or ?
    #[arg(long, value_name = "PATTERN")]
    only: Option<String>,
    /// Count the cases, rules or laws that match PATTERN as skipped, with the syntax of --only; may be repeated
    #[arg(long, value_name = "PATTERN", value_parser = NonEmptyStringValueParser::new())]
    skip: Vec<String>,
    /// Run only the cases of this level [default: core and hardened]
    #[arg(long, ignore_case = true)]
    level: Option<Level>,
    /// Stop at the first failure
    #[arg(long, conflicts_with = "update_known")]
    fail_fast: bool,
    /// Run N instances of the guard in parallel [default: one per core, at most 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    jobs: Option<u8>,
    /// Generate N cases in addition to the corpus
    #[arg(long, value_name = "N", default_value_t = Check::DEFAULT_GENERATED_COUNT)]
    generate: usize,
    /// Run generated cases instead of the corpus for this duration, such as 90s, 2m or 8h
    #[arg(long, value_parser = parse_duration, conflicts_with_all = ["generate", "level", "update_known"])]
    duration: Option<Duration>,
    /// The random seed of the generated cases [default: 0, or a random seed with --duration]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Write a shrunk case file for each distinct generated failure to this directory
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// The known-failure list: the checks in FILE may fail without failing the run
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Add this run's failures, except timeouts, to the --known file and remove its stale entries
    #[arg(long, requires = "known")]
    update_known: bool,
    /// Print every failure and the counts of every rule [default: at most 60 lines]
    #[arg(long, short)]
    verbose: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the report as a self-contained HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    adapter: AdapterArgs,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a positive duration with a unit, such as 90s, 2m, 8h or 1h30m")]
struct InvalidDurationError;

fn parse_duration(text: &str) -> Result<Duration, InvalidDurationError> {
    // humantime reads `M` as months.
    let duration = humantime::parse_duration(&text.to_lowercase()).ok();
    duration.filter(|duration| !duration.is_zero()).ok_or(InvalidDurationError)
}

pub fn run_command(args: &Args) -> CommandResult {
    args.validate_outputs()?;
    let guard = args.setup.build_guard()?;
    let corpus = load_corpus(&args.corpus)?;
    let core_count = std::thread::available_parallelism().map_or(1, NonZero::get);
    let mut check = Check {
        generate: args.generate,
        seed: args.seed.unwrap_or_else(|| match args.duration {
            Some(_) => fastrand::u32(..).into(),
            None => Check::DEFAULT_SEED,
        }),
        skip: args.skip.clone(),
        duration: args.duration,
        selection: Selection { only: args.only.clone(), level: args.level },
        known: args.read_known_failures()?,
        fail_fast: args.fail_fast,
        jobs: args.jobs.map_or(core_count.min(MAX_DEFAULT_JOBS), usize::from),
        ..Check::new(&guard, corpus)
    };
    let mut report = match args.adapter.run_check(&mut check, args.save.as_deref())? {
        Ok(report) => report,
        // A command that cannot be spawned is a usage error, not a failed check.
        Err(error @ NoReply::NotStarted(_)) => return Err(error.into()),
        Err(error) => Report::from_hello_error(&error),
    };
    if args.update_known && !report.is_empty() {
        args.update_known_failures(&mut report, &mut check.known)?;
    }
    args.write_reports(&report, check.seed)?;
    Ok(match report.stop_reason {
        Some(StopReason::Interrupt) => ExitStatus::Interrupted,
        _ if report.passed() => ExitStatus::Success,
        _ => ExitStatus::CheckFailed,
    })
}

/// Returns the built-in corpus with the cases of each directory or file in `paths`.
pub fn load_corpus(paths: &[PathBuf]) -> Result<Corpus, FileError> {
    let mut corpus = Corpus::built_in()?;
    for path in paths {
        let file_count = corpus.load_path(path)?;
        if file_count == 0 {
            return Err(FileError::new(path, UsageError::EmptyCorpusDirectory));
        }
    }
    Ok(corpus)
}

/// Reads the known-failure list at `path`.
pub fn load_known_failures(path: &Path) -> Result<KnownFailures, FileError> {
    KnownFailures::from_text(&files::read_text(path)?).map_err(|error| error.in_file(path))
}

impl Args {
    fn validate_outputs(&self) -> Result<(), FileError> {
        // With `--update-known`, the list is an output that may replace only itself.
        let updated_known = self.known.as_deref().filter(|_| self.update_known);
        let read_only_known = self.known.clone().filter(|_| !self.update_known);
        let outputs = [
            updated_known.map(|path| Output::from_file("--known", path)),
            self.junit.as_deref().map(|path| Output::from_file("--junit", path)),
            self.html.as_deref().map(|path| Output::from_file("--html", path)),
            self.save.as_deref().map(|path| Output::from_directory("--save", path)),
        ];
        // `load_corpus` reports the traversal errors.
        let (corpus_files, _) = batch::list_files(&self.corpus, &["json"]);
        let inputs = (corpus_files.into_iter().map(|file| file.path))
            .chain(self.setup.profile.clone())
            .chain(read_only_known)
            .chain(self.adapter.list_command_files());
        validate_outputs(outputs.into_iter().flatten(), inputs)
    }

    fn read_known_failures(&self) -> Result<KnownFailures, FileError> {
        match &self.known {
            Some(path) if path.exists() => load_known_failures(path),
            Some(path) if !self.update_known => {
                Err(FileError::new(path, UsageError::MissingKnownFile))
            }
            _ => Ok(KnownFailures::default()),
        }
    }

    fn update_known_failures(
        &self,
        report: &mut Report,
        known_failures: &mut KnownFailures,
    ) -> Result<(), FileError> {
        let Some(path) = &self.known else { return Ok(()) };
        let removed_count = report.stale_entries.len();
        let added_count = report.accept_failures(known_failures);
        files::write_file(path, known_failures.to_string().as_bytes())?;
        print_warning(&format!("{}: {added_count} added, {removed_count} removed", path.display()));
        if !report.failures.is_empty() {
            print_warning("a timeout or a failed restart is never accepted as a known failure");
        }
        Ok(())
    }

    /// Writes the `--junit` and `--html` files, then prints the JSON or plain-text report.
    fn write_reports(
        &self,
        report: &Report,
        seed: u64,
    ) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        let options = DisplayOptions {
            verbosity: match (self.verbose, &self.only) {
                (true, _) => Verbosity::Full,
                (false, Some(_)) => Verbosity::AllFailures,
                (false, None) => Verbosity::Brief,
            },
            language: detect_language(),
            format_repeat_command: &|failure| self.format_repeat_command(failure, seed),
            next_steps: self.list_next_steps(report, seed),
        };
        if let Some(path) = &self.junit {
            files::write_file(path, report.to_junit_xml()?.as_bytes())?;
        }
        if let Some(path) = &self.html {
            files::write_file(path, report.render_html(&options).as_bytes())?;
        }
        let text = if self.json {
            numbers::restore_numbers(format!("{}\n", report.to_json()))
        } else {
            report.format_text(&options)
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }

    /// Lists the commands to run after `report`, each with its purpose.
    fn list_next_steps(&self, report: &Report, seed: u64) -> Vec<(&'static str, String)> {
        let Some(rule) = report.find_worst_rule() else { return Vec::new() };
        let has_no_hello = report.failures.iter().any(is_hello_failure);
        if has_no_hello || self.only.is_some() || self.verbose {
            return Vec::new();
        }
        let format_path = |path: &PathBuf| quote_argument(path.as_os_str());
        let known_path = self.known.as_ref().and_then(format_path);
        let known_option = known_path.map(|path| format!("--known {path}"));
        let mut steps = Vec::new();
        if self.duration.is_some() {
            let save_path = self.save.as_ref().and_then(format_path);
            let options = save_path.map(|path| format!("--corpus {path} --only found/"));
            steps.extend(options.map(|options| ("run the saved cases", options)));
        } else {
            let mut run_options = String::new();
            if self.generate != Check::DEFAULT_GENERATED_COUNT || seed != Check::DEFAULT_SEED {
                run_options += &format!(" --generate {} --seed {seed}", self.generate);
            }
            if let Some(level) = self.level.as_ref().and_then(ValueEnum::to_possible_value) {
                run_options += &format!(" --level {}", level.get_name());
            }
            let known_suffix = known_option.as_ref().map(|option| format!(" {option}"));
            let options = format!("--only {rule}{run_options}{}", known_suffix.unwrap_or_default());
            steps.push(("list the failures of the first rule", options));
            if report.has_acceptable_failures() {
                let known_option = known_option.as_deref().unwrap_or("--known known.txt");
                let options = format!("{known_option} --update-known{run_options}");
                steps.push(("accept the current failures", options));
            }
        }
        (steps.into_iter())
            .filter_map(|(purpose, options)| Some((purpose, self.format_command(&options)?)))
            .collect()
    }

    /// Formats the shell command that reproduces `failure`.
    fn format_repeat_command(&self, failure: &Failure, seed: u64) -> Option<String> {
        if is_hello_failure(failure) {
            return None;
        }
        let mut options = format!("--only {}", failure.case.id);
        if failure.is_generated && seed != Check::DEFAULT_SEED {
            options += &format!(" --seed {seed}");
        }
        self.format_command(&options)
    }

    /// Formats a `check` command with `options`, and this run's profile, corpus, skipped checks
    /// and adapter.
    fn format_command(&self, options: &str) -> Option<String> {
        let mut command = format!("echoguard check {options}");
        for pattern in &self.skip {
            command += &format!(" --skip {}", quote_argument(pattern.as_ref())?);
        }
        let profile_options = self.setup.profile.iter().map(|path| ("--profile", path));
        let corpus_options = self.corpus.iter().map(|path| ("--corpus", path));
        for (flag, path) in profile_options.chain(corpus_options) {
            if let Some(quoted_path) = quote_argument(path.as_os_str()) {
                command += &format!(" {flag} {quoted_path}");
            }
        }
        if !self.adapter.command.is_empty() {
            if self.adapter.timeout != DEFAULT_TIMEOUT {
                command += &format!(" --timeout {}", self.adapter.timeout.as_secs_f64());
            }
            command += " --";
            for argument in &self.adapter.command {
                command += &format!(" {}", quote_argument(argument)?);
            }
        }
        Some(command)
    }
}

/// A failed `hello` belongs to no case that `--only` could select.
fn is_hello_failure(failure: &Failure) -> bool {
    failure.case.id == Report::HELLO_CASE_ID
}

/// Returns the language of the POSIX locale for messages.
fn detect_language() -> Language {
    let mut locales = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().flat_map(std::env::var);
    match locales.find(|locale| !locale.is_empty()) {
        Some(locale) if locale.to_ascii_lowercase().starts_with("zh") => Language::Chinese,
        _ => Language::English,
    }
}

/// Quotes `argument` for a POSIX shell. Returns `None` if it is not UTF-8 or contains NUL.
pub(super) fn quote_argument(argument: &OsStr) -> Option<String> {
    Some(shlex::try_quote(argument.to_str()?).ok()?.into_owned())
}
