//! `law.valid`: the defects for which a provider rejects a request.
//!
//! This module parses the JSON itself and imports nothing from the guard, so that a shape which the
//! guard misreads is not misread here too.

mod formats;
mod outline;
mod request_format;
mod rules;

pub use request_format::RequestFormat;
