//! The result of a probe: a table of the cells, and a summary for each history variant.

use std::fmt;

use strum::IntoEnumIterator;

use super::cell::{Cell, HistoryVariant};
use super::counts::{CellCounts, Column};
use super::runner::CompletedCall;
use crate::guard::Profile;
use crate::replay::copy_totals::CopyTotals;
use crate::wire::Execution;

/// The totals of the replies to one history variant. Failed calls are excluded.
#[derive(Clone)]
struct HistoryTotals {
    reply_count: usize,
    /// The number of replies with a chain, a replay, a pattern match, a loop or a dropped sentence.
    copying_reply_count: usize,
    copy_totals: CopyTotals,
}

/// Collects the calls of a probe. `Display` prints the table and the summary.
pub struct ProbeReport<'a> {
    profile: &'a Profile,
    cells: &'a [Cell],
    cell_counts: Vec<CellCounts>,
    raw_totals: HistoryTotals,
    view_totals: HistoryTotals,
}

impl<'a> ProbeReport<'a> {
    pub fn new(profile: &'a Profile, cells: &'a [Cell]) -> Self {
        let copy_totals = CopyTotals::from_profile(profile);
        let totals = HistoryTotals { reply_count: 0, copying_reply_count: 0, copy_totals };
        let cell_counts = vec![CellCounts::default(); cells.len()];
        Self { profile, cells, cell_counts, raw_totals: totals.clone(), view_totals: totals }
    }

    pub fn record_call(&mut self, call: &CompletedCall) {
        let reply = call.result.as_ref().ok().filter(|reply| reply.execution != Execution::Failed);
        self.cell_counts[call.cell_index].record_call(reply);
        let Some(reply) = reply else { return };
        let totals = match self.cells[call.cell_index].history {
            HistoryVariant::Raw => &mut self.raw_totals,
            HistoryVariant::View => &mut self.view_totals,
        };
        let is_copying = reply.has_chain || reply.is_replay || !reply.copy_counts.is_empty();
        totals.reply_count += 1;
        totals.copying_reply_count += usize::from(is_copying);
        totals.copy_totals.add_counts(&reply.copy_counts);
    }

    /// Whether a call failed, or a reply to the view has text that a turn drops. Such text in a
    /// reply to the raw history is the expected result.
    pub fn has_failures(&self) -> bool {
        self.cells.iter().zip(&self.cell_counts).any(|(cell, counts)| {
            let is_view = cell.history == HistoryVariant::View;
            Column::iter().filter(|&column| counts.get_count(column) > 0).any(|column| {
                column == Column::Failed || (is_view && column.counts_dropped_text(self.profile))
            })
        })
    }

    fn write_table(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = Column::iter().filter(|column| column.is_enabled(self.profile));
        write!(formatter, "history  entry   ")?;
        columns.clone().try_for_each(|column| write!(formatter, "  {column}"))?;
        for (Cell { history, entry, .. }, counts) in self.cells.iter().zip(&self.cell_counts) {
            write!(formatter, "\n{history:<9}{entry:<8}")?;
            for column in columns.clone() {
                let width = column.to_string().len();
                write!(formatter, "  {:>width$}", counts.get_count(column))?;
            }
        }
        writeln!(formatter)
    }
}

impl fmt::Display for ProbeReport<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(formatter)?;
        writeln!(formatter, "\nReplies with a chain, a pattern match or repetition:")?;
        for (title, totals) in [("raw history", &self.raw_totals), ("view", &self.view_totals)] {
            let HistoryTotals { reply_count, copying_reply_count, copy_totals } = totals;
            writeln!(formatter, "  to the {title}: {copying_reply_count} of {reply_count}")?;
            copy_totals.iter_rows().try_for_each(|row| writeln!(formatter, "    {row}"))?;
        }
        if self.raw_totals.copying_reply_count == 0 {
            writeln!(
                formatter,
                "No reply to the raw history has one, so this run does not show that the view helps."
            )?;
        }
        Ok(())
    }
}
