//! The classes `Turn` and `Outcome`.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::errors::create_type_error;
use crate::finding::{Finding, convert_findings};
use crate::options::{convert_to_object, parse_variant};
use crate::text::TextCodec;

/// The result of a turn.
#[pyclass(module = "echoguard", frozen)]
pub struct Outcome {
    outcome: echoguard::Outcome,
    codec: TextCodec,
}

#[pymethods]
impl Outcome {
    #[getter]
    fn get_released<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        self.codec.decode_text(py, &self.outcome.released)
    }

    #[getter]
    fn get_saved<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyString>>> {
        self.outcome.saved.iter().map(|text| self.codec.decode_text(py, text)).collect()
    }

    #[getter]
    fn get_status<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert_to_object(py, &self.outcome.status)
    }

    #[getter]
    fn get_findings(&self) -> Vec<Finding> {
        convert_findings(&self.outcome.findings)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        let (status, finding_count) = (self.get_status(py)?, self.outcome.findings.len());
        Ok(format!("<Outcome status={status} findings={finding_count}>"))
    }
}

/// Filters one reply as it arrives, and collects the text to save.
#[pyclass(module = "echoguard")]
pub struct Turn {
    /// `None` after `finish`.
    turn: Option<echoguard::Turn>,
    codec: TextCodec,
    #[pyo3(get)]
    outcome: Option<Py<Outcome>>,
}

#[cold]
fn create_finished_error() -> PyErr {
    PyRuntimeError::new_err("the turn is finished; read turn.outcome, or start a new turn")
}

impl Turn {
    pub fn new(
        guard: &echoguard::Guard,
        grant: &echoguard::Grant,
        reasoning: Option<&str>,
    ) -> PyResult<Self> {
        let reasoning = reasoning.map(|name| parse_variant("reasoning", name)).transpose()?;
        let turn = guard.turn(grant, reasoning.unwrap_or_default());
        Ok(Self { turn: Some(turn), codec: TextCodec::default(), outcome: None })
    }
}

#[pymethods]
impl Turn {
    /// Consumes `chunk` and returns the text to show now.
    #[pyo3(signature = (chunk, /))]
    fn push<'py>(&mut self, chunk: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
        let turn = self.turn.as_mut().ok_or_else(create_finished_error)?;
        let exact_text = chunk.cast_exact::<PyString>().ok();
        let Some(text) = exact_text.or_else(|| chunk.cast().ok()) else {
            return Err(create_type_error("chunk must be a str", chunk));
        };
        let input = self.codec.encode_text(text)?;
        let released = turn.push(&input);
        match exact_text {
            // Most chunks pass unchanged, and then need no new object.
            Some(text) if std::ptr::eq(released, &*input) || released == input => Ok(text.clone()),
            _ => self.codec.decode_text(chunk.py(), released),
        }
    }

    /// Ends the round at a tool call, and returns the text that this releases.
    fn tool<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        let released = self.turn.as_mut().ok_or_else(create_finished_error)?.tool();
        self.codec.decode_text(py, &released)
    }

    /// Discards the current round, both held and shown. Earlier rounds and the grant remain.
    fn retry(&mut self) -> PyResult<()> {
        self.turn.as_mut().ok_or_else(create_finished_error)?.retry();
        Ok(())
    }

    /// Ends the turn.
    #[pyo3(signature = (ending = "stop"))]
    fn finish(&mut self, py: Python<'_>, ending: &str) -> PyResult<Py<Outcome>> {
        let ending = parse_variant("ending", ending)?;
        let outcome = self.turn.take().ok_or_else(create_finished_error)?.finish(ending);
        let outcome = Py::new(py, Outcome { outcome, codec: self.codec })?;
        Ok(self.outcome.insert(outcome).clone_ref(py))
    }

    /// Yields the text to show for a sync or async iterable of chunks, and finishes the turn.
    fn filter_stream<'py>(
        this: &Bound<'py, Self>,
        chunks: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        if this.try_borrow()?.turn.is_none() {
            return Err(create_finished_error());
        }
        this.py().import("echoguard._streams")?.call_method1("filter_stream", (this, chunks))
    }

    #[getter]
    fn should_cancel(&self) -> bool {
        self.turn.as_ref().is_some_and(echoguard::Turn::should_cancel)
    }

    #[getter]
    fn is_stopped(&self) -> bool {
        self.turn.as_ref().is_some_and(echoguard::Turn::is_stopped)
    }
}
