//! The reference guard. It is pure: no I/O, no clock, no environment.

mod anchor_scanner;
mod char_class;
mod context;
#[cfg(test)]
mod cost_tests;
mod draft;
mod ending;
mod error;
mod filter;
mod finding;
mod grant;
mod handle;
mod label_counts;
mod message;
mod profile;
mod steps;
mod stored_markers;
mod text;
mod turn;
mod turn_history;
mod view;
mod wording;

#[cfg(feature = "spec")]
pub(crate) use char_class::{CharClass, INVISIBLE_CHARS};
pub use context::{Chat, Images, Summary, Switched, is_separator_echo};
pub use ending::{Ending, Reasoning};
pub use error::Error;
pub use finding::{Finding, Rule};
pub use grant::Grant;
pub use handle::Guard;
pub use label_counts::LabelCounts;
#[cfg(feature = "spec")]
pub(crate) use message::is_message;
pub use message::{Message, Role, Source, ToolCall, ToolResult, Unread};
#[cfg(feature = "spec")]
pub(crate) use message::{remove_source, to_chat_message};
pub use profile::{
    Description, Dialect, Pattern, PatternAction, Profile, ProfileError, Repetition, Tag, TagPair,
    TagPosition, TagRole, Thresholds,
};
#[cfg(feature = "spec")]
pub(crate) use text::split_sentences;
pub use turn::{Outcome, Status, Stream, Turn};
pub use view::{JsonView, View, ViewOptions};
