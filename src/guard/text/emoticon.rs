//! Emoticons: those that the profile lists, and kaomoji between round brackets.

use super::inline::OpenSpans;
use super::lexicon::{Lexicon, Symbol};
use super::word_matcher::MatchState;
use crate::guard::char_class::{Bracket, CharClass, Quote};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EmoticonState {
    listed: MatchState,
    kaomoji: KaomojiState,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
enum KaomojiState {
    #[default]
    Outside,
    /// In round brackets that contain no word so far.
    InBrackets { has_symbol: bool, has_left_arm: bool, outer_spans: OpenSpans },
    /// After the closing bracket, as at the `/` of `\(^o^)/`.
    AfterBrackets { has_left_arm: bool },
}

/// The role of a character that ends an emoticon.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EmoticonEnd {
    /// The last character of a listed emoticon, or a character after a kaomoji's brackets.
    LastChar,
    /// A kaomoji's closing bracket, with the spans that were open before its opening bracket.
    ClosingBracket(OpenSpans),
}

impl EmoticonState {
    pub fn consume_symbol(
        &mut self,
        symbol: Symbol,
        previous: CharClass,
        open_spans: OpenSpans,
        lexicon: &Lexicon,
    ) -> Option<EmoticonEnd> {
        let ends_listed = self.match_listed(symbol, previous, lexicon);
        let kaomoji_end = self.match_kaomoji(symbol.class, previous, open_spans);
        kaomoji_end.or(ends_listed.then_some(EmoticonEnd::LastChar))
    }

    /// Returns whether `symbol` completes an emoticon of the profile.
    fn match_listed(&mut self, symbol: Symbol, previous: CharClass, lexicon: &Lexicon) -> bool {
        let start = MatchState::default();
        let is_in_word = previous.is_spaced_word() && symbol.class.is_spaced_word();
        let extend = |state| lexicon.emoticons.compute_next_state(state, symbol.letter?);
        let continued = extend(self.listed).filter(|_| self.listed != start);
        self.listed = continued.or_else(|| extend(start).filter(|_| !is_in_word)).unwrap_or(start);
        lexicon.emoticons.get_value(self.listed).is_some()
    }

    fn match_kaomoji(
        &mut self,
        class: CharClass,
        previous: CharClass,
        open_spans: OpenSpans,
    ) -> Option<EmoticonEnd> {
        use CharClass::{
            CloseBracket, Kana, OpenBracket, OpenQuote, OtherLetter, Slash, WideSlash,
        };
        use KaomojiState::{AfterBrackets, InBrackets, Outside};
        let mut end = None;
        self.kaomoji = match (self.kaomoji, class) {
            (InBrackets { has_symbol: true, has_left_arm, outer_spans }, CloseBracket(bracket))
                if bracket.is_round() =>
            {
                end = Some(EmoticonEnd::ClosingBracket(outer_spans));
                AfterBrackets { has_left_arm }
            }
            (_, OpenBracket(bracket)) if bracket.is_round() => InBrackets {
                has_symbol: false,
                has_left_arm: previous == CharClass::Backslash,
                outer_spans: open_spans,
            },
            (_, CloseBracket(bracket)) if bracket.is_round() => Outside,
            _ if class.is_line_end() || (is_lexical(previous) && is_lexical(class)) => Outside,
            (InBrackets { has_symbol, has_left_arm, outer_spans }, _) => InBrackets {
                has_symbol: has_symbol || is_kaomoji_symbol(class),
                has_left_arm: has_left_arm || class == OpenQuote(Quote::Corner),
                outer_spans,
            },
            // Without a left arm, a slash opens a label and a corner bracket opens a quotation.
            (
                AfterBrackets { has_left_arm: true },
                Slash | WideSlash | OpenQuote(Quote::Corner),
            )
            | (AfterBrackets { .. }, OtherLetter | Kana | CharClass::Symbol) => {
                end = Some(EmoticonEnd::LastChar);
                AfterBrackets { has_left_arm: false }
            }
            _ => Outside,
        };
        end
    }
}

/// Two consecutive characters of these classes are a word, which no kaomoji contains.
fn is_lexical(class: CharClass) -> bool {
    matches!(class, CharClass::Latin | CharClass::Digit | CharClass::Han)
}

fn is_kaomoji_symbol(class: CharClass) -> bool {
    use CharClass::{CloseBracket, Emoji, OtherLetter, Symbol, Underscore};
    matches!(class, Symbol | OtherLetter | Emoji | Underscore | CloseBracket(Bracket::ANGLE))
}
