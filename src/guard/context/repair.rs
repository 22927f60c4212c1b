//! Adds the notes, and makes a request valid again after the context options dropped messages.

use std::borrow::Cow;

use serde_json::Value;

use crate::guard::draft::{Disposition, Draft, has_inline_system_rules};
use crate::guard::message::{self, Message, MessageFactory, PLACEHOLDER, Role};

/// A message of the request.
struct Entry<'m> {
    value: Cow<'m, Value>,
    /// The index in the history; `None` for a message that the view adds.
    index: Option<usize>,
    wire_role: Role,
}

struct Request<'h, 'm> {
    history: &'h [Message<'h>],
    factory: MessageFactory<'h>,
    entries: Vec<Entry<'m>>,
}

/// Replaces `drafts`, one for each message of `history`, with the messages to send.
pub fn repair_request(
    notes: &str,
    is_switched: bool,
    history: &[Message<'_>],
    drafts: &mut Vec<Draft<'_>>,
) {
    let has_lost_source = drafts.iter().zip(history).any(|(draft, stored)| {
        let has_result = !stored.get_tool_results().is_empty();
        // A reply holds the results of a server tool, such as a web search.
        let is_citable = stored.has_document() || has_result && stored.role() == Role::Assistant;
        is_switched && has_result || !draft.is_sent() && is_citable
    });
    let sent = drafts.drain(..).enumerate().filter(|(_, draft)| draft.is_sent());
    let entries = sent.map(|(index, draft)| Entry {
        value: draft.value,
        index: Some(index),
        wire_role: history[index].get_wire_role(),
    });
    let factory = MessageFactory::from_history(history);
    let mut request = Request { history, factory, entries: entries.collect() };
    if has_lost_source {
        request.remove_citations();
    }
    request.detach_reply_items();
    request.merge_adjacent_replies();
    request.add_notes(notes);
    if has_inline_system_rules(history) {
        request.enclose_system_messages();
    }
    let entries = request.entries.into_iter();
    drafts
        .extend(entries.map(|entry| Draft { value: entry.value, disposition: Disposition::Sent }));
}

impl<'m> Request<'_, 'm> {
    fn create_entry(&self, wire_role: Role, text: &str) -> Entry<'m> {
        Entry {
            value: Cow::Owned(self.factory.create_message(wire_role, text)),
            index: None,
            wire_role,
        }
    }

    /// A provider rejects a citation of a search result or a document that is not in the request.
    fn remove_citations(&mut self) {
        for entry in self.entries.iter_mut().filter(|entry| entry.wire_role == Role::Assistant) {
            if message::has_citations(Message::new(&entry.value).get_fields()) {
                message::remove_citations(entry.value.to_mut());
            }
        }
    }

    /// The Responses API rejects a message item with an `id` without the call that came before it in the
    /// same response. Such an item becomes a plain message.
    fn detach_reply_items(&mut self) {
        let mut previous_index = None;
        for entry in &mut self.entries {
            let index_before = entry.index.and_then(|index| index.checked_sub(1));
            let has_lost_call = index_before != std::mem::replace(&mut previous_index, entry.index)
                && index_before.is_some_and(|index| self.history[index].is_call_item());
            let is_reply_item =
                entry.wire_role == Role::Assistant && entry.value["type"] == "message";
            if !has_lost_call || !is_reply_item || entry.value.get("id").is_none() {
                continue;
            }
            let text = Message::new(&entry.value).text().into_owned();
            if let Some(fields) = entry.value.to_mut().as_object_mut().filter(|_| !text.is_empty())
            {
                fields.retain(|key, _| key != "id" && key != "status");
                fields.insert("content".to_owned(), text.into());
            }
        }
    }

    /// Merges replies that only a removed tool result separated, so that roles still alternate.
    fn merge_adjacent_replies(&mut self) {
        let history = self.history;
        let is_reply = |message: &Message<'_>| {
            message.get_wire_role() == Role::Assistant && !message.is_item()
        };
        let must_merge = |earlier: &Entry<'_>, later: &Entry<'_>| {
            earlier.index.zip(later.index).is_some_and(|(start, end)| {
                is_reply(&history[start])
                    && is_reply(&history[end])
                    && history[start..end]
                        .iter()
                        .any(|message| message.get_wire_role() != Role::Assistant)
            })
        };
        let mut pending: Vec<Entry<'m>> = Vec::new();
        let mut entries = std::mem::take(&mut self.entries).into_iter().peekable();
        while let Some(mut entry) = entries.next() {
            if entries.peek().is_some_and(|next| must_merge(&entry, next)) {
                pending.push(entry);
                continue;
            }
            if !pending.is_empty() {
                let earlier: Vec<_> = pending.iter().map(|entry| &*entry.value).collect();
                message::prepend_replies(entry.value.to_mut(), &earlier);
                pending.clear();
            }
            self.entries.push(entry);
        }
    }

    /// Appends `notes` to the latest user message. They form a new one if there is none, or if the
    /// request would no longer end in a message that the model must answer.
    fn add_notes(&mut self, notes: &str) {
        let history = self.history;
        let awaits_reply = |message: &Message<'_>| {
            message.get_wire_role() == Role::User || !message.get_tool_results().is_empty()
        };
        let last = self.entries.last();
        let has_lost_ending = history.last().is_some_and(awaits_reply)
            && !last.is_some_and(|entry| awaits_reply(&Message::new(&entry.value)));
        let ends_in_user_role = last.is_some_and(|entry| entry.wire_role == Role::User);
        let is_from_user = |entry: &Entry<'_>| {
            entry.index.is_some_and(|index| history[index].role() == Role::User)
        };
        let latest_index = self.entries.iter().rposition(is_from_user);
        let latest_index = latest_index.or(ends_in_user_role.then(|| self.entries.len() - 1));
        match latest_index.filter(|_| !has_lost_ending) {
            Some(index) => message::append_text(self.entries[index].value.to_mut(), notes),
            None => self.entries.push(self.create_entry(Role::User, notes)),
        }
    }

    /// A system message that stood after a user message still does, and is still followed by a reply
    /// or by nothing. A placeholder replaces a neighbour that was dropped.
    fn enclose_system_messages(&mut self) {
        let history = self.history;
        let get_role = |index: usize| history.get(index).map(Message::get_wire_role);
        let mut is_enclosed = false;
        let mut needs_reply = false;
        for entry in std::mem::take(&mut self.entries) {
            let system_index = entry.index.filter(|_| entry.wire_role == Role::System);
            if std::mem::take(&mut needs_reply) && entry.wire_role != Role::Assistant {
                self.entries.push(self.create_entry(Role::Assistant, PLACEHOLDER));
            }
            // The first message of `history` is from the user, so `index` is at least 1.
            if let Some(index) = system_index {
                let before = &history[index - 1];
                if before.get_wire_role() != Role::System {
                    // A reply that ends in a server tool's result may precede a system message too.
                    let is_result_removed = !before.get_tool_results().is_empty()
                        && before.get_wire_role() == Role::Assistant
                        && self.has_no_final_result();
                    is_enclosed = before.get_wire_role() == Role::User || is_result_removed;
                    let follows_user =
                        self.entries.last().is_some_and(|last| last.wire_role == Role::User);
                    if is_enclosed && !follows_user {
                        self.entries.push(self.create_entry(Role::User, PLACEHOLDER));
                    }
                }
                needs_reply = is_enclosed && get_role(index + 1) == Some(Role::Assistant);
            }
            self.entries.push(entry);
        }
    }

    fn has_no_final_result(&self) -> bool {
        self.entries
            .last()
            .is_none_or(|last| Message::new(&last.value).get_tool_results().is_empty())
    }
}
