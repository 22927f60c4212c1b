//! An executable acceptance spec, with a reference guard, against chat models that copy markers,
//! tags and repetition from their own history.
//!
//! ```
//! use echoguard::{Ending, Guard, Reasoning, Status, ViewOptions};
//! use serde_json::json;
//!
//! let chain = "Hi! Screen comment: The kite is over the dunes. Screen comment: A gull took your sandwich.";
//! let guard = Guard::default();
//!
//! // The request contains one comment and no label.
//! let history = [
//!     json!({"role": "user", "content": "Hello"}),
//!     json!({"role": "assistant", "content": chain}),
//!     json!({"role": "user", "content": "Go on"}),
//! ];
//! let view = guard.view(&history, &ViewOptions::default())?;
//! assert_eq!(view.messages[1]["content"], "Hi! The kite is over the dunes.");
//!
//! // In the reply, the first comment is shown and the others are dropped.
//! let mut turn = view.start_turn(Reasoning::Tagged);
//! assert_eq!(turn.push(chain), "Hi! Screen comment: The kite is over the dunes. ");
//! assert_eq!(turn.finish(Ending::Stop).status, Status::Cut);
//! # Ok::<(), echoguard::Error>(())
//! ```
#![deny(missing_docs)]

#[cfg(feature = "spec")]
pub mod audit;
mod capability;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(feature = "spec")]
mod files;
mod guard;
#[cfg(feature = "spec")]
mod page;
#[cfg(feature = "spec")]
pub mod replay;
#[cfg(feature = "spec")]
pub mod spec;
#[cfg(feature = "spec")]
pub mod wire;

pub use capability::Capability;
#[cfg(feature = "spec")]
pub use files::{FileError, JsonError, ParseError, ReadError};
pub use guard::{
    Chat, Description, Dialect, Ending, Error, Finding, Grant, Guard, Images, JsonView,
    LabelCounts, Message, Outcome, Pattern, PatternAction, Profile, ProfileError, Reasoning,
    Repetition, Role, Rule, Source, Status, Stream, Summary, Switched, Tag, TagPair, TagPosition,
    TagRole, Thresholds, ToolCall, ToolResult, Turn, Unread, View, ViewOptions, is_separator_echo,
};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
