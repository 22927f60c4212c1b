//! Applies the context options in order, and adds their notes to the request.

use super::budget::{RoundCounts, apply_budget, format_budget_note, split_rounds};
use super::images::Images;
use super::repair::repair_request;
use super::summary::{Summary, is_acceptable_text};
use super::switched::Switched;
use crate::guard::draft::Draft;
use crate::guard::error::Error;
use crate::guard::finding::{Finding, Rule};
use crate::guard::handle::Guard;
use crate::guard::message::Message;

pub struct ContextOptions<'o> {
    pub budget: Option<usize>,
    pub summary: Option<&'o Summary>,
    pub images: Option<&'o Images>,
    pub switched: Option<&'o Switched>,
}

impl ContextOptions<'_> {
    /// Applies the options to the cleaned `drafts`, whose indexes then no longer match `history`.
    pub fn apply_options(
        &self,
        guard: &Guard,
        history: &[Message<'_>],
        drafts: &mut Vec<Draft<'_>>,
        findings: &mut Vec<Finding>,
    ) -> Result<RoundCounts, Error> {
        let mut notes = Vec::new();
        let mut rounds = match self.budget {
            Some(budget) => apply_budget(budget, history, drafts, findings)?,
            None => RoundCounts::default(),
        };
        let summary = self.validate_summary(guard, history, findings)?;
        rounds.summarised_count =
            summary.map_or(0, |summary| summary.rounds.min(rounds.dropped_count));
        if rounds.dropped_count > 0 {
            notes.push(format_budget_note(&rounds));
        }
        // If every round fits the budget, a summary of some of them would only repeat them.
        let is_needed = |summary: &&Summary| {
            rounds.dropped_count > 0 || self.budget.is_none() || summary.rounds == 0
        };
        notes.extend(summary.filter(is_needed).map(Summary::format_note));
        if let Some(switched) = self.switched {
            switched.remove_tool_state(history, drafts, findings)?;
            notes.push(switched.format_note());
        }
        if let Some(images) = self.images {
            notes.extend(images.replace_old_images(guard, history, drafts, findings)?);
        }
        if !notes.is_empty() {
            // Every option that drops a message adds a note.
            repair_request(&notes.join("\n"), self.switched.is_some(), history, drafts);
        }
        Ok(rounds)
    }

    /// The summary, unless it is refused.
    fn validate_summary(
        &self,
        guard: &Guard,
        history: &[Message<'_>],
        findings: &mut Vec<Finding>,
    ) -> Result<Option<&Summary>, Error> {
        let Some(summary) = self.summary else { return Ok(None) };
        let round_count = split_rounds(history).len();
        if summary.rounds > round_count {
            return Err(Error::Summary { claimed: summary.rounds, rounds: round_count });
        }
        if is_acceptable_text(guard, &summary.text) {
            return Ok(Some(summary));
        }
        findings.push(Finding::from_message(Rule::SummaryRefused, history.len().saturating_sub(1)));
        Ok(None)
    }
}
