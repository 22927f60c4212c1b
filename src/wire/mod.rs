//! Parsers for providers' formats and for the logs that store them.
//!
//! A `reader` splits a file into JSON values (`framing`), and a `collector` turns those into
//! records, opening `containers` on the way. `request` and `logged_response` find the two parts of
//! a record. An `assembler` groups events into responses, which `providers` parse into a `builder`.

mod assembler;
mod builder;
mod chat_text;
mod choice;
mod collector;
mod containers;
mod error;
mod failure;
mod framing;
mod history;
mod json;
#[cfg(feature = "cli")]
pub(crate) mod log_files;
mod logged_response;
mod non_finite;
mod parse;
#[cfg(feature = "cli")]
pub(crate) mod plain_request;
mod provider;
mod providers;
mod reader;
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary reads logs"))]
mod record;
mod request;
mod surrogates;
mod timestamp;
mod transcript;
mod unread_reply;

#[cfg(feature = "cli")]
pub(crate) use choice::MISSING_FINISH_REASON_NOTE;
pub use choice::{Choice, Execution, Response};
pub use error::FormatError;
pub use failure::{Failure, FailureClass};
pub use history::History;
pub(crate) use json::has_value;
pub use parse::{find_histories, find_response, parse_history, parse_response};
pub(crate) use record::ConversationKey;
#[cfg(feature = "cli")]
pub(crate) use record::Record;
pub(crate) use surrogates::replace_lone_surrogates;
pub(crate) use timestamp::Timestamp;
