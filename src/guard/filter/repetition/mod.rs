//! The repetition filters: loops within a text, then sentences that are replayed from earlier replies.

mod loop_deletions;
mod loop_detector;
mod loop_stream;
mod periods;
mod replay_stream;
mod requested;
mod sentence_index;
mod sentences;

pub use loop_deletions::{find_loop_deletions, may_contain_loop};
pub use loop_stream::LoopFilter;
pub use periods::MAX_LOOKBACK;
pub use replay_stream::{ReplayFilter, find_replay_deletions};
pub use sentence_index::SentenceIndex;
