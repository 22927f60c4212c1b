//! The command line: argument parsing, exit codes and output.

mod adapter;
mod add;
mod audit;
mod batch;
mod check;
mod exit;
mod monitor;
mod probe;
mod quote;
mod replay;
mod serve;
mod setup;
mod snapshots;
mod stderr;
mod usage;
mod view;

use std::ffi::OsString;
use std::io;

use clap::Parser;

pub use self::check::{load_corpus, load_known_failures};
use self::exit::ExitStatus;
pub use self::setup::load_profile;
use self::stderr::print_warning;
use crate::files::numbers;

/// An executable acceptance spec, with a reference guard, against chat models that copy labelled
/// comments from their own history.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 success, 1 a check failed, 2 invalid usage or input."
)]
enum Command {
    /// Check a guard against the corpus, the laws and generated input
    Check(Box<check::Args>),
    /// Create a case from a review finding
    Add(Box<add::Args>),
    /// Serve the adapter protocol on standard input and output
    Serve(serve::Args),
    /// Print the version of a history that should be sent to the model
    View(view::Args),
    /// Show what the user would have seen of stored responses, or compare it with snapshots
    Replay(replay::Args),
    /// Check histories and logged requests for signs that an application is affected
    Audit(audit::Args),
    /// Send a history to a live model, raw and through the view
    Probe(probe::Args),
}

/// Runs the command that `arguments` select, and returns the exit code. The first argument is the
/// program's name. It may exit the process, and it changes process-wide state.
pub fn run_command_line(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    numbers::enable_markers();
    let result = match usage::parse_arguments(&Vec::from_iter(arguments)) {
        Command::Check(args) => check::run_command(&args),
        Command::Add(args) => add::run_command(&args),
        Command::Serve(args) => serve::run_command(&args),
        Command::View(args) => view::run_command(&args),
        Command::Replay(args) => replay::run_command(&args),
        Command::Audit(args) => audit::run_command(&args),
        Command::Probe(args) => probe::run_command(&args),
    };
    let exit_status = result.unwrap_or_else(|error| {
        // A consumer such as `head` closes the pipe deliberately, so that needs no message.
        let is_broken_pipe = error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if !is_broken_pipe {
            print_warning(&error.to_string());
        }
        ExitStatus::InvalidInput
    });
    exit_status as u8
}
