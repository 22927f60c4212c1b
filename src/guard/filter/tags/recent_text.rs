//! The text before the current position, as far as a tag's classification depends on it.

/// A power of two, so that the index needs no division.
const CAPACITY: usize = 64;

/// A ring buffer of the last characters since the start of the round, or since the last removed tag.
pub struct RecentText {
    chars: [char; CAPACITY],
    /// The number of characters pushed in this round.
    position: usize,
    start: usize,
}

impl RecentText {
    pub fn new() -> Self {
        Self { chars: ['\0'; CAPACITY], position: 0, start: 0 }
    }

    /// The fast path: a function that writes a character at an index after the current position.
    /// [`Self::advance_by`] then adds the written characters.
    #[inline(always)]
    pub fn create_writer(&mut self) -> impl FnMut(usize, char) {
        let (chars, position) = (&mut self.chars, self.position);
        move |index, c| chars[(position + index) % CAPACITY] = c
    }

    #[inline(always)]
    pub fn advance_by(&mut self, char_count: usize) {
        self.position += char_count;
    }

    /// Returns the number of characters.
    pub fn push_text(&mut self, text: &str) -> usize {
        let start = self.position;
        for c in text.chars() {
            self.chars[self.position % CAPACITY] = c;
            self.position += 1;
        }
        self.position - start
    }

    pub fn clear_text(&mut self) {
        self.start = self.position;
    }

    #[inline(always)]
    pub fn get_position(&self) -> usize {
        self.position
    }

    /// Whether older characters have been overwritten.
    pub fn is_truncated(&self) -> bool {
        self.position - self.start > CAPACITY
    }

    /// The characters, newest first.
    pub fn iter_backwards(&self) -> impl Iterator<Item = char> + Clone {
        let start = self.start.max(self.position.saturating_sub(CAPACITY));
        (start..self.position).rev().map(|position| self.chars[position % CAPACITY])
    }

    /// Whether there is only whitespace since the start or the last removed tag.
    pub fn is_whitespace(&self) -> bool {
        !self.is_truncated() && self.iter_backwards().all(char::is_whitespace)
    }
}
