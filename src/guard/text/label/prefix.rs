//! The `prefix` and `name` of the label grammar. Each state has one function.

use crate::guard::char_class::{Bracket, CharClass, Quote};
use crate::guard::text::lexicon::{Lexicon, Symbol};
use crate::guard::text::path::{PathState, is_path_delimiter};
use crate::guard::text::word_matcher::MatchState;

const MAX_LIST_NUMBER_DIGITS: u8 = 3;
const MAX_TIME_LETTERS: u8 = 3;
const MAX_EMPHASIS_COUNT: u8 = 3;

/// What the other parts of the lexer know about a character.
#[derive(Debug, Clone, Copy)]
pub struct LabelContext {
    pub previous: CharClass,
    pub preceding_space_count: u8,
    pub path_before: PathState,
    pub path_after: PathState,
    pub opening_quote: Option<Quote>,
    pub can_start_sentence: bool,
    pub is_at_line_start: bool,
    /// The line has no words yet, or it has a label, so a number is more likely a list marker than prose.
    pub allows_list_number: bool,
    pub is_protected: bool,
    pub is_in_named_fence: bool,
    /// The line is a heading or step, and has only a short phrase so far.
    pub follows_title_phrase: bool,
    /// The character ends an emoticon or closes emphasis.
    pub belongs_to_previous_text: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Placement {
    SentenceStart,
    Heading,
    MidSentence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct OpenBrackets {
    pub bracket: Bracket,
    pub is_doubled: bool,
}

/// The context and decoration before a name. The suffix removes the decoration that it closes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Prefix {
    pub placement: Placement,
    pub is_protected: bool,
    pub is_in_named_fence: bool,
    pub preceding_space_count: u8,
    pub opening_quote: Option<Quote>,
    pub emphasis_count: u8,
    pub brackets: Option<OpenBrackets>,
    pub has_slash: bool,
    /// The name directly follows a list marker or a space.
    pub is_list_item: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum PrefixState {
    Start,
    /// In the `#` run of a heading.
    Heading,
    /// In a list number, with the count of its digits.
    Number(u8),
    /// In a bracketed time, which may have a date before it and `AM` or a time zone after it.
    Time {
        has_colon: bool,
        letter_count: u8,
    },
    /// After a list marker, a time or a space.
    AfterGap,
    /// Directly after an opener.
    AfterOpener,
    Name(MatchState),
}

impl PrefixState {
    /// The state of the name after `symbol`, or `None` if no name continues with it.
    pub fn extend_name(self, symbol: Symbol, lexicon: &Lexicon) -> Option<MatchState> {
        let state = if let Self::Name(state) = self { state } else { MatchState::default() };
        lexicon.extend_name(state, symbol)
    }

    pub fn completes_name(self, symbol: Symbol, lexicon: &Lexicon) -> bool {
        self.extend_name(symbol, lexicon)
            .is_some_and(|next| lexicon.names.get_value(next).is_some())
    }
}

impl Prefix {
    /// The prefix of a label that starts with a character of `class`; `None` where a name is a mention.
    pub fn from_context(context: &LabelContext, class: CharClass) -> Option<Self> {
        let previous = context.previous;
        let follows_path_delimiter = context.path_before.is_path()
            && (is_path_delimiter(previous) || previous == CharClass::AsciiTerminator);
        let continues_word = match class {
            CharClass::Slash => context.path_after.is_path(),
            CharClass::Underscore => previous.is_word(),
            _ => class.is_spaced_word() && context.path_before == PathState::Word,
        };
        if previous == CharClass::Backslash
            || continues_word
            || context.follows_title_phrase
            || (follows_path_delimiter && class.is_word())
        {
            return None;
        }
        Some(Self {
            placement: if context.can_start_sentence {
                Placement::SentenceStart
            } else {
                Placement::MidSentence
            },
            is_protected: context.is_protected,
            is_in_named_fence: context.is_in_named_fence,
            preceding_space_count: context.preceding_space_count,
            opening_quote: context.opening_quote,
            emphasis_count: 0,
            brackets: None,
            has_slash: false,
            is_list_item: false,
        })
    }

    /// The state after `symbol`, or `None` if no label can continue with it.
    pub fn consume_symbol(
        &mut self,
        state: PrefixState,
        symbol: Symbol,
        context: &LabelContext,
        lexicon: &Lexicon,
    ) -> Option<PrefixState> {
        if symbol.class == CharClass::Invisible {
            return Some(state).filter(|&state| state != PrefixState::Start);
        }
        let mut parser = PrefixParser { prefix: self, symbol, context, lexicon };
        match state {
            PrefixState::Start => parser.parse_start(),
            PrefixState::Heading => parser.parse_heading(),
            PrefixState::Number(digit_count) => parser.parse_number(digit_count),
            PrefixState::Time { has_colon, letter_count } => {
                parser.parse_time(has_colon, letter_count)
            }
            PrefixState::AfterGap => parser.parse_after_gap(),
            PrefixState::AfterOpener => parser.parse_after_opener(),
            PrefixState::Name(_) => parser.parse_name(state),
        }
    }

    fn is_enclosed(&self) -> bool {
        self.brackets.is_some() || self.has_slash
    }

    fn starts_sentence(&self) -> bool {
        self.placement != Placement::MidSentence
    }
}

/// One transition. Each `parse_` function returns the next state.
struct PrefixParser<'a> {
    prefix: &'a mut Prefix,
    symbol: Symbol,
    context: &'a LabelContext,
    lexicon: &'a Lexicon,
}

impl PrefixParser<'_> {
    /// The class of the character, unless the character belongs to the preceding text.
    fn get_unclaimed_class(&self) -> Option<CharClass> {
        Some(self.symbol.class).filter(|_| !self.context.belongs_to_previous_text)
    }

    fn is_keycap(&self, class: CharClass) -> bool {
        self.symbol.class == class && self.symbol.is_keycap && !self.prefix.is_enclosed()
    }

    fn parse_start(&mut self) -> Option<PrefixState> {
        match self.get_unclaimed_class()? {
            CharClass::Hash if self.context.is_at_line_start && !self.context.is_protected => {
                Some(PrefixState::Heading)
            }
            CharClass::Dash | CharClass::Bullet if self.prefix.starts_sentence() => {
                Some(PrefixState::AfterGap)
            }
            _ => self.parse_element(PrefixState::Start),
        }
    }

    fn parse_heading(&mut self) -> Option<PrefixState> {
        match self.get_unclaimed_class()? {
            CharClass::Hash => Some(PrefixState::Heading),
            class if class.is_space() => {
                self.prefix.placement = Placement::Heading;
                Some(PrefixState::AfterGap)
            }
            _ => None,
        }
    }

    fn parse_number(&mut self, digit_count: u8) -> Option<PrefixState> {
        if self.is_keycap(CharClass::Emoji) {
            return Some(PrefixState::AfterGap);
        }
        let ends_number = match self.get_unclaimed_class()? {
            CharClass::Digit if digit_count < MAX_LIST_NUMBER_DIGITS => {
                return Some(PrefixState::Number(digit_count + 1));
            }
            CharClass::Dot | CharClass::IdeographicComma => !self.prefix.is_enclosed(),
            CharClass::CloseBracket(bracket) => match self.prefix.brackets.take() {
                Some(open) => open.bracket.matches_bracket(bracket),
                None => bracket.is_round(),
            },
            _ => return self.parse_time(false, 0),
        };
        ends_number.then_some(PrefixState::AfterGap)
    }

    fn parse_time(&mut self, mut has_colon: bool, mut letter_count: u8) -> Option<PrefixState> {
        let open = self.prefix.brackets?;
        match self.get_unclaimed_class()? {
            CharClass::CloseBracket(bracket)
                if has_colon && open.bracket.matches_bracket(bracket) =>
            {
                self.prefix.brackets = None;
                return Some(PrefixState::AfterGap);
            }
            CharClass::Latin if has_colon && letter_count < MAX_TIME_LETTERS => letter_count += 1,
            _ if letter_count > 0 => return None,
            CharClass::Colon | CharClass::WideColon => has_colon = true,
            CharClass::Dash | CharClass::Slash if !has_colon => {}
            CharClass::Digit | CharClass::Space => {}
            _ => return None,
        }
        Some(PrefixState::Time { has_colon, letter_count })
    }

    fn parse_after_gap(&mut self) -> Option<PrefixState> {
        // The end of a list marker in emphasis, such as `**1.**`.
        let closes_emphasis = self.symbol.class == CharClass::Asterisk
            && self.context.belongs_to_previous_text
            && self.prefix.emphasis_count > 0;
        self.prefix.emphasis_count -= u8::from(closes_emphasis);
        if closes_emphasis
            || self.is_keycap(CharClass::Combining)
            || self.get_unclaimed_class()?.is_space()
        {
            return Some(PrefixState::AfterGap);
        }
        self.parse_element(PrefixState::AfterGap)
    }

    fn parse_after_opener(&mut self) -> Option<PrefixState> {
        if !self.get_unclaimed_class()?.is_space() {
            return self.parse_element(PrefixState::AfterOpener);
        }
        if self.prefix.is_enclosed() {
            return Some(PrefixState::AfterGap);
        }
        // One asterisk and a space are a bullet.
        let is_bullet = self.prefix.starts_sentence() && self.prefix.emphasis_count == 1;
        self.prefix.emphasis_count = 0;
        is_bullet.then_some(PrefixState::AfterGap)
    }

    /// Starts a `number`, a `time`, an `opener` or the `name`.
    fn parse_element(&mut self, state: PrefixState) -> Option<PrefixState> {
        let prefix = &mut *self.prefix;
        match self.symbol.class {
            CharClass::Digit
                if prefix.starts_sentence()
                    && self.context.allows_list_number
                    && !prefix.has_slash =>
            {
                return Some(PrefixState::Number(1));
            }
            CharClass::Digit
                if prefix.starts_sentence() && prefix.brackets.is_some() && !prefix.has_slash =>
            {
                return self.parse_time(false, 0);
            }
            CharClass::Asterisk | CharClass::Underscore
                if prefix.emphasis_count < MAX_EMPHASIS_COUNT =>
            {
                prefix.emphasis_count += 1;
            }
            CharClass::OpenBracket(bracket) => {
                let single = OpenBrackets { bracket, is_doubled: false };
                prefix.brackets = Some(match prefix.brackets {
                    None => single,
                    Some(open) if open == single => OpenBrackets { bracket, is_doubled: true },
                    Some(_) => return None,
                });
            }
            CharClass::Slash | CharClass::WideSlash if !prefix.has_slash => prefix.has_slash = true,
            _ => {
                prefix.is_list_item = state == PrefixState::AfterGap;
                return self.parse_name(state);
            }
        }
        Some(PrefixState::AfterOpener)
    }

    fn parse_name(&self, state: PrefixState) -> Option<PrefixState> {
        let next = state.extend_name(self.symbol, self.lexicon)?;
        // A description needs a slash or a bracket, so without one it is rejected early.
        let can_be_marker = self.lexicon.names.get_prefix_info(next)?.first_value.is_marker();
        (can_be_marker || self.prefix.is_enclosed()).then_some(PrefixState::Name(next))
    }
}
