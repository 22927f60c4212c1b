//! Protected spans within a paragraph: quotations and inline code.

use super::block::MIN_FENCE_LENGTH;
use crate::guard::char_class::{CharClass, Quote};

/// A quotation that is nested deeper counts as unclosed, which keeps backtracking linear.
const MAX_QUOTATION_DEPTH: u8 = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct InlineState {
    /// The outermost open quotation.
    quotation: Option<Quotation>,
    /// The number of backticks that opened the current inline code, or 0.
    pub code_delimiter_length: u8,
    fence_info: FenceInfo,
    /// After a `’` that follows a letter; it closes the quotation unless a letter comes next.
    has_pending_apostrophe: bool,
    /// The last character, spaces aside, if it can be an opening quotation mark or backtick.
    pub last_opener: Option<Quote>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Quotation {
    quote: Quote,
    depth: u8,
}

/// The text after a delimiter of three or more backticks in mid-line.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
enum FenceInfo {
    /// There is no such delimiter, or the text is no info string.
    #[default]
    None,
    Empty,
    /// The delimiter opens a fence if the line ends here.
    Language,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct OpenSpans {
    quotation: bool,
    code: bool,
}

/// The context of a character.
#[derive(Debug, Clone, Copy)]
pub struct InlineContext {
    pub follows_word: bool,
    /// The character opens and closes nothing.
    pub is_escaped: bool,
    pub is_in_code_block: bool,
}

/// The effect of a delimiter.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DelimiterEffect {
    None,
    OpensSpan,
    ExceedsDepth,
}

impl InlineState {
    pub fn is_open(&self) -> bool {
        self.quotation.is_some() || self.is_in_code()
    }

    pub fn is_in_code(&self) -> bool {
        self.code_delimiter_length > 0
    }

    pub fn get_open_spans(&self) -> OpenSpans {
        OpenSpans { quotation: self.quotation.is_some(), code: self.is_in_code() }
    }

    /// Closes the spans that are not in `outer_spans`.
    pub fn close_inner_spans(&mut self, outer_spans: OpenSpans) {
        if !outer_spans.quotation {
            self.quotation = None;
        }
        if !outer_spans.code {
            self.code_delimiter_length = 0;
        }
    }

    pub fn resolve_apostrophe(&mut self, next: CharClass) {
        if std::mem::take(&mut self.has_pending_apostrophe) && next != CharClass::Latin {
            self.close_quotation();
        }
    }

    /// Returns the length of the fence that the line opens, if it ends in backticks and a language.
    pub fn end_line(&mut self) -> Option<u8> {
        self.last_opener = None;
        let opens_fence = std::mem::take(&mut self.fence_info) == FenceInfo::Language;
        opens_fence.then_some(self.code_delimiter_length)
    }

    /// Consumes a complete run of `length` backticks.
    pub fn consume_backticks(&mut self, length: u8, is_in_code_block: bool) -> DelimiterEffect {
        if self.code_delimiter_length == length {
            self.code_delimiter_length = 0;
            return DelimiterEffect::None;
        }
        self.last_opener = Some(Quote::Backtick);
        if self.is_in_code() || is_in_code_block {
            return DelimiterEffect::None;
        }
        self.code_delimiter_length = length;
        self.fence_info =
            if length >= MIN_FENCE_LENGTH { FenceInfo::Empty } else { FenceInfo::None };
        DelimiterEffect::OpensSpan
    }

    pub fn consume_char(&mut self, class: CharClass, context: InlineContext) -> DelimiterEffect {
        use CharClass::{CloseQuote, Digit, Latin, OpenQuote, Space, SymmetricQuote};
        self.fence_info = match class {
            Latin if self.fence_info != FenceInfo::None => FenceInfo::Language,
            Digit | Space => self.fence_info,
            _ => FenceInfo::None,
        };
        if !class.is_padding() {
            self.last_opener = None;
        }
        match class {
            SymmetricQuote(quote) | OpenQuote(quote) | CloseQuote(quote)
                if quote != Quote::Backtick =>
            {
                self.consume_quote(quote, class, context)
            }
            _ => DelimiterEffect::None,
        }
    }

    fn consume_quote(
        &mut self,
        quote: Quote,
        class: CharClass,
        context: InlineContext,
    ) -> DelimiterEffect {
        let depth = self.quotation.filter(|open| open.quote == quote).map(|open| open.depth);
        // Straight quotes are common in code, while a curly one there is more likely prose.
        let is_literal = context.is_escaped || (quote == Quote::Straight && self.is_in_code());
        if depth.is_some() && class.closes_quote(quote) && !is_literal {
            if quote == Quote::Single && context.follows_word {
                self.has_pending_apostrophe = true;
            } else {
                self.close_quotation();
            }
            return DelimiterEffect::None;
        }
        let is_inch_or_apostrophe = context.follows_word
            && matches!(quote, Quote::Straight | Quote::Single | Quote::Apostrophe);
        if is_inch_or_apostrophe || matches!(class, CharClass::CloseQuote(_)) {
            return DelimiterEffect::None;
        }
        self.last_opener = Some(quote);
        match depth {
            _ if is_literal || quote == Quote::Apostrophe => return DelimiterEffect::None,
            Some(MAX_QUOTATION_DEPTH) => return DelimiterEffect::ExceedsDepth,
            Some(depth) => self.quotation = Some(Quotation { quote, depth: depth + 1 }),
            None if self.is_in_code() || context.is_in_code_block => return DelimiterEffect::None,
            None => self.quotation = self.quotation.or(Some(Quotation { quote, depth: 1 })),
        }
        DelimiterEffect::OpensSpan
    }

    fn close_quotation(&mut self) {
        let nested = self.quotation.filter(|open| open.depth > 1);
        self.quotation = nested.map(|open| Quotation { depth: open.depth - 1, ..open });
        self.code_delimiter_length = 0;
    }
}
