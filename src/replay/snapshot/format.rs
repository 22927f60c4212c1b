//! Version 1 of the snapshot format, which `docs/replay.md` specifies.
//!
//! Each line of a text is written as a JSON string, so no text can imitate the structure, and the
//! file has no significant blank line, line ending or trailing whitespace. Snapshots are compared
//! as text, so any change to this output needs a new [`FORMAT_VERSION`].

use serde_json::{Map, Value};

use crate::files::numbers;
use crate::wire::Execution;
use crate::wire::log_files::SNAPSHOT_SIGNATURE;

const FORMAT_VERSION: &str = "1";
const RECORDING_PREFIX: &str = "recording: ";
/// A longer base64 `data:` URL is replaced by its length and checksum.
const MAX_DATA_URL_BYTES: usize = 256;

/// Why the header of a snapshot cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error("not an echoguard snapshot, so it is not replaced; move or delete it")]
    MissingSignature,
    #[error(
        "the snapshot has format {0:?}, but this echoguard reads format {FORMAT_VERSION}; upgrade echoguard"
    )]
    UnsupportedVersion(String),
}

/// The guard's output for one choice.
pub struct ChoiceSnapshot {
    pub choice_index: u64,
    pub execution: Execution,
    pub shown_text: String,
    /// The messages of the next request.
    pub next_messages: Vec<Value>,
}

/// Accumulates the sections of one recording's snapshot.
#[derive(Default)]
pub struct SnapshotBuilder {
    sections: String,
}

impl SnapshotBuilder {
    /// Appends the section for `choice`, which belongs to the record at `record_index`.
    pub fn add_choice(&mut self, record_index: usize, choice: ChoiceSnapshot) {
        let ChoiceSnapshot { choice_index, execution, shown_text, next_messages } = choice;
        self.sections += &format!("\nrecord {record_index}, choice {choice_index}: {execution}\n");
        self.sections += "shown:\n";
        self.sections += &format_text(&shown_text, 1);
        self.sections += "next request:\n";
        for message in next_messages {
            self.add_message(message);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    /// Returns the content of the file. `recording` is relative to the snapshot directory.
    pub(super) fn build_text(&self, recording: &str) -> String {
        let recording = format_json(recording.into());
        format!("{SNAPSHOT_SIGNATURE}{FORMAT_VERSION}\n{RECORDING_PREFIX}{recording}\n")
            + &self.sections
    }

    fn add_message(&mut self, mut message: Value) {
        let is_word =
            |role: &str| !role.is_empty() && role.bytes().all(|byte| byte.is_ascii_alphabetic());
        let role = take_field(&mut message, "role", |role| role.as_str().is_some_and(is_word));
        let content = take_field(&mut message, "content", |content| {
            content.is_string() || content.as_array().is_some_and(|parts| !parts.is_empty())
        });
        self.add_heading(role.as_str().unwrap_or("(other)"), message, 1);
        match content {
            Value::String(text) => self.sections += &format_text(&text, 2),
            Value::Array(parts) => parts.into_iter().for_each(|part| self.add_part(part)),
            _ => {}
        }
    }

    fn add_part(&mut self, mut part: Value) {
        let text = take_field(&mut part, "text", Value::is_string);
        self.add_heading("part", part, 2);
        if let Value::String(text) = text {
            self.sections += &format_text(&text, 3);
        }
    }

    /// Appends `label`, followed by the remaining `fields` unless there are none.
    fn add_heading(&mut self, label: &str, mut fields: Value, depth: usize) {
        self.sections += &format!("{}{label}:", "  ".repeat(depth));
        if !fields.as_object().is_some_and(Map::is_empty) {
            fields.sort_all_objects();
            abbreviate_data_urls(&mut fields);
            self.sections += &format!(" {}", format_json(fields));
        }
        self.sections.push('\n');
    }
}

/// Removes and returns the field `key` of `object` if it satisfies `predicate`. Returns null otherwise.
fn take_field(object: &mut Value, key: &str, predicate: impl Fn(&Value) -> bool) -> Value {
    let fields = object.as_object_mut().filter(|fields| fields.get(key).is_some_and(predicate));
    fields.and_then(|fields| fields.remove(key)).unwrap_or_default()
}

fn abbreviate_data_urls(value: &mut Value) {
    match value {
        Value::String(url) if url.len() > MAX_DATA_URL_BYTES && url.starts_with("data:") => {
            if let Some((prefix, data)) = url.split_once(";base64,") {
                let mut checksum = flate2::Crc::new();
                checksum.update(data.as_bytes());
                let (length, checksum) = (data.len(), checksum.sum());
                *url = format!("{prefix};base64,({length} bytes, CRC-32 {checksum:08x})");
            }
        }
        Value::Array(elements) => elements.iter_mut().for_each(abbreviate_data_urls),
        Value::Object(fields) => fields.values_mut().for_each(abbreviate_data_urls),
        _ => {}
    }
}

/// Formats each line of `text`, with its line feed, as a JSON string that is indented `depth` levels.
pub(super) fn format_text(text: &str, depth: usize) -> String {
    let indentation = "  ".repeat(depth);
    let lines = text.split_inclusive('\n').chain(text.is_empty().then_some(""));
    lines.map(|line| format!("{indentation}{}\n", format_json(line.into()))).collect()
}

/// Formats `value` on one line, with a `\u` escape for each invisible character.
pub(super) fn format_json(value: Value) -> String {
    let mut escaped = String::new();
    for character in numbers::restore_numbers(value.to_string()).chars() {
        if is_invisible(character) {
            let mut buffer = [0; 2];
            let units = character.encode_utf16(&mut buffer).iter();
            escaped.extend(units.map(|unit| format!("\\u{unit:04x}")));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// The ranges are part of the format, so they must not follow a Unicode version's properties.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{7f}'..='\u{a0}'
            | '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{180e}'
            | '\u{2000}'..='\u{200f}'
            | '\u{2028}'..='\u{202f}'
            | '\u{205f}'..='\u{206f}'
            | '\u{feff}'
            | '\u{fff9}'..='\u{fffb}'
            | '\u{fffe}'..='\u{ffff}'
            | '\u{e0000}'..='\u{e007f}'
    )
}

/// Removes what an editor or a checkout may change: line endings, trailing whitespace and blank lines.
pub(super) fn normalize_text(text: &str) -> String {
    let lines = text.split(['\r', '\n']).map(str::trim_end).filter(|line| !line.is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}

/// Validates the first line of the normalized snapshot `text`. Returns the path of its recording,
/// or `None` if the second line is damaged.
pub(super) fn parse_header(text: &str) -> Result<Option<String>, HeaderError> {
    let mut lines = text.lines();
    let version = lines.next().and_then(|line| line.strip_prefix(SNAPSHOT_SIGNATURE));
    match version.ok_or(HeaderError::MissingSignature)? {
        FORMAT_VERSION => {}
        version => return Err(HeaderError::UnsupportedVersion(version.to_owned())),
    }
    let recording = lines.next().and_then(|line| line.strip_prefix(RECORDING_PREFIX));
    Ok(recording.and_then(|json| serde_json::from_str(json).ok()))
}
