//! Snapshots: for each recording, a text file with what the guard shows and sends next.

mod diff;
mod format;
mod location;
mod store;

pub use diff::{format_diff, format_split_fault};
pub use format::{ChoiceSnapshot, SnapshotBuilder};
pub use store::{Comparison, SnapshotStore};
