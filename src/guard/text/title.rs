//! Recognises the short Chinese verb phrase that starts a heading or step, as in `1. 开启屏幕搭话：`.
//! A name after it is its object, and so a mention.

use super::lexicon::Symbol;
use crate::guard::char_class::CharClass;

const MAX_PHRASE_LENGTH: u8 = 8;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum TitleState {
    #[default]
    LineStart,
    /// In a number, such as `2` or `第二步`; `has_marker` if a heading or list marker precedes it.
    Ordinal {
        has_marker: bool,
    },
    /// After one asterisk, which opens emphasis unless a space or another follows.
    AfterAsterisk,
    AfterMarker,
    /// In the phrase, with its length.
    Phrase(u8),
    None,
}

impl TitleState {
    pub fn compute_next_state(self, symbol: Symbol) -> Self {
        use CharClass::{
            Asterisk, Bullet, CloseBracket, Colon, Dash, Digit, Dot, Han, Hash, IdeographicComma,
            OpenBracket, WideColon,
        };
        let is_ordinal = symbol.class == Digit || symbol.is_ordinal;
        match (self, symbol.class) {
            (Self::LineStart, Asterisk) => Self::AfterAsterisk,
            (Self::AfterAsterisk, class) if class.is_space() || class == Asterisk => {
                Self::AfterMarker
            }
            (_, class) if class.is_space() => self,
            (Self::LineStart, OpenBracket(_)) => self,
            (Self::LineStart | Self::AfterMarker, Hash | Bullet | Dash | Asterisk) => {
                Self::AfterMarker
            }
            (Self::LineStart | Self::AfterMarker, _) if is_ordinal => {
                Self::Ordinal { has_marker: self == Self::AfterMarker }
            }
            (Self::Ordinal { .. }, _) if is_ordinal => self,
            (
                Self::Ordinal { .. },
                Dot | IdeographicComma | Colon | WideColon | CloseBracket(_),
            ) => Self::AfterMarker,
            (Self::AfterMarker | Self::Ordinal { has_marker: true }, Han) => Self::Phrase(1),
            (Self::Phrase(length @ ..MAX_PHRASE_LENGTH), Han) => Self::Phrase(length + 1),
            _ => Self::None,
        }
    }
}
