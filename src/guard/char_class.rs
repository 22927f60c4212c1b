//! Character classes, which do not depend on the profile.

use unicode_properties::{GeneralCategoryGroup, UnicodeEmoji, UnicodeGeneralCategory};

/// Zero-width characters, which are ignored inside a name.
pub const INVISIBLE_CHARS: [char; 10] = [
    '\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{2062}',
    '\u{2063}', '\u{feff}',
];

/// Opening and closing brackets; a [`Bracket`] is an index into this.
const BRACKET_PAIRS: [(char, char); 17] = [
    ('(', ')'),
    ('（', '）'),
    ('[', ']'),
    ('【', '】'),
    ('<', '>'),
    ('［', '］'),
    ('{', '}'),
    ('｛', '｝'),
    ('〔', '〕'),
    ('〖', '〗'),
    ('＜', '＞'),
    ('〈', '〉'),
    ('《', '》'),
    ('«', '»'),
    ('⟦', '⟧'),
    ('〘', '〙'),
    ('⟨', '⟩'),
];

/// A kind of bracket.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bracket(u8);

impl Bracket {
    pub const ROUND: Self = Self(0);
    pub const WIDE_ROUND: Self = Self(1);
    pub const SQUARE: Self = Self(2);
    pub const LENTICULAR: Self = Self(3);
    pub const ANGLE: Self = Self(4);

    pub fn is_round(self) -> bool {
        matches!(self, Self::ROUND | Self::WIDE_ROUND)
    }

    /// Whether `self` and `other` form a pair. Round brackets of different widths do.
    pub fn matches_bracket(self, other: Self) -> bool {
        self == other || (self.is_round() && other.is_round())
    }
}

/// A kind of quotation mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Quote {
    Double,
    Single,
    Corner,
    WhiteCorner,
    Straight,
    Apostrophe,
    Backtick,
}

/// The class of a character.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CharClass {
    /// The end of the input.
    End,
    LineFeed,
    CarriageReturn,
    /// Any other character that ends a line.
    LineSeparator,
    Space,
    Tab,
    /// Whitespace that Markdown does not count as indentation.
    WideSpace,
    Invisible,
    Combining,
    Digit,
    Latin,
    /// A letter of another script that separates words with spaces.
    OtherLetter,
    Han,
    Kana,
    Emoji,
    /// Always ends a sentence.
    Terminator,
    /// `!` and `?`, which also occur in URLs.
    AsciiTerminator,
    Dot,
    Tilde,
    Colon,
    WideColon,
    Slash,
    WideSlash,
    Backslash,
    Asterisk,
    Underscore,
    Dash,
    Bullet,
    Hash,
    /// The `、` after a list number.
    IdeographicComma,
    /// `=`, `&`, `%` and `@`.
    UrlDelimiter,
    /// A quotation mark that both opens and closes.
    SymmetricQuote(Quote),
    OpenQuote(Quote),
    CloseQuote(Quote),
    OpenBracket(Bracket),
    CloseBracket(Bracket),
    /// A symbol that is no emoji; emoticons consist of these.
    Symbol,
    Other,
}

impl CharClass {
    pub fn from_char(c: char) -> Self {
        match c {
            '\n' => Self::LineFeed,
            '\r' => Self::CarriageReturn,
            '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}' => Self::LineSeparator,
            ' ' => Self::Space,
            '\t' => Self::Tab,
            '0'..='9' | '０'..='９' => Self::Digit,
            'a'..='z' | 'A'..='Z' | 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ɏ' => Self::Latin,
            '。' | '！' | '？' | '…' | '～' => Self::Terminator,
            '!' | '?' => Self::AsciiTerminator,
            '.' => Self::Dot,
            '~' => Self::Tilde,
            ':' => Self::Colon,
            '：' => Self::WideColon,
            '/' => Self::Slash,
            '／' => Self::WideSlash,
            '\\' => Self::Backslash,
            '*' => Self::Asterisk,
            '_' => Self::Underscore,
            '-' | '–' | '—' => Self::Dash,
            '+' | '•' | '·' | '●' | '◦' | '‣' | '①'..='⑳' => Self::Bullet,
            '#' => Self::Hash,
            '、' => Self::IdeographicComma,
            '=' | '&' | '%' | '@' => Self::UrlDelimiter,
            '"' => Self::SymmetricQuote(Quote::Straight),
            '\'' => Self::SymmetricQuote(Quote::Apostrophe),
            '`' => Self::SymmetricQuote(Quote::Backtick),
            '“' => Self::OpenQuote(Quote::Double),
            '”' => Self::CloseQuote(Quote::Double),
            '‘' => Self::OpenQuote(Quote::Single),
            '’' => Self::CloseQuote(Quote::Single),
            '「' => Self::OpenQuote(Quote::Corner),
            '」' => Self::CloseQuote(Quote::Corner),
            '『' => Self::OpenQuote(Quote::WhiteCorner),
            '』' => Self::CloseQuote(Quote::WhiteCorner),
            '^' | '・' | '･' | 'ﾟ' | '゜' => Self::Symbol,
            '，' | '；' | '｜' => Self::Other,
            '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}' => {
                Self::Han
            }
            '\u{3041}'..='\u{30ff}' | '\u{ff66}'..='\u{ff9d}' => Self::Kana,
            // Stars, hearts and notes are used as emoji whether or not Unicode lists them.
            '\u{2600}'..='\u{2767}' | '\u{fe0f}' | '\u{1f000}'..='\u{1faff}' => Self::Emoji,
            _ => Self::from_rare_char(c),
        }
    }

    fn from_rare_char(c: char) -> Self {
        for (index, &(open, close)) in (0..).zip(&BRACKET_PAIRS) {
            if c == open {
                return Self::OpenBracket(Bracket(index));
            } else if c == close {
                return Self::CloseBracket(Bracket(index));
            }
        }
        match c.general_category_group() {
            _ if c.is_ascii() => Self::Other,
            _ if c.is_whitespace() => Self::WideSpace,
            _ if INVISIBLE_CHARS.contains(&c) => Self::Invisible,
            // The emoji below U+2300 (©, ™, arrows) are used in mid-sentence.
            _ if c >= '\u{2300}' && c.is_emoji_char() => Self::Emoji,
            GeneralCategoryGroup::Mark | GeneralCategoryGroup::Other => Self::Combining,
            GeneralCategoryGroup::Letter => Self::OtherLetter,
            _ => Self::Symbol,
        }
    }

    /// Horizontal whitespace.
    pub fn is_space(self) -> bool {
        matches!(self, Self::Space | Self::Tab | Self::WideSpace)
    }

    /// Horizontal whitespace or a zero-width character; it is skipped after a label.
    pub fn is_padding(self) -> bool {
        self.is_space() || self == Self::Invisible
    }

    pub fn is_line_end(self) -> bool {
        matches!(self, Self::LineFeed | Self::CarriageReturn | Self::LineSeparator | Self::End)
    }

    /// Part of a word in a script that separates words with spaces.
    pub fn is_spaced_word(self) -> bool {
        matches!(self, Self::Latin | Self::OtherLetter | Self::Digit)
    }

    pub fn is_unspaced_word(self) -> bool {
        matches!(self, Self::Han | Self::Kana)
    }

    pub fn is_word(self) -> bool {
        self.is_spaced_word() || self.is_unspaced_word()
    }

    pub fn closes_quote(self, quote: Quote) -> bool {
        self == Self::SymmetricQuote(quote) || self == Self::CloseQuote(quote)
    }
}

/// Maps all horizontal whitespace to a space, and a letter with exactly two cases to lower case.
pub fn fold_char(c: char) -> char {
    let class = CharClass::from_char(c);
    if class.is_space() {
        ' '
    } else if c.is_ascii() || class.is_unspaced_word() {
        c.to_ascii_lowercase()
    } else {
        c.to_lowercase().find(|lower| lower.to_uppercase().eq([c])).unwrap_or(c)
    }
}

/// The letter cases that [`fold_char`] maps to `folded`.
pub fn iter_letter_cases(folded: char) -> impl Iterator<Item = char> {
    let upper =
        folded.to_uppercase().filter(move |&upper| upper != folded && fold_char(upper) == folded);
    upper.chain([folded])
}

pub fn is_space(c: char) -> bool {
    CharClass::from_char(c).is_space()
}

pub fn is_padding(c: char) -> bool {
    CharClass::from_char(c).is_padding()
}

pub fn is_line_end(c: char) -> bool {
    CharClass::from_char(c).is_line_end()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classifies_boundary_characters() {
        let samples = [
            ("\u{b}\u{85}\u{2029}", CharClass::LineSeparator),
            ("+•⑳", CharClass::Bullet),
            ("、", CharClass::IdeographicComma),
            ("=&%@", CharClass::UrlDelimiter),
            ("^・ﾟ©→", CharClass::Symbol),
            (",$，｜", CharClass::Other),
            ("のｱ", CharClass::Kana),
            ("⌚⭐♪", CharClass::Emoji),
            ("é\u{24f}", CharClass::Latin),
            ("\u{250}ωж", CharClass::OtherLetter),
            ("\u{301}\u{20e3}", CharClass::Combining),
            ("\u{a0}\u{3000}", CharClass::WideSpace),
        ];
        for (text, expected) in samples {
            text.chars().for_each(|c| assert_eq!(CharClass::from_char(c), expected, "{c:?}"));
        }
    }

    #[test]
    fn folds_case_and_whitespace() {
        assert_eq!(String::from_iter("A\t\u{3000}Жẞİ好".chars().map(fold_char)), "a  жẞİ好");
    }
}
