//! The `switch-without-probe` rule: after a model switch, a stateful tool is called before its
//! state has been queried.

use crate::audit::error::VocabularyError;
use crate::audit::finding::{Rule, Violation, Violations};
use crate::audit::matcher::{PhraseMatcher, ToolMatcher};
use crate::audit::message::ParsedMessage;
use crate::audit::vocabulary::AuditVocabulary;
use crate::guard::Role;

pub(super) struct ModelSwitchRule {
    switch_phrases: PhraseMatcher,
    families: Vec<FamilyMatcher>,
}

struct FamilyMatcher {
    tools: ToolMatcher,
    probes: ToolMatcher,
}

impl ModelSwitchRule {
    pub fn new(vocabulary: &AuditVocabulary) -> Result<Self, VocabularyError> {
        let families = vocabulary.tool_families.iter().map(|family| FamilyMatcher {
            tools: ToolMatcher::new(&family.tools),
            probes: ToolMatcher::new(&family.probes),
        });
        Ok(Self {
            switch_phrases: PhraseMatcher::new(&vocabulary.switch_lines)?,
            families: families.collect(),
        })
    }

    pub fn check_tool_calls(&self, messages: &[ParsedMessage], violations: &mut Violations) {
        let mut unprobed_families: Vec<&FamilyMatcher> = Vec::new();
        for (index, message) in messages.iter().enumerate() {
            if self.announces_switch(message) {
                unprobed_families = self.families.iter().collect();
            }
            for call in &message.tool_calls {
                unprobed_families.retain(|family| !family.probes.is_match(call.name));
                if unprobed_families.iter().any(|family| family.tools.is_match(call.name)) {
                    violations.insert(Violation::new(index, Rule::SwitchWithoutProbe));
                }
            }
        }
    }

    fn announces_switch(&self, message: &ParsedMessage) -> bool {
        message.tool_outputs.iter().any(|output| self.switch_phrases.is_match(&output.text))
            || (message.role != Role::Assistant
                && message.text.lines().any(|line| self.is_switch_log_line(line)))
    }

    /// Whether `line` has a switch phrase at its start or after a log prefix, such as a timestamp
    /// or `INFO`. After prose or an opening quotation mark, the phrase is only a mention.
    fn is_switch_log_line(&self, line: &str) -> bool {
        let Some(offset) = self.switch_phrases.find_offsets(line).next() else { return false };
        line[..offset].trim_end().chars().next_back().is_none_or(|previous| {
            let is_prose = previous.is_alphabetic() && !previous.is_ascii_uppercase();
            !is_prose && !"\"'`“「".contains(previous)
        })
    }
}
