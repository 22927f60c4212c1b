//! The lexer's output.

use super::label::{LabelMatch, LabelProperties};

/// A label. Positions are character offsets in the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Label {
    /// The end of the preceding text, without its trailing spaces.
    pub previous_text_end: usize,
    pub start: usize,
    pub end: usize,
    /// The start of the comment's text, if the lexer's lookahead has reached it.
    pub body_start: Option<usize>,
    pub properties: LabelProperties,
}

/// Positions are character offsets in the text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Label(Label),
    /// The first character other than a space after a label or a line break.
    TextStart {
        position: usize,
        may_open_fence: bool,
    },
    /// A sentence end outside pairs. It is emitted again for each closing mark that extends it.
    SentenceEnd {
        terminator: usize,
        end: usize,
    },
    /// A line break or the end of the text. `text_end` excludes the line's trailing spaces.
    LineEnd {
        position: usize,
        text_end: usize,
    },
}

/// What happened to the outermost quotation or inline code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SpanEvents {
    pub closed: bool,
    /// The span reached the end of its paragraph unclosed.
    pub expired: bool,
    /// The span turned out to be a fence, which continues on the next line.
    pub became_fence: bool,
    pub opened: bool,
}

/// The output for one character. It has distances in place of positions, so that it can be cached.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StepOutput {
    pub label: Option<LabelMatch>,
    pub previous_char_ends_sentence: bool,
    /// Set for [`Token::TextStart`], to its `may_open_fence`.
    pub text_start: Option<bool>,
    /// Set for [`Token::SentenceEnd`], to the number of closing marks after the terminator.
    pub sentence_end: Option<u8>,
    /// Set for [`Token::LineEnd`], to the number of trailing spaces.
    pub line_end: Option<u8>,
    pub span: SpanEvents,
    /// The character completes the first name of a stream.
    pub leaves_idle_mode: bool,
}

impl StepOutput {
    /// Calls `on_token` for each token, in order, given the `position` of the character.
    #[inline]
    pub fn emit_tokens(&self, position: usize, mut on_token: impl FnMut(Token)) {
        if let Some(label) = self.label {
            let start = position - usize::from(label.distance);
            on_token(Token::Label(Label {
                previous_text_end: start - usize::from(label.preceding_space_count),
                start,
                end: start + usize::from(label.length),
                body_start: label.body_offset.map(|offset| start + usize::from(offset)),
                properties: label.properties,
            }));
        }
        if self.previous_char_ends_sentence {
            on_token(Token::SentenceEnd { terminator: position - 1, end: position });
        }
        if let Some(may_open_fence) = self.text_start {
            on_token(Token::TextStart { position, may_open_fence });
        }
        if let Some(closer_count) = self.sentence_end {
            let terminator = position - usize::from(closer_count);
            on_token(Token::SentenceEnd { terminator, end: position + 1 });
        }
        if let Some(space_count) = self.line_end {
            on_token(Token::LineEnd { position, text_end: position - usize::from(space_count) });
        }
    }
}
