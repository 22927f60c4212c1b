//! Converts options and names with the crate's own serde definitions, so that none is listed twice.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::{self, StrDeserializer};

use crate::errors::to_value_error;
use crate::text::TextCodec;

/// Returns `object` as JSON text.
pub fn dump_json<'py>(object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let function = FUNCTION.import(object.py(), "echoguard._objects", "dump_json")?;
    Ok(function.call1((object,))?.cast_into()?)
}

/// Converts a dictionary of options. An error names the option.
pub fn parse_options<T: DeserializeOwned>(
    options: &Bound<'_, PyAny>,
    codec: &mut TextCodec,
) -> PyResult<T> {
    let json = dump_json(options)?;
    // An error from a `Value` has no position, which would refer to text that the caller never saw.
    let value: serde_json::Value =
        serde_json::from_str(&codec.encode_text(&json)?).map_err(to_value_error)?;
    serde_path_to_error::deserialize(value).map_err(to_value_error)
}

/// Converts the value `name` of `parameter` to the variant of an enum.
pub fn parse_variant<T: DeserializeOwned>(parameter: &str, name: &str) -> PyResult<T> {
    T::deserialize(StrDeserializer::<value::Error>::new(name))
        .map_err(|error| to_value_error(format_args!("{parameter}: {error}")))
}

/// Converts `value` to the objects that `json.loads` gives for it.
pub fn convert_to_object<'py>(
    py: Python<'py>,
    value: &impl Serialize,
) -> PyResult<Bound<'py, PyAny>> {
    static FUNCTION: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let json = serde_json::to_string(value).map_err(to_value_error)?;
    FUNCTION.import(py, "json", "loads")?.call1((json,))
}
