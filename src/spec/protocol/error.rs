//! Failures of an adapter process, as the runner detects them.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::Value;

/// Why an adapter process could not be started.
#[derive(Debug, thiserror::Error)]
pub enum SpawnError {
    #[error("the adapter command is empty")]
    EmptyCommand,
    #[error("cannot start {}: {source}", program.display())]
    Io { program: PathBuf, source: io::Error },
    #[error("cannot start {}: this is a directory, but a program is expected", program.display())]
    IsDirectory { program: PathBuf },
    #[error("the adapter's standard streams are not piped")]
    MissingPipes,
}

/// How a running adapter violated the protocol. Each message continues "the guard …".
#[derive(Debug, thiserror::Error)]
pub enum ProtocolError {
    #[error("timed out: no reply within {timeout:?} (does it flush each line?)")]
    Timeout { timeout: Duration },
    #[error("exited without a reply ({status})")]
    Exited { status: ExitStatus },
    #[error("closed its standard output")]
    StdoutClosed,
    #[error(
        "printed a line that is not a JSON object with an `id` (log to standard error): {excerpt:?}"
    )]
    InvalidLine { excerpt: String },
    #[error("replied out of order: `id` is {actual}, expected {expected}")]
    UnexpectedId { expected: u64, actual: Value },
    #[error("sent a reply with an invalid field: {0}")]
    InvalidReply(#[from] serde_path_to_error::Error<serde_json::Error>),
}
