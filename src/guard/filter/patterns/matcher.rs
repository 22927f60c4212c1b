//! A profile's patterns as lazy DFAs, with a table of the bytes at which a match can start.

use std::sync::{Mutex, MutexGuard, PoisonError};

use regex_automata::hybrid::dfa::DFA;
use regex_automata::nfa::thompson::NFA;

use super::search::{Searcher, can_start_match};
use crate::guard::profile::{Pattern, Profile};
use crate::guard::steps::count_steps;

/// One preceding byte for each kind of left context that a regex can distinguish.
const CONTEXTS: [Option<u8>; 5] = [None, Some(b'\n'), Some(b'\r'), Some(b'a'), Some(b' ')];
/// Further sets of searchers are freed when their filter ends.
const MAX_POOL_SIZE: usize = 16;

/// A searcher for each pattern, created on first use.
pub type Searchers = Vec<Option<Searcher>>;

pub struct PatternMatcher {
    patterns: Vec<CompiledPattern>,
    /// The union of the patterns' tables.
    starts: StartTable,
    /// The searchers of finished filters, whose DFA caches are warm.
    pool: Mutex<Vec<Searchers>>,
}

pub struct CompiledPattern {
    pub definition: Pattern,
    pub dfa: DFA,
    starts: StartTable,
}

/// For each byte, a bit for each of the [`CONTEXTS`] in which a match can start with it.
struct StartTable([u8; 256]);

impl StartTable {
    #[inline]
    fn can_start(&self, previous: Option<u8>, byte: u8) -> bool {
        count_steps(1);
        let contexts = self.0[usize::from(byte)];
        contexts != 0 && contexts & (1 << classify_context(previous)) != 0
    }
}

/// The index in [`CONTEXTS`] of the byte that is equivalent to `previous`.
fn classify_context(previous: Option<u8>) -> u8 {
    match previous {
        None => 0,
        Some(b'\n') => 1,
        Some(b'\r') => 2,
        Some(byte) if regex_syntax::is_word_byte(byte) => 3,
        Some(_) => 4,
    }
}

impl CompiledPattern {
    fn new(definition: &Pattern, nfa: &NFA) -> Self {
        let dfa = DFA::builder()
            .configure(DFA::config().skip_cache_capacity_check(true))
            .build_from_nfa(nfa.clone())
            .expect("the NFA has no Unicode word boundary");
        let mut cache = dfa.create_cache();
        let mut starts = StartTable([0; 256]);
        for (byte, contexts) in (0..=u8::MAX).zip(&mut starts.0) {
            for previous in CONTEXTS {
                let can_start = can_start_match(&dfa, &mut cache, previous, byte);
                *contexts |= u8::from(can_start) << classify_context(previous);
            }
        }
        Self { definition: definition.clone(), dfa, starts }
    }
}

impl PatternMatcher {
    /// `None` if `profile` has no pattern.
    pub fn from_profile(profile: &Profile) -> Option<Self> {
        let compiled = profile.get_compiled_patterns();
        let patterns: Vec<_> = std::iter::zip(compiled.get_patterns(), compiled.get_nfas())
            .map(|(definition, nfa)| CompiledPattern::new(definition, nfa))
            .collect();
        let starts = StartTable(std::array::from_fn(|byte| {
            patterns.iter().fold(0, |contexts, pattern| contexts | pattern.starts.0[byte])
        }));
        (!patterns.is_empty()).then(|| Self { patterns, starts, pool: Mutex::default() })
    }

    /// The first byte offset in `text`, which follows `previous`, at which a match may start.
    #[inline]
    pub fn find_start(&self, mut previous: Option<u8>, text: &str) -> Option<usize> {
        text.bytes().position(|byte| self.starts.can_start(previous.replace(byte), byte))
    }

    /// The patterns that can start with `byte` after `previous`, with their indexes, in order.
    pub fn iter_candidates(
        &self,
        previous: Option<u8>,
        byte: u8,
    ) -> impl Iterator<Item = (usize, &CompiledPattern)> {
        let patterns = self.patterns.iter().enumerate();
        patterns.filter(move |(_, pattern)| pattern.starts.can_start(previous, byte))
    }

    pub fn acquire_searchers(&self) -> Searchers {
        let pooled = self.lock_pool().pop();
        pooled.unwrap_or_else(|| self.patterns.iter().map(|_| None).collect())
    }

    pub fn release_searchers(&self, mut searchers: Searchers) {
        searchers.iter_mut().flatten().for_each(Searcher::clear_path);
        let mut pool = self.lock_pool();
        if pool.len() < MAX_POOL_SIZE {
            pool.push(searchers);
        }
    }

    fn lock_pool(&self) -> MutexGuard<'_, Vec<Searchers>> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
