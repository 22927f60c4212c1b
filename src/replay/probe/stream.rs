//! Reads a response body up to the `[DONE]` event, after which a server may keep the connection open.

use std::io::{BufRead, BufReader, ErrorKind, Read};

use super::error::{CallError, MAX_RESPONSE_BYTES};

/// A longer line is not compared with the `[DONE]` line, so that the time stays linear.
const MAX_DONE_LINE_BYTES: usize = 64;

/// Appends the bytes of `reader` to the empty `body`, until a `data: [DONE]` line or the end of
/// input. After an error, `body` keeps the bytes that arrived before it.
pub(super) fn read_until_done(reader: impl Read, body: &mut Vec<u8>) -> Result<(), CallError> {
    let mut reader = BufReader::new(reader);
    let mut line_start = 0;
    loop {
        let chunk = match reader.fill_buf() {
            Ok([]) => return Ok(()),
            Ok(chunk) => chunk,
            Err(error) if error.kind() == ErrorKind::Interrupted => continue,
            Err(error) => return Err(ureq::Error::from(error).into()),
        };
        // A segment is the rest of a line, with all the line breaks that follow it in `chunk`.
        for segment in chunk.chunk_by(|byte, next| !is_line_break(byte) || is_line_break(next)) {
            body.extend(segment);
            if is_done_line(&body[line_start..]) {
                return Ok(());
            }
            if segment.last().is_some_and(is_line_break) {
                line_start = body.len();
            }
        }
        if body.len() as u64 > MAX_RESPONSE_BYTES {
            return Err(CallError::ResponseTooLarge);
        }
        let byte_count = chunk.len();
        reader.consume(byte_count);
    }
}

fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn is_done_line(line: &[u8]) -> bool {
    let line_break_count = line.iter().rev().take_while(|byte| is_line_break(byte)).count();
    line.len() - line_break_count <= MAX_DONE_LINE_BYTES
        && line.strip_prefix(b"data:").is_some_and(|data| data.trim_ascii() == b"[DONE]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_at_done_line_for_every_split_and_line_break() {
        for line_break in ["\n", "\r\n", "\r"] {
            let expected = format!("data: \"data: [DONE]\"{line_break}{line_break}data:[DONE]");
            let input = format!("{expected}{line_break}{line_break}data: extra");
            for offset in 0..=input.len() {
                let (first_chunk, second_chunk) = input.as_bytes().split_at(offset);
                let mut body = Vec::new();
                read_until_done(first_chunk.chain(second_chunk), &mut body).unwrap();
                assert_eq!(body.trim_ascii_end(), expected.as_bytes(), "offset {offset}");
            }
        }
    }

    #[test]
    fn rejects_infinite_body() {
        let result = read_until_done(std::io::repeat(b'x'), &mut Vec::new());
        assert!(matches!(result, Err(CallError::ResponseTooLarge)));
    }
}
