//! The turn: drives the filters over a reply as it streams.

mod findings;
mod markers;
mod outcome;
mod round;
mod saving;
mod stream;

pub use outcome::{Outcome, Status};
pub use saving::Turn;
pub use stream::Stream;
