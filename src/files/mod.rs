//! File I/O shared by all commands: decoding, the size limit, atomic writes and error positions.

pub mod batch;
mod error;
mod escape;
pub mod numbers;
#[cfg(feature = "cli")]
pub mod outputs;
mod read;
mod resolve;
mod write;

pub use error::{FileError, JsonError, ParseError};
pub use escape::escape_controls;
#[cfg(feature = "cli")]
pub use read::open_input;
pub use read::{
    MAX_INPUT_BYTES, ReadError, create_decoder, create_decompressor, decode_text, parse_json,
    read_text,
};
#[cfg(feature = "cli")]
pub use resolve::resolve_path;
pub use write::create_file;
#[cfg(feature = "cli")]
pub use write::write_file;
