//! The `suffix` of the label grammar. Each character class has one function.

use super::label_match::{LabelMatch, LabelProperties};
use super::lookahead::{LookaheadResult, LookaheadState};
use super::prefix::{OpenBrackets, Placement, Prefix};
use crate::guard::char_class::{Bracket, CharClass};
use crate::guard::text::lexicon::Name;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum SuffixState {
    AfterName,
    /// In an index; `is_spaced` if a space or `#` precedes it.
    Index {
        is_spaced: bool,
    },
    /// After ` 12:`, which is a time of day if a digit follows.
    AfterIndexColon,
    /// After a colon or closer.
    AfterMark,
    /// After `]`, where a link can continue.
    AfterSquareBracket,
    /// After `/`, where a path can continue.
    AfterSlash,
    AfterSpace,
    /// After a dash or a spaced slash, which is a separator only if whitespace follows.
    AfterDash {
        is_slash: bool,
    },
    Lookahead(LookaheadState),
}

/// The parser for the text after a name. Offsets are in characters from the start of the label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Suffix {
    name: Name,
    state: SuffixState,
    /// The end of the longest valid label so far.
    label_end: Option<u8>,
    body_offset: Option<u8>,
    has_colon: bool,
    /// A bracket or slash has closed the name.
    has_closer: bool,
}

impl Suffix {
    pub fn new(name: Name) -> Self {
        Self {
            name,
            state: SuffixState::AfterName,
            label_end: None,
            body_offset: None,
            has_colon: false,
            has_closer: false,
        }
    }

    /// Whether the label ends at `offset`, unless the lookahead rejects it.
    pub fn ends_at(self, offset: u8) -> bool {
        self.label_end == Some(offset)
    }

    /// Ends the label before the character at `offset`, if that character completes a separator.
    pub fn resolve_separator(&mut self, prefix: &Prefix, offset: u8, class: CharClass) {
        let is_whitespace = class.is_space()
            || (class.is_line_end() && (class != CharClass::End || prefix.has_slash));
        let ends_label = match self.state {
            _ if class == CharClass::Invisible => false,
            SuffixState::AfterName | SuffixState::Index { is_spaced: false } => {
                let starts_text = class.is_unspaced_word()
                    || matches!(class, CharClass::Emoji | CharClass::OpenQuote(_));
                let is_separated = (is_whitespace && self.name.is_unspaced)
                    || (prefix.has_slash && (is_whitespace || starts_text));
                self.name.is_marker() && !self.has_closer && is_separated
            }
            SuffixState::AfterIndexColon if class != CharClass::Digit => {
                (self.has_colon, self.state) = (true, SuffixState::AfterMark);
                true
            }
            SuffixState::AfterDash { is_slash } if is_whitespace => {
                self.has_closer |= is_slash;
                true
            }
            _ => false,
        };
        if ends_label {
            self.set_label_end(offset);
        }
    }

    /// Consumes the character at `offset`. Returns false once the candidate is resolved.
    pub fn consume_char(
        &mut self,
        prefix: &mut Prefix,
        offset: u8,
        class: CharClass,
        is_in_square_brackets: bool,
    ) -> bool {
        if class == CharClass::Invisible {
            return true;
        }
        let next = match self.state {
            SuffixState::Lookahead(state) => self.continue_lookahead(state, offset, class),
            _ => self
                .parse_element(prefix, offset, class)
                .or_else(|| self.start_lookahead(prefix, offset, class, is_in_square_brackets)),
        };
        let Some(next) = next else { return false };
        if !self.ends_at(offset + 1) && !class.is_space() {
            self.body_offset.get_or_insert(offset);
        }
        self.state = next;
        true
    }

    fn set_label_end(&mut self, offset: u8) {
        (self.label_end, self.body_offset) = (Some(offset), None);
    }

    fn has_separator(&self) -> bool {
        self.has_colon || self.has_closer
    }

    /// The next state, if the character can be part of the label.
    fn parse_element(
        &mut self,
        prefix: &mut Prefix,
        offset: u8,
        class: CharClass,
    ) -> Option<SuffixState> {
        use CharClass::*;
        if class.is_space() {
            return Some(SuffixState::AfterSpace);
        }
        if let SuffixState::AfterDash { is_slash } = self.state {
            return (class == Dash && !is_slash).then_some(self.state);
        }
        let next = match class {
            Digit | Hash => self.parse_index(class),
            Colon | WideColon => self.parse_colon(class),
            Asterisk | Underscore => self.parse_emphasis(prefix),
            CloseBracket(bracket) => self.parse_bracket(prefix, bracket),
            Slash | WideSlash => self.parse_slash(prefix, class),
            Dash => self.parse_dash(),
            _ => None,
        }?;
        let is_definite = matches!(
            next,
            SuffixState::AfterMark | SuffixState::AfterSquareBracket | SuffixState::AfterSlash
        );
        if is_definite && self.has_separator() {
            self.set_label_end(offset + 1);
        }
        Some(next)
    }

    fn parse_index(&self, class: CharClass) -> Option<SuffixState> {
        let allows_index = self.name.is_marker()
            && !self.has_separator()
            && (self.body_offset.is_none() || self.label_end.is_none());
        match (self.state, class) {
            (SuffixState::Index { .. }, CharClass::Digit) => Some(self.state),
            (SuffixState::AfterName, CharClass::Digit) => {
                self.name.is_marker().then_some(SuffixState::Index { is_spaced: false })
            }
            (SuffixState::AfterName | SuffixState::AfterSpace, _) => {
                allows_index.then_some(SuffixState::Index { is_spaced: true })
            }
            _ => None,
        }
    }

    fn parse_colon(&mut self, class: CharClass) -> Option<SuffixState> {
        let may_be_time = self.state == SuffixState::Index { is_spaced: true }
            && (self.label_end.is_some() || class == CharClass::Colon);
        if may_be_time {
            return Some(SuffixState::AfterIndexColon);
        }
        let is_allowed = if self.has_colon {
            self.state == SuffixState::AfterMark && class == CharClass::WideColon
        } else {
            self.name.is_marker() || self.has_closer
        };
        self.has_colon |= is_allowed;
        is_allowed.then_some(SuffixState::AfterMark)
    }

    fn parse_emphasis(&self, prefix: &mut Prefix) -> Option<SuffixState> {
        if self.state == SuffixState::AfterSpace && !self.has_separator() {
            return None;
        }
        prefix.emphasis_count = prefix.emphasis_count.checked_sub(1)?;
        Some(SuffixState::AfterMark)
    }

    fn parse_bracket(&mut self, prefix: &mut Prefix, bracket: Bracket) -> Option<SuffixState> {
        let open = prefix.brackets.filter(|open| open.bracket.matches_bracket(bracket))?;
        prefix.brackets = open.is_doubled.then_some(OpenBrackets { bracket, is_doubled: false });
        let is_square = matches!(bracket, Bracket::SQUARE | Bracket::LENTICULAR);
        self.has_closer |= self.name.is_marker() || (is_square && self.name.allows_brackets);
        Some(if bracket == Bracket::SQUARE {
            SuffixState::AfterSquareBracket
        } else {
            SuffixState::AfterMark
        })
    }

    fn parse_slash(&mut self, prefix: &mut Prefix, class: CharClass) -> Option<SuffixState> {
        let closes_prefix_slash = std::mem::take(&mut prefix.has_slash);
        if !closes_prefix_slash && (!self.name.is_marker() || self.has_separator()) {
            return None;
        }
        if self.state == SuffixState::AfterSpace
            && (!closes_prefix_slash || self.body_offset.is_some())
        {
            return Some(SuffixState::AfterDash { is_slash: self.name.is_marker() });
        }
        self.has_closer = true;
        Some(if class == CharClass::Slash {
            SuffixState::AfterSlash
        } else {
            SuffixState::AfterMark
        })
    }

    fn parse_dash(&self) -> Option<SuffixState> {
        let is_allowed = self.label_end.is_some() && self.body_offset.is_none() && !self.has_colon;
        is_allowed.then_some(SuffixState::AfterDash { is_slash: false })
    }

    /// Consumes the first character that is not part of the label.
    fn start_lookahead(
        &mut self,
        prefix: &Prefix,
        offset: u8,
        class: CharClass,
        is_in_square_brackets: bool,
    ) -> Option<SuffixState> {
        // A name that is alone in a list item or between quotation marks is a mention.
        let is_whole_list_item = prefix.is_list_item
            && !self.has_separator()
            && self.body_offset.is_none()
            && class.is_line_end();
        if is_whole_list_item || prefix.opening_quote.is_some_and(|quote| class.closes_quote(quote))
        {
            self.label_end = None;
        }
        self.label_end?;
        let state = match (self.state, class) {
            (SuffixState::AfterSlash, _) if class.is_word() => {
                LookaheadState::PathSegment { has_unspaced_word: class.is_unspaced_word() }
            }
            (SuffixState::AfterSquareBracket, CharClass::OpenBracket(Bracket::ROUND)) => {
                LookaheadState::LinkTarget
            }
            (SuffixState::AfterSquareBracket, CharClass::OpenBracket(Bracket::SQUARE)) => {
                LookaheadState::LinkReference
            }
            _ if is_in_square_brackets => {
                return self.continue_lookahead(LookaheadState::LinkText, offset, class);
            }
            _ => return None,
        };
        Some(SuffixState::Lookahead(state))
    }

    fn continue_lookahead(
        &mut self,
        state: LookaheadState,
        offset: u8,
        class: CharClass,
    ) -> Option<SuffixState> {
        match state.consume_char(class, offset - self.label_end?) {
            LookaheadResult::Pending(next) => return Some(SuffixState::Lookahead(next)),
            LookaheadResult::Rejected => self.label_end = None,
            LookaheadResult::Accepted => {}
        }
        None
    }

    /// The label of a candidate that was resolved `distance` characters after its start.
    pub fn to_match(self, prefix: &Prefix, distance: u8) -> Option<LabelMatch> {
        let is_weak = match prefix.placement {
            Placement::SentenceStart => false,
            // A heading that is only the name is about the feature.
            Placement::Heading => !self.has_separator(),
            Placement::MidSentence => !(self.has_colon && self.name.is_unspaced),
        };
        Some(LabelMatch {
            distance,
            length: self.label_end.filter(|_| self.name.is_marker() || !is_weak)?,
            body_offset: self.body_offset,
            preceding_space_count: prefix.preceding_space_count,
            properties: LabelProperties {
                family: self.name.family,
                is_weak,
                is_protected: prefix.is_protected,
                is_in_named_fence: prefix.is_in_named_fence,
                unclosed_emphasis_count: prefix.emphasis_count,
                unclosed_bracket: prefix.brackets.map(|open| open.bracket),
            },
        })
    }
}
