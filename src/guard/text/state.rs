//! The lexer's finite state and its transition function.

use super::block::{BlockState, RunEffect};
use super::emoticon::{EmoticonEnd, EmoticonState};
use super::emphasis::EmphasisState;
use super::inline::{DelimiterEffect, InlineContext, InlineState};
use super::label::{Candidates, LabelContext};
use super::lexicon::{Lexicon, Symbol};
use super::path::PathState;
use super::sentence::{SentenceContext, SentenceState};
use super::title::TitleState;
use super::token::{SpanEvents, StepOutput};
use crate::guard::char_class::{Bracket, CharClass, Quote};

/// Selects the output that the lexer produces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    /// A stream before its first name: no tokens.
    Idle,
    /// A stream after its first name: tokens.
    Stream,
    /// A text that is available in full: tokens, and span events for backtracking.
    WholeText,
}

/// It holds no positions, so ordinary text revisits a small number of states.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct LexerState {
    pub mode: Mode,
    previous: CharClass,
    follows_carriage_return: bool,
    trailing_space_count: u8,
    /// Only spaces have followed the last label or line break.
    awaits_text: bool,
    line_content: LineContent,
    title: TitleState,
    is_in_square_brackets: bool,
    /// The next quotation mark is known to be unclosed, so it opens nothing.
    escapes_next_delimiter: bool,
    block: BlockState,
    inline: InlineState,
    emoticon: EmoticonState,
    path: PathState,
    emphasis: EmphasisState,
    sentence: SentenceState,
    pub candidates: Candidates,
    /// The output for the last character.
    pub output: StepOutput,
}

/// What the current line contains so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum LineContent {
    NoWords,
    Words,
    Label,
}

/// The Markdown context of a tag.
#[derive(Debug, Clone, Copy)]
pub struct TagContext {
    pub code: Option<CodeKind>,
    /// The character before the tag is an opening quotation mark or backtick.
    pub follows_opening_quote: bool,
}

impl TagContext {
    pub fn is_in_delimited_code(self) -> bool {
        matches!(self.code, Some(CodeKind::Fenced | CodeKind::Inline))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CodeKind {
    Fenced,
    Indented,
    /// After an opening backtick, which may never be closed.
    Inline,
}

impl LexerState {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            previous: CharClass::Space,
            follows_carriage_return: false,
            trailing_space_count: 0,
            awaits_text: true,
            line_content: LineContent::NoWords,
            title: TitleState::LineStart,
            is_in_square_brackets: false,
            escapes_next_delimiter: false,
            block: BlockState::START,
            inline: InlineState::default(),
            emoticon: EmoticonState::default(),
            path: PathState::None,
            emphasis: EmphasisState::Closed,
            sentence: SentenceState::START,
            candidates: Candidates::default(),
            output: StepOutput::default(),
        }
    }

    /// The context of a tag that starts at the next character.
    pub fn get_tag_context(mut self) -> TagContext {
        self.resolve_delimiters(CharClass::Other);
        let code = if self.block.is_in_fence() {
            (!self.block.follows_fence_closer()).then_some(CodeKind::Fenced)
        } else if self.block.is_in_code() {
            Some(CodeKind::Indented)
        } else {
            self.inline.is_in_code().then_some(CodeKind::Inline)
        };
        let follows_opening_quote = self.inline.last_opener.is_some()
            && !self.previous.is_space()
            && !self.block.is_in_fence();
        TagContext { code, follows_opening_quote }
    }

    /// The state in which the next character opens no quotation or inline code.
    pub fn escape_next_delimiter(mut self) -> Self {
        if self.inline.is_in_code() || !self.block.discard_pending_backticks() {
            self.escapes_next_delimiter = true;
        }
        self
    }

    /// The state after a skipped block: open spans continue, and a sentence can start.
    pub fn resume_after_block(self) -> Self {
        Self { block: self.block, inline: self.inline, ..Self::new(self.mode) }
    }

    pub fn is_in_code(&self) -> bool {
        self.block.is_in_code() || self.inline.is_in_code()
    }

    fn is_protected(&self) -> bool {
        self.block.is_protected() || self.inline.is_open()
    }

    /// Whether a reader must not skip the step from `previous` to this state. A complete name and the
    /// end of protected text change what a stream holds, although they have no token.
    pub fn is_observable_step(&self, previous: &Self) -> bool {
        let changes_hold = || {
            self.candidates.has_complete_name() || self.is_protected() != previous.is_protected()
        };
        self.output != StepOutput::default() || (self.mode == Mode::Stream && changes_hold())
    }

    /// The transition function.
    pub fn compute_next_state(mut self, symbol: Symbol, lexicon: &Lexicon) -> Self {
        let class = symbol.class;
        self.output = StepOutput::default();
        let completes_crlf = self.follows_carriage_return && class == CharClass::LineFeed;
        self.follows_carriage_return = class == CharClass::CarriageReturn;
        if completes_crlf {
            return self;
        }
        self.resolve_label(symbol, lexicon);
        if matches!(class, CharClass::Invisible | CharClass::Combining) {
            // A zero-width character must not change the meaning of its neighbours.
            self.candidates.advance_prefixes(
                symbol,
                &self.get_label_context(class, false),
                lexicon,
            );
            self.trailing_space_count = 0;
        } else {
            self.output.previous_char_ends_sentence =
                self.sentence.resolve_terminator(class) && self.reports_sentence_ends();
            self.resolve_delimiters(class);
            if class.is_line_end() {
                self.end_line(class);
            } else {
                self.consume_symbol(symbol, lexicon);
            }
        }
        self.filter_output();
        self
    }

    /// Removes the output that the mode does not include.
    fn filter_output(&mut self) {
        match self.mode {
            Mode::Idle if self.candidates.has_complete_name() => {
                self.mode = Mode::Stream;
                self.output = StepOutput { leaves_idle_mode: true, ..StepOutput::default() };
            }
            Mode::Idle => (self.output, self.trailing_space_count) = (StepOutput::default(), 0),
            Mode::Stream => self.output.span = SpanEvents::default(),
            Mode::WholeText => {}
        }
    }

    fn reports_sentence_ends(&self) -> bool {
        !self.is_protected() && !self.sentence.is_in_pair()
    }

    fn resolve_label(&mut self, symbol: Symbol, lexicon: &Lexicon) {
        self.output.label =
            self.candidates.advance_suffixes(symbol, self.is_in_square_brackets, lexicon);
        let Some(label) = self.output.label else { return };
        self.line_content = LineContent::Label;
        self.title = TitleState::None;
        self.sentence.can_start |= label.body_offset.is_none();
        if !label.properties.is_protected {
            self.awaits_text = label.body_offset.is_none();
            self.sentence.reset_pairs();
        }
    }

    /// Applies the delimiters whose meaning depends on the `next` character.
    fn resolve_delimiters(&mut self, next: CharClass) {
        let was_open = self.inline.is_open();
        self.inline.resolve_apostrophe(next);
        match self.block.resolve_run(next, self.inline.code_delimiter_length) {
            RunEffect::None => {}
            RunEffect::OpensFence => return self.end_paragraph(),
            RunEffect::InlineDelimiter(length) => {
                let effect = self.inline.consume_backticks(length, self.block.is_in_code());
                self.sentence.can_start |= effect == DelimiterEffect::OpensSpan;
            }
        }
        self.record_span_events(was_open);
    }

    fn record_span_events(&mut self, was_open: bool) {
        let events = &mut self.output.span;
        match (was_open, self.inline.is_open()) {
            (false, true) => events.opened = true,
            // A span that opens and closes at the same character causes no event.
            (true, false) => events.closed |= !std::mem::take(&mut events.opened),
            _ => {}
        }
    }

    fn end_paragraph(&mut self) {
        self.output.span.expired |= self.inline.is_open();
        self.inline = InlineState::default();
    }

    fn end_line(&mut self, class: CharClass) {
        if let Some(length) = self.inline.end_line() {
            self.block.open_fence(length);
            self.inline = InlineState::default();
            self.output.span.became_fence = true;
        }
        if self.block.end_line() || class == CharClass::End {
            self.end_paragraph();
        }
        self.output.line_end = Some(self.trailing_space_count);
        let Self { mode, follows_carriage_return, block, inline, output, .. } = *self;
        *self = Self { follows_carriage_return, block, inline, output, ..Self::new(mode) };
    }

    fn get_label_context(&self, class: CharClass, belongs_to_previous_text: bool) -> LabelContext {
        // The slashes of a label start no path.
        let follows_label = self.candidates.has_complete_name()
            || self.output.label.is_some_and(|label| label.body_offset.is_none());
        let path_before = if follows_label { PathState::None } else { self.path };
        LabelContext {
            previous: self.previous,
            preceding_space_count: self.trailing_space_count,
            path_before,
            path_after: path_before.compute_next_state(self.previous, class),
            opening_quote: self.inline.last_opener,
            can_start_sentence: self.sentence.can_start,
            is_at_line_start: self.block.is_at_line_start(),
            allows_list_number: self.line_content != LineContent::Words,
            is_protected: self.is_protected(),
            is_in_named_fence: self.block.is_in_named_fence(),
            follows_title_phrase: matches!(self.title, TitleState::Phrase(_)) && !follows_label,
            belongs_to_previous_text,
        }
    }

    /// Consumes a visible character that is no line break.
    fn consume_symbol(&mut self, symbol: Symbol, lexicon: &Lexicon) {
        let (class, previous) = (symbol.class, self.previous);
        let emoticon_end =
            self.emoticon.consume_symbol(symbol, previous, self.inline.get_open_spans(), lexicon);
        let closes_emphasis = self.update_emphasis(class);
        let is_emoticon_symbol = emoticon_end == Some(EmoticonEnd::LastChar) && !class.is_word();
        let label_context = self.get_label_context(class, closes_emphasis || is_emoticon_symbol);
        let is_label_decoration = self.candidates.advance_prefixes(symbol, &label_context, lexicon);

        let follows_backslash = previous == CharClass::Backslash && !self.is_in_code();
        let is_unclosed_delimiter = std::mem::take(&mut self.escapes_next_delimiter);
        let effect =
            self.update_spans(class, follows_backslash || is_unclosed_delimiter, emoticon_end);

        let context = SentenceContext {
            previous,
            ends_emoticon: emoticon_end.is_some(),
            is_label_decoration,
            closes_emphasis,
            is_opener: self.inline.last_opener.is_some(),
            is_in_url: self.path == PathState::Url,
            tracks_pairs: self.mode != Mode::Idle,
        };
        self.output.sentence_end =
            self.sentence.consume_char(class, context).filter(|_| self.reports_sentence_ends());
        self.sentence.can_start |= effect == DelimiterEffect::OpensSpan;
        if is_unclosed_delimiter {
            self.sentence.open_pair();
        }

        self.update_line(class);
        self.title = self.title.compute_next_state(symbol);
        self.path = label_context.path_after;
        let is_escaped_backslash = follows_backslash && class == CharClass::Backslash;
        self.previous = if is_escaped_backslash { CharClass::Other } else { class };
    }

    /// Returns whether the character closes emphasis.
    fn update_emphasis(&mut self, class: CharClass) -> bool {
        let was_open = self.emphasis.is_open();
        let closes_emphasis = self.emphasis.consume_char(self.previous, class);
        match (was_open, self.emphasis.is_open()) {
            (false, true) if self.mode != Mode::Idle => self.sentence.open_pair(),
            (true, false) => self.sentence.close_pair(),
            _ => {}
        }
        closes_emphasis
    }

    fn update_spans(
        &mut self,
        class: CharClass,
        is_escaped: bool,
        emoticon_end: Option<EmoticonEnd>,
    ) -> DelimiterEffect {
        let was_open = self.inline.is_open();
        let context = InlineContext {
            follows_word: self.previous.is_spaced_word(),
            is_escaped: is_escaped || emoticon_end == Some(EmoticonEnd::LastChar),
            is_in_code_block: self.block.is_in_code(),
        };
        let effect = self.inline.consume_char(class, context);
        self.block.consume_char(class, context.is_escaped);
        // Marks inside a kaomoji open nothing.
        if let Some(EmoticonEnd::ClosingBracket(outer_spans)) = emoticon_end {
            self.inline.close_inner_spans(outer_spans);
            if std::mem::take(&mut self.emphasis).is_open() {
                self.sentence.close_pair();
            }
            self.sentence.close_pair();
        }
        self.record_span_events(was_open);
        self.output.span.expired |= effect == DelimiterEffect::ExceedsDepth;
        effect
    }

    fn update_line(&mut self, class: CharClass) {
        if !class.is_space() {
            let may_open_fence =
                matches!(class, CharClass::Tilde | CharClass::SymmetricQuote(Quote::Backtick));
            self.output.text_start =
                std::mem::take(&mut self.awaits_text).then_some(may_open_fence);
        }
        let is_trailing_space = class.is_space() && !self.awaits_text;
        self.trailing_space_count =
            if is_trailing_space { self.trailing_space_count.saturating_add(1) } else { 0 };
        if self.line_content == LineContent::NoWords && class.is_word() {
            self.line_content = LineContent::Words;
        }
        match class {
            CharClass::OpenBracket(Bracket::SQUARE) => self.is_in_square_brackets = true,
            CharClass::CloseBracket(Bracket::SQUARE) => self.is_in_square_brackets = false,
            _ => {}
        }
    }
}
