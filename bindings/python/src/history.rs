//! Converts a history to JSON values, and the messages that the guard has changed back.
//!
//! An object that a `Value` cannot hold exactly, such as `bytes`, NaN or a 30-digit integer, is
//! *opaque*: the guard sees a handle, and the caller gets the object back.

use std::borrow::Cow;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple};
use serde_json::{Map, Number, Value};

use crate::errors::create_type_error;
use crate::text::TextCodec;

/// The nesting limit of serde_json's parser. It also ends the descent into a reference cycle.
const MAX_DEPTH: usize = 128;
/// Bounds the expansion of a history that refers to the same objects many times.
const MAX_HISTORY_BYTES: usize = 256 << 20;
/// The handle of the opaque object 0. Integers from here on are opaque, so no input equals a handle.
const FIRST_HANDLE: u64 = 1 << 63;
/// Precedes the index of an opaque key. A key that starts with it is opaque too.
const KEY_HANDLE_PREFIX: char = '\0';

/// The conversion of one history.
pub struct HistoryConverter<'py> {
    py: Python<'py>,
    pub codec: TextCodec,
    messages: Vec<Bound<'py, PyAny>>,
    opaque_objects: Vec<Bound<'py, PyAny>>,
    /// The approximate size of the values.
    pub byte_count: usize,
    /// The capacity of the reused allocations beyond `byte_count`.
    pub spare_byte_count: usize,
}

impl<'py> HistoryConverter<'py> {
    pub fn new(history: &Bound<'py, PyAny>) -> PyResult<Self> {
        let is_single_value = history.is_instance_of::<PyString>()
            || history.is_instance_of::<PyBytes>()
            || history.is_instance_of::<PyDict>();
        let Some(iterator) = history.try_iter().ok().filter(|_| !is_single_value) else {
            return Err(create_type_error("messages must be a list of messages", history));
        };
        Ok(Self {
            py: history.py(),
            codec: TextCodec::default(),
            messages: iterator.collect::<PyResult<_>>()?,
            opaque_objects: Vec::new(),
            byte_count: 0,
            spare_byte_count: 0,
        })
    }

    /// Overwrites `values` with the messages. It reuses their allocations where the shapes agree,
    /// since building and dropping the maps would take longer than the view.
    pub fn write_messages(&mut self, values: &mut Vec<Value>) -> PyResult<()> {
        let messages = std::mem::take(&mut self.messages);
        self.resize_values(values, messages.len())?;
        for (index, (message, value)) in messages.iter().zip(values).enumerate() {
            self.write_value(message, value, 0).map_err(|error| self.locate_error(error, index))?;
        }
        self.messages = messages;
        Ok(())
    }

    #[cold]
    fn locate_error(&self, error: PyErr, message_index: usize) -> PyErr {
        if !error.is_instance_of::<PyValueError>(self.py) {
            return error;
        }
        PyValueError::new_err(format!("message {message_index}: {}", error.value(self.py)))
    }

    fn add_bytes(&mut self, byte_count: usize) -> PyResult<()> {
        self.byte_count = self.byte_count.saturating_add(byte_count);
        if self.byte_count > MAX_HISTORY_BYTES {
            let limit = MAX_HISTORY_BYTES >> 20;
            return Err(PyValueError::new_err(format!("the history is larger than {limit} MiB")));
        }
        Ok(())
    }

    fn resize_values(&mut self, values: &mut Vec<Value>, length: usize) -> PyResult<()> {
        self.add_bytes(length.saturating_mul(size_of::<Value>()))?;
        values.resize(length, Value::Null);
        self.spare_byte_count += (values.capacity() - length) * size_of::<Value>();
        Ok(())
    }

    #[inline]
    fn write_value(
        &mut self,
        object: &Bound<'py, PyAny>,
        target: &mut Value,
        depth: usize,
    ) -> PyResult<()> {
        if let Ok(text) = object.cast_exact::<PyString>() {
            self.write_string(text, target)
        } else if depth >= MAX_DEPTH {
            Err(PyValueError::new_err(format!(
                "contains a reference cycle, or is nested more than {MAX_DEPTH} levels deep"
            )))
        } else if let Ok(dict) = object.cast_exact::<PyDict>() {
            self.write_dict(dict, target, depth + 1)
        } else {
            self.write_other_value(object, target, depth + 1)
        }
    }

    fn write_other_value(
        &mut self,
        object: &Bound<'py, PyAny>,
        target: &mut Value,
        depth: usize,
    ) -> PyResult<()> {
        static DUMP_FIELDS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if let Some(scalar) = convert_scalar(object) {
            *target = scalar;
        } else if let Ok(text) = object.cast::<PyString>() {
            self.write_string(text, target)?;
        } else if let Ok(list) = object.cast::<PyList>() {
            self.write_tuple(&list.to_tuple(), target, depth)?;
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            self.write_tuple(tuple, target, depth)?;
        } else if let Ok(mapping) = object.cast::<PyMapping>() {
            let dict = PyDict::new(self.py);
            dict.update(mapping)?;
            self.write_dict(&dict, target, depth)?;
        } else {
            let dump_fields = DUMP_FIELDS.import(self.py, "echoguard._objects", "dump_fields")?;
            match dump_fields.call1((object,))?.cast::<PyDict>() {
                Ok(fields) => self.write_dict(fields, target, depth)?,
                Err(_) => *target = (FIRST_HANDLE + self.add_opaque_object(object) as u64).into(),
            }
        }
        Ok(())
    }

    fn add_opaque_object(&mut self, object: &Bound<'py, PyAny>) -> usize {
        self.opaque_objects.push(object.clone());
        self.opaque_objects.len() - 1
    }

    #[inline]
    fn write_string(&mut self, text: &Bound<'py, PyString>, target: &mut Value) -> PyResult<()> {
        let text = self.codec.encode_text(text)?;
        self.add_bytes(text.len())?;
        if let Value::String(string) = target {
            string.clear();
            string.push_str(&text);
            self.spare_byte_count += string.capacity() - string.len();
        } else {
            *target = Value::String(text.into_owned());
        }
        Ok(())
    }

    fn write_tuple(
        &mut self,
        tuple: &Bound<'py, PyTuple>,
        target: &mut Value,
        depth: usize,
    ) -> PyResult<()> {
        let mut values = if let Value::Array(values) = target.take() { values } else { Vec::new() };
        self.resize_values(&mut values, tuple.len())?;
        for (item, value) in tuple.iter_borrowed().zip(&mut values) {
            self.write_value(&item, value, depth)?;
        }
        *target = Value::Array(values);
        Ok(())
    }

    fn write_dict(
        &mut self,
        dict: &Bound<'py, PyDict>,
        target: &mut Value,
        depth: usize,
    ) -> PyResult<()> {
        let length = dict.len();
        self.add_bytes(length * (size_of::<Value>() + size_of::<String>()))?;
        let mut items = dict.iter();
        // The first item whose key differs, and the number of items before it.
        let (mut differing_item, mut written_count) = (None, 0);
        if let Some(fields) = target.as_object_mut().filter(|fields| fields.len() == length) {
            for ((name, field), (key, item)) in fields.iter_mut().zip(items.by_ref()) {
                let key_text = key.cast_exact::<PyString>().ok().and_then(|key| key.to_str().ok());
                if key_text != Some(name) || !is_plain_key(name) {
                    differing_item = Some((key, item));
                    break;
                }
                self.byte_count += name.len();
                self.write_value(&item, field, depth)?;
                written_count += 1;
            }
            if written_count == length {
                return Ok(());
            }
        }
        let mut fields = Map::with_capacity(length);
        if let Value::Object(previous_fields) = target.take() {
            fields.extend(previous_fields.into_iter().take(written_count));
        }
        for (key, item) in differing_item.into_iter().chain(items) {
            let mut field = Value::Null;
            self.write_value(&item, &mut field, depth)?;
            fields.insert(self.convert_key(&key)?, field);
        }
        *target = Value::Object(fields);
        Ok(())
    }

    fn convert_key(&mut self, key: &Bound<'py, PyAny>) -> PyResult<String> {
        let name = match key.cast::<PyString>().ok().and_then(|key| key.to_str().ok()) {
            Some(name) if is_plain_key(name) => name.to_owned(),
            _ => format!("{KEY_HANDLE_PREFIX}{}", self.add_opaque_object(key)),
        };
        self.add_bytes(name.len())?;
        Ok(name)
    }

    /// Converts the messages of the view of `values`. An unchanged one is the caller's own object.
    pub fn restore_messages(
        &self,
        messages: &[Cow<'_, Value>],
        values: &[Value],
    ) -> PyResult<Bound<'py, PyList>> {
        let restore_message = |message: &Cow<'_, Value>| {
            let offset =
                std::ptr::from_ref::<Value>(message).addr().wrapping_sub(values.as_ptr().addr());
            match self.messages.get(offset / size_of::<Value>()) {
                Some(original) => Ok(original.clone()),
                None => self.restore_value(message),
            }
        };
        PyList::new(self.py, messages.iter().map(restore_message).collect::<PyResult<Vec<_>>>()?)
    }

    fn restore_value(&self, value: &Value) -> PyResult<Bound<'py, PyAny>> {
        let py = self.py;
        Ok(match value {
            Value::Null => py.None().into_bound(py),
            Value::Bool(flag) => PyBool::new(py, *flag).to_owned().into_any(),
            Value::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(integer), _) => PyInt::new(py, integer).into_any(),
                (None, Some(handle)) => {
                    self.opaque_objects[(handle - FIRST_HANDLE) as usize].clone()
                }
                (None, None) => number.as_f64().into_pyobject(py)?,
            },
            Value::String(text) => self.codec.decode_text(py, text)?.into_any(),
            Value::Array(values) => {
                let items = values.iter().map(|value| self.restore_value(value));
                PyList::new(py, items.collect::<PyResult<Vec<_>>>()?)?.into_any()
            }
            Value::Object(fields) => {
                let dict = PyDict::new(py);
                for (name, field) in fields {
                    dict.set_item(self.restore_key(name), self.restore_value(field)?)?;
                }
                dict.into_any()
            }
        })
    }

    fn restore_key(&self, name: &str) -> Bound<'py, PyAny> {
        let index = name.strip_prefix(KEY_HANDLE_PREFIX).and_then(|index| index.parse().ok());
        match index.and_then(|index: usize| self.opaque_objects.get(index)) {
            Some(key) => key.clone(),
            None => PyString::new(self.py, name).into_any(),
        }
    }
}

fn is_plain_key(name: &str) -> bool {
    !name.starts_with(KEY_HANDLE_PREFIX)
}

/// Converts `None`, a `bool`, an `int` that fits 64 signed bits, or a finite `float`.
fn convert_scalar(object: &Bound<'_, PyAny>) -> Option<Value> {
    if object.is_none() {
        Some(Value::Null)
    } else if let Ok(flag) = object.cast_exact::<PyBool>() {
        Some(flag.is_true().into())
    } else if object.is_exact_instance_of::<PyInt>() {
        object.extract::<i64>().ok().map(Value::from)
    } else {
        Number::from_f64(object.cast_exact::<PyFloat>().ok()?.value()).map(Value::Number)
    }
}
