//! Reads text files: decompression, encoding detection and the size limit.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use serde::de::DeserializeOwned;

use super::error::{FileError, JsonError, ParseError};
use super::numbers;

/// The maximum size of one document, one record of a log or one protocol line, in bytes.
pub const MAX_INPUT_BYTES: u64 = 256 << 20;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The reason why input could not be read as text.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// Opening or reading the input failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The path names a directory.
    #[error("this is a directory, but a file is expected")]
    IsDirectory,
    /// The input exceeds 256 MiB.
    #[error("larger than the limit of {} MiB; split it", MAX_INPUT_BYTES >> 20)]
    TooLarge,
    /// The input is not valid UTF-8 and has no UTF-16 byte order mark.
    #[error("not UTF-8; save it as UTF-8, or as UTF-16 with a byte order mark")]
    InvalidEncoding,
}

/// Wraps `reader` so that it yields UTF-8. A byte order mark selects UTF-8 or UTF-16.
pub fn create_decoder(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// Reads `reader` to its end as text. Fails if the text exceeds [`MAX_INPUT_BYTES`].
pub fn decode_text(reader: impl Read) -> Result<String, ParseError<ReadError>> {
    decode_sized_text(reader, 0)
}

/// A buffer that grows to fit takes up to twice the memory of one that starts at `size_hint`.
fn decode_sized_text(reader: impl Read, size_hint: usize) -> Result<String, ParseError<ReadError>> {
    let mut bytes = Vec::with_capacity(size_hint);
    create_decoder(reader)
        .take(MAX_INPUT_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(ReadError::Io)?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err(ReadError::TooLarge.into());
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid_prefix = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid_prefix).count() + 1;
        ParseError::from_line(line, ReadError::InvalidEncoding)
    })
}

/// Wraps `reader` so that it yields decompressed bytes if its content is gzip.
pub fn create_decompressor<'a>(mut reader: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    reader.by_ref().take(GZIP_MAGIC.len() as u64).read_to_end(&mut magic)?;
    let is_gzip = magic == GZIP_MAGIC;
    let reader = Cursor::new(magic).chain(reader);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) })
}

/// Opens the file at `path`, or standard input if `path` is `-`, and decompresses it if necessary.
pub fn open_input(path: &Path) -> Result<Box<dyn Read>, FileError> {
    let reader = if path == Path::new("-") {
        create_decompressor(io::stdin().lock())
    } else if path.is_dir() {
        return Err(FileError::new(path, ReadError::IsDirectory));
    } else {
        File::open(path).and_then(create_decompressor)
    };
    reader.map_err(|error| FileError::new(path, ReadError::Io(error)))
}

/// Reads the text file at `path`, or standard input if `path` is `-`.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let size = path.metadata().map_or(0, |metadata| metadata.len());
    if size > MAX_INPUT_BYTES {
        return Err(FileError::new(path, ReadError::TooLarge));
    }
    decode_sized_text(open_input(path)?, size as usize).map_err(|error| error.in_file(path))
}

/// Parses `text` as one JSON document.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, ParseError<JsonError>> {
    numbers::parse_with_markers(text, |json| serde_json::from_str(json))
        .map_err(|error| ParseError::from_json_error(&error, 1))
}
