//! `loop.view`: reduces each loop of a whole text to its first copy.

use std::ops::Range;
use std::sync::Arc;

use super::loop_detector::{Loop, LoopContext, LoopDetector};
use super::periods::{MIN_LOOP_CHARS, PeriodDetector, Window};
use crate::guard::char_class::CharClass;
use crate::guard::filter::deletion::Deletion;
use crate::guard::finding::Rule;
use crate::guard::text::Lexer;

/// False only if `text` has no loop.
#[inline]
pub fn may_contain_loop(text: &str) -> bool {
    text.len() >= MIN_LOOP_CHARS
        && PeriodDetector::new(0)
            .limit_length(text.len())
            .find_next_run(Window { text, start: 0 })
            .is_some()
}

/// The deletions in `text`, in order. `preceding_texts` are the messages that can ask for a repetition.
pub fn find_loop_deletions(
    lexer: &Arc<Lexer>,
    preceding_texts: &[impl AsRef<str>],
    text: &str,
) -> Vec<Deletion> {
    let mut deletions = Vec::new();
    let (window, context) = (Window { text, start: 0 }, LoopContext { lexer, preceding_texts });
    let mut detector = LoopDetector::new();
    let mut add_loop = |found| deletions.push(Deletion::new(Rule::Loop, find_copies(text, found)));
    while let Some(closed) = detector.find_closed_loop(window, &context) {
        add_loop(closed);
    }
    detector.get_open_loop().into_iter().for_each(add_loop);
    deletions
}

/// The span of the copies after the first.
fn find_copies(text: &str, found: Loop) -> Range<usize> {
    let period = found.run.period;
    let start = find_sentence_start(text, found.run.start..found.run.start + period);
    let end = text.floor_char_boundary(found.end);
    let (partial, missing) = text[start..start + period].split_at((end - start) % period);
    let lacks_only_separator = partial.contains(char::is_alphanumeric)
        && missing.chars().all(|c| !c.is_alphanumeric() && c != '`');
    if lacks_only_separator {
        start + partial.len()..end
    } else if end == text.len() && !partial.contains('`') && !missing.contains('`') {
        start + period..end
    } else {
        start + period..end - partial.len()
    }
}

/// The first offset in `unit` at which a sentence or line starts, or else its start. A run starts earlier
/// than the repeated passage if the text before that ends as the passage does.
fn find_sentence_start(text: &str, unit: Range<usize>) -> usize {
    use CharClass::{AsciiTerminator, Dot, Terminator, Tilde};
    let is_boundary = |c| {
        let class = CharClass::from_char(c);
        class.is_line_end() || matches!(class, Terminator | AsciiTerminator | Dot | Tilde)
    };
    let follows_boundary = |offset: usize| {
        text[..offset].trim_end_matches(' ').chars().next_back().is_none_or(is_boundary)
    };
    let mut chars =
        text[unit.clone()].match_indices(|c: char| !c.is_whitespace() && !is_boundary(c));
    let found = chars.find(|(offset, _)| follows_boundary(unit.start + offset));
    unit.start + found.map_or(0, |(offset, _)| offset)
}
