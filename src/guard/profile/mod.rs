//! Profiles: the guard's vocabulary as data. This module imports none of its consumers.

mod choices;
mod definition;
mod dialect;
mod error;
mod file;
mod pattern;
mod tags;
mod validation;
mod word_category;

pub use choices::expand_choices;
pub use definition::Profile;
pub use dialect::{Dialect, TagPair, TagPosition, TagRole};
pub use error::ProfileError;
pub use file::{Description, Repetition, Thresholds};
pub use pattern::{Pattern, PatternAction};
pub use tags::Tag;
pub use word_category::WordCategory;
