//! The result of a command, and its exit code.

/// The exit code of the process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitStatus {
    /// The command succeeded.
    Success = 0,
    /// A check failed.
    CheckFailed = 1,
    /// The arguments or an input file are invalid.
    InvalidInput = 2,
    /// A signal ended the command. The code is 128 plus the number of SIGINT.
    Interrupted = 130,
}

/// The result of a command. An error is printed and exits with [`ExitStatus::InvalidInput`].
pub type CommandResult = Result<ExitStatus, Box<dyn std::error::Error + Send + Sync>>;
