//! The `rejection` of the label grammar: text after a label that shows it to be a path or a link.

use crate::guard::char_class::{Bracket, CharClass};

/// A file name is searched for within this many characters after a slash.
const MAX_PATH_LOOKAHEAD: u8 = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LookaheadState {
    /// In the word after a closing slash.
    PathSegment { has_unspaced_word: bool },
    /// After a dot in that word.
    FileExtension,
    /// After `](`.
    LinkTarget,
    /// After `][`.
    LinkReference,
    /// In square brackets that were opened before the label.
    LinkText,
    /// After the `]` of those brackets.
    AfterLinkText,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LookaheadResult {
    Pending(LookaheadState),
    Accepted,
    Rejected,
}

impl LookaheadState {
    /// `distance` is the number of characters since the end of the label.
    pub fn consume_char(self, class: CharClass, distance: u8) -> LookaheadResult {
        use CharClass::*;
        use LookaheadResult::{Accepted, Pending, Rejected};
        match self {
            Self::PathSegment { has_unspaced_word } => match class {
                Slash if !has_unspaced_word => Rejected,
                _ if distance >= MAX_PATH_LOOKAHEAD => Accepted,
                Dot => Pending(Self::FileExtension),
                Han | Kana => Pending(Self::PathSegment { has_unspaced_word: true }),
                Latin | OtherLetter | Digit | Dash | Underscore => Pending(self),
                _ => Accepted,
            },
            Self::FileExtension if class == Latin => Rejected,
            Self::LinkTarget => match class {
                // An emoticon, as in `[label](^_^)`.
                Symbol | Emoji | Asterisk | CloseBracket(Bracket::ANGLE) => Accepted,
                _ => Rejected,
            },
            Self::LinkReference => match class {
                Latin | Digit | Space | Dash => Pending(self),
                CloseBracket(Bracket::SQUARE) => Rejected,
                _ => Accepted,
            },
            // Link text is plain: a sentence end or an opening mark shows that this is a comment.
            Self::LinkText => match class {
                CloseBracket(Bracket::SQUARE) => Pending(Self::AfterLinkText),
                Dash | Other | IdeographicComma | UrlDelimiter | Symbol => Pending(self),
                _ if class.is_word() || class.is_space() => Pending(self),
                _ => Accepted,
            },
            Self::AfterLinkText if class == OpenBracket(Bracket::ROUND) => Rejected,
            Self::FileExtension | Self::AfterLinkText => Accepted,
        }
    }
}
