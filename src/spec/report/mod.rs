//! The results of a run, with one file per output format.

mod counts;
mod diff;
mod display;
mod failure;
mod html;
mod json;
mod junit;
mod results;
mod rule_summary;
mod terminal;

pub use counts::CheckCounts;
#[cfg(feature = "cli")]
pub use display::{DisplayOptions, Language, Verbosity};
pub use failure::Failure;
pub(super) use results::{CaseResult, RunCoverage};
pub use results::{Report, StopReason};
