//! The messages of a request while the view edits them.

use std::borrow::Cow;

use serde_json::Value;

use super::message::{self, Message, Role, TextEdit};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Sent,
    /// A reply with no content left, whose text is the placeholder. It is not sent.
    Emptied,
    /// An emptied reply that is sent, because the request needs it.
    Restored,
    Dropped,
}

/// The copy of one stored message.
pub struct Draft<'m> {
    pub value: Cow<'m, Value>,
    pub disposition: Disposition,
}

impl<'m> Draft<'m> {
    /// The message as stored, without its `dialog_source`.
    pub fn from_message(stored: &Message<'m>) -> Self {
        let mut value = Cow::Borrowed(stored.get_value());
        if stored.get_source().is_some() {
            message::remove_source(value.to_mut());
        }
        Self { value, disposition: Disposition::Sent }
    }

    pub fn is_sent(&self) -> bool {
        matches!(self.disposition, Disposition::Sent | Disposition::Restored)
    }

    /// Applies `edits` to the text parts, and then `view.empty`. Returns whether no content is left.
    pub fn replace_texts(&mut self, edits: Vec<Option<TextEdit>>) -> bool {
        let is_emptied = message::replace_texts(self.value.to_mut(), edits);
        if is_emptied {
            let must_stay = message::has_protected_part(&self.value);
            self.disposition = if must_stay { Disposition::Restored } else { Disposition::Emptied };
        }
        is_emptied
    }
}

/// Restores each emptied reply that follows a reasoning item, and the first one between any two user
/// messages that would be adjacent.
pub fn restore_required_replies(drafts: &mut [Draft<'_>], history: &[Message<'_>]) {
    let is_system_transparent = has_inline_system_rules(history);
    let (mut follows_user, mut emptied_index) = (false, None);
    for index in 0..drafts.len() {
        match drafts[index].disposition {
            Disposition::Dropped => {}
            Disposition::Emptied => {
                if index > 0
                    && drafts[index - 1].is_sent()
                    && history[index - 1].is_reasoning_item()
                {
                    drafts[index].disposition = Disposition::Restored;
                } else {
                    emptied_index = emptied_index.or(Some(index));
                }
            }
            Disposition::Sent | Disposition::Restored => {
                let role = history[index].get_wire_role();
                let is_user = role == Role::User;
                if let Some(reply_index) = emptied_index.take().filter(|_| follows_user && is_user)
                {
                    drafts[reply_index].disposition = Disposition::Restored;
                }
                follows_user =
                    is_user || follows_user && is_system_transparent && role == Role::System;
            }
        }
    }
}

/// Removes the whitespace that an edit left at the end of a final reply. The model continues such a reply,
/// and Anthropic rejects it if it ends in whitespace.
pub fn trim_final_reply(drafts: &mut [Draft<'_>], history: &[Message<'_>]) {
    let Some((draft, stored)) = drafts.iter_mut().zip(history).rfind(|(draft, _)| draft.is_sent())
    else {
        return;
    };
    if matches!(draft.value, Cow::Borrowed(_)) || stored.text().ends_with(char::is_whitespace) {
        return;
    }
    let texts: Vec<_> = Message::new(&draft.value).iter_texts().collect();
    let Some((last, earlier)) = texts.split_last() else { return };
    let text = last.trim_end().to_owned();
    if text.len() < last.len() && !text.is_empty() {
        let edit = TextEdit { kept_spans: Vec::from_iter(Some(0..text.len())), text };
        let edits = earlier.iter().map(|_| None).chain([Some(edit)]).collect();
        draft.replace_texts(edits);
    }
}

/// Whether `history` may be for Anthropic or Bedrock, where a system message is never first and stands
/// between a user message and its reply. Messages of plain text do not tell their provider.
pub fn has_inline_system_rules(history: &[Message<'_>]) -> bool {
    history.first().is_some_and(|first| first.get_wire_role() == Role::User)
}
