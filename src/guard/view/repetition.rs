//! Drives the repetition filters over the replies of a history, in order.

use std::borrow::Cow;

use crate::guard::filter::KeptText;
use crate::guard::filter::repetition::{
    SentenceIndex, find_loop_deletions, find_replay_deletions, may_contain_loop,
};
use crate::guard::handle::Guard;
use crate::guard::message::Message;
use crate::guard::stored_markers::StoredMarkers;
use crate::guard::turn_history::{PRECEDING_ROLES, find_preceding_messages};

pub struct RepetitionCleaner<'a, 'm> {
    guard: &'a Guard,
    history: &'a [Message<'m>],
    /// The stored text of the latest message of each of the [`PRECEDING_ROLES`] before `preceding_end`.
    preceding_texts: [Cow<'m, str>; PRECEDING_ROLES.len()],
    preceding_end: usize,
    /// `None` unless the profile sets `replays`.
    sentences: Option<SentenceIndex>,
}

impl<'a, 'm> RepetitionCleaner<'a, 'm> {
    pub fn new(guard: &'a Guard, history: &'a [Message<'m>]) -> Self {
        let sentences = guard.get_profile().get_repetition().replays.then(SentenceIndex::default);
        Self { guard, history, preceding_texts: Default::default(), preceding_end: 0, sentences }
    }

    /// False only if [`Self::clean_reply`] need not see a reply with `text` and no markers.
    #[inline]
    pub fn may_change_text(&self, text: &str) -> bool {
        self.sentences.is_some() || may_contain_loop(text)
    }

    /// Adds the deletions for loops and replayed sentences in the reply at `index` to its `markers`.
    pub fn clean_reply(&mut self, index: usize, markers: &mut StoredMarkers) {
        let (lexer, text) = (self.guard.get_lexer(), self.history[index].text());
        let mut visible = KeptText::new(Cow::Borrowed(&text), markers.iter_invisible_spans());
        if may_contain_loop(&visible.text) {
            self.update_preceding_texts(index);
            let loops = find_loop_deletions(lexer, &self.preceding_texts, &visible.text);
            markers.deletions.extend(visible.to_stored_deletions(loops));
            visible = KeptText::new(Cow::Borrowed(&text), markers.iter_invisible_spans());
        }
        if let Some(sentences) = &mut self.sentences {
            let replays = find_replay_deletions(lexer, sentences, &visible.text);
            markers.deletions.extend(visible.to_stored_deletions(replays));
            sentences.add_text(lexer, &visible.text);
        }
    }

    fn update_preceding_texts(&mut self, end: usize) {
        let messages = &self.history[std::mem::replace(&mut self.preceding_end, end)..end];
        for (text, latest) in self.preceding_texts.iter_mut().zip(find_preceding_messages(messages))
        {
            if let Some(message) = latest {
                *text = message.text();
            }
        }
    }
}
