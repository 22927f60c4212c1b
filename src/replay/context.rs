//! Runs a recorded choice through a turn of the guard.

use serde_json::Value;

use super::chunks::SeparatedChunks;
use super::copy_counts::CopyCounts;
use super::result::ReplayResult;
use crate::guard::{self, Grant, Guard, Reasoning, Status};
use crate::wire::Choice;

const MISSING_REQUEST_NOTE: &str = "no request, so `replays` could not be applied";

/// The guard, history and grant of the turn that produced a response.
pub struct TurnContext<'a> {
    guard: &'a Guard,
    pub(super) history: Option<&'a [Value]>,
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary drives adapters"))]
    pub(super) quote: Option<Vec<usize>>,
    grant: Grant,
    pub(super) reasoning: Reasoning,
}

/// What a guard returned for a choice. The spans of `findings` refer to the raw text.
pub(super) struct TurnOutput<F> {
    pub shown_text: String,
    pub status: Status,
    pub findings: Vec<F>,
    pub copy_counts: CopyCounts,
}

impl<'a> TurnContext<'a> {
    /// Computes the grant from `history` and the message indices in `quote`. If `history` is
    /// `None`, nothing is granted and replayed sentences are neither counted nor dropped.
    pub fn new(
        guard: &'a Guard,
        history: Option<&'a [Value]>,
        quote: Option<&[usize]>,
        reasoning: Reasoning,
    ) -> Result<Self, guard::Error> {
        let grant = guard.grant(history.unwrap_or_default(), quote)?;
        Ok(Self { guard, history, quote: quote.map(<[usize]>::to_vec), grant, reasoning })
    }

    /// Pushes the recorded chunks of `choice` into a new turn. A line feed separates its
    /// messages, as a view does.
    pub fn replay_choice(&self, choice: Choice) -> ReplayResult {
        let mut turn = self.guard.turn(&self.grant, self.reasoning);
        let chunks = SeparatedChunks::from_choice(&choice);
        let mut shown_text = String::new();
        for chunk in &chunks.chunks {
            shown_text.push_str(turn.push(chunk));
        }
        let outcome = turn.finish(choice.get_ending());
        shown_text.push_str(&outcome.released);
        let (status, mut findings) = (outcome.status, outcome.findings);
        for finding in &mut findings {
            chunks.convert_span(&mut finding.span);
        }
        let copy_counts = CopyCounts::from_findings(&findings);
        self.build_result(choice, TurnOutput { shown_text, status, findings, copy_counts })
    }

    /// Combines `output` with the measurements of the raw text of `choice`.
    pub(super) fn build_result<F>(&self, choice: Choice, output: TurnOutput<F>) -> ReplayResult<F> {
        let TurnOutput { mut shown_text, status, findings, copy_counts } = output;
        // Unchanged text is reported like the raw text, without separators.
        let (raw_text, separated_text) = (choice.get_raw_text(), choice.get_separated_text());
        if shown_text == separated_text {
            shown_text.clone_from(&raw_text);
        }
        let label_counts = self.guard.count_labels(&separated_text);
        let replayed_sentence_count = self
            .history
            .map(|history| self.guard.count_replayed_sentences(history, &separated_text));
        let replay_threshold = self.guard.get_profile().get_thresholds().repeats;
        let is_replay = replayed_sentence_count.is_some_and(|count| count >= replay_threshold)
            && self.grant.get_messages().is_empty();
        let mut notes = choice.notes;
        if self.history.is_none() && self.guard.get_profile().get_repetition().replays {
            notes.push(MISSING_REQUEST_NOTE);
        }
        ReplayResult {
            choice_index: choice.index,
            raw_text,
            shown_text,
            execution: choice.execution,
            status,
            copy_counts,
            findings,
            label_count: label_counts.labels,
            has_chain: label_counts.chain,
            replayed_sentence_count,
            is_replay,
            error: choice.failure,
            notes,
        }
    }
}
