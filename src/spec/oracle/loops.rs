//! The loop rules of `docs/repetition.md`, by comparing each character with every possible period.
//! They apply to text with no code, no table and no request for the repetition.

use std::ops::Range;

pub const MAX_UNIT_LENGTH: usize = 1_000;
pub const MIN_LOOP_LENGTH: usize = 200;
const MIN_COPY_COUNT: usize = 5;

/// A loop. All positions and lengths are in characters.
struct Loop {
    start: usize,
    unit_length: usize,
    confirmation: usize,
    /// The end of the repetition, which may be inside a copy.
    end: usize,
}

impl Loop {
    fn get_whole_copies_end(&self) -> usize {
        self.end - (self.end - self.start) % self.unit_length
    }
}

/// Whether `chars` has enough consecutive copies of a unit for a loop, exempt or not.
pub fn may_loop(chars: &[char]) -> bool {
    (1..=MAX_UNIT_LENGTH.min(chars.len() / MIN_COPY_COUNT)).any(|unit_length| {
        let length = compute_confirmed_length(unit_length);
        let mut start = 0;
        while let Some(window) = chars.get(start..start + length) {
            // No window that contains the last mismatch has this period.
            match window.iter().zip(&window[unit_length..]).rposition(|(a, b)| a != b) {
                Some(index) => start += index + 1,
                None => return true,
            }
        }
        false
    })
}

/// Returns the length of the copies that confirm a loop.
fn compute_confirmed_length(unit_length: usize) -> usize {
    MIN_COPY_COUNT.max(MIN_LOOP_LENGTH.div_ceil(unit_length)) * unit_length
}

/// `loop.turn`: returns what a turn with `loops` shows of `text`.
pub fn drop_confirmed_copies(text: &str) -> String {
    remove_from_loops(text, |found, _| found.confirmation..found.get_whole_copies_end())
}

/// `loop.view`: returns what the view keeps of `text`.
pub fn reduce_loops(text: &str) -> String {
    remove_from_loops(text, |found, chars| {
        let mut unit_indexes = found.start..found.start + found.unit_length;
        let start =
            unit_indexes.find(|&index| starts_sentence(chars, index)).unwrap_or(found.start);
        let unit = &chars[start..][..found.unit_length];
        let (partial_copy, missing) = unit.split_at((found.end - start) % unit.len());
        let has_word = |chars: &[char]| chars.iter().any(|c| c.is_alphanumeric());
        if has_word(partial_copy) && !has_word(missing) {
            start..found.end - partial_copy.len()
        } else if found.end == chars.len() {
            start + unit.len()..found.end
        } else {
            start + unit.len()..found.end - partial_copy.len()
        }
    })
}

fn starts_sentence(chars: &[char], index: usize) -> bool {
    let is_terminator = |character: &char| ".!?~。！？…～\r\n".contains(*character);
    !chars[index].is_whitespace()
        && !is_terminator(&chars[index])
        && chars[..index].iter().rfind(|&&c| c != ' ').is_none_or(is_terminator)
}

fn remove_from_loops(text: &str, select_span: impl Fn(&Loop, &[char]) -> Range<usize>) -> String {
    let chars: Vec<_> = text.chars().collect();
    let mut is_kept = vec![true; chars.len()];
    let mut min_start = 0;
    while let Some(found) = find_loop(&chars, min_start) {
        is_kept[select_span(&found, &chars)].fill(false);
        min_start = found.get_whole_copies_end();
    }
    chars.iter().zip(is_kept).filter_map(|(&c, is_kept)| is_kept.then_some(c)).collect()
}

/// Returns the loop that is confirmed first, of those that start at `min_start` or later.
fn find_loop(chars: &[char], min_start: usize) -> Option<Loop> {
    let max_unit_length = MAX_UNIT_LENGTH.min((chars.len() - min_start) / MIN_COPY_COUNT);
    // For each unit length, the start of the longest suffix that has that period.
    let mut starts = vec![min_start; max_unit_length];
    for index in min_start..chars.len() {
        for (unit_length, start) in (1..=index - min_start).zip(&mut starts) {
            let repeats = |index: usize| chars.get(index) == Some(&chars[index - unit_length]);
            if !repeats(index) {
                *start = index + 1 - unit_length;
                continue;
            }
            let confirmation = *start + compute_confirmed_length(unit_length);
            if index + 1 == confirmation && !chars[*start..][..unit_length].iter().all(is_exempt) {
                let end = (confirmation..).find(|&index| !repeats(index))?;
                return Some(Loop { start: *start, unit_length, confirmation, end });
            }
        }
    }
    None
}

fn is_exempt(character: &char) -> bool {
    character.is_ascii_digit()
        || character.is_whitespace()
        || ",.;:|-_=*#".contains(*character)
        || ('\u{2500}'..='\u{257f}').contains(character)
}
