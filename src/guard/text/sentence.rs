//! Sentence boundaries, tracked one character at a time.

use crate::guard::char_class::{Bracket, CharClass, Quote};

/// Counts saturate here, which bounds the number of states.
const MAX_COUNT: u8 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SentenceState {
    /// A sentence can start at the next character.
    pub can_start: bool,
    pending_terminator: Option<PendingTerminator>,
    /// The number of closing marks since a terminator, while nothing else has followed it.
    closer_count: Option<u8>,
    /// The brackets and emphasis that the current comment has opened and not closed.
    open_pair_count: u8,
    /// After `<word`, where `>` starts the text of an HTML element.
    is_in_html_tag: bool,
}

/// A mark that ends the sentence unless the next character shows that it is part of something else.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum PendingTerminator {
    /// Part of a word if a letter or digit follows.
    Word,
    /// Also part of a path if a slash follows, as in `./` and `~/`.
    Path,
    /// Part of an image if `[` follows, as in `![cat](cat.png)`.
    Image,
}

/// What the other parts of the lexer know about a character.
#[derive(Debug, Clone, Copy)]
pub struct SentenceContext {
    pub previous: CharClass,
    pub ends_emoticon: bool,
    /// The character may be decoration of the next label.
    pub is_label_decoration: bool,
    pub closes_emphasis: bool,
    /// The character can be an opening quotation mark.
    pub is_opener: bool,
    pub is_in_url: bool,
    /// Pairs matter only inside comments, so they are not counted before the first name.
    pub tracks_pairs: bool,
}

impl SentenceState {
    pub const START: Self = Self {
        can_start: true,
        pending_terminator: None,
        closer_count: None,
        open_pair_count: 0,
        is_in_html_tag: false,
    };

    pub fn open_pair(&mut self) {
        self.open_pair_count = (self.open_pair_count + 1).min(MAX_COUNT);
    }

    pub fn close_pair(&mut self) {
        self.open_pair_count = self.open_pair_count.saturating_sub(1);
    }

    pub fn reset_pairs(&mut self) {
        self.open_pair_count = 0;
    }

    pub fn is_in_pair(&self) -> bool {
        self.open_pair_count > 0
    }

    /// Returns whether a pending terminator ends its sentence, given the `next` character.
    pub fn resolve_terminator(&mut self, next: CharClass) -> bool {
        let Some(pending) = self.pending_terminator.take() else { return false };
        let ends_sentence = !match pending {
            PendingTerminator::Word => next.is_spaced_word(),
            PendingTerminator::Path => next.is_spaced_word() || next == CharClass::Slash,
            PendingTerminator::Image => next == CharClass::OpenBracket(Bracket::SQUARE),
        };
        self.can_start = ends_sentence;
        self.closer_count = ends_sentence.then_some(0);
        ends_sentence
    }

    /// If the character is a terminator or extends one, returns the number of closing marks so far.
    pub fn consume_char(&mut self, class: CharClass, context: SentenceContext) -> Option<u8> {
        use CharClass::*;
        let previous = context.previous;
        let follows_terminator = self.closer_count.is_some();
        let extended_count = self.closer_count.take().map(|count| (count + 1).min(MAX_COUNT));
        let was_in_html_tag = std::mem::take(&mut self.is_in_html_tag);
        match class {
            _ if context.ends_emoticon => self.can_start = true,
            Dot if context.is_label_decoration => self.can_start = true,
            AsciiTerminator if context.is_in_url => {
                self.pending_terminator = Some(PendingTerminator::Word)
            }
            AsciiTerminator if previous.is_space() || previous == Terminator => {
                self.pending_terminator = Some(PendingTerminator::Image);
            }
            Dot | Tilde if follows_terminator => self.closer_count = Some(0),
            Tilde if previous.is_unspaced_word() => self.end_sentence(),
            Dot | Tilde if previous.is_space() => {
                self.pending_terminator = Some(PendingTerminator::Path)
            }
            Dot | Tilde => self.pending_terminator = Some(PendingTerminator::Word),
            Terminator | AsciiTerminator => self.end_sentence(),
            Emoji => self.can_start = true,
            OpenBracket(Bracket::ANGLE) => self.is_in_html_tag = true,
            CloseBracket(Bracket::ANGLE) => self.can_start |= was_in_html_tag && previous.is_word(),
            OpenBracket(_) if context.tracks_pairs => self.open_pair(),
            CloseBracket(_) => {
                self.close_pair();
                self.closer_count = extended_count;
            }
            Asterisk if context.closes_emphasis => self.closer_count = extended_count,
            CloseQuote(_) | SymmetricQuote(Quote::Straight) if !context.is_opener => {
                self.closer_count = extended_count;
            }
            SymmetricQuote(Quote::Apostrophe) => self.closer_count = extended_count,
            // Decoration does not start the sentence.
            OpenBracket(_) | OpenQuote(_) | CloseQuote(_) | SymmetricQuote(_) => {}
            Asterisk | Underscore | Dash | Bullet | Symbol | Space | Tab | WideSpace => {}
            _ => {
                self.can_start = false;
                self.is_in_html_tag = was_in_html_tag && matches!(class, Latin | Slash);
            }
        }
        self.closer_count
    }

    fn end_sentence(&mut self) {
        self.can_start = true;
        self.closer_count = Some(0);
    }
}
