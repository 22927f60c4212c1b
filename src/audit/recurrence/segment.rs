//! A part of a reply that may recur.

use std::ops::Range;

/// What a segment is. If segments overlap, the kind that is listed first explains the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SegmentKind {
    /// The label of an invented turn of the user.
    UserTurn,
    /// The rest of a line, identified by its label or first word.
    Field,
    /// The rest of a line, identified by its symbols alone.
    UnnamedField,
    /// A label or a time stamp before the answer.
    Prefix,
    /// Delimited words, such as `[happy]`, identified by delimiter and position alone.
    UnnamedGroup,
    /// Delimited text, identified by its label or first word.
    Group,
    /// Like `UnnamedGroup`, with digits. A name is more specific if there is one.
    UnnamedValueGroup,
    /// One tag of an element that encloses the answer.
    Tag,
    /// A sentence whose numbers may vary.
    SentenceTemplate,
    /// A sentence, word for word.
    Sentence,
    /// A sign-off or an opening clause that is too short or incomplete to be a `Sentence`.
    Phrase,
}

impl SegmentKind {
    pub fn is_sentence(self) -> bool {
        self >= Self::SentenceTemplate
    }

    pub fn is_group(self) -> bool {
        (Self::UnnamedGroup..=Self::UnnamedValueGroup).contains(&self)
    }
}

/// The evidence that makes a segment recurring. Each scope also accepts that of the previous ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// Three replies of one conversation: unrelated answers share such text by chance.
    Conversation,
    /// Three replies that are a large share of the input.
    Share,
    /// Any three replies: prose has no such text.
    Input,
}

/// What is next to one side of a segment, whitespace aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Boundary {
    Text,
    Line,
    Reply,
}

#[derive(Debug, Clone)]
pub struct Segment {
    pub kind: SegmentKind,
    /// Equal for copies of one marker, whatever their values.
    pub key: u64,
    pub span: Range<usize>,
    pub left: Boundary,
    pub right: Boundary,
    pub scope: Scope,
    /// Removing this copy would remove part of the answer, which is evidence against the key.
    pub is_answer: bool,
    /// A horizontal rule on the previous line.
    pub rule_before: Option<Range<usize>>,
    /// A horizontal rule on the next line.
    pub rule_after: Option<Range<usize>>,
}

impl Segment {
    /// Whether a pattern for `self` would remove text of `other`.
    pub fn overlaps_segment(&self, other: &Self) -> bool {
        self.span.start < other.span.end
            && (self.kind == SegmentKind::UserTurn || other.span.start < self.span.end)
    }
}
