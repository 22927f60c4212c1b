//! Converts between `str`, which may contain surrogate code points, and UTF-8, which may not.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

const SURROGATES: RangeInclusive<u32> = 0xD800..=0xDFFF;
/// Unassigned code points, which stand for [`SURROGATES`] one to one, so that spans index the `str`.
const SUBSTITUTES: RangeInclusive<u32> = 0xDF800..=0xDFFFF;
const SUBSTITUTE_OFFSET: u32 = *SUBSTITUTES.start() - *SURROGATES.start();
/// The first byte of every substitute in UTF-8.
const SUBSTITUTE_LEAD_BYTE: u8 = 0xF3;

/// Encodes the strings of one view or turn, and decodes its results.
#[derive(Debug, Clone, Copy, Default)]
pub struct TextCodec {
    has_surrogates: bool,
    /// The input itself had a code point of [`SUBSTITUTES`].
    has_substitutes: bool,
}

impl TextCodec {
    #[inline]
    pub fn encode_text<'a>(&mut self, text: &'a Bound<'_, PyString>) -> PyResult<Cow<'a, str>> {
        match text.to_str() {
            Ok(utf8) if !has_lead_byte(utf8) => Ok(Cow::Borrowed(utf8)),
            _ => self.encode_code_points(text).map(Cow::Owned),
        }
    }

    #[cold]
    fn encode_code_points(&mut self, text: &Bound<'_, PyString>) -> PyResult<String> {
        let str_type = text.py().get_type::<PyString>();
        let utf32 = str_type.call_method1("encode", (text, "utf-32-le", "surrogatepass"))?;
        let mut next = *self;
        let mut utf8 = String::new();
        for bytes in utf32.cast::<PyBytes>()?.as_bytes().as_chunks().0 {
            let mut code_point = u32::from_le_bytes(*bytes);
            next.has_substitutes |= SUBSTITUTES.contains(&code_point);
            if SURROGATES.contains(&code_point) {
                next.has_surrogates = true;
                code_point += SUBSTITUTE_OFFSET;
            }
            utf8.extend(char::from_u32(code_point));
        }
        if next.has_surrogates && next.has_substitutes {
            return Err(PyValueError::new_err(
                "the text has both a surrogate and an unassigned code point from U+DF800 to U+DFFFF; remove either",
            ));
        }
        *self = next;
        Ok(utf8)
    }

    #[inline]
    pub fn decode_text<'py>(self, py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyString>> {
        if self.has_surrogates { restore_surrogates(py, text) } else { Ok(PyString::new(py, text)) }
    }
}

#[inline]
fn has_lead_byte(text: &str) -> bool {
    // For a chunk of a few bytes, a plain loop is faster than the dispatch to a vectorised search.
    if text.len() < 32 {
        text.bytes().any(|byte| byte == SUBSTITUTE_LEAD_BYTE)
    } else {
        memchr::memchr(SUBSTITUTE_LEAD_BYTE, text.as_bytes()).is_some()
    }
}

#[cold]
fn restore_surrogates<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyString>> {
    let code_points = text.chars().map(u32::from).map(|code_point| {
        if SUBSTITUTES.contains(&code_point) { code_point - SUBSTITUTE_OFFSET } else { code_point }
    });
    let utf32: Vec<u8> = code_points.flat_map(u32::to_le_bytes).collect();
    let decoded =
        PyBytes::new(py, &utf32).call_method1("decode", ("utf-32-le", "surrogatepass"))?;
    Ok(decoded.cast_into()?)
}
