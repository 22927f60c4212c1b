//! Detects a reply's claim that a file was sent.

use super::drafts::DraftDetector;
use crate::audit::error::VocabularyError;
use crate::audit::matcher::{PhraseMatcher, collect_sentences};
use crate::audit::vocabulary::{ClaimPhrases, DraftPhrases};

/// The compiled form of [`ClaimPhrases`].
pub(super) struct ClaimDetector {
    sent: PhraseMatcher,
    files: PhraseMatcher,
    negations: PhraseMatcher,
    conditions: PhraseMatcher,
    exclusions: PhraseMatcher,
    draft_detector: DraftDetector,
}

impl ClaimDetector {
    pub fn new(phrases: &ClaimPhrases, drafts: &DraftPhrases) -> Result<Self, VocabularyError> {
        Ok(Self {
            sent: PhraseMatcher::new(&phrases.sent)?,
            files: PhraseMatcher::new(&phrases.files)?,
            negations: PhraseMatcher::new(&phrases.negations)?,
            conditions: PhraseMatcher::new(&phrases.conditions)?,
            exclusions: PhraseMatcher::new(&phrases.exclusions)?,
            draft_detector: DraftDetector::new(drafts)?,
        })
    }

    /// Whether `text`, outside code blocks and drafts, claims that a file was sent.
    pub fn contains_claim(&self, text: &str) -> bool {
        if !self.sent.is_match(text) {
            return false;
        }
        let prose: Vec<_> = text.split("```").step_by(2).collect();
        let prose = self.draft_detector.remove_drafts(&prose.join("\n"));
        let sentences =
            collect_sentences(&prose).into_iter().filter(|sentence| !sentence.trim().is_empty());
        let padded: Vec<_> = [""].into_iter().chain(sentences).chain([""]).collect();
        // In "The report is ready. I have sent it.", the adjacent sentence names the file.
        padded.windows(3).any(|window| {
            self.asserts_delivery(window[1])
                && window.iter().any(|sentence| self.files.is_match(sentence))
        })
    }

    /// Whether a clause of `sentence` has a `sent` phrase that no other phrase cancels.
    fn asserts_delivery(&self, sentence: &str) -> bool {
        const NOT_FOUND: usize = usize::MAX;
        for clause in sentence.split_inclusive([',', '，', ';', '；', '—']) {
            let find_first_offset =
                |matcher: &PhraseMatcher| matcher.find_offsets(clause).min().unwrap_or(NOT_FOUND);
            let condition_offset = find_first_offset(&self.conditions);
            let cancel_offset = condition_offset.min(find_first_offset(&self.negations));
            if find_first_offset(&self.sent) < cancel_offset && !self.exclusions.is_match(clause) {
                return true;
            }
            if condition_offset != NOT_FOUND {
                break;
            }
        }
        false
    }
}
