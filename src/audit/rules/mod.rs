//! The rules that need only one request.

mod claims;
mod delivery;
mod drafts;
mod model_switch;
mod receipts;
mod replies;
mod separator_echo;
mod task_definition;

use serde_json::Value;

use self::delivery::DeliveryRules;
use self::model_switch::ModelSwitchRule;
use super::error::VocabularyError;
use super::finding::{Rule, Violation, Violations};
use super::message::ParsedMessage;
use super::vocabulary::{AuditVocabulary, TaskKeys};
use crate::guard::{self, Guard};

/// All single-request rules, with their vocabulary compiled.
pub(super) struct RequestRules {
    delivery: DeliveryRules,
    model_switch: ModelSwitchRule,
    task_keys: TaskKeys,
}

impl RequestRules {
    pub fn new(vocabulary: &AuditVocabulary) -> Result<Self, VocabularyError> {
        Ok(Self {
            delivery: DeliveryRules::new(vocabulary)?,
            model_switch: ModelSwitchRule::new(vocabulary)?,
            task_keys: vocabulary.task_keys.clone(),
        })
    }

    /// Applies every rule to `history`, whose parsed messages are `messages`.
    pub fn find_violations(
        &self,
        guard: &Guard,
        history: &[Value],
        system_prompt: &str,
        messages: &[ParsedMessage],
    ) -> Result<Violations, guard::Error> {
        let mut violations = replies::check_replies(guard, history, messages)?;
        self.delivery.check_chat_tool_calls(system_prompt, messages, &mut violations);
        self.delivery.check_receipts(messages, &mut violations);
        self.model_switch.check_tool_calls(messages, &mut violations);
        for (index, message) in messages.iter().enumerate() {
            if task_definition::contains_task_definition(message, &self.task_keys) {
                violations.insert(Violation::new(index, Rule::CompilerOutput));
            }
            if separator_echo::contains_separator_echo(message) {
                violations.insert(Violation::new(index, Rule::SeparatorEcho));
            }
        }
        Ok(violations)
    }
}
