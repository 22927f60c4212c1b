//! The class `Guard`, and the crate's free functions.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use echoguard::{Capability, Chat, Profile, Summary, ViewOptions};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList, PyMapping, PyString};
use serde_json::Value;

use crate::errors::{convert_file_error, create_type_error, to_value_error};
use crate::history::HistoryConverter;
use crate::options::{convert_to_object, dump_json, parse_options};
use crate::text::TextCodec;
use crate::turn::Turn;
use crate::view::{Grant, View};

/// Up to this size, a history's values are kept for reuse, and its view does not release the GIL,
/// which could take longer to reacquire than the view takes.
const MAX_SMALL_HISTORY_BYTES: usize = 1 << 20;

/// A compiled profile. Create one and share it between requests and threads.
#[pyclass(module = "echoguard", frozen)]
pub struct Guard {
    pub guard: echoguard::Guard,
    /// The values of the previous history, whose allocations the next conversion overwrites.
    reusable_values: Mutex<Vec<Value>>,
}

impl From<echoguard::Guard> for Guard {
    fn from(guard: echoguard::Guard) -> Self {
        Self { guard, reusable_values: Mutex::default() }
    }
}

impl Guard {
    fn swap_values(&self, values: Vec<Value>) -> Vec<Value> {
        let mut stored = self.reusable_values.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::replace(&mut stored, values)
    }

    /// Converts `messages` and `options`, and calls `operation` with them.
    fn apply_to_history<'py, T>(
        &self,
        messages: &Bound<'py, PyAny>,
        options: Option<&Bound<'py, PyDict>>,
        operation: impl FnOnce(&HistoryConverter<'py>, &[Value], &ViewOptions) -> PyResult<T>,
    ) -> PyResult<T> {
        let mut converter = HistoryConverter::new(messages)?;
        let options = match options {
            Some(options) => parse_view_options(options, &mut converter.codec)?,
            None => ViewOptions::default(),
        };
        let mut values = self.swap_values(Vec::new());
        converter.write_messages(&mut values)?;
        let result = operation(&converter, &values, &options);
        if converter.byte_count + converter.spare_byte_count <= MAX_SMALL_HISTORY_BYTES {
            self.swap_values(values);
        }
        result
    }
}

fn parse_view_options(options: &Bound<'_, PyDict>, codec: &mut TextCodec) -> PyResult<ViewOptions> {
    // `ViewOptions` ignores unknown fields, but a misspelt option must not be silently off.
    let defaults = serde_json::to_value(ViewOptions::default()).map_err(to_value_error)?;
    if let Some(key) = options.keys().iter().find(|key| defaults.get(key.to_string()).is_none()) {
        return Err(PyTypeError::new_err(format!("unexpected keyword argument '{key}'")));
    }
    parse_options(options, codec)
}

fn load_profile(profile: &Bound<'_, PyAny>) -> PyResult<Profile> {
    if profile.cast::<PyMapping>().is_ok() {
        return Profile::from_json(dump_json(profile)?.to_str()?)
            .map_err(|error| to_value_error(format_args!("profile: {error}")));
    }
    let Ok(path) = profile.extract::<PathBuf>() else {
        return Err(create_type_error("profile must be a path, a dict or None", profile));
    };
    echoguard::cli::load_profile(&path).map_err(convert_file_error)
}

#[pymethods]
impl Guard {
    #[new]
    #[pyo3(signature = (profile = None, *, enabled = true, include_observations = false))]
    fn new(
        profile: Option<&Bound<'_, PyAny>>,
        enabled: bool,
        include_observations: bool,
    ) -> PyResult<Self> {
        let guard =
            echoguard::Guard::new(profile.map(load_profile).transpose()?.unwrap_or_default());
        Ok(guard.enabled(enabled).include_observations(include_observations).into())
    }

    /// Returns a guard that shares this one's compiled profile and differs in the given options.
    #[pyo3(signature = (*, enabled = None, include_observations = None))]
    fn with_options(&self, enabled: Option<bool>, include_observations: Option<bool>) -> Self {
        let guard = self.guard.clone().enabled(enabled.unwrap_or(self.guard.is_enabled()));
        match include_observations {
            Some(includes_observations) => guard.include_observations(includes_observations).into(),
            None => guard.into(),
        }
    }

    #[getter]
    fn is_enabled(&self) -> bool {
        self.guard.is_enabled()
    }

    #[classattr]
    fn capabilities(py: Python<'_>) -> PyResult<Py<PyAny>> {
        let names = convert_to_object(py, &Capability::ALL.as_slice())?;
        Ok(names.cast::<PyList>()?.to_tuple().into_any().unbind())
    }

    /// Returns the copy of `messages` to send to the model.
    #[pyo3(signature = (messages, **options))]
    fn view<'py>(
        &self,
        messages: &Bound<'py, PyAny>,
        options: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<View> {
        self.apply_to_history(messages, options, |converter, values, options| {
            let compute_view = || self.guard.view(values, options);
            let is_small = converter.byte_count <= MAX_SMALL_HISTORY_BYTES;
            let view = if is_small { compute_view() } else { messages.py().detach(compute_view) };
            let view = view.map_err(to_value_error)?;
            let sent_messages = converter.restore_messages(&view.messages, values)?;
            Ok(View::new(&self.guard, view, sent_messages.unbind()))
        })
    }

    /// Returns the grant for the turn that answers `messages`: by index if `quote` is given, else by
    /// wording.
    #[pyo3(signature = (messages, quote = None))]
    fn grant<'py>(
        &self,
        messages: &Bound<'py, PyAny>,
        quote: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Grant> {
        let options = PyDict::new(messages.py());
        options.set_item("quote", quote)?;
        self.apply_to_history(messages, quote.and(Some(&options)), |_, values, options| {
            self.guard.grant(values, options.quote.as_deref()).map(Grant).map_err(to_value_error)
        })
    }

    /// Starts a turn without a view.
    #[pyo3(signature = (grant = None, reasoning = None))]
    fn turn(&self, grant: Option<&Grant>, reasoning: Option<&str>) -> PyResult<Turn> {
        Turn::new(&self.guard, grant.map_or(&Default::default(), |grant| &grant.0), reasoning)
    }

    /// Filters a whole reply, as a turn without a grant that ends with "stop".
    fn filter<'py>(&self, reply: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyString>> {
        let mut codec = TextCodec::default();
        let shown = self.guard.filter(&codec.encode_text(reply)?);
        codec.decode_text(reply.py(), &shown)
    }

    /// Counts the labels and comments of `text`.
    fn count_labels<'py>(&self, text: &Bound<'py, PyString>) -> PyResult<Bound<'py, PyAny>> {
        let counts = self.guard.count_labels(&TextCodec::default().encode_text(text)?);
        convert_to_object(text.py(), &counts)
    }

    fn __repr__(&self) -> String {
        let state = if self.guard.is_enabled() { "" } else { " disabled" };
        format!("<Guard profile={:?}{state}>", self.guard.get_profile().get_name())
    }
}

/// Returns the `summary` option that a new chat of `owner` inherits from an earlier chat. A missing
/// chat, another owner's and an empty summary all give `None`.
#[pyfunction]
#[pyo3(signature = (owner, *, earlier_owner, earlier_summary))]
pub fn inherit_summary<'py>(
    py: Python<'py>,
    owner: &str,
    earlier_owner: Option<&str>,
    earlier_summary: Option<&str>,
) -> PyResult<Bound<'py, PyAny>> {
    let earlier =
        earlier_owner.zip(earlier_summary).map(|(owner, summary)| Chat { owner, summary });
    convert_to_object(py, &Summary::inherit(owner, earlier))
}

/// Returns whether `text`, a summary or a caption, echoes a prompt's separator.
#[pyfunction]
pub fn is_separator_echo(text: &Bound<'_, PyString>) -> PyResult<bool> {
    Ok(echoguard::is_separator_echo(&TextCodec::default().encode_text(text)?))
}
