//! Edits a copy of a message and preserves its provider's shape.

mod annotations;
mod content;
mod images;
mod merge;
mod source;
mod texts;
mod tools;

pub use annotations::{has_citations, remove_citations};
pub use content::{PLACEHOLDER, append_text, has_protected_part};
pub use images::replace_images;
pub use merge::prepend_replies;
pub use source::remove_source;
pub use texts::{TextEdit, replace_texts};
pub use tools::remove_tool_state;
