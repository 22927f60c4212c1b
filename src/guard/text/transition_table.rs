//! A fixed-size cache of lexer transitions, filled on demand and read without locking.
//!
//! It holds no rule: it only stores results of [`LexerState::compute_next_state`], so that ordinary
//! text costs two loads per character.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::state::LexerState;
use super::symbol_columns::{CharMap, Column};
use crate::guard::steps::count_steps;

/// An index into one table. No state has the id 0, which marks a transition that is not cached.
pub type StateId = u16;

/// Set on a transition that has output or whose character can start a tag.
const HAS_OUTPUT: u16 = 1 << 15;

/// Enough for [`MAX_CAPACITY`] states with the columns of the default profile.
const ENTRY_COUNT: usize = 440_000;
/// Bounds the memory of the states. Ordinary replies need fewer than 2,000.
pub const MAX_CAPACITY: usize = 2_497;

pub struct TransitionTable {
    /// One run of `states.len()` entries for each column.
    transitions: Box<[AtomicU16; ENTRY_COUNT]>,
    states: Box<[OnceLock<LexerState>]>,
    ids: Mutex<HashTable<StateId>>,
    hasher: RandomState,
}

impl TransitionTable {
    /// A table for at most `max_capacity` ids.
    pub fn new(column_count: usize, max_capacity: usize) -> Self {
        // An odd capacity keeps the columns from competing for the same cache sets.
        let capacity = (max_capacity.min(ENTRY_COUNT / column_count) - 1) | 1;
        Self {
            transitions: bytemuck::zeroed_box(),
            states: (0..capacity).map(|_| OnceLock::new()).collect(),
            ids: Mutex::default(),
            hasher: RandomState::default(),
        }
    }

    pub fn get_capacity(&self) -> usize {
        self.states.len()
    }

    #[inline]
    pub fn get_state(&self, id: StateId) -> &LexerState {
        self.states[usize::from(id)].get().expect("`id` was issued by this table")
    }

    #[inline(always)]
    fn get_entry(&self, from: StateId, column: Column) -> &AtomicU16 {
        &self.transitions[usize::from(column) * self.states.len() + usize::from(from)]
    }

    #[inline]
    pub fn get_transition(&self, from: StateId, column: Column) -> Option<StateId> {
        Some(self.get_entry(from, column).load(Ordering::Acquire) & !HAS_OUTPUT)
            .filter(|&to| to != 0)
    }

    /// Follows cached transitions without output from `id`, and calls `on_char` with the index of each
    /// character. Returns their number and the rest of `text`.
    #[inline(always)]
    pub fn skip_plain_text<'t>(
        &self,
        columns: CharMap<'_>,
        id: &mut StateId,
        text: &'t str,
        mut on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        let (transitions, capacity) = (&*self.transitions, self.states.len());
        let (mut chars, mut char_count, mut current) = (text.chars(), 0, usize::from(*id));
        let rest = loop {
            let rest = chars.as_str();
            let Some(c) = chars.next() else { break rest };
            let index = usize::from(columns.get_column(c)) * capacity + current;
            // `HAS_OUTPUT` is the sign bit.
            let next = transitions[index].load(Ordering::Acquire).cast_signed();
            if next <= 0 {
                break rest;
            }
            on_char(char_count, c);
            (current, char_count) = (next as usize, char_count + 1);
        };
        count_steps(char_count);
        *id = current as StateId;
        (char_count, rest)
    }

    pub fn insert_transition(&self, from: StateId, column: Column, to: StateId, has_output: bool) {
        let entry = if has_output { to | HAS_OUTPUT } else { to };
        self.get_entry(from, column).store(entry, Ordering::Release);
    }

    /// The id of `state`, and whether it was inserted. `None` if it is new and the table is full.
    pub fn intern_state(&self, state: &LexerState) -> Option<(StateId, bool)> {
        let hash = self.hasher.hash_one(state);
        let mut ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&id) = ids.find(hash, |&id| self.get_state(id) == state) {
            return Some((id, false));
        }
        let id = ids.len() + 1;
        self.states.get(id)?.get_or_init(|| *state);
        ids.insert_unique(hash, id as StateId, |&id| self.hasher.hash_one(self.get_state(id)));
        Some((id as StateId, true))
    }
}
