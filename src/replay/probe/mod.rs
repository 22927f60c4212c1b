//! An experiment on a live model: sends one request raw and through the view, each as a user turn
//! and as a callback, and counts the replies that copy the history.

mod cell;
mod certificates;
mod chat_request;
mod counts;
mod endpoint;
mod error;
mod recording;
mod report;
mod runner;
mod secrets;
mod stream;

pub use cell::{PromptOverrides, build_cells, is_view_unchanged};
pub use endpoint::Endpoint;
pub use report::ProbeReport;
pub use runner::{CompletedCall, Probe};
