//! OpenTelemetry's OTLP/JSON exports of spans and log records.

use serde_json::{Map, Value};

use crate::wire::json::{get_elements, get_str, iter_fields};

/// The keys of the three nested arrays of a trace export and of a log export.
const EXPORT_KEYS: [[&str; 3]; 2] =
    [["resourceSpans", "scopeSpans", "spans"], ["resourceLogs", "scopeLogs", "logRecords"]];
const TIME_KEYS: [&str; 2] = ["startTimeUnixNano", "timeUnixNano"];

/// Converts each span, span event and log record of `export` to an object of its attributes.
pub fn convert_export(export: &Value) -> Option<Vec<Value>> {
    let [resources_key, scopes_key, items_key] =
        EXPORT_KEYS.into_iter().find(|[key, ..]| export[key].is_array())?;
    let scopes = get_elements(&export[resources_key])
        .iter()
        .flat_map(|resource| get_elements(&resource[scopes_key]));
    let items = scopes.flat_map(|scope| get_elements(&scope[items_key]));
    Some(
        items
            .flat_map(|item| [item].into_iter().chain(get_elements(&item["events"])))
            .map(convert_item)
            .collect(),
    )
}

fn convert_item(item: &Value) -> Value {
    let mut fields = convert_attributes(&item["attributes"]);
    fields.extend(item.get("body").map(|body| ("body".to_owned(), convert_any_value(body))));
    fields
        .extend(TIME_KEYS.iter().filter_map(|&key| Some((key.to_owned(), item.get(key)?.clone()))));
    fields.into()
}

fn convert_attributes(attributes: &Value) -> Map<String, Value> {
    let attributes = get_elements(attributes).iter();
    attributes
        .map(|pair| (get_str(&pair["key"]).to_owned(), convert_any_value(&pair["value"])))
        .collect()
}

/// Converts an `AnyValue`, an object whose only key names the type of its value.
fn convert_any_value(any_value: &Value) -> Value {
    match iter_fields(any_value).next() {
        Some(("arrayValue", array)) => {
            get_elements(&array["values"]).iter().map(convert_any_value).collect()
        }
        Some(("kvlistValue", list)) => convert_attributes(&list["values"]).into(),
        Some((_, scalar)) => scalar.clone(),
        None => Value::Null,
    }
}
