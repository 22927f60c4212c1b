//! Repairs lone UTF-16 surrogates, which JavaScript produces when it truncates inside an emoji.

use std::borrow::Cow;

/// The length of a `\uXXXX` escape, in bytes.
const ESCAPE_LENGTH: usize = 6;

/// Replaces each escaped lone surrogate in `json` with `\ufffd`, since JSON parsers reject it.
/// Line and column numbers are preserved.
///
/// Use this only on text that is analysed. A view must return its input unchanged.
pub fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    let mut repaired = Cow::Borrowed(json);
    let mut resume_offset = 0;
    for start in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if start < resume_offset {
            continue;
        }
        // Skip the escaped character, which may be another backslash.
        resume_offset = start + 2;
        let end = start + ESCAPE_LENGTH;
        match parse_code_unit(json, start) {
            Some(0xD800..0xDC00) if matches!(parse_code_unit(json, end), Some(0xDC00..0xE000)) => {
                resume_offset = end + ESCAPE_LENGTH;
            }
            Some(0xD800..0xE000) => repaired.to_mut().replace_range(start..end, "\\ufffd"),
            _ => {}
        }
    }
    repaired
}

/// Parses the `\uXXXX` escape at byte `offset` of `json`.
fn parse_code_unit(json: &str, offset: usize) -> Option<u16> {
    let digits = json.get(offset..offset + ESCAPE_LENGTH)?.strip_prefix("\\u")?;
    u16::from_str_radix(digits, 16).ok()
}
