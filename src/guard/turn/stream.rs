//! The rounds of a turn, without the text to save.

use std::fmt;

use super::outcome::{Outcome, Status};
use super::round::{Round, RoundOptions};
use crate::guard::ending::{Ending, Reasoning};
use crate::guard::finding::Finding;
use crate::guard::grant::Grant;
use crate::guard::handle::Guard;

/// Filters one reply as it arrives, for an app that stores the shown text itself. A
/// [`Turn`](crate::Turn) also collects the text to save.
pub struct Stream {
    guard: Guard,
    options: RoundOptions,
    /// `None` if the guard is disabled.
    round: Option<Round>,
    /// The number of characters in the earlier rounds.
    round_offset: usize,
    findings: Vec<Finding>,
    is_cut: bool,
}

impl fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Stream")
            .field("guard", &self.guard)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}

impl Guard {
    /// Starts a turn that does not collect the text to save.
    #[inline]
    pub fn stream(&self, grant: &Grant, reasoning: Reasoning) -> Stream {
        Stream::new(self, grant, reasoning, false)
    }

    /// Filters a whole reply, as a turn without a grant that ends with [`Ending::Stop`].
    pub fn filter(&self, reply: &str) -> String {
        let mut stream = self.stream(&Grant::default(), Reasoning::Tagged);
        stream.push(reply).to_owned() + &stream.finish(Ending::Stop).released
    }
}

impl Stream {
    #[inline]
    pub(super) fn new(
        guard: &Guard,
        grant: &Grant,
        reasoning: Reasoning,
        saves_text: bool,
    ) -> Self {
        let (allowance, history) = (grant.get_allowance(), grant.history.clone());
        let options = RoundOptions { allowance, history, reasoning, saves_text };
        Self {
            guard: guard.clone(),
            round: Round::from_guard(guard, &options),
            options,
            round_offset: 0,
            findings: Vec::new(),
            is_cut: false,
        }
    }

    /// Whether [`Self::end_round`] returns the shown text.
    pub(super) fn has_shown_text(&self) -> bool {
        self.round.as_ref().is_some_and(|round| round.has_shown_text())
    }

    /// Consumes `chunk` and returns the text to show now. A chunk of plain text is returned as it
    /// is.
    #[inline(always)]
    #[must_use = "the returned text must be shown"]
    pub fn push<'a>(&'a mut self, chunk: &'a str) -> &'a str {
        match &mut self.round {
            Some(round) => round.push_chunk(&self.guard, &self.options, chunk),
            None => chunk,
        }
    }

    /// Whether the model's output is useless: a `stop` pattern has matched in this round, or the text so
    /// far ends inside a loop. The app can then close the response and finish with [`Ending::Stop`].
    pub fn should_cancel(&self) -> bool {
        self.is_stopped() || self.round.as_ref().is_some_and(|round| round.is_in_loop())
    }

    /// Whether a `stop` pattern has matched, so that the rest of this round is dropped.
    pub fn is_stopped(&self) -> bool {
        self.round.as_ref().is_some_and(|round| round.is_stopped())
    }

    /// Ends the round at a tool call, and returns the text that this releases.
    #[must_use = "the returned text must be shown"]
    pub fn tool(&mut self) -> String {
        self.restart_round(Ending::Stop).0
    }

    /// Discards the current round. The app must discard what it has shown of it.
    pub fn retry(&mut self) {
        self.restart_round(Ending::Cancel);
    }

    /// Ends the turn. The outcome's `saved` is empty.
    #[inline]
    pub fn finish(mut self, ending: Ending) -> Outcome {
        let (released, _) = self.end_round(ending, true);
        self.into_outcome(ending, released)
    }

    /// Like [`Self::end_round`], and starts the next round.
    pub(super) fn restart_round(&mut self, ending: Ending) -> (String, Option<String>) {
        let texts = self.end_round(ending, false);
        self.round = Round::from_guard(&self.guard, &self.options);
        texts
    }

    /// Returns the text that `ending` releases and, if the round has kept it, all that it has released.
    pub(super) fn end_round(&mut self, ending: Ending, is_last: bool) -> (String, Option<String>) {
        let Some(round) = &mut self.round else { return (String::new(), None) };
        let round_offset = self.round_offset;
        let outcome = round.finish_round(ending, (!is_last).then_some(&mut self.round_offset));
        self.is_cut |= outcome.is_cut;
        self.findings.extend(outcome.findings.into_iter().map(|finding| Finding {
            span: finding.span.map(|position| round_offset + position),
            ..finding
        }));
        (outcome.released, outcome.shown)
    }

    #[inline]
    pub(super) fn into_outcome(self, ending: Ending, released: String) -> Outcome {
        let status = match ending {
            Ending::Cancel => Status::Cancelled,
            Ending::Error => Status::Failed,
            Ending::Length => Status::Truncated,
            Ending::Stop if self.is_cut => Status::Cut,
            Ending::Stop => Status::Complete,
        };
        Outcome { released, saved: Vec::new(), status, findings: self.findings }
    }
}
