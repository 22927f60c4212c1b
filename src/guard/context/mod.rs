//! The context options: whatever is left out of a request, the model is told about it.

mod budget;
mod images;
mod options;
mod repair;
mod stored_calls;
mod summary;
mod switched;

pub use images::Images;
pub use options::ContextOptions;
pub use summary::{Chat, Summary, is_separator_echo};
pub use switched::Switched;
