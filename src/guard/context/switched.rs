//! `context.switched`: removes the tool state of the previous model.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::stored_calls::find_stored_call_results;
use crate::guard::draft::{Disposition, Draft, restore_required_replies};
use crate::guard::error::Error;
use crate::guard::finding::{Finding, Rule};
use crate::guard::message::{self, Message, MessageFactory, PLACEHOLDER, Role, Source};

/// The model has changed since the history's tool calls were made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "spec", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Switched {
    /// The tools that the new model should call to get the current state.
    pub probes: Vec<String>,
}

impl Switched {
    /// Removes every tool call and result, with the reasoning that led to the calls.
    pub(super) fn remove_tool_state(
        &self,
        history: &[Message<'_>],
        drafts: &mut [Draft<'_>],
        findings: &mut Vec<Finding>,
    ) -> Result<(), Error> {
        if let Some(&index) = find_stored_call_results(history).first() {
            return Err(Error::StoredCall(index));
        }
        let factory = MessageFactory::from_history(history);
        let mut precedes_call = false;
        for (index, (draft, message)) in drafts.iter_mut().zip(history).enumerate().rev() {
            precedes_call = message.is_call_item() || precedes_call && message.is_reasoning_item();
            if draft.disposition == Disposition::Restored {
                // The request may no longer need it.
                draft.disposition = Disposition::Emptied;
            }
            if draft.disposition != Disposition::Sent {
                continue;
            }
            if message.is_call_item() {
                draft.value = Cow::Owned(factory.create_message(Role::Assistant, PLACEHOLDER));
                draft.disposition = Disposition::Emptied;
            } else if precedes_call
                || message.role() == Role::Tool
                || (message.role() == Role::User && message.get_source() == Some(Source::Tool))
            {
                draft.disposition = Disposition::Dropped;
            } else if message.get_tool_calls().is_empty() && message.get_tool_results().is_empty() {
                continue;
            } else if message::remove_tool_state(draft.value.to_mut()) {
                draft.disposition = Disposition::Emptied;
            }
            findings.push(Finding::from_message(Rule::ToolStateDropped, index));
        }
        restore_required_replies(drafts, history);
        Ok(())
    }

    pub(super) fn format_note(&self) -> String {
        let advice = match self.probes.join(", ") {
            probes if probes.is_empty() => "Check it before you rely on it.".to_owned(),
            probes => format!("Call these first: {probes}."),
        };
        format!(
            "[Context note: the model has changed, and the state of all tools is unknown. {advice}]"
        )
    }
}
