//! What the repetition filters of a turn need from its history.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::filter::KeptText;
use super::filter::repetition::SentenceIndex;
use super::handle::Guard;
use super::message::{Message, Role};

/// The default is that of a turn whose history is unknown.
#[derive(Clone, Default)]
pub struct TurnHistory {
    /// The text of the latest message of each of the [`PRECEDING_ROLES`].
    pub preceding_texts: Option<Arc<[String]>>,
    /// The sentences to drop, if the profile sets `replays` and there are any.
    pub sentences: Option<Arc<SentenceIndex>>,
}

impl fmt::Debug for TurnHistory {
    /// Prints no chat text.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("TurnHistory").finish_non_exhaustive()
    }
}

/// The roles whose latest message can ask for a repetition.
pub const PRECEDING_ROLES: [Role; 2] = [Role::User, Role::Assistant];

/// The latest message in `history` of each of the [`PRECEDING_ROLES`].
pub fn find_preceding_messages<'a, 'm>(
    history: &'a [Message<'m>],
) -> [Option<&'a Message<'m>>; PRECEDING_ROLES.len()] {
    PRECEDING_ROLES.map(|role| history.iter().rfind(|message| message.role() == role))
}

impl TurnHistory {
    /// `granted_indexes` are in ascending order.
    pub fn new(guard: &Guard, history: &[Message<'_>], granted_indexes: &[usize]) -> Self {
        let preceding = find_preceding_messages(history).into_iter().flatten();
        let preceding_texts = Some(preceding.map(|message| message.text().into_owned()).collect());
        let has_replays = guard.get_profile().get_repetition().replays;
        let sentences = has_replays.then(|| index_sentences(guard, history, granted_indexes));
        Self {
            preceding_texts,
            sentences: sentences.filter(|index| !index.is_empty()).map(Arc::new),
        }
    }
}

/// The sentences of the replies in `history`, except those that a granted reply has.
fn index_sentences(
    guard: &Guard,
    history: &[Message<'_>],
    granted_indexes: &[usize],
) -> SentenceIndex {
    let (mut sentences, mut granted_sentences) = <(SentenceIndex, SentenceIndex)>::default();
    for (index, message) in history.iter().enumerate() {
        if message.role() == Role::Assistant {
            let is_granted = granted_indexes.binary_search(&index).is_ok();
            let target = if is_granted { &mut granted_sentences } else { &mut sentences };
            let text = message.text();
            let markers = guard.find_markers(&text, || false);
            let removed_spans = markers.iter_invisible_spans();
            target.add_text(
                guard.get_lexer(),
                &KeptText::new(Cow::Borrowed(&text), removed_spans).text,
            );
        }
    }
    sentences.remove_all(&granted_sentences);
    sentences
}
