//! The totals of one cell of a probe.

use strum::{EnumCount, IntoEnumIterator};

use crate::guard::Profile;
use crate::replay::result::ReplayResult;
use crate::wire::Execution;

/// A column of the result table. Variants are in table order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumCount, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Column {
    /// All calls.
    Calls,
    /// Replies that contain a chain.
    Chains,
    /// Replies that repeat at least `thresholds.repeats` sentences of one stored reply.
    Replays,
    /// Truncated replies, in which a copy might have followed.
    Truncated,
    /// Calls that returned an error, or an unparsable, empty or unfinished reply.
    Failed,
    /// Replies with a match of one of the profile's patterns.
    Patterns,
    /// Replies that contain a loop.
    Loops,
    /// Replies from which the profile's `replays` setting drops a sentence.
    Sentences,
}

impl Column {
    /// Whether the table for `profile` has this column.
    pub fn is_enabled(self, profile: &Profile) -> bool {
        match self {
            Self::Patterns => !profile.get_patterns().is_empty(),
            Self::Loops => profile.get_repetition().loops,
            Self::Sentences => profile.get_repetition().replays,
            Self::Calls | Self::Chains | Self::Replays | Self::Truncated | Self::Failed => true,
        }
    }

    /// Whether the column counts text that a turn drops under `profile`.
    pub fn counts_dropped_text(self, profile: &Profile) -> bool {
        matches!(self, Self::Chains | Self::Patterns | Self::Loops | Self::Sentences)
            && self.is_enabled(profile)
    }

    /// Whether the column counts a call with `reply`, which is `None` if the call failed.
    fn counts_call(self, reply: Option<&ReplayResult>) -> bool {
        let Some(reply) = reply else { return matches!(self, Self::Calls | Self::Failed) };
        match self {
            Self::Calls => true,
            Self::Chains => reply.has_chain,
            Self::Replays => reply.is_replay,
            Self::Truncated => reply.execution == Execution::Truncated,
            Self::Failed => false,
            Self::Patterns => !reply.copy_counts.match_counts.is_empty(),
            Self::Loops => reply.copy_counts.loop_count > 0,
            Self::Sentences => reply.copy_counts.dropped_sentence_count > 0,
        }
    }
}

/// The number of one cell's calls in each column.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct CellCounts([usize; Column::COUNT]);

impl CellCounts {
    /// Counts one call. `reply` is `None` if it failed.
    pub fn record_call(&mut self, reply: Option<&ReplayResult>) {
        for column in Column::iter() {
            self.0[column as usize] += usize::from(column.counts_call(reply));
        }
    }

    pub fn get_count(&self, column: Column) -> usize {
        self.0[column as usize]
    }
}
