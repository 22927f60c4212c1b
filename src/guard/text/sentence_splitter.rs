//! Splits a whole text into sentences at the lexer's terminators, without Markdown or quotation context.
//!
//! It runs on every reply of every request, so it compares sixteen bytes at a time.

use std::ops::{BitOr, Range};

use wide::u8x16;

const LANE_COUNT: usize = 16;
const WINDOW_BYTES: usize = 4 * LANE_COUNT;
const ASCII_BOUNDARIES: [u8; 5] = *b"\n.!?~";
const WIDE_TERMINATORS: &[[u8; 3]] = "。！？…～".as_bytes().as_chunks().0;

/// A sentence, or the unterminated rest of a line.
#[derive(Debug, PartialEq, Eq)]
pub struct Sentence {
    /// In bytes, without leading ASCII whitespace.
    pub span: Range<usize>,
    pub is_terminated: bool,
}

/// Calls `on_sentence` for each sentence of `text`, in order.
#[inline]
pub fn split_sentences(text: &str, mut on_sentence: impl FnMut(Sentence)) {
    let bytes = text.as_bytes();
    let mut start = 0;
    let mut emit_sentence = |end: usize, is_terminated: bool| {
        let length = bytes[start..end].trim_ascii_start().len();
        on_sentence(Sentence { span: end - length..end, is_terminated });
        start = end;
    };
    for window_start in (0..bytes.len()).step_by(WINDOW_BYTES) {
        let mut mask = find_boundary_candidates(bytes, window_start);
        while mask != 0 {
            let offset = window_start + mask.trailing_zeros() as usize;
            mask &= mask - 1;
            match bytes[offset..] {
                [b'\n', ..] => emit_sentence(offset, false),
                [b'.' | b'~', next, ..] if next.is_ascii_alphanumeric() => {}
                [0..0x80, ..] => emit_sentence(offset + 1, true),
                [a, b, c, ..] if WIDE_TERMINATORS.contains(&[a, b, c]) => {
                    emit_sentence(offset + 3, true)
                }
                _ => {}
            }
        }
    }
    emit_sentence(bytes.len(), false);
}

/// A mask of the 64 bytes from `start` at which a sentence or line may end.
#[inline]
fn find_boundary_candidates(bytes: &[u8], start: usize) -> u64 {
    let mut padded = [0; WINDOW_BYTES + 2];
    let window: &[u8; WINDOW_BYTES + 2] = bytes[start..].first_chunk().unwrap_or_else(|| {
        padded[..bytes.len() - start].copy_from_slice(&bytes[start..]);
        &padded
    });
    let load_lanes = |offset: usize| {
        u8x16::from_array(window[offset..].first_chunk().copied().unwrap_or_default())
    };
    let compare_lanes = |lanes: u8x16, byte: u8| lanes.simd_eq(u8x16::splat(byte));
    let iter_offsets = || (0..WINDOW_BYTES).step_by(LANE_COUNT);
    let find_ascii = |offset: usize| {
        let matches = ASCII_BOUNDARIES.map(|byte| compare_lanes(load_lanes(offset), byte));
        u64::from(matches.into_iter().fold(u8x16::ZERO, BitOr::bitor).to_bitmask()) << offset
    };
    let find_wide = |offset: usize| {
        let (first, third) = (load_lanes(offset), load_lanes(offset + 2));
        let matches = WIDE_TERMINATORS
            .iter()
            .map(|encoded| compare_lanes(first, encoded[0]) & compare_lanes(third, encoded[2]));
        u64::from(matches.fold(u8x16::ZERO, BitOr::bitor).to_bitmask()) << offset
    };
    let is_ascii = iter_offsets().map(load_lanes).fold(u8x16::ZERO, BitOr::bitor).to_bitmask() == 0;
    let wide_mask = if is_ascii { 0 } else { iter_offsets().map(find_wide).sum() };
    wide_mask | iter_offsets().map(find_ascii).sum::<u64>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::char_class::CharClass;

    #[test]
    fn splits_consecutive_sentences() {
        let (text, mut sentences) = ("v1.2 is out! 好も。Yes\n No", Vec::new());
        split_sentences(text, |sentence| {
            sentences.push((&text[sentence.span], sentence.is_terminated))
        });
        let expected = [("v1.2 is out!", true), ("好も。", true), ("Yes", false), ("No", false)];
        assert_eq!(sentences, expected);
    }

    #[test]
    fn finds_no_candidates_in_common_text() {
        assert_eq!(find_boundary_candidates("Hi, 世界、“了”：仂仦仁仟".as_bytes(), 0), 0);
    }

    #[test]
    fn matches_lexer_terminators_at_every_offset() {
        use CharClass::{AsciiTerminator, Dot, Terminator, Tilde};
        let characters = ('\0'..='\u{ffff}').chain(['😊']).zip((0..70).cycle());
        let terminators =
            "。！？…～.!?~".chars().flat_map(|c| (0..140).map(move |offset| (c, offset)));
        for (c, offset) in characters.chain(terminators) {
            let text = format!("{}{c}好", "a".repeat(offset));
            let mut ends = Vec::new();
            split_sentences(&text, |sentence| {
                ends.extend(sentence.is_terminated.then_some(sentence.span.end))
            });
            let is_terminator =
                matches!(CharClass::from_char(c), Terminator | AsciiTerminator | Dot | Tilde);
            assert_eq!(
                ends,
                Vec::from_iter(is_terminator.then_some(offset + c.len_utf8())),
                "{text:?}"
            );
        }
    }
}
