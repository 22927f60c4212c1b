//! Tracks emphasis, so that a label does not claim the closing asterisks of the preceding text.

use crate::guard::char_class::CharClass;

/// The number is that of the unclosed asterisks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum EmphasisState {
    #[default]
    Closed,
    /// In a run of asterisks, which opens emphasis unless a space follows.
    Opening(u8),
    Open(u8),
}

impl EmphasisState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open(_))
    }

    /// Returns whether the character is an asterisk that closes emphasis.
    pub fn consume_char(&mut self, previous: CharClass, class: CharClass) -> bool {
        let is_closer = self.is_open() && class == CharClass::Asterisk && !previous.is_space();
        let is_literal = previous.is_spaced_word() || previous == CharClass::Backslash;
        *self = match (*self, class) {
            (Self::Open(1), _) if is_closer => Self::Closed,
            (Self::Open(count), _) if is_closer => Self::Open(count - 1),
            (Self::Opening(count), CharClass::Asterisk) => Self::Opening((count + 1).min(3)),
            (Self::Closed, CharClass::Asterisk) if is_literal => Self::Closed,
            (_, CharClass::Asterisk) => Self::Opening(1),
            (Self::Opening(_), _) if class.is_space() => Self::Closed,
            (Self::Opening(count), _) => Self::Open(count),
            (unchanged, _) => unchanged,
        };
        is_closer
    }
}
