//! `loop.requested`: whether a message asks for the repetition of a unit.

use super::periods::count_required_copies;

/// A shorter unit occurs in a message by chance.
const MIN_UNIT_CHARS: usize = 8;

/// Whether `message` contains `unit`, whitespace aside and in any rotation, and does not loop on it.
pub fn is_requested(unit: &str, message: &str) -> bool {
    let char_count = unit.chars().count();
    if char_count < MIN_UNIT_CHARS {
        return false;
    }
    let [unit, message] = [unit, message].map(|text| text.split_whitespace().collect::<String>());
    let copy_count = measure_longest_run(unit.as_bytes(), message.as_bytes()) / unit.len();
    (1..count_required_copies(char_count)).contains(&copy_count)
}

/// The length of the longest part of `text` that also occurs in endless copies of `unit`. It is exact if it
/// is at least the length of `unit`: such a part contains one of the halves of `unit`.
fn measure_longest_run(unit: &[u8], text: &[u8]) -> usize {
    let middle = unit.len() / 2;
    let mut max_length = 0;
    for half in [0..middle, middle..unit.len()].into_iter().filter(|half| !half.is_empty()) {
        let rotation = unit[half.start..].iter().chain(&unit[..half.start]);
        let finder = memchr::memmem::Finder::new(&unit[half]);
        let mut offset = 0;
        while let Some(start) = finder.find(&text[offset..]).map(|distance| offset + distance) {
            let following = rotation.clone().cycle().zip(&text[start..]);
            let preceding = rotation.clone().rev().cycle().zip(text[..start].iter().rev());
            let following_length = following.take_while(|(a, b)| a == b).count();
            let preceding_length = preceding.take_while(|(a, b)| a == b).count();
            max_length = max_length.max(preceding_length + following_length);
            offset = start + following_length.saturating_sub(unit.len()).max(1);
        }
    }
    max_length
}
