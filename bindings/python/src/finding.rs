//! The class `Finding`.

use pyo3::prelude::*;

use crate::options::convert_to_object;

/// One change or observation. It never contains chat text.
#[pyclass(module = "echoguard", frozen, eq)]
#[derive(PartialEq)]
pub struct Finding(echoguard::Finding);

pub fn convert_findings(findings: &[echoguard::Finding]) -> Vec<Finding> {
    findings.iter().cloned().map(Finding).collect()
}

#[pymethods]
impl Finding {
    #[getter]
    fn get_rule(&self) -> String {
        self.0.rule.to_string()
    }

    #[getter]
    fn get_message(&self) -> Option<usize> {
        self.0.message
    }

    #[getter]
    fn get_span(&self) -> (usize, usize) {
        self.0.span.into()
    }

    #[getter]
    fn get_name(&self) -> Option<&str> {
        self.0.name.as_deref()
    }

    /// Returns the finding as the adapter protocol has it, for a JSON log.
    fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        convert_to_object(py, &self.0)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("Finding({})", self.to_dict(py)?))
    }
}
