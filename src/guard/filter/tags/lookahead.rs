//! A cursor over text that may be incomplete.
//!
//! Every decision of the tag filter reads its input through a [`Lookahead`]. A read past the available
//! text fails with [`Incomplete`], and the decision is repeated when more text has arrived, so its result
//! cannot depend on the chunking.

use crate::guard::steps::count_steps;

/// A tag is classified from at most this many following characters.
pub const MAX_LOOKAHEAD: usize = 64;

/// The decision needs text that has not arrived yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Incomplete;

#[derive(Debug, Clone, Copy)]
pub struct Lookahead<'t> {
    rest: &'t str,
    /// The number of characters that may still be read.
    remaining_limit: usize,
    /// The round ends after `rest`.
    is_final: bool,
}

impl<'t> Lookahead<'t> {
    /// A cursor without a limit.
    pub fn new(text: &'t str, is_final: bool) -> Self {
        Self { rest: text, remaining_limit: usize::MAX, is_final }
    }

    /// A cursor at the same position that reads at most `char_count` characters.
    pub fn limit_to(self, char_count: usize) -> Self {
        Self { remaining_limit: self.remaining_limit.min(char_count), ..self }
    }

    /// Moves to the position of `other`, which was derived from `self`, and keeps its own limit.
    pub fn advance_to(&mut self, other: Self) {
        self.remaining_limit -= self.get_text_before(other).chars().count();
        self.rest = other.rest;
    }

    /// Advances a cursor that has no limit.
    pub fn skip_bytes(&mut self, byte_count: usize) {
        self.rest = &self.rest[byte_count..];
    }

    pub fn get_rest(self) -> &'t str {
        self.rest
    }

    /// The text between `self` and the later cursor `end`.
    pub fn get_text_before(self, end: Self) -> &'t str {
        &self.rest[..self.rest.len() - end.rest.len()]
    }

    pub fn is_at_limit(self) -> bool {
        self.remaining_limit == 0
    }

    /// The next character; `None` at the limit or at the end of the round.
    #[inline]
    pub fn peek_char(self) -> Result<Option<char>, Incomplete> {
        count_steps(1);
        match self.rest.chars().next() {
            _ if self.is_at_limit() => Ok(None),
            None if !self.is_final => Err(Incomplete),
            next => Ok(next),
        }
    }

    #[inline]
    pub fn read_char_if(
        &mut self,
        predicate: impl FnOnce(char) -> bool,
    ) -> Result<Option<char>, Incomplete> {
        let next = self.peek_char()?.filter(|&c| predicate(c));
        if let Some(c) = next {
            self.rest = &self.rest[c.len_utf8()..];
            self.remaining_limit -= 1;
        }
        Ok(next)
    }

    #[inline]
    pub fn read_char(&mut self) -> Result<Option<char>, Incomplete> {
        self.read_char_if(|_| true)
    }

    /// Returns whether the next character is `expected`, and consumes it if so.
    pub fn skip_char(&mut self, expected: char) -> Result<bool, Incomplete> {
        Ok(self.read_char_if(|c| c == expected)?.is_some())
    }

    pub fn read_while(&mut self, predicate: impl Fn(char) -> bool) -> Result<&'t str, Incomplete> {
        let start = *self;
        while self.read_char_if(&predicate)?.is_some() {}
        Ok(start.get_text_before(*self))
    }
}
