//! The incremental lexer: a lazy DFA over [`LexerState`], with a bounded cache.
//!
//! All cursors of a lexer share one [`TransitionTable`], which is replaced by an empty one when it is
//! full. One cursor may fill only a fraction of it and then continues in a private table, so a single
//! unusual input does not evict the states that ordinary text needs.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::lexicon::{Lexicon, Symbol};
use super::state::{LexerState, Mode};
use super::symbol_columns::SymbolColumns;
use super::token::StepOutput;
use super::transition_table::{MAX_CAPACITY, StateId, TransitionTable};
use crate::guard::profile::Profile;
use crate::guard::steps::count_steps;

/// One cursor may insert the capacity of the shared table divided by this.
const QUOTA_DIVISOR: usize = 8;
/// Every table starts with the initial states of these modes, at the ids 1 and 2.
const INITIAL_MODES: [Mode; 2] = [Mode::Idle, Mode::WholeText];

/// A profile, compiled for lexing.
pub struct Lexer {
    lexicon: Lexicon,
    columns: SymbolColumns,
    max_capacity: usize,
    shared_table: Mutex<Arc<TransitionTable>>,
}

impl Lexer {
    pub fn new(profile: &Profile) -> Self {
        Self::with_max_capacity(profile, MAX_CAPACITY)
    }

    fn with_max_capacity(profile: &Profile, max_capacity: usize) -> Self {
        let lexicon = Lexicon::new(profile);
        let columns = SymbolColumns::new(&lexicon);
        let column_count = columns.count_columns();
        let shared_table = Mutex::new(create_table(column_count, max_capacity));
        Self { lexicon, columns, max_capacity, shared_table }
    }

    /// A cursor at the start of a stream.
    pub fn start_stream(self: &Arc<Self>) -> Cursor {
        self.create_cursor(1)
    }

    /// A cursor at the start of a text that is available in full.
    pub fn start_whole_text(self: &Arc<Self>) -> Cursor {
        self.create_cursor(2)
    }

    fn create_cursor(self: &Arc<Self>, id: StateId) -> Cursor {
        let table = Arc::clone(&self.lock_shared_table());
        let insert_quota = table.get_capacity() / QUOTA_DIVISOR;
        Cursor { lexer: Arc::clone(self), table, id, insert_quota: Some(insert_quota) }
    }

    fn lock_shared_table(&self) -> MutexGuard<'_, Arc<TransitionTable>> {
        self.shared_table.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn create_empty_table(&self) -> Arc<TransitionTable> {
        create_table(self.columns.count_columns(), self.max_capacity)
    }

    /// Replaces `full_table`, unless another cursor already has, and returns its successor.
    fn replace_shared_table(&self, full_table: &Arc<TransitionTable>) -> Arc<TransitionTable> {
        let mut shared_table = self.lock_shared_table();
        if Arc::ptr_eq(&shared_table, full_table) {
            *shared_table = self.create_empty_table();
        }
        Arc::clone(&shared_table)
    }
}

fn create_table(column_count: usize, capacity: usize) -> Arc<TransitionTable> {
    let table = TransitionTable::new(column_count, capacity);
    for mode in INITIAL_MODES {
        table.intern_state(&LexerState::new(mode));
    }
    Arc::new(table)
}

/// The lexer's state at one position of a text.
pub struct Cursor {
    lexer: Arc<Lexer>,
    table: Arc<TransitionTable>,
    id: StateId,
    /// The states that it may still insert into the shared table; `None` once `table` is private.
    insert_quota: Option<usize>,
}

impl Cursor {
    #[inline]
    pub fn get_state(&self) -> &LexerState {
        self.table.get_state(self.id)
    }

    pub fn set_state(&mut self, state: LexerState) {
        self.intern_current_state(&state);
    }

    /// Consumes the leading characters that have no output and start no tag, and calls `on_char` with
    /// the index of each. Returns their number and the rest of `text`. It stops early at a transition that
    /// is not cached.
    #[inline(always)]
    pub fn skip_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        self.table.skip_plain_text(self.lexer.columns.get_char_map(), &mut self.id, text, on_char)
    }

    /// Like [`Self::skip_plain_text`], but consumes nothing unless `predicate` holds for the resulting state.
    #[inline]
    pub fn skip_plain_text_if<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
        predicate: impl FnOnce(&LexerState) -> bool,
    ) -> (usize, &'t str) {
        let (start_id, result) = (self.id, self.skip_plain_text(text, on_char));
        if predicate(self.get_state()) {
            return result;
        }
        self.id = start_id;
        (0, text)
    }

    #[inline]
    pub fn consume_char(&mut self, c: char) -> StepOutput {
        count_steps(1);
        match self.table.get_transition(self.id, self.lexer.columns.get_char_map().get_column(c)) {
            Some(id) => self.id = id,
            None => self.compute_transition(c),
        }
        self.get_state().output
    }

    /// Consumes `text` and discards the output.
    pub fn consume_text(&mut self, mut text: &str) {
        while let (_, rest) = self.skip_plain_text(text, |_, _| {})
            && let Some(c) = rest.chars().next()
        {
            self.consume_char(c);
            text = &rest[c.len_utf8()..];
        }
    }

    /// The output if the text ends at the cursor.
    pub fn peek_end(&self) -> StepOutput {
        self.get_state().compute_next_state(Symbol::END, &self.lexer.lexicon).output
    }

    #[cold]
    fn compute_transition(&mut self, c: char) {
        let symbol = self.lexer.lexicon.get_symbol(c);
        let column = self.lexer.columns.assign_column(c, symbol);
        let next = self.get_state().compute_next_state(symbol, &self.lexer.lexicon);
        let has_output = symbol.starts_tag || next.is_observable_step(self.get_state());
        let from = self.id;
        if self.intern_current_state(&next) && column != 0 {
            self.table.insert_transition(from, column, self.id, has_output);
        }
    }

    /// Moves the cursor to `state`. Returns false if it had to change to another table for that.
    fn intern_current_state(&mut self, state: &LexerState) -> bool {
        let mut is_same_table = true;
        loop {
            let interned = if self.insert_quota == Some(0) {
                self.insert_quota = None;
                None
            } else {
                self.table.intern_state(state)
            };
            if let Some((id, is_new)) = interned {
                self.id = id;
                self.insert_quota = self.insert_quota.map(|quota| quota - usize::from(is_new));
                return is_same_table;
            }
            is_same_table = false;
            self.table = match self.insert_quota {
                Some(_) => self.lexer.replace_shared_table(&self.table),
                None => self.lexer.create_empty_table(),
            };
        }
    }
}

#[cfg(test)]
mod tests;
