//! Finds the markers and sentences that recur across replies, and derives a regex for each.
//!
//! A `Segmenter` cuts a reply into segments that an application may have added, and gives each a
//! key that ignores its variable parts. A `RecurrenceCollector` counts the keys and keeps samples.
//! At the end of the input, the samples of each key that recurs are aligned to a regex.

mod alignment;
mod bounded_map;
mod candidate;
mod collector;
mod group;
mod label;
mod layout;
mod line;
mod pattern;
mod segment;
mod segmenter;
mod sentence;
mod token;

#[cfg(feature = "cli")]
pub use candidate::Recurrence;
pub use collector::{RecurrenceCollector, RequestOrigin};
