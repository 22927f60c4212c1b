//! The output of every framing.

use serde_json::Value;

use crate::files::ParseError;
use crate::wire::error::FormatError;

/// A JSON value, or the reason why there is none. Lines are 1-based.
pub enum Frame {
    Value {
        line: usize,
        value: Value,
    },
    /// The complete elements of an unclosed array. A `Damaged` frame follows.
    PartialArray {
        line: usize,
        elements: Vec<Value>,
    },
    /// The `[DONE]` sentinel of an event stream.
    Done,
    Damaged {
        error: ParseError<FormatError>,
        /// The input ends inside the value, as it does if a connection is interrupted.
        is_interruption: bool,
    },
}

pub type FrameSink<'a> = dyn FnMut(Frame) + 'a;
