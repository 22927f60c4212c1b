//! Runs the label grammar from every position at which a label can start.

use super::label_match::LabelMatch;
use super::prefix::{LabelContext, Placement, Prefix, PrefixState};
use super::suffix::Suffix;
use crate::guard::text::lexicon::{Lexicon, Symbol};

/// Only names that overlap themselves can produce more candidates at once.
const MAX_CANDIDATE_COUNT: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Phase {
    Prefix(PrefixState),
    Suffix(Suffix),
}

/// Text that may become a label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Candidate {
    /// The number of characters consumed.
    length: u8,
    prefix: Prefix,
    phase: Phase,
}

/// The unresolved candidates, oldest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Candidates([Option<Candidate>; MAX_CANDIDATE_COUNT]);

impl Candidates {
    fn iter_candidates(&self) -> impl Iterator<Item = &Candidate> {
        self.0.iter().flatten()
    }

    /// The length and state of each candidate that has no complete name.
    fn iter_prefixes(&self) -> impl Iterator<Item = (u8, PrefixState)> {
        self.iter_candidates().filter_map(|candidate| match candidate.phase {
            Phase::Prefix(state) => Some((candidate.length, state)),
            Phase::Suffix(_) => None,
        })
    }

    fn drain_candidates(&mut self) -> impl Iterator<Item = Candidate> + use<> {
        std::mem::take(self).0.into_iter().flatten()
    }

    fn push_candidate(&mut self, candidate: Candidate) {
        if let Some(slot) = self.0.iter_mut().find(|slot| slot.is_none()) {
            *slot = Some(candidate);
        }
    }

    /// The lengths of the candidates outside protected text, longest first.
    pub fn iter_unprotected_lengths(&self) -> impl Iterator<Item = usize> {
        let unprotected = self.iter_candidates().filter(|candidate| !candidate.prefix.is_protected);
        unprotected.map(|candidate| candidate.length.into())
    }

    pub fn is_empty(&self) -> bool {
        self.0[0].is_none()
    }

    pub fn has_partial_name(&self) -> bool {
        self.iter_prefixes().any(|(_, state)| matches!(state, PrefixState::Name(_)))
    }

    pub fn has_complete_name(&self) -> bool {
        self.iter_candidates().any(|candidate| matches!(candidate.phase, Phase::Suffix(_)))
    }

    /// Passes `symbol` to the candidates that have a complete name. Returns the label that it resolves.
    pub fn advance_suffixes(
        &mut self,
        symbol: Symbol,
        is_in_square_brackets: bool,
        lexicon: &Lexicon,
    ) -> Option<LabelMatch> {
        // A step can output one label only, so a candidate is resolved before the next name ends.
        let completes_other_name = PrefixState::Start.completes_name(symbol, lexicon)
            || self.iter_prefixes().any(|(_, state)| state.completes_name(symbol, lexicon));
        // If one name is a prefix of another, the longer one wins as long as it matches.
        let longer_name_length = self.iter_prefixes().find_map(|(length, state)| {
            let is_in_name = matches!(state, PrefixState::Name(_));
            (is_in_name && state.extend_name(symbol, lexicon).is_some()).then_some(length)
        });
        let mut resolved: Option<LabelMatch> = None;
        for mut candidate in self.drain_candidates() {
            if let Some(label) = resolved {
                // Candidates that start inside the label are discarded.
                let offset = label.distance.checked_sub(candidate.length);
                if offset < Some(label.length) {
                    continue;
                }
                if offset == label.body_offset {
                    candidate.prefix.placement = Placement::SentenceStart;
                }
            }
            let Candidate { length, prefix, phase: Phase::Suffix(suffix) } = &mut candidate else {
                self.push_candidate(candidate);
                continue;
            };
            suffix.resolve_separator(prefix, *length, symbol.class);
            let must_resolve = completes_other_name || *length >= lexicon.max_label_length;
            if !must_resolve
                && suffix.consume_char(prefix, *length, symbol.class, is_in_square_brackets)
            {
                self.push_candidate(candidate);
            } else if longer_name_length != Some(*length)
                && let Some(label) = suffix.to_match(prefix, *length)
            {
                resolved = Some(label);
                *self = Self::default();
            }
        }
        resolved
    }

    /// Passes `symbol` to the other candidates, and starts one if a label can start here.
    /// Returns whether the character may be decoration.
    pub fn advance_prefixes(
        &mut self,
        symbol: Symbol,
        context: &LabelContext,
        lexicon: &Lexicon,
    ) -> bool {
        let (mut extends_prefix, mut follows_label, mut is_decoration) = (false, false, false);
        let is_in_prefix = |state| !matches!(state, PrefixState::Name(_));
        for candidate in self.drain_candidates() {
            match candidate.phase {
                Phase::Suffix(suffix) => {
                    follows_label |= suffix.ends_at(candidate.length);
                    self.push_candidate(Candidate { length: candidate.length + 1, ..candidate });
                }
                Phase::Prefix(_) if candidate.length >= lexicon.max_label_length => {}
                Phase::Prefix(state) => {
                    let next = self.advance_prefix(candidate, state, symbol, context, lexicon);
                    // A name can start where the letters of a time would continue.
                    let is_in_time =
                        matches!(next, Some(PrefixState::Time { letter_count: 1.., .. }));
                    extends_prefix |= next.is_some() && is_in_prefix(state) && !is_in_time;
                    is_decoration |= next.is_some_and(is_in_prefix);
                }
            }
        }
        // In `/屏幕画面/屏幕搭话：` the candidate that starts at the second slash is discarded once that
        // slash is known to end the first label, so another must start after it.
        if (!extends_prefix || follows_label)
            && let Some(prefix) = Prefix::from_context(context, symbol.class)
        {
            let candidate =
                Candidate { length: 0, prefix, phase: Phase::Prefix(PrefixState::Start) };
            self.advance_prefix(candidate, PrefixState::Start, symbol, context, lexicon);
        }
        is_decoration
    }

    /// Adds the successors of `candidate`, whose phase is `state`, and returns its next state.
    fn advance_prefix(
        &mut self,
        candidate: Candidate,
        state: PrefixState,
        symbol: Symbol,
        context: &LabelContext,
        lexicon: &Lexicon,
    ) -> Option<PrefixState> {
        let mut prefix = Prefix { is_protected: context.is_protected, ..candidate.prefix };
        let next = prefix.consume_symbol(state, symbol, context, lexicon)?;
        let length = candidate.length + 1;
        let name_info = match next {
            PrefixState::Name(name_state) if next != state => {
                lexicon.names.get_prefix_info(name_state)
            }
            _ => None,
        };
        if name_info.is_none_or(|info| info.has_longer_word) {
            self.push_candidate(Candidate { length, prefix, phase: Phase::Prefix(next) });
        }
        if let Some(name) = name_info.and_then(|info| info.exact_value) {
            self.push_candidate(Candidate {
                length,
                prefix,
                phase: Phase::Suffix(Suffix::new(name)),
            });
        }
        Some(next)
    }
}
