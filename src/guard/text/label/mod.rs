//! The label grammar of `docs/design.md`: `label = prefix name suffix`, then a lookahead that can reject it.

mod candidates;
mod label_match;
mod lookahead;
mod prefix;
mod suffix;

pub use candidates::Candidates;
pub use label_match::{LabelMatch, LabelProperties};
pub use prefix::LabelContext;
