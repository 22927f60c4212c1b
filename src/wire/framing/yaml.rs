//! Converts the YAML of a VCR cassette to JSON and back.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value, json};

use super::binary::BASE64_KEY;
use crate::files::ParseError;
use crate::wire::error::FormatError;

/// Parses `text`. A `!!binary` scalar becomes an object with [`BASE64_KEY`].
pub fn parse_yaml(text: &str) -> Result<Value, ParseError<FormatError>> {
    // The default limits reject large cassettes. These still bound the expansion of aliases.
    let max_count = text.len().saturating_mul(4).max(1 << 20);
    let options = serde_saphyr::options! {
        budget: serde_saphyr::budget! {
            max_events: max_count,
            max_nodes: max_count,
            max_total_scalar_bytes: max_count,
        },
        preserve_binary_in_enums_and_flatten: true,
        strict_booleans: true,
        with_snippet: false,
    };
    match serde_saphyr::from_str_with_options(text, options) {
        Ok(BufferedDocument::Root(YamlValue(value))) => Ok(value),
        Err(error) => Err(ParseError {
            line: error.location().and_then(|location| location.line().try_into().ok()),
            cause: FormatError::InvalidYaml(error.to_string()),
        }),
    }
}

/// Serializes `document`, a result of [`parse_yaml`] without binary scalars.
pub fn format_yaml(document: &Value) -> std::io::Result<String> {
    serde_saphyr::to_string(document).map_err(std::io::Error::other)
}

/// The parser passes a binary scalar as bytes only if serde buffers it, as for an untagged enum.
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum BufferedDocument {
    Root(YamlValue),
}

/// Deserializes like a `Value`, which does not accept bytes.
struct YamlValue(Value);

impl<'de> Deserialize<'de> for YamlValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor).map(Self)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(json!({ BASE64_KEY: BASE64_STANDARD.encode(bytes) }))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut elements = Vec::new();
        while let Some(YamlValue(element)) = sequence.next_element()? {
            elements.push(element);
        }
        Ok(elements.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some((YamlValue(key), YamlValue(field))) = map.next_entry()? {
            fields.insert(key.as_str().map_or_else(|| key.to_string(), str::to_owned), field);
        }
        Ok(fields.into())
    }
}
