//! `replay --snapshots`: prints each difference from the stored snapshots, or accepts it.

use std::io;
use std::path::{Path, PathBuf};

use strum::{EnumCount, IntoEnumIterator};

use super::batch::BatchReporter;
use crate::files::{FileError, escape_controls};
use crate::replay::snapshot::{Comparison, SnapshotBuilder, SnapshotStore, format_diff};

#[derive(clap::Args)]
pub struct SnapshotArgs {
    /// Replay at every split, and compare the shown text and the next request with the snapshots here
    #[arg(long, value_name = "DIRECTORY")]
    pub snapshots: Option<PathBuf>,
    /// Write changed and missing snapshots, and delete stale ones
    #[arg(long, requires = "snapshots")]
    pub update: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumCount, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
enum SnapshotState {
    Unchanged,
    Changed,
    Missing,
    Stale,
}

impl SnapshotState {
    /// Returns the word for a snapshot in this state, after `--update` if `is_updated`.
    fn format_label(self, is_updated: bool) -> String {
        match self {
            Self::Changed if is_updated => "updated".to_owned(),
            Self::Missing if is_updated => "created".to_owned(),
            Self::Stale if is_updated => "deleted".to_owned(),
            _ => self.to_string(),
        }
    }
}

/// Compares or updates the snapshots of one run, and counts them by state.
pub struct SnapshotReport {
    pub store: SnapshotStore,
    is_update: bool,
    is_json_output: bool,
    state_counts: [usize; SnapshotState::COUNT],
}

impl SnapshotReport {
    /// Returns `None` unless `args` name a snapshot directory.
    pub fn from_args(args: &SnapshotArgs, is_json_output: bool) -> Result<Option<Self>, FileError> {
        let store = args.snapshots.as_deref().map(SnapshotStore::new).transpose()?;
        let (is_update, state_counts) = (args.update, Default::default());
        Ok(store.map(|store| Self { store, is_update, is_json_output, state_counts }))
    }

    /// Compares `snapshot` with the stored one of the file `recording`.
    pub fn add_recording(
        &mut self,
        reporter: &mut BatchReporter,
        recording: &Path,
        snapshot: &SnapshotBuilder,
    ) -> io::Result<()> {
        if snapshot.is_empty() {
            self.store.add_file_without_response(recording);
            return Ok(());
        }
        match self.store.compare_snapshot(recording, snapshot) {
            Ok(Some(comparison)) => self.add_comparison(reporter, &comparison),
            Ok(None) => Ok(()),
            Err(error) => reporter.report_error(&error),
        }
    }

    /// Reports the stale snapshots. `--update` deletes them only if `is_run_complete`, since after
    /// an error a snapshot may be the only record of a moved recording's result.
    pub fn add_stale_snapshots(
        &mut self,
        reporter: &mut BatchReporter,
        is_run_complete: bool,
    ) -> io::Result<()> {
        for result in self.store.list_stale_snapshots() {
            match result {
                Ok(comparison) if self.is_update && !is_run_complete => {
                    let path = comparison.path.display();
                    let text = format!("{path}: stale, but not deleted, because the run failed");
                    reporter.print_footer(&escape_controls(&text), self.is_json_output)?;
                }
                Ok(comparison) => self.add_comparison(reporter, &comparison)?,
                Err(error) => reporter.report_error(&error)?,
            }
        }
        Ok(())
    }

    /// Whether a snapshot differs and was not updated.
    pub fn has_differences(&self) -> bool {
        let unchanged_count = self.state_counts[SnapshotState::Unchanged as usize];
        !self.is_update && self.state_counts.iter().sum::<usize>() > unchanged_count
    }

    pub fn format_summary(&self) -> String {
        let format_count = |state: SnapshotState| {
            format!("{} {}", self.state_counts[state as usize], state.format_label(self.is_update))
        };
        let counts: Vec<_> = SnapshotState::iter().map(format_count).collect();
        let mut summary = format!("snapshots: {}", counts.join(", "));
        if self.has_differences() {
            summary +=
                "\nTo accept the differences, repeat the command with --update before any `--`.";
        }
        summary
    }

    fn add_comparison(
        &mut self,
        reporter: &mut BatchReporter,
        comparison: &Comparison,
    ) -> io::Result<()> {
        let current_text = comparison.normalize_current_text();
        let (state, stored_text, current_text) = match (&comparison.stored_text, &current_text) {
            (Some(stored), Some(current)) if stored == current => {
                self.state_counts[SnapshotState::Unchanged as usize] += 1;
                return Ok(());
            }
            (Some(stored), Some(current)) => (SnapshotState::Changed, &**stored, &**current),
            (None, current) => (SnapshotState::Missing, "", current.as_deref().unwrap_or_default()),
            (Some(stored), None) => (SnapshotState::Stale, &**stored, ""),
        };
        let mut text =
            format!("{}: {}", comparison.path.display(), state.format_label(self.is_update));
        if !self.is_update {
            text += &format_diff(stored_text, current_text);
        } else if let Err(error) = comparison.update_file() {
            return reporter.report_error(&error);
        }
        self.state_counts[state as usize] += 1;
        reporter.print_footer(&escape_controls(&text), self.is_json_output)
    }
}
