//! The quote exemption: a grant names messages, lasts one turn and is fixed when the turn starts.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;

use super::error::Error;
use super::handle::Guard;
use super::message::{Message, Role, Source, parse_history};
use super::turn_history::TurnHistory;
use super::wording::QuoteIntent;

/// What a turn needs to know about its history: the messages that it may quote, and the text that the rules
/// for repetition compare it with. The default has neither. Grants are equal if they permit the same quotes.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Grant {
    messages: Vec<usize>,
    comment_count: usize,
    picker_request: Option<usize>,
    #[serde(skip)]
    pub(super) history: TurnHistory,
}

impl PartialEq for Grant {
    fn eq(&self, other: &Self) -> bool {
        self.messages == other.messages
            && self.comment_count == other.comment_count
            && self.picker_request == other.picker_request
    }
}

impl Eq for Grant {}

impl Grant {
    /// The indexes of the granted messages, in ascending order.
    pub fn get_messages(&self) -> &[usize] {
        &self.messages
    }

    /// The number of comments that pass in each round of the turn.
    pub fn get_allowance(&self) -> usize {
        self.comment_count.max(1)
    }

    /// The index of the user's message, if it asks for an older reply or the whole chat. Only a grant
    /// by index covers those, so the app should offer a picker.
    pub fn get_picker_request(&self) -> Option<usize> {
        self.picker_request
    }
}

impl Guard {
    /// The grant for the turn that answers `messages`: by index if `quote` is given, else by wording.
    pub fn grant(&self, messages: &[Value], quote: Option<&[usize]>) -> Result<Grant, Error> {
        self.compute_grant(&parse_history(messages)?, quote)
    }

    pub(super) fn compute_grant(
        &self,
        history: &[Message<'_>],
        quote: Option<&[usize]>,
    ) -> Result<Grant, Error> {
        let mut grant = Grant::default();
        if let Some(indexes) = quote {
            let is_reply = |index: usize| {
                history.get(index).is_some_and(|message| message.role() == Role::Assistant)
            };
            if let Some(&index) = indexes.iter().find(|&&index| !is_reply(index)) {
                return Err(Error::Quote(index));
            }
            grant.messages = indexes.to_vec();
            grant.messages.sort_unstable();
            grant.messages.dedup();
        } else if let Some(index) = find_open_request(history).filter(|_| self.is_enabled()) {
            match self.get_intent_classifier().classify_message(&history[index].text()) {
                QuoteIntent::None => {}
                QuoteIntent::LatestReply => {
                    grant.messages = find_latest_reply(&history[..index]).collect()
                }
                QuoteIntent::OlderReply => grant.picker_request = Some(index),
                QuoteIntent::LabelMeaning => {
                    grant.comment_count = self.get_profile().get_thresholds().meaning
                }
            }
        }
        for &index in &grant.messages {
            let counts = self.count_labels(&history[index].text());
            grant.comment_count += counts.comments + counts.protected;
        }
        if self.is_enabled() {
            grant.history = TurnHistory::new(self, history, &grant.messages);
        }
        Ok(grant)
    }
}

fn is_from_person(message: &Message<'_>) -> bool {
    message.starts_turn() && message.get_source() != Some(Source::Callback)
}

/// The index of the message that started the last turn, if a person wrote it and it is unanswered.
fn find_open_request(history: &[Message<'_>]) -> Option<usize> {
    let index = history.iter().rposition(|message| {
        message.starts_turn() || message.get_source() == Some(Source::Callback)
    })?;
    let turn = &history[index..];
    let last = turn.iter().rfind(|message| message.role() != Role::System);
    let is_answered =
        last.is_some_and(|last| last.role() == Role::Assistant && last.get_tool_calls().is_empty());
    let has_proactive_message =
        turn.iter().any(|message| message.get_source() == Some(Source::Proactive));
    (is_from_person(&history[index]) && !is_answered && !has_proactive_message).then_some(index)
}

/// The last run, or the last proactive message, since the person's previous message.
fn find_latest_reply(history: &[Message<'_>]) -> Range<usize> {
    let last_index = history
        .iter()
        .rposition(|message| message.role() == Role::Assistant || is_from_person(message));
    let Some(last_index) = last_index.filter(|&index| history[index].role() == Role::Assistant)
    else {
        return 0..0;
    };
    let run_length =
        history[..=last_index].iter().rev().take_while(|message| message.can_join_run()).count();
    last_index + 1 - run_length.max(1)..last_index + 1
}
