//! Recognises text that an application inserts into a history: omission notes and notices.

use super::error::VocabularyError;
use super::matcher::{PhraseMatcher, collect_sentences};
use super::message::ParsedMessage;
use super::vocabulary::AuditVocabulary;
use crate::guard::{Role, Source};

pub(super) struct NoteFlags {
    /// The message states that earlier rounds were omitted.
    pub is_omission_note: bool,
    /// The application wrote or extended the message for this request only.
    pub is_transient: bool,
}

pub(super) struct NoteDetector {
    history_phrases: PhraseMatcher,
    omission_phrases: PhraseMatcher,
    user_speech_phrases: PhraseMatcher,
    notice_markers: PhraseMatcher,
}

impl NoteDetector {
    pub fn new(vocabulary: &AuditVocabulary) -> Result<Self, VocabularyError> {
        Ok(Self {
            history_phrases: PhraseMatcher::new(&vocabulary.notes.history)?,
            omission_phrases: PhraseMatcher::new(&vocabulary.notes.omission)?,
            user_speech_phrases: PhraseMatcher::new(&vocabulary.notes.user_speech)?,
            notice_markers: PhraseMatcher::new(&vocabulary.notices)?,
        })
    }

    pub fn classify_message(&self, message: &ParsedMessage) -> NoteFlags {
        let text = &*message.text;
        match message.role {
            Role::Tool => NoteFlags { is_omission_note: false, is_transient: false },
            // An ordinary reply may mention "a summary of the previous chapter", so a note in the
            // assistant role must start with a bracket.
            Role::Assistant => NoteFlags {
                is_omission_note: text.starts_with(['[', '【', '<', '(', '（'])
                    && self.contains_omission_note(text),
                is_transient: false,
            },
            _ => {
                let is_omission_note = self.contains_omission_note(text);
                let is_transient = is_omission_note
                    || message.accessor.get_source() == Some(Source::Callback)
                    || self.notice_markers.is_match(text);
                NoteFlags { is_omission_note, is_transient }
            }
        }
    }

    fn contains_omission_note(&self, text: &str) -> bool {
        self.omission_phrases.is_match(text)
            && collect_sentences(text)
                .into_iter()
                .any(|sentence| self.is_omission_sentence(sentence))
    }

    fn is_omission_sentence(&self, sentence: &str) -> bool {
        // The text after the colon in "Summary of earlier rounds:" may quote the user.
        let before_colon = sentence.split([':', '：']).next().unwrap_or_default();
        self.omission_phrases.is_match(sentence)
            && self.history_phrases.is_match(sentence)
            && !self.user_speech_phrases.is_match(before_colon)
    }
}
