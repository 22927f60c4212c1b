//! Matches a set of words against text that arrives one character at a time.

use aho_corasick::Anchored;
use aho_corasick::automaton::{Automaton, StateID};
use aho_corasick::nfa::contiguous::NFA;
use foldhash::HashMap;

/// The characters matched so far. The default has matched none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct MatchState([u8; 4]);

// The id is stored as bytes, so that it adds no padding to the lexer's state.
impl MatchState {
    fn from_id(id: StateID) -> Self {
        Self(id.to_ne_bytes())
    }

    fn to_id(self) -> StateID {
        StateID::from_ne_bytes_unchecked(self.0)
    }
}

/// An anchored automaton over words that each have a value.
#[derive(Debug)]
pub struct WordMatcher<T> {
    automaton: NFA,
    start: StateID,
    prefixes: HashMap<MatchState, PrefixInfo<T>>,
}

/// The words that start with one prefix.
#[derive(Debug, Clone, Copy)]
pub struct PrefixInfo<T> {
    /// The value of the first word that starts with the prefix.
    pub first_value: T,
    /// The value of the first word that equals the prefix.
    pub exact_value: Option<T>,
    pub has_longer_word: bool,
}

impl<T: Copy> WordMatcher<T> {
    pub fn new(words: &[(String, T)]) -> Self {
        let automaton = NFA::builder()
            .prefilter(false)
            .build(words.iter().map(|(word, _)| word))
            .expect("profile validation limits the total length of the words");
        let start = automaton.start_state(Anchored::Yes).expect("an NFA supports anchored search");
        let mut matcher = Self { automaton, start, prefixes: HashMap::default() };
        for (word, value) in words {
            matcher.index_prefixes(word, *value);
        }
        matcher
    }

    fn index_prefixes(&mut self, word: &str, value: T) {
        let mut state = MatchState::default();
        for (offset, c) in word.char_indices() {
            state = self.compute_next_state(state, c).expect("the automaton contains the word");
            let unseen =
                PrefixInfo { first_value: value, exact_value: None, has_longer_word: false };
            let info = self.prefixes.entry(state).or_insert(unseen);
            if offset + c.len_utf8() < word.len() {
                info.has_longer_word = true;
            } else {
                info.exact_value.get_or_insert(value);
            }
        }
    }

    /// The state after `c`, or `None` if no word continues with `c`.
    #[inline]
    pub fn compute_next_state(&self, state: MatchState, c: char) -> Option<MatchState> {
        let mut id = if state == MatchState::default() { self.start } else { state.to_id() };
        for byte in c.encode_utf8(&mut [0; 4]).bytes() {
            id = self.automaton.next_state(Anchored::Yes, id, byte);
        }
        (!self.automaton.is_dead(id)).then_some(MatchState::from_id(id))
    }

    /// `None` for the default state.
    pub fn get_prefix_info(&self, state: MatchState) -> Option<&PrefixInfo<T>> {
        self.prefixes.get(&state)
    }

    /// The value of the word that ends at `state`.
    #[inline]
    pub fn get_value(&self, state: MatchState) -> Option<T> {
        self.get_match(state).map(|(value, _)| value)
    }

    /// The same, with the other words that start with that word.
    #[inline]
    pub fn get_match(&self, state: MatchState) -> Option<(T, &PrefixInfo<T>)> {
        let info =
            self.automaton.is_match(state.to_id()).then(|| self.get_prefix_info(state))??;
        Some((info.exact_value?, info))
    }
}
