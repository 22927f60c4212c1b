//! Finds, in a stream, the bytes with which a name or a tag can start. It is a shift-or automaton.

use super::char_class::{CharClass, INVISIBLE_CHARS, fold_char, iter_letter_cases};
use super::filter::tags::TagMatcher;
use super::profile::Profile;

/// The state has a byte for each offset in an anchor, and in it a bit for each anchor length.
const MAX_ANCHOR_LENGTH: usize = 8;
/// Tags are many, and anchors of one length share their byte sets, so longer ones would be no rarer.
const MAX_TAG_ANCHOR_LENGTH: usize = 3;

/// The lowest state whose last byte has no clear bit.
const NO_MATCH: u64 = u64::MAX << (8 * (MAX_ANCHOR_LENGTH - 1));

/// A clear bit stands for an anchor, or the start of one, that ends at the last byte.
#[derive(Clone, Copy)]
pub struct ScanState(u64);

/// It can report an anchor where there is none, but misses none.
pub struct AnchorScanner {
    /// For each byte, a clear bit for each position in an anchor at which it can occur.
    mismatches: [u64; 256],
    /// The bits of the incomplete tag anchors.
    tag_prefix_mask: u64,
    initial_state: ScanState,
}

impl AnchorScanner {
    pub fn new(profile: &Profile, tags: &TagMatcher) -> Self {
        let mismatches = [u64::MAX; 256];
        let mut scanner =
            Self { mismatches, tag_prefix_mask: 0, initial_state: ScanState(u64::MAX) };
        for name in profile.iter_names() {
            let word = name.chars().take_while(|&c| !CharClass::from_char(c).is_space());
            scanner.add_anchor(word.map(fold_char), MAX_ANCHOR_LENGTH);
        }
        // An invisible character can interrupt a name's anchor.
        for invisible in INVISIBLE_CHARS {
            scanner.add_anchor([invisible].into_iter(), MAX_ANCHOR_LENGTH);
        }
        for head in tags.iter_unanchored_heads() {
            let length =
                scanner.add_anchor(head.to_ascii_lowercase().chars(), MAX_TAG_ANCHOR_LENGTH);
            scanner.tag_prefix_mask |=
                (0..length).map(|offset| get_bit(length, offset)).sum::<u64>();
        }
        scanner
    }

    pub fn get_initial_state(&self) -> ScanState {
        self.initial_state
    }

    /// The state after `chunk`; `None` if an anchor may end in it, or a tag may start at its end.
    #[inline(always)]
    pub fn scan_chunk(&self, ScanState(mut state): ScanState, chunk: &str) -> Option<ScanState> {
        for byte in chunk.bytes() {
            state = (state << 8) | self.mismatches[usize::from(byte)];
            if state < NO_MATCH {
                return None;
            }
        }
        (!state & self.tag_prefix_mask == 0).then_some(ScanState(state))
    }

    /// Adds the first `max_length` bytes of `folded_chars` in every letter case, and returns their number.
    fn add_anchor(&mut self, folded_chars: impl Iterator<Item = char>, max_length: usize) -> usize {
        let mut byte_sets: Vec<Vec<u8>> = Vec::new();
        for c in folded_chars {
            let spellings: Vec<_> =
                iter_letter_cases(c).map(|c| c.to_string().into_bytes()).collect();
            let length = spellings.iter().map(Vec::len).min().unwrap_or_default();
            let get_bytes = |offset| spellings.iter().map(|spelling| spelling[offset]).collect();
            byte_sets.extend((0..length).map(get_bytes));
            // After spellings of different lengths, the offsets differ too.
            if spellings.iter().any(|spelling| spelling.len() > length) {
                break;
            }
        }
        byte_sets.truncate(max_length);
        let length = byte_sets.len();
        for (offset, bytes) in byte_sets.into_iter().enumerate() {
            for byte in bytes {
                self.mismatches[usize::from(byte)] &= !get_bit(length, offset);
            }
        }
        // Anchors are aligned at their ends, and any byte matches before their start.
        let padding: u64 =
            (0..MAX_ANCHOR_LENGTH - length).map(|index| 1 << (8 * index + length - 1)).sum();
        self.mismatches.iter_mut().for_each(|bits| *bits &= !padding);
        self.initial_state.0 &= !padding;
        length
    }
}

/// The bit for the byte at `offset` in the anchors of `length` bytes.
fn get_bit(length: usize, offset: usize) -> u64 {
    1 << (8 * (MAX_ANCHOR_LENGTH - length + offset) + length - 1)
}
