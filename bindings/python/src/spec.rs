//! Runs the spec against a Python function that answers the requests of the adapter protocol.

use std::path::PathBuf;
use std::sync::OnceLock;

use echoguard::cli::{load_corpus, load_known_failures};
use echoguard::spec::{
    Check, Hello, NoReply, Report, RuleId, Subject, TurnReply, TurnRequest, ViewReply, ViewRequest,
};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::errors::{convert_file_error, to_value_error};
use crate::guard::Guard;
use crate::options::{convert_to_object, dump_json, parse_variant};

/// A guard under test.
struct PythonSubject<'a> {
    /// Takes an operation's name and a request, and returns the reply.
    handle_request: &'a Py<PyAny>,
    /// An exception that must end the run, such as `KeyboardInterrupt`.
    interruption: &'a OnceLock<PyErr>,
}

impl PythonSubject<'_> {
    fn send_request<T: DeserializeOwned>(
        &self,
        operation: &str,
        request: &impl Serialize,
    ) -> Result<T, NoReply> {
        if self.interruption.get().is_some() {
            return Err(NoReply::NotTried(0));
        }
        let reply = Python::attach(|py| {
            self.call_handler(py, operation, request).map_err(|error| {
                let traceback = error.traceback(py).and_then(|traceback| traceback.format().ok());
                let message = format!("{}{error}", traceback.unwrap_or_default());
                if !error.is_instance_of::<PyException>(py) {
                    let _ = self.interruption.set(error);
                }
                NoReply::Broken(message)
            })
        })?;
        if let Some(message) = reply["error"].as_str() {
            return Err(NoReply::Refused(message.to_owned()));
        }
        serde_path_to_error::deserialize(reply)
            .map_err(|error| NoReply::Broken(format!("the result has an invalid field: {error}")))
    }

    fn call_handler(
        &self,
        py: Python<'_>,
        operation: &str,
        request: &impl Serialize,
    ) -> PyResult<Value> {
        let reply =
            self.handle_request.bind(py).call1((operation, convert_to_object(py, request)?))?;
        serde_json::from_str(dump_json(&reply)?.to_str()?).map_err(to_value_error)
    }
}

impl Subject for PythonSubject<'_> {
    fn hello(&mut self) -> Result<Hello, NoReply> {
        self.send_request("hello", &json!({}))
    }

    fn turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
        self.send_request("turn", request)
    }

    fn view(&mut self, request: &ViewRequest) -> Result<ViewReply, NoReply> {
        self.send_request("view", request)
    }
}

/// Returns the ids of the rules and laws that apply to a guard, in the order of the manual.
#[pyfunction]
pub fn list_rules() -> Vec<&'static str> {
    RuleId::iter_all().filter(|rule| rule.get_area() != "audit").map(RuleId::get_name).collect()
}

/// Runs the spec on the calling thread, with the profile of `reference`.
#[pyfunction]
#[pyo3(signature = (handle_request, reference, *, corpus, known, level, generate, seed))]
pub fn run_check<'py>(
    handle_request: &Bound<'py, PyAny>,
    reference: &Guard,
    corpus: Vec<PathBuf>,
    known: Option<PathBuf>,
    level: Option<&str>,
    generate: Option<usize>,
    seed: Option<u64>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut check = Check::new(&reference.guard, load_corpus(&corpus).map_err(convert_file_error)?);
    if let Some(path) = known {
        check.known = load_known_failures(&path).map_err(convert_file_error)?;
    }
    check.selection.level = level.map(|name| parse_variant("level", name)).transpose()?;
    check.generate = generate.unwrap_or(check.generate);
    check.seed = seed.unwrap_or(check.seed);

    let py = handle_request.py();
    let (handle_request, interruption) = (handle_request.as_unbound(), OnceLock::new());
    let create_subject = || PythonSubject { handle_request, interruption: &interruption };
    let result = py.detach(|| check.run(create_subject, || ()));
    match interruption.into_inner() {
        Some(error) => Err(error),
        None => convert_to_object(py, &summarise_report(&result.map_err(to_value_error)?)),
    }
}

/// The JSON report, with each failure as the text that the terminal report has for it.
fn summarise_report(report: &Report) -> Value {
    let mut summary = report.to_json();
    let failures = report.failures.iter();
    summary["failures"] = failures
        .map(|failure| json!({"rule": failure.rule, "text": failure.to_string()}))
        .collect();
    summary["empty"] = report.is_empty().into();
    summary
}
