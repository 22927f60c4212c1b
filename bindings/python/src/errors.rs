//! Converts errors to Python's built-in exceptions.

use std::error::Error;
use std::fmt::Display;
use std::io;

use echoguard::{FileError, ReadError};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

pub fn to_value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// A subclass of `OSError` if the file could not be read, and `ValueError` if its content is invalid.
pub fn convert_file_error(error: FileError) -> PyErr {
    let io_error = error.source().and_then(|cause| match cause.downcast_ref() {
        Some(ReadError::Io(io_error)) => Some(io_error),
        _ => cause.downcast_ref::<io::Error>(),
    });
    match io_error {
        Some(io_error) => io::Error::new(io_error.kind(), error.to_string()).into(),
        None => to_value_error(error),
    }
}

/// A `TypeError` that states `requirement` and the type of `actual`.
#[cold]
pub fn create_type_error(requirement: &str, actual: &Bound<'_, PyAny>) -> PyErr {
    match actual.get_type().name() {
        Ok(name) => PyTypeError::new_err(format!("{requirement}, not {name}")),
        Err(error) => error,
    }
}
