//! The rules about sending files and messages: `undeliverable-send`, `claim-without-receipt` and
//! `duplicate-delivery`.

use foldhash::{HashMap, HashSet};

use super::claims::ClaimDetector;
use super::receipts::parse_receipts;
use crate::audit::error::VocabularyError;
use crate::audit::finding::{Rule, Violation, Violations};
use crate::audit::matcher::{PhraseMatcher, ToolMatcher};
use crate::audit::message::ParsedMessage;
use crate::audit::vocabulary::{AuditVocabulary, ReceiptFields};
use crate::guard::Role;

pub(super) struct DeliveryRules {
    cli_headings: PhraseMatcher,
    chat_headings: PhraseMatcher,
    chat_tools: ToolMatcher,
    delivery_tools: ToolMatcher,
    receipt_fields: ReceiptFields,
    claim_detector: ClaimDetector,
}

impl DeliveryRules {
    pub fn new(vocabulary: &AuditVocabulary) -> Result<Self, VocabularyError> {
        Ok(Self {
            cli_headings: PhraseMatcher::new(&vocabulary.cli_headings)?,
            chat_headings: PhraseMatcher::new(&vocabulary.chat_headings)?,
            chat_tools: ToolMatcher::new(&vocabulary.chat_tools),
            delivery_tools: ToolMatcher::new(&vocabulary.delivery_tools),
            receipt_fields: vocabulary.receipt.clone(),
            claim_detector: ClaimDetector::new(&vocabulary.claims, &vocabulary.drafts)?,
        })
    }

    /// Reports each call of a messenger tool, if `system_prompt` describes a CLI session.
    pub fn check_chat_tool_calls(
        &self,
        system_prompt: &str,
        messages: &[ParsedMessage],
        violations: &mut Violations,
    ) {
        let calls_chat_tool = |message: &ParsedMessage| {
            message.tool_calls.iter().any(|call| self.chat_tools.is_match(call.name))
        };
        if !messages.iter().any(calls_chat_tool) || !self.is_cli_session(system_prompt) {
            return;
        }
        for (index, message) in messages.iter().enumerate() {
            if calls_chat_tool(message) {
                violations.insert(Violation::new(index, Rule::UndeliverableSend));
            }
        }
    }

    fn is_cli_session(&self, system_prompt: &str) -> bool {
        classify_occurrence(&self.cli_headings, system_prompt)
            > classify_occurrence(&self.chat_headings, system_prompt)
    }

    /// Reports each receipt that repeats an earlier one, and each claim of a delivery that has no
    /// receipt in the same turn.
    pub fn check_receipts(&self, messages: &[ParsedMessage], violations: &mut Violations) {
        let mut tool_names_by_call_id = HashMap::default();
        let mut delivered_keys = HashSet::default();
        let mut turn_has_receipt = false;
        for (index, message) in messages.iter().enumerate() {
            if message.accessor.starts_turn() {
                turn_has_receipt = false;
            }
            for output in &message.tool_outputs {
                let result = &output.result;
                let name = result.name.or_else(|| tool_names_by_call_id.get(&result.id).copied());
                if !name.is_some_and(|name| self.delivery_tools.is_match(name)) {
                    continue;
                }
                for receipt in parse_receipts(&output.text, &self.receipt_fields) {
                    turn_has_receipt = true;
                    if receipt.keys.iter().any(|key| delivered_keys.contains(key)) {
                        violations.insert(Violation::new(index, Rule::DuplicateDelivery));
                    }
                    delivered_keys.extend(receipt.keys);
                }
            }
            if message.role == Role::Assistant
                && !turn_has_receipt
                && self.claim_detector.contains_claim(&message.text)
            {
                violations.insert(Violation::new(index, Rule::ClaimWithoutReceipt));
            }
            tool_names_by_call_id
                .extend(message.tool_calls.iter().map(|call| (call.id, call.name)));
        }
    }
}

/// How a phrase occurs in a text, from weakest to strongest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Occurrence {
    Absent,
    Mention,
    Heading,
}

/// Returns the strongest occurrence of any of `phrases` in `text`.
fn classify_occurrence(phrases: &PhraseMatcher, text: &str) -> Occurrence {
    let classify_line = |line: &str| match phrases.find_offsets(line).next() {
        None => Occurrence::Absent,
        Some(offset) if line.starts_with('#') || !line[..offset].contains(char::is_alphabetic) => {
            Occurrence::Heading
        }
        Some(_) => Occurrence::Mention,
    };
    text.lines().map(classify_line).max().unwrap_or(Occurrence::Absent)
}
