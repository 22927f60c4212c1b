//! The arguments that select the guard under test for `check` and `add`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::monitor::RunMonitor;
use crate::audit;
use crate::files::FileError;
use crate::spec::{AdapterProcess, Check, NoReply, Report};

/// The default value of `--timeout`.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);
const MIN_TIMEOUT_SECONDS: f64 = 0.001;
const MAX_TIMEOUT_SECONDS: f64 = 86_400.0;
/// The characters that delimit a path within an argument, as in `--config=FILE` or a shell script.
const PATH_DELIMITERS: [char; 16] =
    [' ', '\t', '\n', '=', ',', ':', '@', ';', '|', '&', '<', '>', '(', ')', '"', '\''];

#[derive(clap::Args)]
pub struct AdapterArgs {
    /// The timeout for each reply; the timeout for `hello` is six times this value
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = parse_timeout)]
    pub timeout: Duration,
    /// A command that implements the adapter protocol [default: the built-in guard]
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

#[derive(Debug, thiserror::Error)]
#[error("expected a number of seconds from {MIN_TIMEOUT_SECONDS} to {MAX_TIMEOUT_SECONDS}")]
struct InvalidTimeoutError;

fn parse_timeout(text: &str) -> Result<Duration, InvalidTimeoutError> {
    match text.parse() {
        Ok(seconds @ MIN_TIMEOUT_SECONDS..=MAX_TIMEOUT_SECONDS) => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err(InvalidTimeoutError),
    }
}

impl AdapterArgs {
    /// Returns the existing files that `command` names: the program, which may be on `PATH`, each
    /// argument, and each word within an argument.
    pub fn list_command_files(&self) -> Vec<PathBuf> {
        let Some(program) = self.command.first() else { return Vec::new() };
        let search_path = std::env::var_os("PATH").unwrap_or_default();
        let mut paths: Vec<_> =
            std::env::split_paths(&search_path).map(|directory| directory.join(program)).collect();
        paths.extend(self.command.iter().map(PathBuf::from));
        for argument in self.command.iter().filter_map(|argument| argument.to_str()) {
            let mut words = shlex::split(argument).unwrap_or_default();
            words.push(argument.to_owned());
            for word in &words {
                let option_value = word.split_once('=').map(|(_, value)| value);
                let candidates = word.split(PATH_DELIMITERS).chain(option_value);
                paths.extend(candidates.chain([word.as_str()]).map(PathBuf::from));
            }
        }
        paths.retain(|path| path.is_file());
        paths
    }

    /// Runs `check` against `command` or, if that is empty, the built-in guard. Shows the progress,
    /// and writes each generated failure to `save_directory`.
    pub fn run_check(
        &self,
        check: &mut Check<'_>,
        save_directory: Option<&Path>,
    ) -> Result<Result<Report, NoReply>, FileError> {
        let monitor = RunMonitor::start_monitor(check, save_directory);
        let result = if self.command.is_empty() {
            check.auditor = Some(audit::check_case);
            check.run_with_observer(|| check.reference, &monitor)
        } else {
            let create_adapter = || AdapterProcess::new(self.command.clone(), self.timeout);
            check.run_with_observer(create_adapter, &monitor)
        };
        monitor.finish_monitor()?;
        Ok(result)
    }
}
