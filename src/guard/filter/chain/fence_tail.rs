//! Tracks the end of a line that may open a fence, so that dropping a comment leaves the fence whole.

use crate::guard::text::MIN_FENCE_LENGTH;

/// A longer text after the backticks is no info string.
const MAX_INFO_LENGTH: usize = 32;

/// A run of backticks and the info string after it.
#[derive(Debug, Clone, Copy)]
pub struct FenceTail {
    /// The position of the first backtick.
    pub start: usize,
    backtick_count: usize,
}

impl FenceTail {
    /// The tail after the character `c` at `position`, given the `previous` one.
    pub fn compute_next(previous: Option<Self>, c: char, position: usize) -> Option<Self> {
        match previous {
            Some(tail) if c == '`' && tail.start + tail.backtick_count == position => {
                Some(Self { backtick_count: tail.backtick_count + 1, ..tail })
            }
            _ if c == '`' => Some(Self { start: position, backtick_count: 1 }),
            _ => previous.filter(|tail| {
                let info_length = position - tail.start - tail.backtick_count;
                tail.is_long_enough()
                    && info_length < MAX_INFO_LENGTH
                    && (c.is_ascii_graphic() || c == ' ')
            }),
        }
    }

    pub fn is_long_enough(self) -> bool {
        self.backtick_count >= MIN_FENCE_LENGTH.into()
    }
}
