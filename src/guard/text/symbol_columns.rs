//! Maps characters to the columns of the transition table.

use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use super::lexicon::{Lexicon, Symbol};

/// The first two Unicode planes, which include the emoji. Other characters use the slow path.
const MAPPED_CHAR_COUNT: usize = 0x2_0000;
/// Column 0, one column for each character class, and a reserve for the starts of tags.
const CLASS_COLUMN_COUNT: usize = 100;
/// Only so many letters of the alphabet get a column, so that they never displace a class.
const MAX_LETTER_COUNT: usize = 256 - CLASS_COLUMN_COUNT;

/// A symbol's column. Column 0 holds no transitions and stands for "not assigned".
pub type Column = u8;

/// The columns that have been assigned to characters.
#[derive(Clone, Copy)]
pub struct CharMap<'c>(&'c [AtomicU8; MAPPED_CHAR_COUNT]);

impl CharMap<'_> {
    #[inline(always)]
    pub fn get_column(self, c: char) -> Column {
        self.0.get(c as usize).map_or(0, |column| column.load(Ordering::Relaxed))
    }
}

/// Columns are assigned on first use and never change.
pub struct SymbolColumns {
    by_char: Box<[AtomicU8; MAPPED_CHAR_COUNT]>,
    by_symbol: Mutex<HashMap<Symbol, Column>>,
    column_count: usize,
    /// Letters from this one on get no column.
    first_unmapped_letter: Option<char>,
}

impl SymbolColumns {
    pub fn new(lexicon: &Lexicon) -> Self {
        let alphabet = lexicon.get_alphabet();
        Self {
            by_char: bytemuck::zeroed_box(),
            by_symbol: Mutex::default(),
            column_count: CLASS_COLUMN_COUNT + alphabet.len().min(MAX_LETTER_COUNT),
            first_unmapped_letter: alphabet.get(MAX_LETTER_COUNT).copied(),
        }
    }

    pub fn count_columns(&self) -> usize {
        self.column_count
    }

    #[inline(always)]
    pub fn get_char_map(&self) -> CharMap<'_> {
        CharMap(&self.by_char)
    }

    /// The column of `c`, whose symbol is `symbol`; 0 if none is available.
    pub fn assign_column(&self, c: char, symbol: Symbol) -> Column {
        let assigned = self.get_char_map().get_column(c);
        let is_unmapped =
            self.first_unmapped_letter.is_some_and(|first| symbol.letter >= Some(first));
        if assigned != 0 || is_unmapped {
            return assigned;
        }
        let mut by_symbol = self.by_symbol.lock().unwrap_or_else(PoisonError::into_inner);
        let next = by_symbol.len() + 1;
        let unused = if next < self.column_count { next as Column } else { 0 };
        let column = *by_symbol.entry(symbol).or_insert(unused);
        if let Some(slot) = self.by_char.get(c as usize) {
            slot.store(column, Ordering::Relaxed);
        }
        column
    }
}
