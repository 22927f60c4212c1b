//! The sentences of a line, with the punctuation that belongs to them.

use std::ops::Range;

use super::layout::trim_span;
use super::token::{TERMINATORS, is_unspaced_letter};
use crate::guard::split_sentences;

const MIN_SENTENCE_CHARS: usize = 16;
const MIN_UNSPACED_SENTENCE_CHARS: usize = 8;

/// Returns the spans of the sentences in `text[span]`.
pub fn find_sentences(text: &str, span: Range<usize>) -> Vec<Range<usize>> {
    let (mut sentences, mut start) = (Vec::new(), span.start);
    split_sentences(&text[span.clone()], |sentence| {
        let end = span.start + sentence.span.end;
        if end > start {
            let is_trailer = |c| TERMINATORS.contains(c) || "\"”’」』)）*_".contains(c);
            let end = span.end - text[end..span.end].trim_start_matches(is_trailer).len();
            sentences.push(trim_span(text, start..end));
            start = end;
        }
    });
    sentences
}

/// Whether `sentence` is too long to recur by chance.
pub fn is_long_sentence(sentence: &str) -> bool {
    let has_length = |count: usize| sentence.chars().nth(count - 1).is_some();
    has_length(MIN_SENTENCE_CHARS)
        || (has_length(MIN_UNSPACED_SENTENCE_CHARS) && sentence.contains(is_unspaced_letter))
}
