//! Recognises paths and URLs, inside which a name is no label.

use crate::guard::char_class::CharClass;

/// What the characters since the last space can be.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum PathState {
    #[default]
    None,
    /// A word in a spaced script, which `-` or `_` continues and `/` turns into a path.
    Word,
    /// A leading `.`, `..` or `~`.
    Dots,
    /// A word and a colon.
    Scheme,
    File,
    Url,
}

impl PathState {
    /// The state after a character of `class` that follows one of `previous`.
    pub fn compute_next_state(self, previous: CharClass, class: CharClass) -> Self {
        use CharClass::{AsciiTerminator, Backslash, Colon, Dash, Dot, Slash, Tilde, Underscore};
        let continues_path = class.is_word() || is_path_delimiter(class);
        match (self, class) {
            (Self::Url, _) if continues_path || matches!(class, Colon | AsciiTerminator) => {
                Self::Url
            }
            (Self::File, _) if continues_path => Self::File,
            (Self::Scheme, Slash | Backslash) => Self::Url,
            (Self::Word | Self::Dots, Slash) => Self::File,
            (Self::Word, Colon) => Self::Scheme,
            (Self::Word, Dash | Underscore) if previous.is_spaced_word() => Self::Word,
            (_, Dot | Tilde) if previous.is_space() || self == Self::Dots => Self::Dots,
            _ if class.is_spaced_word() => Self::Word,
            _ => Self::None,
        }
    }

    pub fn is_path(self) -> bool {
        matches!(self, Self::File | Self::Url)
    }
}

/// Whether `class` separates the segments of a path or URL.
pub fn is_path_delimiter(class: CharClass) -> bool {
    use CharClass::{Backslash, Dash, Dot, Hash, Slash, Underscore, UrlDelimiter};
    matches!(class, Slash | Backslash | Dot | Dash | Underscore | UrlDelimiter | Hash)
}
