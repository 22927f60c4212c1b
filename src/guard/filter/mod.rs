//! The filters, which apply in the order tags, patterns, chain, repetition. The turn and the view drive the same ones.

pub mod chain;
mod deletion;
mod kept_text;
pub mod patterns;
pub mod repetition;
pub mod tags;

pub use deletion::Deletion;
pub use kept_text::KeptText;
