//! Replays stored responses through the guard, and records new ones from a live model.

mod chunks;
mod context;
mod copy_counts;
#[cfg(feature = "cli")]
mod copy_totals;
#[cfg(feature = "cli")]
mod counts;
#[cfg(feature = "cli")]
mod exchange;
#[cfg(feature = "cli")]
mod html;
#[cfg(feature = "cli")]
pub(crate) mod probe;
#[cfg(feature = "cli")]
mod recording;
#[cfg(feature = "cli")]
pub(crate) mod replayer;
mod result;
#[cfg(feature = "cli")]
pub(crate) mod snapshot;
#[cfg(feature = "cli")]
pub(crate) mod subject;

pub use context::TurnContext;
pub use copy_counts::CopyCounts;
#[cfg(feature = "cli")]
pub(crate) use copy_totals::CopyTotals;
#[cfg(feature = "cli")]
pub(crate) use counts::CategoryCounts;
#[cfg(feature = "cli")]
pub(crate) use html::HtmlReport;
#[cfg(feature = "cli")]
pub(crate) use recording::read_recording;
#[cfg(feature = "cli")]
pub(crate) use result::format_finding;
pub use result::{Category, ReplayResult};
