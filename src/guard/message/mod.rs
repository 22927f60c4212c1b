//! Reads and edits messages in every provider's shape, without conversion. The shapes do not conflict,
//! so a message does not need to name its provider.

#[cfg(feature = "spec")]
mod convert;
mod create;
mod edit;
mod parsed;
mod part;
mod provider;
mod providers;
mod types;
mod unread;

#[cfg(feature = "spec")]
pub use convert::to_chat_message;
pub use create::MessageFactory;
pub use edit::{
    PLACEHOLDER, TextEdit, append_text, has_citations, has_protected_part, prepend_replies,
    remove_citations, remove_source, remove_tool_state, replace_images, replace_texts,
};
#[cfg(feature = "spec")]
pub use parsed::is_message;
pub use parsed::{Message, parse_history, validate_history};
pub use types::{Role, Source, ToolCall, ToolResult};
pub use unread::Unread;
