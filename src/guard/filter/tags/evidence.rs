//! Evidence on both sides of a tag that the sentence uses it as a noun.
//!
//! Each side has a score. A positive score points to a mention, and a negative one to a real tag.

use super::lookahead::{Incomplete, Lookahead};
use super::mention_words::{FollowingWord, MENTION_WORDS, PrecedingWord};
use super::recent_text::RecentText;
use crate::guard::char_class::{Bracket, CharClass, is_line_end, is_space};

/// A tag with this total score is a mention.
pub const MENTION_SCORE: i32 = 2;
/// The score of one side that outweighs ordinary evidence on the other.
pub const STRONG_SCORE: i32 = 3;

/// What precedes a tag on its line, spaces aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PrecedingKind {
    /// Nothing, or a removed tag.
    LineStart,
    /// A terminator, an emoji or closing punctuation.
    SentenceEnd,
    Colon,
    Comma,
    /// A list or heading marker, a table's bar, an opening bracket or an operator.
    Separator,
    OpeningQuote,
    Word,
    /// A listed word that takes the tag as its object.
    ObjectTaker,
    /// Such a word of one character, with no space after it.
    Particle,
    /// A listed phrase that introduces an example, on this or an earlier line.
    ExampleIntroduction,
}

#[derive(Debug, Clone, Copy)]
pub struct Preceding {
    pub kind: PrecedingKind,
    /// Spaces separate it from the tag.
    pub is_spaced: bool,
    /// The last character before those spaces.
    pub last_char: Option<char>,
}

impl Preceding {
    /// `follows_opening_quote` is the lexer's view, which inside a block is not available.
    pub fn from_text(recent: &RecentText, follows_opening_quote: bool) -> Self {
        // Most real tags follow nothing or a terminator, and need no word list.
        let is_spaced = match recent.iter_backwards().next() {
            None => {
                return Self { kind: PrecedingKind::LineStart, is_spaced: false, last_char: None };
            }
            last_char @ Some('.' | '!' | '?' | '。') => {
                return Self { kind: PrecedingKind::SentenceEnd, is_spaced: false, last_char };
            }
            Some(c) => is_space(c),
        };
        let line = iter_line_backwards(recent).skip_while(|&c| is_space(c));
        let last_char = line.clone().next();
        let word = MENTION_WORDS
            .match_preceding(recent.iter_backwards().skip_while(|c| c.is_whitespace()));
        let kind = match (word, last_char) {
            (Some(PrecedingWord::IntroducesExample), _) => PrecedingKind::ExampleIntroduction,
            (_, None) => PrecedingKind::LineStart,
            (Some(PrecedingWord::Particle), _) if !is_spaced => PrecedingKind::Particle,
            (Some(_), Some(c)) if is_spaced || is_unspaced_word(c) => PrecedingKind::ObjectTaker,
            (_, Some(_)) => classify_line_end(line, is_spaced, follows_opening_quote),
        };
        Self { kind, is_spaced, last_char }
    }

    pub fn compute_score(self) -> i32 {
        let is_wide = self.last_char.is_some_and(|c| !c.is_ascii());
        match (self.kind, self.is_spaced) {
            (PrecedingKind::LineStart, _) | (PrecedingKind::SentenceEnd, true) => 0,
            // Scripts with wide punctuation put no space after a sentence or between words.
            (PrecedingKind::SentenceEnd, false) => {
                if is_wide {
                    -1
                } else {
                    -2
                }
            }
            (PrecedingKind::Word | PrecedingKind::Colon, true) | (PrecedingKind::Comma, _) => 1,
            (PrecedingKind::Word, false) => {
                if self.last_char.is_some_and(is_unspaced_word) {
                    0
                } else {
                    -1
                }
            }
            (PrecedingKind::Colon, false) => 0,
            (PrecedingKind::Separator | PrecedingKind::Particle, _)
            | (PrecedingKind::ObjectTaker, false) => MENTION_SCORE,
            (
                PrecedingKind::ObjectTaker
                | PrecedingKind::OpeningQuote
                | PrecedingKind::ExampleIntroduction,
                _,
            ) => STRONG_SCORE,
        }
    }

    pub fn is_sentence_boundary(self) -> bool {
        matches!(self.kind, PrecedingKind::LineStart | PrecedingKind::SentenceEnd)
    }

    /// Classifies the text after the tag.
    pub fn classify_following_text(self, input: Lookahead<'_>) -> Result<Following, Incomplete> {
        if self.is_sentence_boundary() {
            Following::from_text_start(input)
        } else {
            Following::from_text(input)
        }
    }

    /// Whether the tag is directly between a pair of quotation marks, backticks, asterisks or brackets.
    pub fn is_enclosed_with(self, following: Lookahead<'_>) -> Result<bool, Incomplete> {
        use CharClass::{Asterisk, CloseBracket, OpenBracket, OpenQuote, SymmetricQuote};
        let Some(opener) = self.last_char.filter(|_| !self.is_spaced).map(CharClass::from_char)
        else {
            return Ok(false);
        };
        let peek_class = || Ok(following.peek_char()?.map_or(CharClass::End, CharClass::from_char));
        Ok(match opener {
            SymmetricQuote(quote) | OpenQuote(quote) => peek_class()?.closes_quote(quote),
            OpenBracket(open) => {
                matches!(peek_class()?, CloseBracket(close) if close.matches_bracket(open))
            }
            Asterisk => peek_class()? == Asterisk,
            _ => false,
        })
    }
}

/// Classifies a non-empty `line`, which is given backwards and without its trailing spaces.
fn classify_line_end(
    line: impl Iterator<Item = char> + Clone,
    is_spaced: bool,
    follows_opening_quote: bool,
) -> PrecedingKind {
    use CharClass::*;
    let last = line.clone().next().unwrap_or_default();
    // The character before the run that `last` ends.
    let before_run = line.clone().find(|&c| c != last);
    let starts_word = !is_spaced
        && before_run.is_none_or(|c| {
            is_space(c)
                || matches!(CharClass::from_char(c), OpenBracket(_))
                || "=，、：".contains(c)
        });
    let follows_terminator = before_run.is_some_and(|c| ".!?".contains(c));
    let is_fence = line.clone().take_while(|&c| c == '`').count() >= 3;
    let is_list_marker = is_spaced
        && !last.is_ascii_digit()
        && line.clone().all(|c| c.is_ascii_digit() || " \t.)#*>".contains(c));
    match CharClass::from_char(last) {
        _ if is_list_marker => PrecedingKind::Separator,
        OpenQuote(_) => PrecedingKind::OpeningQuote,
        _ if "„‚".contains(last) => PrecedingKind::OpeningQuote,
        SymmetricQuote(_)
            if !is_fence && (starts_word || (follows_opening_quote && !follows_terminator)) =>
        {
            PrecedingKind::OpeningQuote
        }
        Asterisk | Underscore if starts_word => PrecedingKind::Separator,
        // A closed span can end a sentence, but before a space it is as likely a word.
        SymmetricQuote(_) | CloseQuote(_) | CloseBracket(_) | Asterisk | Underscore
            if is_spaced && !follows_terminator =>
        {
            if before_run.is_some_and(|c| matches!(c, ':' | '：')) {
                PrecedingKind::Colon
            } else {
                PrecedingKind::Word
            }
        }
        Colon | WideColon => PrecedingKind::Colon,
        // An escape sequence, as in `\n</think>`.
        Latin if before_run == Some('\\') => PrecedingKind::Separator,
        class if class.is_word() => PrecedingKind::Word,
        _ if ",;，；".contains(last) => PrecedingKind::Comma,
        OpenBracket(Bracket::ANGLE) => PrecedingKind::Word,
        OpenBracket(_) | IdeographicComma | Slash | WideSlash | Backslash | Bullet => {
            PrecedingKind::Separator
        }
        _ if "→=".contains(last) || (is_spaced && "|-–—&".contains(last)) => {
            PrecedingKind::Separator
        }
        _ => PrecedingKind::SentenceEnd,
    }
}

/// What follows a tag, spaces aside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Following {
    RoundEnd,
    LineEnd,
    /// After a space, a listed noun or predicate.
    ListedWord,
    /// Without a space, a listed noun of an unspaced script.
    AttachedNoun,
    /// After a space, a word that ends in `s` as an English verb does, or a capitalised listed noun.
    LikelyWord,
    /// Punctuation that cannot start a text.
    Punctuation,
    /// After a space, a word that is not capitalised.
    SpacedWord,
    /// Without a space, a listed predicate of an unspaced script. Many can also start a text.
    AttachedPredicate,
    /// Without a space, a capital letter.
    CapitalizedWord,
    Other,
}

impl Following {
    pub fn from_text(mut input: Lookahead<'_>) -> Result<Self, Incomplete> {
        let is_spaced = !input.read_while(is_space)?.is_empty();
        let Some(first) = input.peek_char()? else {
            return Ok(if input.is_at_limit() { Self::LineEnd } else { Self::RoundEnd });
        };
        if is_line_end(first) {
            return Ok(Self::LineEnd);
        } else if first.is_uppercase() {
            // A heading can be in title case.
            let is_noun =
                is_spaced && MENTION_WORDS.match_following(input)? == Some(FollowingWord::Noun);
            return Ok(if is_noun {
                Self::LikelyWord
            } else if is_spaced {
                Self::Other
            } else {
                Self::CapitalizedWord
            });
        } else if !first.is_alphabetic() {
            return Ok(if is_continuation_mark(input, is_spaced)? {
                Self::Punctuation
            } else {
                Self::Other
            });
        } else if first.is_lowercase() && !is_spaced {
            return Ok(Self::Other);
        }
        Ok(match MENTION_WORDS.match_following(input)? {
            Some(FollowingWord::Noun | FollowingWord::Predicate) if is_spaced => Self::ListedWord,
            Some(FollowingWord::Noun) => Self::AttachedNoun,
            Some(FollowingWord::Predicate) => Self::AttachedPredicate,
            _ if !is_spaced => Self::Other,
            None if input.read_while(|c| c.is_ascii_lowercase())?.ends_with('s')
                && input.skip_char(' ')? =>
            {
                Self::LikelyWord
            }
            Some(FollowingWord::ClauseStart) | None => Self::SpacedWord,
        })
    }

    /// The same where a new text can start. There an attached word shows a mention only if its clause is
    /// about tags.
    pub fn from_text_start(input: Lookahead<'_>) -> Result<Self, Incomplete> {
        Ok(match Self::from_text(input)? {
            Self::AttachedNoun | Self::AttachedPredicate if precedes_topic_word(input)? => {
                Self::AttachedNoun
            }
            Self::AttachedNoun => Self::AttachedPredicate,
            other => other,
        })
    }

    pub fn compute_score(self) -> i32 {
        match self {
            Self::ListedWord | Self::AttachedNoun => STRONG_SCORE,
            Self::LikelyWord | Self::Punctuation => MENTION_SCORE,
            Self::SpacedWord | Self::AttachedPredicate => 1,
            Self::RoundEnd | Self::LineEnd | Self::Other => 0,
            Self::CapitalizedWord => -1,
        }
    }
}

/// Whether `input` starts with punctuation that continues a sentence.
fn is_continuation_mark(mut input: Lookahead<'_>, is_spaced: bool) -> Result<bool, Incomplete> {
    Ok(match input.read_char()?.unwrap_or_default() {
        ',' | ';' | ')' | '?' | '/' | '\\' | '，' | '、' | '；' | '：' | '）' | '。' | '？' => {
            true
        }
        // Not an ellipsis, an emoticon or an image.
        '.' | ':' | '!' => input.peek_char()?.is_none_or(|c| c.is_whitespace() || c == '*'),
        // A compound, such as `<think>-style`.
        '-' if !is_spaced => input.peek_char()?.is_some_and(char::is_alphabetic),
        '-' | '–' | '—' | '→' | '=' | '+' | '|' | '(' | '（' | '&' => is_spaced,
        _ => false,
    })
}

/// Whether the current line contains a word that shows it to be about tags.
pub fn has_topic_word(recent: &RecentText) -> bool {
    contains_topic_backwards(iter_line_backwards(recent))
}

/// Whether the last line with text has such a word and ends in a colon.
pub fn follows_topic_colon(recent: &RecentText) -> bool {
    let text = recent.iter_backwards().skip_while(|c| c.is_whitespace());
    matches!(text.clone().next(), Some(':' | '：'))
        && contains_topic_backwards(text.take_while(|&c| !is_line_end(c)))
}

/// Whether the clause that starts at `input` has such a word.
fn precedes_topic_word(mut input: Lookahead<'_>) -> Result<bool, Incomplete> {
    Ok(MENTION_WORDS
        .contains_topic(input.read_while(|c| !is_line_end(c) && !"，。？！、".contains(c))?))
}

fn contains_topic_backwards(backwards: impl Iterator<Item = char>) -> bool {
    MENTION_WORDS.contains_topic(&String::from_iter(Vec::from_iter(backwards).iter().rev()))
}

fn iter_line_backwards(recent: &RecentText) -> impl Iterator<Item = char> + Clone {
    recent.iter_backwards().take_while(|&c| !is_line_end(c))
}

fn is_unspaced_word(c: char) -> bool {
    CharClass::from_char(c).is_unspaced_word()
}
