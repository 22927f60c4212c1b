//! The laws: properties that hold for every input. They access the guard under test only as a
//! [`Subject`](super::Subject).
//!
//! To add a law, write one function and list it in `TURN_LAWS` in `turn.rs` or in `VIEW_LAWS` in
//! `view.rs`. Its id is a constant in `id.rs`, and must be one of the rule ids in `spec/rule.rs`.
//! The corpus test, proptest, the fuzzers and `check` then all run it.

pub mod bytes;
mod checker;
mod context;
pub mod conversation;
mod id;
mod label_count;
mod structure;
mod timing;
pub mod turn;
mod validity;
pub mod view;

pub use checker::LawChecker;
#[cfg(feature = "cli")]
pub use id::SPLIT;
pub use id::{ANSWERS, NO_GROWTH, STABLE};
pub use validity::RequestFormat;
