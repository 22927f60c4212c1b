//! Markdown's block structure: fenced code, indented code, block quotes and lists.

use crate::guard::char_class::{Bracket, CharClass, Quote};

pub const MIN_FENCE_LENGTH: u8 = 3;
const CODE_INDENT: u8 = 4;
/// The text of a list item is indented too, so code in a list needs more.
const CODE_INDENT_IN_LIST: u8 = 6;

/// A run of backticks or tildes. Its meaning is known only when it ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct DelimiterRun {
    class: CharClass,
    /// It saturates.
    length: u8,
    /// The indentation before the run, if it starts its line.
    indent: Option<u8>,
    /// The run opens a fence and a language follows it.
    has_language: bool,
}

impl DelimiterRun {
    fn is_backticks(self) -> bool {
        self.class == BACKTICK
    }
}

const BACKTICK: CharClass = CharClass::SymmetricQuote(Quote::Backtick);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum LinePosition {
    Indent(u8),
    /// After a leading `>`; the next character decides between a block quote and an emoticon (`>_<`).
    AfterAngle,
    /// After `>` and a letter, which `<` would turn into an emoticon (`>w<`).
    AfterAngleAndLetter,
    /// After a leading `>` and spaces.
    AfterQuoteMarker,
    /// In a number at the start of a line.
    Number,
    /// After a bullet or number, which starts a list item if a space follows.
    AfterListMarker,
    /// On the line that opens a fence.
    FenceInfo,
    /// After a run that closes the fence if the line ends here.
    AfterFenceCloser,
    /// After such a run at the end of a line of code. It closes the fence if an empty line follows.
    AfterAttachedCloser,
    Text,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockState {
    position: LinePosition,
    pending_run: Option<DelimiterRun>,
    fence: Option<DelimiterRun>,
    /// The previous line ended in [`LinePosition::AfterAttachedCloser`].
    follows_attached_closer: bool,
    is_in_block_quote: bool,
    is_in_indented_code: bool,
    is_in_list: bool,
    /// No paragraph is open, so indentation starts code.
    is_between_paragraphs: bool,
}

/// The meaning of a complete run of backticks or tildes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunEffect {
    None,
    /// A delimiter of inline code, with its length.
    InlineDelimiter(u8),
    OpensFence,
}

impl BlockState {
    pub const START: Self = Self {
        position: LinePosition::Indent(0),
        pending_run: None,
        fence: None,
        follows_attached_closer: false,
        is_in_block_quote: false,
        is_in_indented_code: false,
        is_in_list: false,
        is_between_paragraphs: true,
    };

    pub fn is_at_line_start(&self) -> bool {
        matches!(self.position, LinePosition::Indent(_))
    }

    pub fn is_in_fence(&self) -> bool {
        self.fence.is_some()
    }

    /// Whether the position is in the body of a fence that names a language.
    pub fn is_in_named_fence(&self) -> bool {
        self.fence.is_some_and(|fence| fence.has_language)
            && self.position != LinePosition::FenceInfo
    }

    pub fn follows_fence_closer(&self) -> bool {
        self.position == LinePosition::AfterFenceCloser
    }

    /// Whether the next character other than a space is in a code block.
    pub fn is_in_code(&self) -> bool {
        let min_indent = if self.is_in_list { CODE_INDENT_IN_LIST } else { CODE_INDENT };
        let is_indented =
            matches!(self.position, LinePosition::Indent(indent) if indent >= min_indent);
        self.fence.is_some()
            || self.is_in_indented_code
            || (self.is_between_paragraphs && is_indented)
    }

    pub fn is_protected(&self) -> bool {
        self.is_in_code()
            || self.is_in_block_quote
            || self.position == LinePosition::AfterAngleAndLetter
    }

    /// Returns whether there was a pending run of backticks.
    pub fn discard_pending_backticks(&mut self) -> bool {
        self.pending_run.take_if(|run| run.is_backticks()).is_some()
    }

    /// Classifies the pending run if `next` ends it. `inline_delimiter_length` is that of the open
    /// inline code.
    pub fn resolve_run(&mut self, next: CharClass, inline_delimiter_length: u8) -> RunEffect {
        let Some(run) = self.pending_run.take_if(|run| run.class != next) else {
            return RunEffect::None;
        };
        if let Some(fence) = self.fence {
            let is_aligned =
                run.indent.is_some_and(|indent| indent < CODE_INDENT || fence.indent != Some(0));
            let may_be_inline = self.position == LinePosition::FenceInfo || fence.indent.is_none();
            if is_aligned && run.class == fence.class && run.length >= fence.length {
                self.position = LinePosition::AfterFenceCloser;
            } else if may_be_inline
                && run.is_backticks()
                && fence.is_backticks()
                && run.length == fence.length
            {
                // The two runs delimit inline code, not a fence.
                self.fence = None;
                return RunEffect::None;
            } else if run.indent.is_none()
                && run.is_backticks()
                && fence.is_backticks()
                && run.length >= fence.length
            {
                self.position = LinePosition::AfterAttachedCloser;
            }
        } else if run.indent.is_some() && run.length >= MIN_FENCE_LENGTH {
            let opens_fence = if run.is_backticks() {
                run.length != inline_delimiter_length
            } else {
                // Tildes before Chinese text or an emoji are decoration.
                !next.is_unspaced_word() && next != CharClass::Emoji
            };
            if opens_fence {
                self.fence = Some(run);
                self.position = LinePosition::FenceInfo;
                self.is_in_block_quote = false;
                return RunEffect::OpensFence;
            }
        }
        if run.is_backticks() { RunEffect::InlineDelimiter(run.length) } else { RunEffect::None }
    }

    /// Opens a fence whose `length` backticks are at the end of a line of prose.
    pub fn open_fence(&mut self, length: u8) {
        self.fence =
            Some(DelimiterRun { class: BACKTICK, length, indent: None, has_language: true });
    }

    /// Returns whether the line is empty, and so ends a paragraph.
    pub fn end_line(&mut self) -> bool {
        use LinePosition::{
            AfterAngle, AfterAngleAndLetter, AfterFenceCloser, AfterQuoteMarker, Indent,
        };
        let is_empty = matches!(self.position, Indent(_) | AfterAngle | AfterQuoteMarker);
        let closes_fence =
            self.position == AfterFenceCloser || (is_empty && self.follows_attached_closer);
        self.follows_attached_closer = self.position == LinePosition::AfterAttachedCloser;
        if closes_fence {
            self.fence = None;
        }
        self.is_between_paragraphs = is_empty || self.is_in_indented_code || closes_fence;
        self.is_in_block_quote =
            !is_empty && (self.is_in_block_quote || self.position == AfterAngleAndLetter);
        self.position = Indent(0);
        self.is_in_indented_code = false;
        is_empty
    }

    /// Consumes a character that is no line break. An escaped backtick or tilde starts no run.
    pub fn consume_char(&mut self, class: CharClass, is_escaped: bool) {
        if matches!(class, CharClass::Tilde | BACKTICK) && !is_escaped {
            let indent =
                if let LinePosition::Indent(indent) = self.position { Some(indent) } else { None };
            let run = self.pending_run.get_or_insert(DelimiterRun {
                class,
                length: 0,
                indent,
                has_language: false,
            });
            run.length = run.length.saturating_add(1);
        }
        if let Some(fence) = &mut self.fence {
            fence.has_language |=
                self.position == LinePosition::FenceInfo && class == CharClass::Latin;
        }
        self.position = self.compute_next_position(class);
    }

    fn compute_next_position(&mut self, class: CharClass) -> LinePosition {
        use CharClass::{CloseBracket, Dash, Digit, Dot, Space, Tab};
        use LinePosition::*;
        match (self.position, class) {
            (Indent(indent), Space) => Indent((indent + 1).min(CODE_INDENT_IN_LIST)),
            (Indent(indent), Tab) => Indent((indent + CODE_INDENT).min(CODE_INDENT_IN_LIST)),
            (Indent(_) | AfterFenceCloser | AfterAttachedCloser | AfterQuoteMarker, _)
                if class.is_space() =>
            {
                self.position
            }
            (Indent(indent), _) => self.start_line(indent, class),
            (Number, Digit) => Number,
            (Number, Dot | CloseBracket(Bracket::ROUND)) => AfterListMarker,
            // A list item or a thematic break (`---`) ends a block quote.
            (AfterListMarker, _) if class.is_space() || class == Dash => {
                self.is_in_list |= class.is_space();
                self.is_in_block_quote = false;
                Text
            }
            (AfterAngle | AfterAngleAndLetter, _) => self.resolve_angle(class),
            (FenceInfo, _) => FenceInfo,
            (
                AfterFenceCloser | AfterAttachedCloser | AfterQuoteMarker | Number
                | AfterListMarker | Text,
                _,
            ) => Text,
        }
    }

    /// Decides whether a leading `>` starts a block quote or an emoticon.
    fn resolve_angle(&mut self, class: CharClass) -> LinePosition {
        use CharClass::*;
        let follows_angle = self.position == LinePosition::AfterAngle;
        match class {
            Latin | Digit | OtherLetter | Han | Dash if follows_angle => {
                LinePosition::AfterAngleAndLetter
            }
            Underscore | Dot | Slash | Colon | Tilde | Symbol | UrlDelimiter if follows_angle => {
                LinePosition::Text
            }
            OpenBracket(Bracket::ANGLE) => LinePosition::Text,
            _ => {
                self.is_in_block_quote = true;
                if follows_angle && class.is_space() {
                    LinePosition::AfterQuoteMarker
                } else {
                    LinePosition::Text
                }
            }
        }
    }

    /// Consumes the first character after a line's indentation.
    fn start_line(&mut self, indent: u8, class: CharClass) -> LinePosition {
        let is_code = self.is_in_code();
        self.is_in_indented_code = is_code && self.fence.is_none();
        self.is_in_list &= indent > 0 || !self.is_between_paragraphs;
        self.is_between_paragraphs = false;
        match class {
            _ if is_code => LinePosition::Text,
            CharClass::CloseBracket(Bracket::ANGLE) => LinePosition::AfterAngle,
            CharClass::Digit => LinePosition::Number,
            CharClass::Dash | CharClass::Asterisk | CharClass::Bullet => {
                LinePosition::AfterListMarker
            }
            _ => {
                // A heading is no lazy continuation of a block quote.
                self.is_in_block_quote &= class != CharClass::Hash;
                LinePosition::Text
            }
        }
    }
}
