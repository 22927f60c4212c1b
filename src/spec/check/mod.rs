//! Runs the corpus and generated input against one guard.

mod applicability;
mod observer;
mod run;
mod select;
mod state;

pub use observer::RunObserver;
pub use run::Check;
pub use select::Selection;
