//! The view of a file that is one request with its messages at the top level, without a tree of [`Value`]s,
//! which takes many times the memory of the text.
//!
//! [`Value`]: serde_json::Value

use std::io::{self, Write};

use super::parse::parse_history;
use crate::files::numbers::find_string_end;
use crate::guard::{Guard, JsonView};

/// The view of `text` and its system prompt. `None` if `text` is anything else, or invalid.
pub(crate) fn view_plain_request<'t>(
    guard: &Guard,
    text: &'t str,
    quote: Option<&[usize]>,
) -> Option<(JsonView<'t>, Option<String>)> {
    let view = guard.view_json(text, quote).ok()?;
    // The format is detected in a copy that has only the first message.
    let later_messages = view.later_messages.clone()?;
    let sample =
        parse_history(&[&text[..later_messages.start], &text[later_messages.end..]].concat())
            .ok()?;
    sample.is_list_at(view.list_key).then(|| (view, sample.get_system_prompt()))
}

/// Writes the valid `json` in the layout of [`serde_json::to_writer_pretty`], with its numbers as they are.
pub(crate) fn write_indented(json: &str, output: &mut impl Write) -> io::Result<()> {
    let (mut rest, mut depth, mut previous) = (json.trim_ascii(), 0, b' ');
    while let Some(byte) = rest.bytes().next() {
        let is_closer = matches!(byte, b']' | b'}');
        depth -= usize::from(is_closer);
        if previous == b',' || matches!(previous, b'[' | b'{') != is_closer {
            write!(output, "\n{:1$}", "", 2 * depth)?;
        }
        let length = if byte == b'"' { find_string_end(rest.as_bytes(), 1) } else { None };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(1));
        match token {
            ":" => output.write_all(b": ")?,
            // Escaped letters are easier to read as themselves.
            _ if token.contains("\\u") => {
                serde_json::to_writer(&mut *output, &serde_json::from_str::<String>(token)?)?
            }
            _ => output.write_all(token.as_bytes())?,
        }
        depth += usize::from(matches!(byte, b'[' | b'{'));
        (rest, previous) = (rest.trim_ascii_start(), byte);
    }
    output.write_all(b"\n")
}
