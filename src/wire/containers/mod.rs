//! Documents that contain many records. Each module recognises one format.

mod chatgpt;
mod otlp;
mod record_list;
pub mod sillytavern;

use serde_json::Value;

/// The records in a container.
pub enum Entries {
    /// A JSON pointer to an array of records in the document.
    InPlace(&'static str),
    /// Records that were converted from the container's own representation.
    Converted(Vec<Value>),
}

/// Returns the records in `document`, or `None` if it is not a container.
pub fn find_entries(document: &Value) -> Option<Entries> {
    let converted =
        otlp::convert_export(document).or_else(|| chatgpt::convert_conversation(document));
    converted
        .map(Entries::Converted)
        .or_else(|| record_list::locate_records(document).map(Entries::InPlace))
}
