//! Finds the sentences, sign-offs and opening phrases that may recur.

use super::{MAX_FIELD_BYTES, Segmenter};
use crate::audit::recurrence::layout::CODE_MASK;
use crate::audit::recurrence::segment::{Scope, SegmentKind};
use crate::audit::recurrence::sentence::is_long_sentence;
use crate::audit::recurrence::token::{Token, has_digit, has_letter, tokenize};

/// The number of final sentences that may form a sign-off.
const SIGN_OFF_SENTENCE_COUNT: usize = 3;

impl Segmenter<'_> {
    pub(super) fn add_sentences(&mut self) {
        let sentences = std::mem::take(&mut self.sentences);
        for (index, span) in sentences.iter().cloned().enumerate() {
            let text = &self.text[span.clone()];
            if text.contains(CODE_MASK) || !has_letter(text) {
                continue;
            }
            let is_sign_off = index > 0 && index + SIGN_OFF_SENTENCE_COUNT >= sentences.len();
            let is_opening = index == 0 && sentences.len() > 1;
            if is_long_sentence(text) {
                self.add_segment(SegmentKind::Sentence, text, span.clone(), Scope::Conversation);
            } else if is_sign_off {
                let boundaries = self.get_boundaries(&span);
                self.add_segment(
                    SegmentKind::Phrase,
                    (text, boundaries.1),
                    span.clone(),
                    Scope::Conversation,
                );
            }
            if (is_sign_off || is_opening) && has_digit(text) && text.len() <= MAX_FIELD_BYTES {
                let tokens: Vec<_> = tokenize(text).collect();
                let lowercase = text.to_lowercase();
                let states_answer = text.contains('=')
                    || self.names.results.iter().any(|word| lowercase.contains(word));
                if !states_answer {
                    let shapes: Vec<_> = tokens.iter().map(Token::get_shape).collect();
                    self.add_segment(
                        SegmentKind::SentenceTemplate,
                        shapes,
                        span.clone(),
                        Scope::Conversation,
                    );
                }
            }
            if index == 0
                && let Some(clause) = text.split_inclusive([',', '，', '、']).next()
                && clause.len() < text.len()
                && is_long_sentence(clause)
            {
                self.add_segment(
                    SegmentKind::Phrase,
                    clause,
                    span.start..span.start + clause.len(),
                    Scope::Conversation,
                );
            }
        }
    }
}
