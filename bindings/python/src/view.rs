//! The classes `View` and `Grant`.

use pyo3::prelude::*;
use pyo3::types::PyList;
use pyo3::{PyTraverseError, PyVisit};

use crate::finding::{Finding, convert_findings};
use crate::turn::Turn;

/// The messages that a turn may quote.
#[pyclass(module = "echoguard", frozen)]
pub struct Grant(pub echoguard::Grant);

#[pymethods]
impl Grant {
    #[getter]
    fn get_messages(&self) -> &[usize] {
        self.0.get_messages()
    }

    #[getter]
    fn get_allowance(&self) -> usize {
        self.0.get_allowance()
    }

    #[getter]
    fn get_picker_request(&self) -> Option<usize> {
        self.0.get_picker_request()
    }
}

/// The copy of a history to send.
#[pyclass(module = "echoguard", frozen)]
pub struct View {
    #[pyo3(get)]
    messages: Py<PyList>,
    #[pyo3(get)]
    dropped_rounds: usize,
    #[pyo3(get)]
    summarised_rounds: usize,
    #[pyo3(get)]
    checkpoint_due: bool,
    findings: Vec<echoguard::Finding>,
    guard: echoguard::Guard,
    grant: echoguard::Grant,
}

impl View {
    pub fn new(guard: &echoguard::Guard, view: echoguard::View<'_>, messages: Py<PyList>) -> Self {
        Self {
            messages,
            dropped_rounds: view.dropped_rounds,
            summarised_rounds: view.summarised_rounds,
            checkpoint_due: view.checkpoint_due,
            guard: guard.clone(),
            grant: view.get_grant().clone(),
            findings: view.findings,
        }
    }
}

#[pymethods]
impl View {
    #[getter]
    fn get_granted(&self) -> &[usize] {
        self.grant.get_messages()
    }

    #[getter]
    fn get_findings(&self) -> Vec<Finding> {
        convert_findings(&self.findings)
    }

    /// Starts the turn that answers this request, with the grant that the view applied.
    #[pyo3(signature = (reasoning = None))]
    fn start_turn(&self, reasoning: Option<&str>) -> PyResult<Turn> {
        Turn::new(&self.guard, &self.grant, reasoning)
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        format!("<View messages={} findings={}>", self.messages.bind(py).len(), self.findings.len())
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.messages)
    }
}
