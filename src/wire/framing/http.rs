//! Strips the status line and headers that `curl -i` and proxies save before a response body.

use super::sse::is_sse;

/// A saved HTTP response.
pub struct HttpResponse<'a> {
    /// The status in the last status line. Interim responses, tunnels and redirects precede it.
    pub status: Option<u16>,
    pub body: &'a str,
    /// The 1-based number of the line on which `body` starts.
    pub body_line: usize,
}

/// Splits `text` into status and body. Without a status line, only leading blank lines are removed.
pub fn split_response(text: &str) -> HttpResponse<'_> {
    let mut response = HttpResponse { status: None, body: text, body_line: 1 };
    for line in text.split_inclusive('\n') {
        if let Some(status) = parse_status_line(line.trim()) {
            response.status = Some(status);
        } else if !(line.trim().is_empty() || (response.status.is_some() && is_header(line))) {
            break;
        }
        response.body = &response.body[line.len()..];
        response.body_line += 1;
    }
    response
}

fn parse_status_line(line: &str) -> Option<u16> {
    line.strip_prefix("HTTP/")?.split_whitespace().nth(1)?.parse().ok()
}

fn is_header(line: &str) -> bool {
    let is_name_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !is_sse(line) && line.split_once(':').is_some_and(|(name, _)| name.bytes().all(is_name_byte))
}
