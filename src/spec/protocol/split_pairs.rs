//! Joins the surrogate pairs that a UTF-16 client splits across two chunks of a turn.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::wire::replace_lone_surrogates;

#[derive(Deserialize)]
struct RawTurn<'a> {
    #[serde(borrow)]
    events: &'a RawValue,
}

/// Rewrites the `events` of `line`: a high surrogate at the end of a chunk moves to the next chunk of its
/// round that is not empty, and each surrogate that is then unpaired becomes U+FFFD. Returns `None` if
/// `line` has no such list.
pub fn join_split_pairs(line: &[u8]) -> Option<String> {
    let line = str::from_utf8(line).ok()?;
    let list = serde_json::from_str::<RawTurn<'_>>(line).ok()?.events.get();
    let raw_events: Vec<&RawValue> = serde_json::from_str(list).ok()?;
    let mut events: Vec<String> = Vec::with_capacity(raw_events.len());
    let mut previous_index: Option<usize> = None;
    for raw_event in raw_events {
        let mut event = raw_event.get().to_owned();
        if !event.starts_with('"') {
            previous_index = None;
        } else if event != r#""""#
            && let Some(index) = previous_index.replace(events.len())
            && let Some(span) = find_final_high_surrogate(&events[index])
        {
            event.insert_str(1, events[index].drain(span).as_str());
        }
        events.push(event);
    }
    let start = list.as_ptr().addr() - line.as_ptr().addr();
    let (before, after) = (&line[..start], &line[start + list.len()..]);
    Some(format!("{before}[{}]{after}", replace_lone_surrogates(&events.join(","))))
}

/// The span of the escaped high surrogate that ends the JSON string `literal`.
fn find_final_high_surrogate(literal: &str) -> Option<Range<usize>> {
    let end = literal.len() - 1;
    let start = end.checked_sub(r"\uD800".len())?;
    let digits = literal.get(start..end)?.strip_prefix(r"\u")?;
    let is_high = matches!(u16::from_str_radix(digits, 16), Ok(0xD800..0xDC00));
    let backslash_count = literal[..start].bytes().rev().take_while(|&byte| byte == b'\\').count();
    (is_high && backslash_count % 2 == 0).then_some(start..end)
}
