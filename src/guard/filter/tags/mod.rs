//! The tag filter: removes reasoning, tool markup, wrappers and special tokens, and keeps mentions.

mod block;
mod call;
mod classifier;
mod closer;
mod deletions;
mod evidence;
mod lookahead;
mod matcher;
mod mention_words;
mod pattern;
mod prefilter;
mod recent_text;
mod sink;
mod spans;
mod stream;

pub use deletions::find_tag_deletions;
pub use matcher::TagMatcher;
pub use sink::{Removal, TagSink};
pub use spans::{TagSpan, find_tag_spans};
pub use stream::TagFilter;
