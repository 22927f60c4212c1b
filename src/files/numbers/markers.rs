//! Replaces number literals in JSON text with markers, and markers with their literals.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem::Finder;
use serde::de::IgnoredAny;
use serde_json::{Number, Value};

/// Every integer literal of at most this many bytes fits in an `i64`.
const MAX_SHORT_INTEGER_BYTES: usize = 18;

struct MarkerKey {
    text: String,
    finder: Finder<'static>,
}

static MARKER_KEY: OnceLock<MarkerKey> = OnceLock::new();

/// Makes this process preserve number literals. Until then, [`mark_numbers`] changes nothing.
#[cfg(feature = "cli")]
pub fn enable_markers() {
    use std::hash::{BuildHasher, RandomState};

    MARKER_KEY.get_or_init(|| {
        let state = RandomState::new();
        let text = format!("{:016x}{:016x}", state.hash_one(0), state.hash_one(1));
        MarkerKey { finder: Finder::new(&text).into_owned(), text }
    });
}

pub(super) fn get_marker_key() -> Option<&'static str> {
    MARKER_KEY.get().map(|key| key.text.as_str())
}

/// Calls `parse` on `json` with markers. An error is taken from a second call without markers, so
/// that its column and its description of the value match `json`.
pub fn parse_with_markers<T, E>(json: &str, parse: impl Fn(&str) -> Result<T, E>) -> Result<T, E> {
    match mark_numbers(json) {
        Cow::Borrowed(json) => parse(json),
        Cow::Owned(marked) => {
            parse(&marked).map_err(|error| parse(&clamp_numbers(json)).err().unwrap_or(error))
        }
    }
}

/// Like [`parse_with_markers`], for `json` that may be invalid UTF-8, which `parse` must reject.
pub fn parse_bytes_with_markers<T, E>(
    json: &[u8],
    parse: impl Fn(&[u8]) -> Result<T, E>,
) -> Result<T, E> {
    match str::from_utf8(json) {
        Ok(json) => parse_with_markers(json, |json| parse(json.as_bytes())),
        Err(_) => parse(json),
    }
}

/// Replaces each number in `json` that a `Value` would change with a marker.
pub fn mark_numbers(json: &str) -> Cow<'_, str> {
    let Some(key) = MARKER_KEY.get() else { return Cow::Borrowed(json) };
    let spans =
        iter_literals(json.as_bytes()).filter(|span| needs_marker(json[span.clone()].as_bytes()));
    replace_spans(json, spans, |literal, output| {
        output.extend(["{\"", &key.text, "\":\"", literal, "\"}"]);
    })
}

/// Replaces each number in `json` that overflows an `f64` with `1e308`, padded to the same length
/// to preserve column numbers. Use this only on text whose numbers are not written out again.
pub fn clamp_numbers(json: &str) -> Cow<'_, str> {
    let spans = iter_literals(json.as_bytes()).filter(|span| {
        let literal = json[span.clone()].as_bytes();
        serde_json::from_slice::<Number>(literal).is_err() && is_valid_literal(literal)
    });
    replace_spans(json, spans, |literal, output| {
        output.push_str("1e");
        output.extend(std::iter::repeat_n('0', literal.len().saturating_sub("1e308".len())));
        output.push_str("308");
    })
}

/// Replaces each marker in `json`, which is compact or indented, with its literal.
pub fn restore_numbers(json: String) -> String {
    let Some(key) = MARKER_KEY.get() else { return json };
    let spans = key.finder.find_iter(json.as_bytes()).filter_map(|key_offset| {
        Some(json[..key_offset].rfind('{')?..key_offset + json[key_offset..].find('}')? + 1)
    });
    let restored = replace_spans(&json, spans, |marker, output| {
        output.extend(marker.rsplit('"').nth(1));
    });
    match restored {
        Cow::Borrowed(_) => json,
        Cow::Owned(restored) => restored,
    }
}

/// Returns the literal of `value`, if that is a number or a marker.
pub fn get_literal(value: &Value) -> Option<Cow<'_, str>> {
    match value {
        Value::Number(number) => Some(number.to_string().into()),
        _ => get_marker_literal(value).map(Cow::Borrowed),
    }
}

pub(super) fn get_marker_literal(value: &Value) -> Option<&str> {
    let (key, literal) = value.as_object()?.iter().next()?;
    literal.as_str().filter(|_| Some(key.as_str()) == get_marker_key())
}

/// Whether `literal` is a valid number that a `Value` would reject or print differently.
fn needs_marker(literal: &[u8]) -> bool {
    let is_short_integer = literal.len() <= MAX_SHORT_INTEGER_BYTES
        && literal[1..].iter().all(u8::is_ascii_digit)
        && literal != b"-0";
    if is_short_integer {
        return false;
    }
    match serde_json::from_slice::<Number>(literal) {
        Ok(number) => !is_printed_as(&number, literal),
        Err(_) => is_valid_literal(literal),
    }
}

fn is_printed_as(number: &Number, literal: &[u8]) -> bool {
    let mut buffer = std::io::Cursor::new([0; 32]);
    serde_json::to_writer(&mut buffer, number).is_ok()
        && buffer.get_ref()[..buffer.position() as usize] == *literal
}

/// Checks the syntax of `literal`, but not its range.
fn is_valid_literal(literal: &[u8]) -> bool {
    serde_json::from_slice::<IgnoredAny>(literal).is_ok()
}

/// Iterates over the spans of the number-like tokens outside the strings of `json`.
fn iter_literals(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_literal_byte =
        |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
    let mut offset = 0;
    std::iter::from_fn(move || {
        loop {
            match json.get(offset)? {
                b'"' => offset = find_string_end(json, offset + 1)?,
                b'-' | b'0'..=b'9' => {
                    let start = offset;
                    offset += json[start..].iter().take_while(is_literal_byte).count();
                    return Some(start..offset);
                }
                _ => offset += 1,
            }
        }
    })
}

/// Returns the offset after the string whose content begins at `start`. A line feed also ends it,
/// so that a quotation mark in a line that is not JSON does not affect later lines.
pub fn find_string_end(json: &[u8], start: usize) -> Option<usize> {
    let content = &json[start..];
    let is_escaped = |offset: usize| {
        content[..offset].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1
    };
    let length = memchr::memchr2_iter(b'"', b'\n', content).find(|&offset| !is_escaped(offset))?;
    Some(start + length + 1)
}

/// Copies `text`, calling `write_replacement` for each of the ascending, disjoint `spans`.
fn replace_spans(
    text: &str,
    spans: impl Iterator<Item = Range<usize>>,
    write_replacement: impl Fn(&str, &mut String),
) -> Cow<'_, str> {
    let mut spans = spans.peekable();
    if spans.peek().is_none() {
        return Cow::Borrowed(text);
    }
    let mut output = String::with_capacity(text.len() + text.len() / 8);
    let mut copied_end = 0;
    for span in spans {
        output.push_str(&text[copied_end..span.start]);
        copied_end = span.end;
        write_replacement(&text[span], &mut output);
    }
    Cow::Owned(output + &text[copied_end..])
}
