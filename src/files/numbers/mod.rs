//! Passes JSON numbers through a `Value` digit for digit.
//!
//! A `Value` stores a number as a 64-bit integer or float, so it rounds a 30-digit integer, prints
//! `0.10` as `0.1` and rejects `1e999`. serde_json's `arbitrary_precision` feature would change
//! every crate in a dependent's build, and a `RawValue` cannot be part of a message that the guard
//! edits. Instead, each such literal is replaced before parsing by a *marker*, the object
//! `{"<key>":"0.10"}`, and restored on output. All other numbers stay ordinary numbers.
//!
//! The key is 128 random bits per process and is never printed, so no input contains it. Only the
//! binary calls `enable_markers`, so a user of the library never receives a marker.

mod budget;
mod markers;
mod serialize;

pub use budget::ViewInput;
#[cfg(feature = "cli")]
pub use markers::enable_markers;
#[cfg(feature = "cli")]
pub use markers::find_string_end;
pub use markers::{
    clamp_numbers, get_literal, mark_numbers, parse_bytes_with_markers, parse_with_markers,
    restore_numbers,
};
pub use serialize::{ExactValue, serialize_values};
