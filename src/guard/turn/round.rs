//! The filter pipeline of one round: markers, then loops, then replayed sentences.
//!
//! Most chunks cannot contain a marker. The marker filters would release those unchanged, so such a chunk
//! goes straight to the loop filter, which keeps a copy. The marker filters read that copy later, and only
//! if a chunk arrives that they must see.

use std::sync::Arc;

use super::findings::merge_findings;
use super::markers::MarkerFilters;
use crate::guard::anchor_scanner::ScanState;
use crate::guard::ending::{Ending, Reasoning};
use crate::guard::filter::patterns::PatternMatcher;
use crate::guard::filter::repetition::{LoopFilter, MAX_LOOKBACK, ReplayFilter, SentenceIndex};
use crate::guard::finding::Finding;
use crate::guard::handle::Guard;
use crate::guard::turn_history::TurnHistory;

pub struct Round {
    /// `Some` while chunks can bypass `markers`.
    scan_state: Option<ScanState>,
    /// The number of bytes at the end of the loop filter's input that `markers` have not read.
    deferred_length: usize,
    /// Created for the first chunk that cannot bypass them.
    markers: Option<Box<MarkerFilters>>,
    loops: LoopFilter,
    replays: Option<Box<ReplayFilter<Arc<SentenceIndex>>>>,
}

/// The result of a round.
pub struct RoundOutcome {
    pub released: String,
    /// All the text that the round has released, if [`Round::has_shown_text`].
    pub shown: Option<String>,
    /// In order, with spans in characters of the round's input.
    pub findings: Vec<Finding>,
    /// Text was dropped for a reason that sets the status `cut`.
    pub is_cut: bool,
}

/// The parameters that the rounds of a turn share.
#[derive(Debug)]
pub struct RoundOptions {
    pub allowance: usize,
    pub history: TurnHistory,
    pub reasoning: Reasoning,
    /// The caller needs the shown text.
    pub saves_text: bool,
}

impl Round {
    /// `None` if `guard` is disabled.
    #[inline]
    pub fn from_guard(guard: &Guard, options: &RoundOptions) -> Option<Self> {
        let (lexer, repetition) = (guard.get_lexer(), guard.get_profile().get_repetition());
        let TurnHistory { preceding_texts, sentences } = options.history.clone();
        let sentences = sentences.filter(|_| repetition.replays);
        // The loop filter's input is the shown text, unless something is dropped from there on.
        let keeps_input = options.saves_text && !repetition.loops && sentences.is_none();
        guard.is_enabled().then(|| Self {
            scan_state: None,
            deferred_length: 0,
            markers: None,
            loops: LoopFilter::new(
                Arc::clone(lexer),
                preceding_texts,
                repetition.loops,
                keeps_input,
            ),
            replays: sentences.map(|sentences| Box::new(ReplayFilter::new(lexer, sentences))),
        })
    }

    /// Whether the outcome will have the shown text, so that the caller need not collect it.
    pub fn has_shown_text(&self) -> bool {
        self.loops.keeps_input()
    }

    /// Returns the text that `chunk` releases. `guard` and `options` are those of [`Self::from_guard`].
    #[inline(always)]
    pub fn push_chunk<'a>(
        &'a mut self,
        guard: &Guard,
        options: &RoundOptions,
        chunk: &'a str,
    ) -> &'a str {
        if self.scan_state.is_none() && self.markers.is_none() {
            let starts_with_text = options.reasoning == Reasoning::Tagged
                && guard.get_tag_matcher().starts_plain_text(chunk);
            self.scan_state =
                starts_with_text.then(|| guard.get_anchor_scanner().get_initial_state());
        }
        if let Some(state) = self.scan_state {
            self.scan_state = guard.get_anchor_scanner().scan_chunk(state, chunk);
            let may_start_pattern = |patterns: &Arc<PatternMatcher>| {
                patterns.find_start(self.loops.get_input().bytes().next_back(), chunk).is_some()
            };
            if self.scan_state.is_some()
                && self.deferred_length + chunk.len() <= MAX_LOOKBACK / 2
                && !guard.get_pattern_matcher().is_some_and(may_start_pattern)
            {
                self.deferred_length += chunk.len();
                return filter_repetition(&mut self.loops, &mut self.replays, chunk);
            }
        }
        let markers = self.markers.get_or_insert_with(|| create_marker_filters(guard, options));
        if self.deferred_length > 0 {
            markers.skip_unmarked_text(get_suffix(self.loops.get_input(), self.deferred_length));
            self.deferred_length = 0;
        }
        let (kept, is_idle) = markers.push_chunk(chunk);
        self.scan_state = is_idle.then(|| guard.get_anchor_scanner().get_initial_state());
        if kept.is_empty() {
            kept
        } else {
            filter_repetition(&mut self.loops, &mut self.replays, kept)
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.markers.as_ref().is_some_and(|markers| markers.is_stopped())
    }

    pub fn is_in_loop(&self) -> bool {
        self.loops.is_in_loop()
    }

    /// Releases or drops what the marker filters hold. Returns the text that this releases.
    fn finish_markers(&mut self, ending: Ending) -> String {
        // Idle filters hold nothing.
        match self.markers.as_mut().filter(|_| self.scan_state.is_none()) {
            Some(markers) => self.loops.push_text(markers.finish_text(ending)).to_owned(),
            None => String::new(),
        }
    }

    /// Ends the round. If another one follows, `round_offset` is advanced by the characters of the input.
    pub fn finish_round(
        &mut self,
        ending: Ending,
        round_offset: Option<&mut usize>,
    ) -> RoundOutcome {
        let mut released = self.finish_markers(ending) + self.loops.finish_text(ending);
        let mut findings = self.loops.take_findings();
        if let Some(replays) = &mut self.replays {
            released = replays.push_text(&released).to_owned() + replays.finish_text(ending);
            findings = merge_findings(findings, replays.take_findings());
        }
        let mut is_cut = findings.iter().any(|finding| finding.get_length() > 0);
        if let Some(markers) = &mut self.markers {
            findings = merge_findings(markers.take_findings(), findings);
            is_cut |= markers.is_cut();
        }
        if let Some(offset) = round_offset {
            *offset += self.markers.as_ref().map_or(0, |markers| markers.count_input_chars());
            *offset += get_suffix(self.loops.get_input(), self.deferred_length).chars().count();
        }
        let shown = self.loops.take_input();
        RoundOutcome { released, shown, findings, is_cut: is_cut && !ending.is_abort() }
    }
}

#[inline(never)]
fn create_marker_filters(guard: &Guard, options: &RoundOptions) -> Box<MarkerFilters> {
    Box::new(MarkerFilters::new(guard, options.allowance, options.reasoning))
}

fn get_suffix(text: &str, length: usize) -> &str {
    &text[text.len() - length..]
}

#[inline(always)]
fn filter_repetition<'a>(
    loops: &'a mut LoopFilter,
    replays: &'a mut Option<Box<ReplayFilter<Arc<SentenceIndex>>>>,
    text: &'a str,
) -> &'a str {
    let kept = loops.push_text(text);
    match replays {
        Some(replays) => replays.push_text(kept),
        None => kept,
    }
}
