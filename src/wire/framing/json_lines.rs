//! Splits a reader into the texts of top-level JSON values, so that only one is in memory and a
//! damaged one does not affect the next. A value may span lines.

use std::io::{BufRead, Read};

use crate::files::{MAX_INPUT_BYTES, ParseError};
use crate::wire::error::FormatError;

/// Whole lines that contain one value, or several values without a line break between them.
pub struct Segment {
    /// The 1-based number of the first line.
    pub line: usize,
    pub text: String,
}

/// An iterator over the [`Segment`]s of a reader.
pub struct SegmentReader<R> {
    reader: R,
    /// Lines that were read but belong to a later segment, in reverse order.
    returned_lines: Vec<Vec<u8>>,
    next_line_number: usize,
    is_finished: bool,
    /// Consecutive lines that are not JSON are reported once.
    is_in_plain_text: bool,
}

impl<R: BufRead> SegmentReader<R> {
    pub fn new(reader: R, first_line: usize) -> Self {
        Self {
            reader,
            returned_lines: Vec::new(),
            next_line_number: first_line,
            is_finished: false,
            is_in_plain_text: false,
        }
    }

    /// Returns the next line with its line feed. It is empty at the end of the input.
    fn read_line(&mut self) -> Result<Vec<u8>, FormatError> {
        self.next_line_number += 1;
        if let Some(line) = self.returned_lines.pop() {
            return Ok(line);
        }
        let mut line = Vec::new();
        if self.is_finished {
            return Ok(line);
        }
        let mut result =
            self.reader.by_ref().take(MAX_INPUT_BYTES + 1).read_until(b'\n', &mut line);
        let is_too_large = line.len() as u64 > MAX_INPUT_BYTES && !line.ends_with(b"\n");
        if is_too_large {
            result = self.reader.skip_until(b'\n');
        }
        self.is_finished = !matches!(result, Ok(1..));
        match result {
            Err(error) => Err(FormatError::ReadFailed(error.to_string())),
            Ok(_) if is_too_large => Err(FormatError::RecordTooLarge),
            Ok(_) => Ok(line),
        }
    }

    fn return_line(&mut self, line: Vec<u8>) {
        self.next_line_number -= 1;
        self.returned_lines.push(line);
    }

    /// Appends lines to `bytes`, which is one line, until its value is closed or another begins.
    fn complete_value(&mut self, bytes: &mut Vec<u8>) -> Result<(), FormatError> {
        let mut scanner = BracketScanner::default();
        scanner.scan_line(bytes);
        if scanner.is_in_string {
            return Ok(());
        }
        let opener = bytes.trim_ascii_start()[0];
        // The offset of the last line, if that could be a record of its own.
        let mut last_record_offset = None;
        while scanner.depth > 0 {
            let line = self.read_line()?;
            let starts_record = line.first() == Some(&opener);
            if line.is_empty() || (starts_record && !scanner.expects_value()) {
                self.return_line(line);
                // A line that was truncated where a value is expected has absorbed its successor.
                if let Some(offset) = last_record_offset {
                    let absorbed = bytes.split_off(offset);
                    for line in absorbed.split_inclusive(|&byte| byte == b'\n').rev() {
                        self.return_line(line.to_vec());
                    }
                }
                break;
            }
            let previous_depth = scanner.depth;
            scanner.scan_line(&line);
            if !line.trim_ascii().is_empty() {
                let is_record =
                    starts_record && scanner.depth == previous_depth && !scanner.expects_value();
                last_record_offset = is_record.then_some(bytes.len());
            }
            bytes.extend(line);
            if bytes.len() as u64 > MAX_INPUT_BYTES {
                self.is_finished = true;
                return Err(FormatError::RecordTooLarge);
            }
        }
        Ok(())
    }
}

impl<R: BufRead> Iterator for SegmentReader<R> {
    type Item = Result<Segment, ParseError<FormatError>>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let line = self.next_line_number;
            let to_error = |cause| ParseError::from_line(line, cause);
            let mut bytes = match self.read_line() {
                Ok(bytes) if bytes.is_empty() => return None,
                Ok(bytes) => bytes,
                Err(cause) => return Some(Err(to_error(cause))),
            };
            // Concatenated files keep their byte order marks.
            if bytes.starts_with("\u{feff}".as_bytes()) {
                bytes.drain(.."\u{feff}".len());
            }
            let Some(first_byte) = bytes.trim_ascii_start().first() else { continue };
            let is_plain_text = !matches!(first_byte, b'{' | b'[');
            if std::mem::replace(&mut self.is_in_plain_text, is_plain_text) && is_plain_text {
                continue;
            }
            if !is_plain_text && let Err(cause) = self.complete_value(&mut bytes) {
                return Some(Err(to_error(cause)));
            }
            return Some(decode_utf8(bytes, line).map(|text| Segment { line, text }));
        }
    }
}

/// Decodes `bytes`, which start at line `first_line`. An incomplete final character, which an
/// interrupted connection may leave, becomes U+FFFD.
pub fn decode_utf8(bytes: Vec<u8>, first_line: usize) -> Result<String, ParseError<FormatError>> {
    String::from_utf8(bytes).or_else(|error| {
        if error.utf8_error().error_len().is_none() {
            return Ok(String::from_utf8_lossy(error.as_bytes()).into_owned());
        }
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = first_line + memchr::memchr_iter(b'\n', valid_prefix).count();
        Err(ParseError::from_line(line, FormatError::InvalidEncoding))
    })
}

/// Tracks the nesting depth of JSON text without validating it.
#[derive(Default)]
struct BracketScanner {
    depth: usize,
    /// The last line ended inside a string, which JSON does not allow.
    is_in_string: bool,
    /// The last byte that is neither whitespace nor inside a string.
    last_token: u8,
}

impl BracketScanner {
    fn scan_line(&mut self, line: &[u8]) {
        self.is_in_string = false;
        let mut offset = 0;
        while let Some(&byte) = line.get(offset) {
            offset += 1;
            match byte {
                b'\\' if self.is_in_string => offset += 1,
                b'"' => self.is_in_string = !self.is_in_string,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                self.last_token = byte;
            }
            if self.is_in_string {
                let remaining = line.get(offset..).unwrap_or_default();
                offset += memchr::memchr2(b'"', b'\\', remaining).unwrap_or(remaining.len());
            }
        }
    }

    fn expects_value(&self) -> bool {
        matches!(self.last_token, b'[' | b',' | b':')
    }
}
