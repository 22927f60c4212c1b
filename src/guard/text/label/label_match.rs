//! A recognised label.

use crate::guard::char_class::Bracket;

/// A label, located by distances in characters because the lexer's state holds no positions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LabelMatch {
    /// From the start of the label to the character that resolved it.
    pub distance: u8,
    pub length: u8,
    /// From the start of the label to its comment's text, if the lookahead has reached that.
    pub body_offset: Option<u8>,
    pub preceding_space_count: u8,
    pub properties: LabelProperties,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LabelProperties {
    /// See [`Name::family`](crate::guard::text::lexicon::Name::family).
    pub family: u8,
    pub is_weak: bool,
    pub is_protected: bool,
    pub is_in_named_fence: bool,
    /// The asterisks or underscores of the prefix that the suffix does not close.
    pub unclosed_emphasis_count: u8,
    /// The bracket of the prefix, if the suffix does not close it.
    pub unclosed_bracket: Option<Bracket>,
}
