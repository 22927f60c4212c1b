//! The pattern filter: removes the matches of a profile's regexes in one pass from left to right.

mod matcher;
mod search;
mod stream;
mod whole_text;

pub use matcher::PatternMatcher;
pub use stream::{PatternFilter, PatternSink};
pub use whole_text::find_pattern_matches;
