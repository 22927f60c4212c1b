//! Writes markers as raw JSON text while serializing, which needs no buffer for the output.

use std::borrow::Borrow;

use serde::ser::{Error, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::markers::get_marker_literal;

/// Serializes a value with each marker replaced by its literal.
pub struct ExactValue<'a>(pub &'a Value);

impl Serialize for ExactValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Some(literal) = get_marker_literal(self.0) {
            let raw_value: &RawValue = serde_json::from_str(literal).map_err(S::Error::custom)?;
            return raw_value.serialize(serializer);
        }
        match self.0 {
            Value::Array(elements) => serialize_values(elements, serializer),
            Value::Object(fields) => {
                serializer.collect_map(fields.iter().map(|(key, field)| (key, Self(field))))
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

/// Serializes `values` as an array of [`ExactValue`]s.
pub fn serialize_values<S: Serializer>(
    values: &[impl Borrow<Value>],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().map(|value| ExactValue(value.borrow())))
}
