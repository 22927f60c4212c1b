//! Extracts delivery receipts from the output of a tool.

use serde_json::{Deserializer, Value};

use crate::audit::vocabulary::ReceiptFields;
use crate::files::numbers;
use crate::wire::has_value;

/// The receipt of a successful delivery.
pub(super) struct Receipt<'a> {
    pub keys: Vec<DeliveryKey<'a>>,
}

/// A receipt field that identifies the delivered file, such as its hash.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct DeliveryKey<'a> {
    field_name: &'a str,
    value: String,
}

/// Returns the receipts of all successful deliveries in `output`.
pub(super) fn parse_receipts<'a>(output: &str, fields: &'a ReceiptFields) -> Vec<Receipt<'a>> {
    // Applications write log lines before and after the JSON.
    let from_first_brace = &output[output.find('{').unwrap_or(0)..];
    let values = parse_leading_json(output.trim_start())
        .or_else(|| parse_leading_json(from_first_brace))
        .unwrap_or_else(|| output.split('}').map(|text| scan_fields(text, fields)).collect());
    let mut receipts = Vec::new();
    for value in &values {
        collect_receipts(value, fields, &mut receipts);
    }
    receipts
}

/// Parses JSON values up to the first syntax error. Returns `None` unless the first value is an
/// object or an array.
fn parse_leading_json(text: &str) -> Option<Vec<Value>> {
    if !text.starts_with(['{', '[']) {
        return None;
    }
    let values: Vec<Value> = Deserializer::from_str(&numbers::mark_numbers(text))
        .into_iter()
        .map_while(Result::ok)
        .collect();
    (!values.is_empty()).then_some(values)
}

/// Searches `value` recursively, including JSON that is encoded in strings.
fn collect_receipts<'a>(value: &Value, fields: &'a ReceiptFields, receipts: &mut Vec<Receipt<'a>>) {
    match value {
        Value::Object(_) if has_value(&value[&fields.error]) => {}
        Value::Object(_) if has_value(&value[&fields.id]) => {
            let field_names = fields.keys.iter().filter(|name| has_value(&value[name]));
            let keys = field_names
                .map(|field_name| DeliveryKey { field_name, value: value[field_name].to_string() });
            receipts.push(Receipt { keys: keys.collect() });
        }
        Value::Object(children) => {
            children.values().for_each(|child| collect_receipts(child, fields, receipts));
        }
        Value::Array(children) => {
            children.iter().for_each(|child| collect_receipts(child, fields, receipts));
        }
        Value::String(text) if text.starts_with(['{', '[']) => {
            receipts.extend(parse_receipts(text, fields));
        }
        _ => {}
    }
}

/// Builds an object from the receipt fields in `text` that is not valid JSON: a Python dict,
/// `key=value` pairs or truncated JSON.
fn scan_fields(text: &str, fields: &ReceiptFields) -> Value {
    let names = [&fields.id, &fields.error].into_iter().chain(&fields.keys);
    names.filter_map(|name| Some((name.as_str(), scan_field_value(text, name)?))).collect()
}

fn scan_field_value<'a>(text: &'a str, field_name: &str) -> Option<&'a str> {
    const PADDING: [char; 4] = ['"', '\'', '\\', ' '];
    let after_name = text.split_once(field_name)?.1.trim_start_matches(PADDING);
    let after_separator = after_name.strip_prefix([':', '=', '：'])?.trim_start_matches(PADDING);
    let ends_value = |character: char| character.is_whitespace() || "\"'\\,，".contains(character);
    after_separator.split(ends_value).next()
}
