//! Splits bytes into JSON values, without interpreting them.

mod aws_event_stream;
pub mod binary;
mod frame;
pub mod http;
pub mod json_lines;
pub mod json_stream;
pub mod sse;
pub mod yaml;

pub use frame::Frame;

use super::json::starts_like_json;

/// The number of bytes that [`detect_framing`] needs.
pub const DETECTION_BYTES: u64 = 64 << 10;

/// The outermost syntax of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// One JSON document, or JSON Lines.
    Json,
    /// An HTTP status line and headers, then a body.
    Http,
    /// Server-sent events.
    Sse,
    /// A VCR cassette in YAML.
    Cassette,
}

/// Detects the framing from `prefix`, the start of a file.
pub fn detect_framing(prefix: &str) -> Option<Framing> {
    let is_cassette_key =
        |line: &str| line.starts_with("interactions:") || line.starts_with("http_interactions:");
    if starts_like_json(prefix) {
        Some(Framing::Json)
    } else if prefix.trim_start().starts_with("HTTP/") {
        Some(Framing::Http)
    } else if prefix.lines().any(is_cassette_key) {
        Some(Framing::Cassette)
    } else if sse::is_sse(prefix) || sse::has_json_event(prefix) {
        Some(Framing::Sse)
    } else {
        // The first line of a log may be damaged.
        prefix.lines().any(|line| line.starts_with("{\"")).then_some(Framing::Json)
    }
}
