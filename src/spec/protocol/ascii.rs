//! Writes JSON lines as ASCII, so that an adapter can read them under any locale encoding and
//! cannot mistake U+2028 or U+0085 for a line terminator.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

/// Writes every non-ASCII character of a string as `\uXXXX` escapes.
struct AsciiFormatter;

impl Formatter for AsciiFormatter {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut remaining = fragment;
        while let Some(ascii_length) = remaining.bytes().position(|byte| !byte.is_ascii()) {
            writer.write_all(&remaining.as_bytes()[..ascii_length])?;
            let mut chars = remaining[ascii_length..].chars();
            for code_unit in chars.next().unwrap_or_default().encode_utf16(&mut [0; 2]) {
                writer.write_all(&escape_code_unit(*code_unit))?;
            }
            remaining = chars.as_str();
        }
        writer.write_all(remaining.as_bytes())
    }
}

/// Returns the `\uXXXX` escape of a UTF-16 code unit.
fn escape_code_unit(code_unit: u16) -> [u8; 6] {
    let digits = [12, 8, 4, 0].map(|shift| HEX_DIGITS[usize::from(code_unit >> shift & 0xf)]);
    [b'\\', b'u', digits[0], digits[1], digits[2], digits[3]]
}

/// Writes `value` as ASCII-only JSON, followed by a line feed.
pub fn write_json_line(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *output, AsciiFormatter))?;
    output.write_all(b"\n")
}
