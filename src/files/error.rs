//! Errors that add a line number and a file name to a cause.

use std::error::Error;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// An error in a text: a cause of type `C` and the line where it occurred.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParseError<C> {
    /// The 1-based line number, or `None` if the error concerns the whole text.
    pub line: Option<usize>,
    /// The cause.
    pub cause: C,
}

impl<C> ParseError<C> {
    /// Creates an error at the 1-based line number `line`.
    pub(crate) fn from_line(line: usize, cause: C) -> Self {
        Self { line: Some(line), cause }
    }

    /// Converts the cause and keeps the line number.
    pub(crate) fn map_cause<D>(self, convert: impl FnOnce(C) -> D) -> ParseError<D> {
        ParseError { line: self.line, cause: convert(self.cause) }
    }

    /// Adds the path of the file that the text was read from.
    pub(crate) fn in_file(self, path: &Path) -> FileError
    where
        C: Error + Send + Sync + 'static,
    {
        FileError { line: self.line, ..FileError::new(path, self.cause) }
    }
}

impl ParseError<JsonError> {
    /// Converts an error in a JSON fragment that starts at line `first_line` of the text.
    pub(crate) fn from_json_error(error: &serde_json::Error, first_line: usize) -> Self {
        // serde_json offers no access to the message without the position.
        let position_suffix = format!(" at line {} column {}", error.line(), error.column());
        let full_message = error.to_string();
        match full_message.strip_suffix(&position_suffix) {
            Some(message) => Self::from_line(
                first_line + error.line() - 1,
                JsonError { message: message.to_owned(), column: Some(error.column()) },
            ),
            None => JsonError { message: full_message, column: None }.into(),
        }
    }
}

impl<C> From<C> for ParseError<C> {
    fn from(cause: C) -> Self {
        Self { line: None, cause }
    }
}

impl<C: fmt::Display> fmt::Display for ParseError<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(formatter, "line {line}: ")?;
        }
        self.cause.fmt(formatter)
    }
}

impl<C: Error + 'static> Error for ParseError<C> {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.cause)
    }
}

/// An error in reading, parsing or writing a file.
///
/// [`source`](Error::source) returns the cause, which can be downcast to its original type.
#[derive(Debug, Clone)]
pub struct FileError {
    /// The path as the user gave it.
    pub file: String,
    /// The 1-based line number, or `None` if the error concerns the whole file.
    pub line: Option<usize>,
    cause: Arc<dyn Error + Send + Sync>,
}

impl FileError {
    /// Creates an error that concerns the whole file at `path`.
    pub(crate) fn new(path: &Path, cause: impl Error + Send + Sync + 'static) -> Self {
        Self { file: path.display().to_string(), line: None, cause: Arc::new(cause) }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.file, ParseError { line: self.line, cause: &self.cause })
    }
}

impl Error for FileError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.cause)
    }
}

/// A JSON syntax or type error. Unlike serde_json's error, it has no line number of its own, so
/// the enclosing [`ParseError`] can count lines from the start of the file.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct JsonError {
    /// The parser's message, without a position.
    pub message: String,
    /// The 1-based column, if the parser reported a position.
    pub column: Option<usize>,
}

impl fmt::Display for JsonError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.column {
            Some(column) => write!(formatter, "{} (column {column})", self.message),
            None => formatter.write_str(&self.message),
        }
    }
}
