//! Removes `dialog_source`.

use serde_json::Value;

use crate::guard::message::providers::langchain::get_fields_mut;

/// Removes `dialog_source`, and `additional_kwargs` if that leaves it empty.
pub fn remove_source(message: &mut Value) {
    fn remove_from_fields(fields: &mut Value) {
        let Some(fields) = fields.as_object_mut() else { return };
        fields.shift_remove("dialog_source");
        let kwargs = fields.get_mut("additional_kwargs").and_then(Value::as_object_mut);
        if kwargs.is_some_and(|kwargs| {
            kwargs.shift_remove("dialog_source").is_some() && kwargs.is_empty()
        }) {
            fields.shift_remove("additional_kwargs");
        }
    }
    remove_from_fields(message);
    remove_from_fields(get_fields_mut(message));
}
