//! Diagnostic messages on standard error.

use std::io::{self, Write};

use crate::files::escape_controls;

/// Prints `message` to standard error. A write error is ignored, since the stream may be closed.
pub fn print_warning(message: &str) {
    let _ = writeln!(io::stderr(), "echoguard: {}", escape_controls(message));
}
