//! The laws of the request view.

use serde_json::Value;

use super::checker::LawChecker;
use super::id::{CLEAN, SCOPED, STABLE, UNTOUCHED, VALID};
use super::validity::RequestFormat;
use super::{context, structure};
use crate::guard::{Guard, Message, Role, TagRole};
use crate::spec::literal_matches::LiteralMatches;
use crate::spec::messages::{
    self, are_equivalent_lists, compare_messages, is_equivalent_json, strip_source,
};
use crate::spec::oracle::Effects;
use crate::spec::protocol::{NoReply, ViewReply, ViewRequest};
use crate::spec::verdict::{CheckResult, Fault};

/// Checks one property of a run and, if it applies, records the result. It may send more requests.
type ViewLaw = fn(&mut LawChecker<'_>, &ViewRun<'_>) -> Result<(), NoReply>;

/// The checks on each view request, in order.
const VIEW_LAWS: &[ViewLaw] = &[
    check_context_options,
    check_only_text_changes,
    check_grant_scope,
    check_clean_history_unchanged,
    check_labels_removed,
    check_idempotence,
    check_prefix_stability,
];

/// `law.stable` is checked on at most this many prefixes of a history, longest first.
const MAX_PREFIX_COUNT: usize = 3;

/// A view request and the guard's replies to it.
struct ViewRun<'r> {
    request: &'r ViewRequest,
    reply: &'r ViewReply,
    /// The view of the same history with no grant and no context option.
    baseline: &'r [Value],
}

/// Checks `law.valid` and [`VIEW_LAWS`]. Returns the reply to `request`.
pub fn check_laws(
    checker: &mut LawChecker<'_>,
    request: &ViewRequest,
) -> Result<ViewReply, NoReply> {
    let reply = checker.request_view(request)?;
    // Recorded before the baseline is requested, so that it is reported even if that request fails.
    let format = RequestFormat::from_history(&request.messages);
    checker.record_result(VALID, format.check_validity(&request.messages, &reply.messages));
    let baseline = checker.request_baseline_view(&request.messages)?;
    let run = ViewRun { request, reply: &reply, baseline: &baseline };
    for check_law in VIEW_LAWS {
        check_law(checker, &run)?;
    }
    Ok(reply)
}

fn check_context_options(checker: &mut LawChecker<'_>, run: &ViewRun<'_>) -> Result<(), NoReply> {
    context::check_laws(checker, run.request, run.reply, run.baseline)
}

fn check_only_text_changes(checker: &mut LawChecker<'_>, run: &ViewRun<'_>) -> Result<(), NoReply> {
    if !run.request.has_context() {
        let result = structure::check_preserved_fields(&run.request.messages, &run.reply.messages);
        checker.record_result(UNTOUCHED, result);
    }
    Ok(())
}

fn check_grant_scope(checker: &mut LawChecker<'_>, run: &ViewRun<'_>) -> Result<(), NoReply> {
    let granted = run.reply.granted.as_ref().or(run.request.quote.as_ref());
    let has_grant = granted.is_some_and(|indexes| !indexes.is_empty());
    let equals_baseline = are_equivalent_lists(run.baseline, &run.reply.messages);
    if !run.request.has_context() && (has_grant || !equals_baseline) {
        let result =
            granted.map_or(CheckResult::Skipped, |indexes| compare_granted_view(run, indexes));
        checker.record_result(SCOPED, result);
    }
    Ok(())
}

/// The view with a grant must be the baseline with each granted message restored unchanged.
fn compare_granted_view(run: &ViewRun<'_>, granted_indexes: &[usize]) -> CheckResult {
    let view = &run.reply.messages;
    let granted_messages: Vec<_> = granted_indexes
        .iter()
        .filter_map(|&index| run.request.messages.get(index))
        .map(strip_source)
        .collect();
    let added_messages = subtract_messages(view, run.baseline);
    let removed_messages = subtract_messages(run.baseline, view);
    let adds_only_granted = subtract_messages(added_messages, &granted_messages).is_empty();
    let has_all_granted = subtract_messages(&granted_messages, view).is_empty();
    let removes_only_replaced = removed_messages.len() <= granted_messages.len()
        && removed_messages.iter().all(|message| Message::new(message).role() == Role::Assistant);
    CheckResult::from_condition(
        adds_only_granted && has_all_granted && removes_only_replaced,
        || {
            Fault::from_diff(
                format!(
                    "a grant of {granted_indexes:?} must restore those messages unchanged, and no other message may differ from the view without a grant"
                ),
                messages::format_json_lines(run.baseline),
                messages::format_json_lines(view),
            )
        },
    )
}

/// Returns the multiset difference of `messages` and `subtracted`.
fn subtract_messages<'m>(
    messages: impl IntoIterator<Item = &'m Value>,
    subtracted: &[Value],
) -> Vec<&'m Value> {
    let mut remaining: Vec<_> = messages.into_iter().collect();
    for other in subtracted {
        if let Some(index) = remaining.iter().position(|message| is_equivalent_json(message, other))
        {
            remaining.remove(index);
        }
    }
    remaining
}

fn check_clean_history_unchanged(
    checker: &mut LawChecker<'_>,
    run: &ViewRun<'_>,
) -> Result<(), NoReply> {
    let history = &run.request.messages;
    let has_source = history.iter().any(|message| Message::new(message).get_source().is_some());
    let has_label = find_labelled_reply(checker, history).is_some();
    if !has_source && !has_label && !has_removable_text(checker.reference, history) {
        let fault_message =
            "the view changed a history with no label, tag, match, repetition or `dialog_source`";
        checker.record_result(UNTOUCHED, compare_messages(fault_message, history, run.baseline));
    }
    Ok(())
}

fn check_labels_removed(checker: &mut LawChecker<'_>, run: &ViewRun<'_>) -> Result<(), NoReply> {
    let result = match find_labelled_reply(checker, run.baseline) {
        Some(reply) => {
            CheckResult::from_failure_message(format!("a label remains in {:?}", reply.text()))
        }
        None => CheckResult::Passed,
    };
    checker.record_result(CLEAN, result);
    Ok(())
}

fn find_labelled_reply<'m>(checker: &LawChecker<'_>, messages: &'m [Value]) -> Option<Message<'m>> {
    messages.iter().map(Message::new).find(|message| {
        message.role() == Role::Assistant && checker.count_labels(&message.text()).labels > 0
    })
}

/// Whether a reply may have tool markup, a wrapper, a special token, a match or repetition.
fn has_removable_text(reference: &Guard, messages: &[Value]) -> bool {
    let profile = reference.get_profile();
    let has_removable_tag = messages::list_reply_texts(messages).iter().any(|text| {
        let mut tags = LiteralMatches::new(profile, text).tags.into_iter();
        tags.any(|found| !matches!(found.tag.role, TagRole::Reasoning | TagRole::Argument))
    });
    has_removable_tag || !Effects::from_history(profile, messages).is_empty()
}

fn check_idempotence(checker: &mut LawChecker<'_>, run: &ViewRun<'_>) -> Result<(), NoReply> {
    // A removal can turn the text around it into a tag, a match or a loop, or a mention into a leak.
    if has_removable_text(checker.reference, run.baseline)
        && !are_equivalent_lists(&run.request.messages, run.baseline)
    {
        return Ok(());
    }
    let second_view = checker.request_baseline_view(run.baseline)?;
    let fault_message = "the view is not idempotent: applying it to its own output changed it";
    checker.record_result(CLEAN, compare_messages(fault_message, run.baseline, &second_view));
    Ok(())
}

/// The view of a prefix that ends in a user message must be a prefix of the whole view.
fn check_prefix_stability(checker: &mut LawChecker<'_>, run: &ViewRun<'_>) -> Result<(), NoReply> {
    let history = &run.request.messages;
    let prefix_lengths = (1..history.len())
        .filter(|&length| Message::new(&history[length - 1]).role() == Role::User);
    for length in prefix_lengths.rev().take(MAX_PREFIX_COUNT) {
        let prefix_view = checker.request_baseline_view(&history[..length])?;
        let baseline_prefix = &run.baseline[..prefix_view.len().min(run.baseline.len())];
        let fault_message = format!(
            "the view of the first {length} messages is not a prefix of the view of the whole history"
        );
        checker
            .record_result(STABLE, compare_messages(&fault_message, &prefix_view, baseline_prefix));
    }
    Ok(())
}
