//! The rules that the guard's view detects: `chain`, `label`, `leaked-markup`, `pattern`, `loop`,
//! `replay` and `unknown-prefix`.

use serde_json::Value;

use crate::audit::finding::{Rule, Violation, Violations};
use crate::audit::message::ParsedMessage;
use crate::guard::{self, Guard, Role, ViewOptions};

/// Converts the findings of the view of `history`, whose parsed messages are `messages`.
pub(super) fn check_replies(
    guard: &Guard,
    history: &[Value],
    messages: &[ParsedMessage],
) -> Result<Violations, guard::Error> {
    // No quote is granted, because a quoted chain is still stored in the history.
    let options = ViewOptions { quote: Some(Vec::new()), ..ViewOptions::default() };
    let findings = guard.clone().include_observations(true).view(history, &options)?.findings;
    let mut violations = findings
        .iter()
        .filter_map(|finding| Some(Violation::new(finding.message?, convert_rule(finding.rule)?)))
        .collect();
    merge_first_labels_into_chains(messages, &mut violations);
    Ok(violations)
}

fn convert_rule(rule: guard::Rule) -> Option<Rule> {
    match rule {
        guard::Rule::Chain => Some(Rule::Chain),
        guard::Rule::Label => Some(Rule::Label),
        guard::Rule::Pattern => Some(Rule::Pattern),
        guard::Rule::Loop => Some(Rule::Loop),
        guard::Rule::Replay => Some(Rule::Replay),
        guard::Rule::UnknownPrefix => Some(Rule::UnknownPrefix),
        _ => rule.is_tag_leak().then_some(Rule::LeakedMarkup),
    }
}

/// The view reports the first label of a chain as `label`. Reclassifies it as `chain`, also when
/// it is in an earlier message of the same run of assistant messages.
fn merge_first_labels_into_chains(messages: &[ParsedMessage], violations: &mut Violations) {
    let mut needs_first_label = false;
    for (index, message) in messages.iter().enumerate().rev() {
        let chain = Violation::new(index, Rule::Chain);
        needs_first_label &= message.role == Role::Assistant;
        needs_first_label |= violations.contains(&chain);
        if needs_first_label && violations.remove(&Violation::new(index, Rule::Label)) {
            violations.insert(chain);
            needs_first_label = false;
        }
    }
}
