//! Necessary conditions for `replay.sentence`, which need no knowledge of where a sentence ends.

use crate::spec::literal_matches::LiteralMatches;

const MIN_SENTENCE_LENGTH: usize = 16;
const MIN_UNSPACED_SENTENCE_LENGTH: usize = 8;
/// The number of trailing letters that [`may_continue_replay`] compares.
const COMPARED_LETTER_COUNT: usize = 4;

/// Whether the text of `matches` may have a sentence of `earlier_text`.
pub fn may_replay(matches: &LiteralMatches<'_>, earlier_text: &str) -> bool {
    let chars = &matches.chars;
    // Entry `i` is true if a sentence may end or start between characters `i - 1` and `i`.
    let mut is_boundary = vec![true; chars.len() + 1];
    for (index, pair) in (1..).zip(chars.windows(2)) {
        is_boundary[index] = !pair.iter().all(|&c| c.is_alphanumeric() || " ,，".contains(c));
    }
    for span in matches.names.iter().chain(matches.tags.iter().map(|found| &found.span)) {
        (is_boundary[span.start], is_boundary[span.end]) = (true, true);
    }
    (0..chars.len()).filter(|&index| is_boundary[index]).any(|boundary| {
        let start = boundary + chars[boundary..].iter().take_while(|c| c.is_whitespace()).count();
        let is_ascii = chars[start..].iter().take(MIN_SENTENCE_LENGTH).all(char::is_ascii);
        let min_length = if is_ascii { MIN_SENTENCE_LENGTH } else { MIN_UNSPACED_SENTENCE_LENGTH };
        (start + min_length..=chars.len()).find(|&end| is_boundary[end]).is_some_and(|end| {
            earlier_text.contains(String::from_iter(&chars[start..end]).trim_end())
        })
    })
}

/// Whether a sentence that ends with `chars` so far may be one of `earlier_text`.
pub fn may_continue_replay(chars: &[char], earlier_text: &str) -> bool {
    let letters = chars.iter().rev().take(COMPARED_LETTER_COUNT).take_while(|c| c.is_alphabetic());
    earlier_text.contains(&String::from_iter(&chars[chars.len() - letters.count()..]))
}
