//! Streams the records of a file. `audit`, `replay` and `view` all read through [`RecordReader`].

use std::io::{BufRead, BufReader, Cursor, Read};

use super::collector::{ReadMode, RecordCollector};
use super::error::FormatError;
use super::framing::binary::BASE64_KEY;
use super::framing::http::split_response;
use super::framing::json_lines::{Segment, SegmentReader, decode_utf8};
use super::framing::{DETECTION_BYTES, Frame, Framing, detect_framing, json_stream, yaml};
use super::history::Syntax;
use super::non_finite::replace_non_finite_numbers;
use super::record::Record;
use super::surrogates::replace_lone_surrogates;
use super::transcript::parse_transcript;
use crate::files::{MAX_INPUT_BYTES, ParseError};

const BUFFER_BYTES: usize = 64 << 10;

/// An iterator over the records of a text. For JSON Lines, memory does not grow with its length.
pub(crate) struct RecordReader<'a> {
    mode: ReadMode,
    /// The remaining JSON values, or `None` at the end of the input.
    segments: Option<SegmentReader<Box<dyn BufRead + 'a>>>,
    collector: RecordCollector,
}

impl<'a> RecordReader<'a> {
    /// Detects the framing of `reader`, which yields UTF-8. An error becomes a record.
    pub fn new(reader: impl Read + 'a, mode: ReadMode) -> Self {
        let mut records = Self { mode, segments: None, collector: RecordCollector::new(mode) };
        if let Err(error) = records.start_reading(reader) {
            records.collector.push_error(error);
        }
        if records.segments.is_none() {
            records.collector.finish_input();
        }
        records
    }

    fn start_reading(&mut self, mut reader: impl Read + 'a) -> Result<(), ParseError<FormatError>> {
        let mut prefix = Vec::new();
        // The bytes before an error, such as the end of a truncated archive, are still read.
        let read_error = reader.by_ref().take(DETECTION_BYTES).read_to_end(&mut prefix).err();
        let is_whole_input = (prefix.len() as u64) < DETECTION_BYTES && read_error.is_none();
        if is_whole_input && prefix.trim_ascii().is_empty() {
            return Err(ParseError::from_line(1, FormatError::EmptyFile));
        }
        let framing = detect_framing(&String::from_utf8_lossy(&prefix));
        if framing.is_none() && prefix.contains(&0) {
            return Err(ParseError::from_line(1, FormatError::InvalidEncoding));
        }
        let remainder: Box<dyn Read> = match read_error {
            Some(error) => Box::new(FailedReader(Some(error))),
            None => Box::new(reader),
        };
        let reader = Cursor::new(prefix).chain(remainder);
        match framing {
            None | Some(Framing::Json) => {
                let lines = Box::new(BufReader::with_capacity(BUFFER_BYTES, reader));
                self.segments = Some(SegmentReader::new(lines, 1));
            }
            Some(Framing::Cassette) => {
                let text = read_whole_text(reader)?;
                let is_binary = text.contains("binary |")
                    || text.contains("!!binary")
                    || text.contains(BASE64_KEY);
                let syntax = if is_binary { Syntax::ReadOnly } else { Syntax::Yaml };
                self.collector.push_document(1, yaml::parse_yaml(&text)?, syntax);
            }
            Some(Framing::Http | Framing::Sse) => self.read_transcript(&read_whole_text(reader)?),
        }
        Ok(())
    }

    fn read_transcript(&mut self, text: &str) {
        let http = split_response(text);
        if http.status.is_some_and(|status| status < 300)
            && detect_framing(http.body) == Some(Framing::Json)
        {
            let lines = Box::new(Cursor::new(http.body.to_owned()));
            self.segments = Some(SegmentReader::new(lines, http.body_line));
            return;
        }
        let transcript = parse_transcript(text, None);
        if transcript.responses.is_empty() && transcript.errors.is_empty() {
            self.collector.push_error(ParseError::from_line(1, FormatError::UnknownResponseFormat));
        }
        transcript
            .responses
            .into_iter()
            .for_each(|response| self.collector.push_response(response));
        transcript.errors.into_iter().for_each(|error| self.collector.push_error(error));
    }

    fn push_segment(&mut self, Segment { line, text }: Segment) {
        self.collector.count_bytes(text.len());
        let text = match self.mode {
            ReadMode::History => text.as_str().into(),
            _ => replace_non_finite_numbers(replace_lone_surrogates(&text)),
        };
        let may_be_interrupted = !text.ends_with(['\n', '\r']);
        let sink = &mut |frame| self.collector.push_frame(frame);
        json_stream::parse_values(text.trim_ascii_end(), line, may_be_interrupted, sink);
    }
}

impl Iterator for RecordReader<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        loop {
            if let Some(record) = self.collector.pop_record() {
                return Some(record);
            }
            match self.segments.as_mut()?.next() {
                Some(Ok(segment)) => self.push_segment(segment),
                Some(Err(error)) => {
                    self.collector.push_frame(Frame::Damaged { error, is_interruption: false })
                }
                None => {
                    self.segments = None;
                    self.collector.finish_input();
                }
            }
        }
    }
}

/// Returns a stored error from the first call of `read`.
struct FailedReader(Option<std::io::Error>);

impl Read for FailedReader {
    fn read(&mut self, _buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

fn read_whole_text(reader: impl Read) -> Result<String, ParseError<FormatError>> {
    let mut bytes = Vec::new();
    let result = reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes);
    match result.map_err(|error| FormatError::ReadFailed(error.to_string()))? as u64 {
        0..=MAX_INPUT_BYTES => decode_utf8(bytes, 1),
        _ => Err(FormatError::RecordTooLarge.into()),
    }
}
