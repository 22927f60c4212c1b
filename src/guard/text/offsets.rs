//! Conversion between character offsets and byte offsets.

use std::ops::Range;

/// An offset in a text, in both units.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Position {
    pub bytes: usize,
    pub chars: usize,
}

impl Position {
    #[inline]
    pub fn advance_by_char(&mut self, c: char) {
        self.bytes += c.len_utf8();
        self.chars += 1;
    }

    #[inline]
    pub fn advance_by_text(&mut self, text: &str) {
        self.bytes += text.len();
        self.chars += text.chars().count();
    }
}

/// Converts `byte_spans` to character spans in one pass over `text`, even if they overlap.
pub fn to_char_spans(
    text: &str,
    byte_spans: impl Iterator<Item = Range<usize>>,
) -> Vec<Range<usize>> {
    let mut offsets: Vec<_> = byte_spans.flat_map(|span| [span.start, span.end]).collect();
    let mut ascending: Vec<_> = offsets.iter_mut().collect();
    ascending.sort_unstable();
    let (mut byte_offset, mut char_offset) = (0, 0);
    for offset in ascending {
        char_offset += text[byte_offset..*offset].chars().count();
        byte_offset = std::mem::replace(offset, char_offset);
    }
    offsets.chunks(2).map(|span| span[0]..span[1]).collect()
}

/// Converts character offsets in one text, each in time proportional to its distance from the last.
pub struct OffsetMapper<'t> {
    text: &'t str,
    char_offset: usize,
    byte_offset: usize,
}

impl<'t> OffsetMapper<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, char_offset: 0, byte_offset: 0 }
    }

    pub fn get_byte_offset(&mut self, char_offset: usize) -> usize {
        if let Some(mut remaining) = char_offset.checked_sub(self.char_offset) {
            // Eight bytes at a time; a character starts at each byte that is no continuation byte.
            let bytes = self.text.as_bytes();
            while let Some(&word) = bytes[self.byte_offset..].first_chunk::<8>() {
                let word = u64::from_le_bytes(word);
                let starts = (!word >> 7 | word >> 6) & 0x0101_0101_0101_0101;
                let start_count = (starts.wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize;
                let Some(left) = remaining.checked_sub(start_count) else { break };
                (remaining, self.byte_offset) = (left, self.byte_offset + 8);
            }
            let start = self.text.ceil_char_boundary(self.byte_offset);
            self.byte_offset = self.text[start..]
                .char_indices()
                .nth(remaining)
                .map_or(self.text.len(), |(offset, _)| start + offset);
        } else {
            let mut preceding = self.text[..self.byte_offset].chars();
            preceding.nth_back(self.char_offset - char_offset - 1);
            self.byte_offset = preceding.as_str().len();
        }
        self.char_offset = char_offset;
        self.byte_offset
    }

    pub fn get_byte_span(&mut self, char_span: Range<usize>) -> Range<usize> {
        self.get_byte_offset(char_span.start)..self.get_byte_offset(char_span.end)
    }
}
