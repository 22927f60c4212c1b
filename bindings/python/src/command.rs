//! The `echoguard` command, run inside the interpreter's process.

use std::ffi::OsString;
use std::io::{self, Write};
use std::panic;

use pyo3::prelude::*;

/// The exit code of a Rust binary after a panic. An uncaught exception would give 1, a failed check.
const PANIC_EXIT_CODE: u8 = 101;

/// Runs the command and returns its exit code. It may exit the process.
#[pyfunction]
pub fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let result = panic::catch_unwind(|| echoguard::cli::run_command_line(arguments));
        // Only the runtime of a Rust binary flushes at exit, and it too ignores an error.
        let _ = io::stdout().flush();
        result.unwrap_or(PANIC_EXIT_CODE)
    })
}
