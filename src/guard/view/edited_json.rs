//! Prints an edited value with the original text of its unchanged parts, since a [`Value`] rounds numbers.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, VecDeque};

use serde_json::Value;
use serde_json::value::RawValue;

/// Appends `edited` to `output`. `original` is the parsed form of `raw`.
pub fn write_edited_value(raw: &str, original: &Value, edited: &Value, output: &mut String) {
    match (original, edited) {
        _ if original == edited => output.push_str(raw),
        (Value::Object(original_fields), Value::Object(fields)) => {
            let raw_fields: HashMap<String, &RawValue> =
                serde_json::from_str(raw).unwrap_or_default();
            write_list(['{', '}'], fields, output, |(key, field), output| {
                output.push_str(&format!("{}:", Value::from(key.as_str())));
                match raw_fields.get(key).zip(original_fields.get(key)) {
                    Some((raw, original)) => write_edited_value(raw.get(), original, field, output),
                    None => output.push_str(&field.to_string()),
                }
            });
        }
        (Value::Array(originals), Value::Array(elements)) => {
            let raw_elements: Vec<&RawValue> = serde_json::from_str(raw).unwrap_or_default();
            let sources = raw_elements.into_iter().zip(originals);
            if originals.len() == elements.len() {
                write_list(
                    ['[', ']'],
                    sources.zip(elements),
                    output,
                    |(source, element), output| {
                        write_edited_value(source.0.get(), source.1, element, output)
                    },
                );
                return;
            }
            // Elements were removed, so those that are unchanged are found by their value.
            let mut raws_by_value: HashMap<&Value, VecDeque<&RawValue>> = HashMap::new();
            sources.for_each(|(raw, value)| raws_by_value.entry(value).or_default().push_back(raw));
            write_list(['[', ']'], elements, output, |element, output| {
                match raws_by_value.get_mut(element).and_then(VecDeque::pop_front) {
                    Some(raw) => output.push_str(raw.get()),
                    None => output.push_str(&element.to_string()),
                }
            });
        }
        _ => output.push_str(&edited.to_string()),
    }
}

/// Appends the object `raw` to `output`, with its field `key` taken from `edited`.
pub fn write_edited_field(raw: &str, key: &str, edited: &Value, output: &mut String) {
    let fields: BTreeMap<Cow<'_, str>, &RawValue> = serde_json::from_str(raw).unwrap_or_default();
    let Some(field) = fields.get(key).map(|field| field.get()) else {
        return output.push_str(&edited.to_string());
    };
    let start = field.as_ptr().addr() - raw.as_ptr().addr();
    output.extend([&raw[..start], &edited[key].to_string(), &raw[start + field.len()..]]);
}

fn write_list<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    output: &mut String,
    mut write_item: impl FnMut(T, &mut String),
) {
    output.push(open);
    for (index, item) in items.into_iter().enumerate() {
        output.extend((index > 0).then_some(','));
        write_item(item, output);
    }
    output.push(close);
}
