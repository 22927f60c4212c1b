//! Reads the text of a recorded response.

use std::error::Error;
use std::io::Read;
use std::path::Path;

use crate::files::{self, FileError, ReadError};

/// Reads the text file at `path`. An incomplete UTF-8 sequence at its end, which an interrupted
/// connection may leave, becomes U+FFFD.
pub fn read_recording(path: &Path) -> Result<String, FileError> {
    files::read_text(path).or_else(|error| {
        match error.source().and_then(|cause| cause.downcast_ref()) {
            Some(ReadError::InvalidEncoding) => read_truncated_text(path).ok_or(error),
            _ => Err(error),
        }
    })
}

/// Returns the text at `path` if its only encoding error is an incomplete final character.
fn read_truncated_text(path: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    files::create_decoder(files::open_input(path).ok()?).read_to_end(&mut bytes).ok()?;
    let is_truncated = str::from_utf8(&bytes).is_err_and(|error| error.error_len().is_none());
    is_truncated.then(|| String::from_utf8_lossy(&bytes).into_owned())
}
