//! Decodes `application/vnd.amazon.eventstream`, the binary framing of Bedrock's streams.
//!
//! A message is its total length, the length of its headers, a checksum, the headers, a JSON
//! payload and another checksum. Checksums are not verified.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const PRELUDE_BYTES: usize = 12;
const CHECKSUM_BYTES: usize = 4;
const STRING_HEADER_TYPE: u8 = 7;

/// Returns one event per line, as AWS SDKs present them, or `None` if `bytes` has another format.
pub fn convert_to_json_lines(mut bytes: &[u8]) -> Option<String> {
    let mut lines = String::new();
    while !bytes.is_empty() {
        let (message, remaining) = bytes.split_at_checked(read_length(bytes, 0)?)?;
        let content = message.get(PRELUDE_BYTES..message.len().checked_sub(CHECKSUM_BYTES)?)?;
        let (headers, payload) = content.split_at_checked(read_length(message, 4)?)?;
        let payload: Value = serde_json::from_slice(payload).ok()?;
        let event = match payload["bytes"].as_str() {
            // InvokeModel wraps the model's own event.
            Some(encoded) => serde_json::from_slice(&BASE64_STANDARD.decode(encoded).ok()?).ok()?,
            None => json!({ find_event_type(headers)?: payload }),
        };
        lines += &format!("{event}\n");
        bytes = remaining;
    }
    Some(lines)
}

fn read_length(bytes: &[u8], offset: usize) -> Option<usize> {
    u32::from_be_bytes(*bytes.get(offset..)?.first_chunk()?).try_into().ok()
}

fn find_event_type(mut headers: &[u8]) -> Option<&str> {
    loop {
        let (&name_length, remaining) = headers.split_first()?;
        let (name, remaining) = remaining.split_at_checked(name_length.into())?;
        let (length, remaining) =
            remaining.strip_prefix(&[STRING_HEADER_TYPE])?.split_first_chunk()?;
        let (value, remaining) = remaining.split_at_checked(u16::from_be_bytes(*length).into())?;
        if name == b":event-type" || name == b":exception-type" {
            return str::from_utf8(value).ok();
        }
        headers = remaining;
    }
}
