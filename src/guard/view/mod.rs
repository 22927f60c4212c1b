//! The request view: drives the filters over a history, to make the copy that is sent to the model.

mod compact_message;
mod edited_json;
mod history;
mod json;
mod observer;
mod parts;
mod prefixes;
mod repetition;
mod replays;
mod request;
mod request_body;

pub use json::JsonView;
pub use request::{View, ViewOptions};
