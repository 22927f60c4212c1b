//! Labels that arise only from the deletion of other labels, as in `屏幕屏幕搭话：搭话：`.

use std::ops::Range;

use super::scan::LabelScanner;
use crate::guard::char_class::is_padding;
use crate::guard::filter::deletion::Deletion;
use crate::guard::finding::Rule;
use crate::guard::text::{Label, LexerState, Token};

/// The lexer's state is saved once in this many characters.
const CHECKPOINT_INTERVAL: usize = 8;

/// A character that no deletion covers, with its byte offset in the stored text.
pub type KeptChar = (usize, char);

/// The deletions that remove every label but weak ones from `kept_text`, in linear time at any nesting
/// depth. `locate_chars` returns the characters of `kept_text`.
pub fn find_residual_labels(
    scanner: &LabelScanner,
    kept_text: &str,
    locate_chars: impl FnOnce() -> Vec<KeptChar>,
) -> Vec<Deletion> {
    let scan = scanner.scan_text(kept_text, &mut scanner.create_detector()).unwrap_or_default();
    let labels: Vec<_> = scan
        .labels
        .iter()
        .map(|scanned| scanned.label)
        .filter(|label| !label.properties.is_weak)
        .collect();
    let mut deletions = Vec::new();
    if labels.is_empty() {
        return deletions;
    }
    let kept = locate_chars();
    let (mut remaining, mut position) = (Vec::with_capacity(kept.len()), 0);
    for label in labels {
        remaining.extend(&kept[position.min(label.start)..label.start]);
        position = label.end + kept[label.end..].iter().take_while(|(_, c)| is_padding(*c)).count();
        deletions.push(Deletion::new(Rule::Label, get_stored_span(&kept[label.start..position])));
    }
    remaining.extend(&kept[position..]);
    delete_nested_labels(scanner, remaining, &mut deletions);
    deletions
}

/// After each deletion the lexer resumes before the label, so the text around it can form the next.
fn delete_nested_labels(
    scanner: &LabelScanner,
    mut unread: Vec<KeptChar>,
    deletions: &mut Vec<Deletion>,
) {
    let mut cursor = scanner.create_cursor();
    unread.reverse();
    let mut consumed: Vec<KeptChar> = Vec::with_capacity(unread.len());
    let mut checkpoints: Vec<LexerState> = Vec::new();
    loop {
        if checkpoints.len() * CHECKPOINT_INTERVAL == consumed.len() {
            checkpoints.push(*cursor.get_state());
        }
        let output = match unread.last() {
            Some(&(_, c)) => cursor.consume_char(c),
            None => cursor.peek_end(),
        };
        let mut strong_label: Option<Label> = None;
        output.emit_tokens(consumed.len(), |token| match token {
            Token::Label(label) if !label.properties.is_weak => strong_label = Some(label),
            _ => {}
        });
        let iter_following = |label: &Label| {
            consumed[label.end..].iter().chain(unread.iter().rev()).map(|(_, c)| *c)
        };
        let Some(label) =
            strong_label.filter(|label| !scanner.is_code(label, || iter_following(label)))
        else {
            let Some(next) = unread.pop() else { return };
            consumed.push(next);
            continue;
        };
        unread.extend(consumed.drain(label.end..).rev());
        consumed.extend(std::iter::from_fn(|| unread.pop_if(|(_, c)| is_padding(*c))));
        deletions.push(Deletion::new(Rule::Label, get_stored_span(&consumed[label.start..])));
        consumed.truncate(label.start);

        let index = label.start / CHECKPOINT_INTERVAL;
        checkpoints.truncate(index + 1);
        cursor.set_state(checkpoints[index]);
        consumed[index * CHECKPOINT_INTERVAL..]
            .iter()
            .for_each(|&(_, c)| _ = cursor.consume_char(c));
    }
}

fn get_stored_span(chars: &[KeptChar]) -> Range<usize> {
    let ((start, _), (last_offset, last_char)) = (chars[0], chars[chars.len() - 1]);
    start..last_offset + last_char.len_utf8()
}
