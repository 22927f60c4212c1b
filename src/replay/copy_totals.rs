//! Sums the [`CopyCounts`] of many choices.

use std::fmt;

use super::copy_counts::CopyCounts;
use crate::guard::Profile;

/// What a row of [`CopyTotals`] counts.
#[derive(Debug, Clone)]
pub enum CopyKind {
    /// The matches of the pattern with this name.
    Pattern(String),
    Loop,
    DroppedSentence,
}

impl fmt::Display for CopyKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pattern(name) => write!(formatter, "pattern {name:?}"),
            Self::Loop => formatter.write_str("loops"),
            Self::DroppedSentence => formatter.write_str("replayed sentences"),
        }
    }
}

/// The totals for one [`CopyKind`].
#[derive(Debug, Clone)]
pub struct CopyRow {
    pub kind: CopyKind,
    pub occurrence_count: usize,
    /// The number of choices with at least one occurrence.
    pub reply_count: usize,
    is_in_profile: bool,
}

impl fmt::Display for CopyRow {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.kind, self.occurrence_count)?;
        match self.reply_count {
            0 => Ok(()),
            1 => formatter.write_str(" in 1 reply"),
            count => write!(formatter, " in {count} replies"),
        }
    }
}

/// A row for each pattern of a profile, in its order, then one for loops and one for sentences.
#[derive(Debug, Clone)]
pub struct CopyTotals(Vec<CopyRow>);

impl CopyTotals {
    pub fn from_profile(profile: &Profile) -> Self {
        let repetition = profile.get_repetition();
        let patterns = profile.get_patterns().iter();
        let rows = patterns
            .map(|pattern| (CopyKind::Pattern(pattern.name.clone()), true))
            .chain([
                (CopyKind::Loop, repetition.loops),
                (CopyKind::DroppedSentence, repetition.replays),
            ])
            .map(|(kind, is_in_profile)| CopyRow {
                kind,
                occurrence_count: 0,
                reply_count: 0,
                is_in_profile,
            });
        Self(rows.collect())
    }

    /// Adds the `counts` of one choice.
    pub fn add_counts(&mut self, counts: &CopyCounts) {
        for row in &mut self.0 {
            let count = match &row.kind {
                CopyKind::Pattern(name) => counts.match_counts.get(name).copied().unwrap_or(0),
                CopyKind::Loop => counts.loop_count,
                CopyKind::DroppedSentence => counts.dropped_sentence_count,
            };
            row.occurrence_count += count;
            row.reply_count += usize::from(count > 0);
        }
    }

    /// Returns the rows to report: those with an occurrence, and all that the profile enables, so
    /// that a pattern without a match is visible.
    pub fn iter_rows(&self) -> impl Iterator<Item = &CopyRow> {
        self.0.iter().filter(|row| row.is_in_profile || row.occurrence_count > 0)
    }
}
