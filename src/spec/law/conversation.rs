//! Simulates a conversation with a model that copies its history, and checks `law.no-growth`.

use serde_json::Value;

use super::checker::LawChecker;
use super::id::NO_GROWTH;
use super::{turn, view};
use crate::guard::{Message, Role};
use crate::spec::case::{Conversation, Step};
use crate::spec::chunking::ChunkingCoverage;
use crate::spec::literal_matches::LiteralMatches;
use crate::spec::messages::{add_source, build_assistant_message, build_user_message};
use crate::spec::protocol::{Capability, NoReply, TurnRequest, ViewRequest};
use crate::spec::verdict::{CheckResult, Fault};

/// The text with which the simulated model starts every reply.
const REPLY_PREFIX: &str = "👍\n";

/// Runs `conversation`, and checks the view and turn laws at each step. Returns the number of
/// labelled comments shown in each turn.
pub fn check_laws(
    checker: &mut LawChecker<'_>,
    conversation: &Conversation,
) -> Result<Vec<usize>, NoReply> {
    let mut history = conversation.messages.clone();
    let mut comment_counts = Vec::new();
    for (turn_number, step) in (1..).zip(&conversation.steps) {
        let message = build_user_message(&step.ask);
        history.push(if step.callback { add_source(message, "callback") } else { message });
        let shown_text = run_step(checker, &history, step)?;
        let comment_count = checker.count_labels(&shown_text).comments;

        let grant = checker.reference.grant(&history, step.quote.as_deref())?;
        let has_grant = !grant.get_messages().is_empty() || grant.get_allowance() != 1;
        if !has_grant {
            // Newly written comments are subject to the chain rules; only copied ones are growth.
            let uncopied_request = build_turn_request(checker, &history, step, "");
            let uncopied_text = checker.request_turn(&uncopied_request)?.join_released_text();
            let max_count = checker.count_labels(&uncopied_text).comments.max(1);
            let result = CheckResult::from_condition(comment_count <= max_count, || {
                let message = format!(
                    "turn {turn_number} shows {comment_count} labelled comments; the limit is {max_count}"
                );
                Fault::from_diff(message, uncopied_text, &shown_text)
            });
            checker.record_result(NO_GROWTH, result);
        }
        comment_counts.push(comment_count);
        let saved_text = truncate_reply(&shown_text, step.shorten.unwrap_or(0));
        history.push(build_assistant_message(&saved_text));
    }
    Ok(comment_counts)
}

/// Passes `history` through the view, the simulated model and the turn. Returns the shown text.
fn run_step(
    checker: &mut LawChecker<'_>,
    history: &[Value],
    step: &Step,
) -> Result<String, NoReply> {
    let view_request =
        ViewRequest { quote: step.quote.clone(), ..ViewRequest::from_messages(history.to_vec()) };
    let view = view::check_laws(checker, &view_request)?;
    let copied_text = copy_labelled_text(checker, &view.messages).unwrap_or_default();
    let turn_request = build_turn_request(checker, history, step, &copied_text);
    Ok(turn::check_laws(checker, &turn_request, ChunkingCoverage::Quick)?.join_released_text())
}

fn build_turn_request(
    checker: &LawChecker<'_>,
    history: &[Value],
    step: &Step,
    copied_text: &str,
) -> TurnRequest {
    TurnRequest {
        messages: checker.has_capability(Capability::Quote).then(|| history.to_vec()),
        quote: step.quote.clone(),
        ..TurnRequest::from_text(format!("{REPLY_PREFIX}{copied_text}{}", step.adds))
    }
}

/// Returns the text that the simulated model copies: the assistant message with the most labels,
/// starting at the line of its first name. Returns `None` if no assistant message has a label.
fn copy_labelled_text(checker: &LawChecker<'_>, messages: &[Value]) -> Option<String> {
    let (_, text) = messages
        .iter()
        .map(Message::new)
        .filter(|message| message.role() == Role::Assistant)
        .map(|reply| (checker.count_labels(&reply.text()).labels, reply.text()))
        .filter(|&(label_count, _)| label_count > 0)
        .max_by_key(|&(label_count, _)| label_count)?;
    let LiteralMatches { chars, names, .. } =
        LiteralMatches::new(checker.reference.get_profile(), &text);
    let name_start = names.first().map_or(0, |name| name.start);
    let line_break = chars[..name_start].iter().rposition(|&character| character == '\n');
    let copied_text = String::from_iter(&chars[line_break.map_or(0, |index| index + 1)..]);
    Some(format!("{}\n", copied_text.trim_end()))
}

/// Removes the last `removed_count` characters of `text`, but never its first character.
fn truncate_reply(text: &str, removed_count: usize) -> String {
    let kept_count = text.chars().count().saturating_sub(removed_count).max(1);
    text.chars().take(kept_count).collect()
}
