//! Anchored searches for one pattern, at ascending positions of one text.
//!
//! A searcher remembers the DFA states of the search that read furthest. A later search that reaches the
//! same state at the same position has the same future, so it jumps to the end of that path. This resumes
//! a search in the next chunk, and keeps a text full of failing candidates from being read once for each.

use std::collections::VecDeque;

use regex_automata::Anchored;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::util::alphabet::Unit;
use regex_automata::util::start;

use crate::guard::profile::PatternAction;
use crate::guard::steps::count_steps;
use crate::guard::text::Position;

/// The maximum length of a match, in characters.
pub const MAX_MATCH_LENGTH: usize = 4096;

/// The result of a search at one position.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SearchResult {
    /// A match that ends at this position.
    Match(Position),
    NoMatch,
    /// The candidate exceeds [`MAX_MATCH_LENGTH`].
    Overlong,
    /// The result depends on text that has not arrived.
    Incomplete,
}

/// The text from the position of a search on.
#[derive(Clone, Copy)]
pub struct SearchInput<'t> {
    pub text: &'t str,
    pub start: Position,
    /// The last byte of the left context.
    pub previous: Option<u8>,
    /// No text follows `text`.
    pub is_final: bool,
}

/// How far a search has read.
#[derive(Clone, Copy)]
struct Progress {
    position: Position,
    state: LazyStateID,
    /// The end of the preferred match so far.
    match_end: Option<Position>,
}

pub struct Searcher {
    cache: Cache,
    /// The value of [`Cache::clear_count`] for which the stored states are valid.
    clear_count: usize,
    /// The state after each of the last characters before `path_end`.
    path: VecDeque<LazyStateID>,
    path_end: Option<Progress>,
    /// The states of the current search.
    current_path: VecDeque<LazyStateID>,
}

impl Searcher {
    pub fn new(dfa: &DFA) -> Self {
        let (path, current_path) = Default::default();
        Self { cache: dfa.create_cache(), clear_count: 0, path, path_end: None, current_path }
    }

    /// Prepares the searcher for another text.
    pub fn clear_path(&mut self) {
        self.path.clear();
        self.path_end = None;
        self.current_path.clear();
    }

    pub fn search_at(
        &mut self,
        dfa: &DFA,
        action: PatternAction,
        input: SearchInput<'_>,
    ) -> SearchResult {
        // What `stop` drops does not depend on the end of the match.
        let accepts_any_match = action == PatternAction::Stop;
        let state = compute_start_state(dfa, &mut self.cache, input.previous);
        let mut progress = Progress { position: input.start, state, match_end: None };
        let is_decided = |progress: &Progress| {
            progress.state.is_dead() || (accepts_any_match && progress.match_end.is_some())
        };
        let is_overlong =
            |progress: &Progress| progress.position.chars - input.start.chars > MAX_MATCH_LENGTH;
        self.current_path.clear();
        while !is_decided(&progress)
            && !is_overlong(&progress)
            && let Some(c) =
                input.text[progress.position.bytes - input.start.bytes..].chars().next()
        {
            self.consume_char(dfa, c, &mut progress);
            self.join_path(&mut progress);
        }
        if self.path_end.is_none_or(|end| end.position.chars <= progress.position.chars) {
            std::mem::swap(&mut self.path, &mut self.current_path);
            self.path_end = Some(progress);
        }

        let result = progress.match_end.map_or(SearchResult::NoMatch, SearchResult::Match);
        let Progress { position, state, .. } = progress;
        if is_decided(&progress) {
            result
        } else if is_overlong(&progress) {
            let has_match = progress.match_end.is_some() && !self.matches_at_end(dfa, state);
            if has_match { result } else { SearchResult::Overlong }
        } else if input.is_final {
            if self.matches_at_end(dfa, state) { SearchResult::Match(position) } else { result }
        } else if accepts_any_match && self.all_successors(dfa, state, |next| next.is_match()) {
            // The DFA reports a match one byte late, so the two cases here look one byte ahead.
            SearchResult::Match(position)
        } else if state.is_match() && self.all_successors(dfa, state, |next| next.is_dead()) {
            result
        } else {
            SearchResult::Incomplete
        }
    }

    fn consume_char(&mut self, dfa: &DFA, c: char, progress: &mut Progress) {
        count_steps(1);
        for byte in c.encode_utf8(&mut [0; 4]).bytes() {
            progress.state =
                compute_next_state(dfa, &mut self.cache, progress.state, Unit::u8(byte));
            if progress.state.is_match() {
                progress.match_end = Some(progress.position);
            }
        }
        progress.position.advance_by_char(c);
        if self.cache.clear_count() != self.clear_count {
            self.clear_count = self.cache.clear_count();
            self.clear_path();
        }
        self.current_path.push_back(progress.state);
    }

    /// If the stored path has the state of `progress` at its position, appends the rest of that path to
    /// the current one and moves `progress` to its end.
    fn join_path(&mut self, progress: &mut Progress) {
        let position = progress.position.chars;
        if let Some(end) = self.path_end
            && let Some(remaining_count) = end.position.chars.checked_sub(position)
            && let Some(index) = self.path.len().checked_sub(remaining_count + 1)
            && self.path[index] == progress.state
        {
            self.path.drain(..=index);
            self.current_path.drain(..).rev().for_each(|state| self.path.push_front(state));
            std::mem::swap(&mut self.path, &mut self.current_path);
            self.path_end = None;
            let later_match_end = end.match_end.filter(|match_end| match_end.chars >= position);
            *progress = Progress { match_end: later_match_end.or(progress.match_end), ..end };
        }
    }

    fn matches_at_end(&mut self, dfa: &DFA, state: LazyStateID) -> bool {
        compute_next_state(dfa, &mut self.cache, state, dfa.byte_classes().eoi()).is_match()
    }

    /// Whether `predicate` holds after any next byte and at the end of the text. False if the cache is
    /// cleared meanwhile, which invalidates `state`.
    fn all_successors(
        &mut self,
        dfa: &DFA,
        state: LazyStateID,
        predicate: impl Fn(LazyStateID) -> bool,
    ) -> bool {
        dfa.byte_classes().representatives(..).all(|unit| {
            self.cache.clear_count() == self.clear_count
                && predicate(compute_next_state(dfa, &mut self.cache, state, unit))
        })
    }
}

/// Whether a match can start with `byte` after `previous`.
pub fn can_start_match(dfa: &DFA, cache: &mut Cache, previous: Option<u8>, byte: u8) -> bool {
    let state = compute_start_state(dfa, cache, previous);
    !compute_next_state(dfa, cache, state, Unit::u8(byte)).is_dead()
}

fn compute_start_state(dfa: &DFA, cache: &mut Cache, previous: Option<u8>) -> LazyStateID {
    let config = start::Config::new().anchored(Anchored::Yes).look_behind(previous);
    dfa.start_state(cache, &config).expect("the DFA has no quit byte and no limit on cache clears")
}

#[inline]
fn compute_next_state(dfa: &DFA, cache: &mut Cache, state: LazyStateID, unit: Unit) -> LazyStateID {
    let next = match unit.as_u8() {
        Some(byte) => dfa.next_state(cache, state, byte),
        None => dfa.next_eoi_state(cache, state),
    };
    next.expect("the DFA has no limit on cache clears")
}
