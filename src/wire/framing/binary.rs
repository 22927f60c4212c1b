//! Decodes the HTTP bodies that cassettes and HAR files store in Base64.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::ZlibDecoder;
use serde_json::Value;

use super::aws_event_stream;
use crate::files::{MAX_INPUT_BYTES, create_decompressor};
use crate::wire::error::FormatError;

/// The key under which VCR stores a binary body.
pub const BASE64_KEY: &str = "base64_string";

/// Returns the text of `body`, or `None` if it is not stored in Base64.
pub fn decode_binary_body(body: &Value) -> Option<Result<String, FormatError>> {
    let encoded = if body["encoding"] == "base64" { &body["text"] } else { &body[BASE64_KEY] };
    Some(decode_base64_text(encoded.as_str()?).ok_or(FormatError::UnknownBodyEncoding))
}

fn decode_base64_text(encoded: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(encoded.replace(['\n', '\r', ' '], "")).ok()?;
    let bytes = read_within_limit(ZlibDecoder::new(&*bytes))
        .or_else(|| read_within_limit(create_decompressor(&*bytes).ok()?))?;
    aws_event_stream::convert_to_json_lines(&bytes).or_else(|| String::from_utf8(bytes).ok())
}

fn read_within_limit(reader: impl Read) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).ok()?;
    (bytes.len() as u64 <= MAX_INPUT_BYTES).then_some(bytes)
}
