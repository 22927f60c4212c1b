//! The laws of the context options. None depends on the wording of a note or an image marker.

use serde_json::Value;

use super::checker::LawChecker;
use super::id::{CHECKPOINT, FIRST_TURN, IMAGES, ROUNDS};
use crate::guard::{Message, Role};
use crate::spec::messages::{self, compare_messages};
use crate::spec::protocol::{NoReply, ViewReply, ViewRequest};
use crate::spec::verdict::{CheckResult, Fault};

/// Checks each context option of `request` in isolation against `baseline`, the view with none.
pub fn check_laws(
    checker: &mut LawChecker<'_>,
    request: &ViewRequest,
    reply: &ViewReply,
    baseline: &[Value],
) -> Result<(), NoReply> {
    if let Some(budget) = request.budget {
        checker.record_result(CHECKPOINT, check_checkpoint(reply));
        let rounds = BaselineRounds::new(&request.messages, baseline);
        let total_size = rounds.count_characters_from(0);
        // `total_size - 1` is the largest budget that drops a round.
        for budget in [budget, total_size.saturating_sub(1)] {
            if budget > 0 {
                check_budget(checker, request, &rounds, budget)?;
            }
        }
        check_first_turn(checker, &request.messages, total_size.max(1))?;
    }
    if request.images.is_some() {
        let baseline_request = checker.build_baseline_request(&request.messages);
        let images_request = ViewRequest { images: request.images.clone(), ..baseline_request };
        let view = checker.request_view(&images_request)?.messages;
        checker.record_result(IMAGES, check_images(baseline, &view));
    }
    Ok(())
}

/// The baseline view, divided into rounds.
struct BaselineRounds<'b> {
    /// Each message with the index of its round, which is `None` for a system message.
    messages: Vec<(&'b Value, Option<usize>)>,
    /// The index of the last round, which does not count towards the budget.
    current_round: usize,
}

impl<'b> BaselineRounds<'b> {
    fn new(history: &[Value], baseline: &'b [Value]) -> Self {
        // Only `history` has `dialog_source`, which determines whether a user message starts a
        // turn. The view keeps every user message, so the two are matched in order.
        let iter_history = || history.iter().map(Message::new);
        let mut user_messages = iter_history().filter(|message| message.role() == Role::User);
        let first_message = iter_history().find(|message| message.role() != Role::System);
        // Messages before the first turn form round 0.
        let mut round = first_message.filter(|message| !message.starts_turn()).map(|_| 0);
        let mut messages = Vec::new();
        for message in baseline {
            let role = Message::new(message).role();
            if role == Role::User && user_messages.next().is_some_and(|user| user.starts_turn()) {
                round = Some(round.map_or(0, |index| index + 1));
            }
            messages.push((message, round.filter(|_| role != Role::System)));
        }
        let current_round = messages.iter().filter_map(|&(_, round)| round).max().unwrap_or(0);
        Self { messages, current_round }
    }

    /// Counts the text characters in the rounds `first_round..current_round`.
    fn count_characters_from(&self, first_round: usize) -> usize {
        let counted_rounds = first_round..self.current_round;
        self.messages
            .iter()
            .filter(|(_, round)| round.is_some_and(|index| counted_rounds.contains(&index)))
            .flat_map(|(message, _)| Message::new(message).iter_texts())
            .map(|text| text.chars().count())
            .sum()
    }

    fn count_dropped_rounds(&self, budget: usize) -> usize {
        (0..self.current_round)
            .take_while(|&first_round| self.count_characters_from(first_round) > budget)
            .count()
    }

    /// Returns the messages that remain after the first `dropped_count` rounds are dropped.
    fn list_kept_messages(&self, dropped_count: usize) -> Vec<Value> {
        self.messages
            .iter()
            .filter(|(_, round)| round.is_none_or(|index| index >= dropped_count))
            .map(|&(message, _)| message.clone())
            .collect()
    }
}

/// Requests a view with `budget` and the summary of `request`. Each round must be either sent or
/// counted as dropped, and never both.
fn check_budget(
    checker: &mut LawChecker<'_>,
    request: &ViewRequest,
    rounds: &BaselineRounds<'_>,
    budget: usize,
) -> Result<(), NoReply> {
    let request = ViewRequest {
        budget: Some(budget),
        summary: request.summary.clone(),
        ..checker.build_baseline_request(&request.messages)
    };
    let reply = checker.request_view(&request)?;
    let dropped_count = rounds.count_dropped_rounds(budget);
    let kept_messages = rounds.list_kept_messages(dropped_count);
    checker.record_result(ROUNDS, check_round_counts(&request, &reply, dropped_count));
    let view = remove_system_placeholders(&reply.messages, &kept_messages);
    checker
        .record_result(ROUNDS, check_kept_messages(&request, &view, dropped_count, kept_messages));
    checker.record_result(CHECKPOINT, check_checkpoint(&reply));
    Ok(())
}

fn check_round_counts(
    request: &ViewRequest,
    reply: &ViewReply,
    dropped_count: usize,
) -> CheckResult {
    let covered_count =
        request.summary.as_ref().map_or(0, |summary| summary.rounds.min(dropped_count));
    let summarised_count = reply.summarised_rounds.unwrap_or(0);
    let summarised_result = CheckResult::from_condition(summarised_count <= covered_count, || {
        Fault::new(format!(
            "`summarised_rounds` is {summarised_count}, but the summary covers {covered_count} of the dropped rounds"
        ))
    });
    CheckResult::compare_field("`dropped_rounds`", &dropped_count, reply.dropped_rounds.as_ref())
        .merge_result(summarised_result)
}

/// A view may keep `…` in place of the dropped neighbours of a system message, as Anthropic requires.
/// Returns `view` without as many of those as it has more messages than `expected`.
fn remove_system_placeholders(view: &[Value], expected: &[Value]) -> Vec<Value> {
    let mut surplus_count = view.len().saturating_sub(expected.len());
    let is_system = |index: usize| {
        view.get(index).is_some_and(|message| Message::new(message).role() == Role::System)
    };
    let kept_indexes = (0..view.len()).filter(|&index| {
        let is_removed = surplus_count > 0
            && Message::new(&view[index]).text() == "…"
            && (is_system(index + 1) || index > 0 && is_system(index - 1));
        surplus_count -= usize::from(is_removed);
        !is_removed
    });
    kept_indexes.map(|index| view[index].clone()).collect()
}

/// `view` must equal `expected`, except for a note in the latest user message.
fn check_kept_messages(
    request: &ViewRequest,
    view: &[Value],
    dropped_count: usize,
    mut expected: Vec<Value>,
) -> CheckResult {
    let may_have_note = dropped_count > 0 || request.summary.is_some();
    let note_index = expected
        .iter()
        .rposition(|message| Message::new(message).role() == Role::User)
        .filter(|&index| may_have_note && index < view.len());
    let mut note_result = CheckResult::Passed;
    if let Some(index) = note_index {
        note_result = check_note(&expected[index], &view[index], dropped_count);
        expected[index] = view[index].clone();
    }
    let fault_message = "the view must contain exactly the rounds that fit in `budget`, unchanged";
    compare_messages(fault_message, &expected, view).merge_result(note_result)
}

/// `annotated` must contain the text of `original`, and the rest must state `dropped_count`.
fn check_note(original: &Value, annotated: &Value, dropped_count: usize) -> CheckResult {
    let original = Message::new(original);
    let annotated_text = Message::new(annotated).text();
    let note = original.iter_texts().try_fold(annotated_text.to_string(), |remainder, text| {
        remainder.contains(text).then(|| remainder.replacen(text, "", 1))
    });
    let is_valid =
        note.is_some_and(|note| dropped_count == 0 || note.contains(&dropped_count.to_string()));
    CheckResult::from_condition(is_valid, || {
        Fault::from_diff(
            format!(
                "the latest user message must keep its text and state that {dropped_count} rounds were dropped"
            ),
            original.text(),
            &*annotated_text,
        )
    })
}

fn check_checkpoint(reply: &ViewReply) -> CheckResult {
    let Some((dropped_count, is_due)) = reply.dropped_rounds.zip(reply.checkpoint_due) else {
        return CheckResult::Skipped;
    };
    CheckResult::from_condition(is_due || dropped_count == 0, || {
        Fault::new(format!("`dropped_rounds` is {dropped_count}, but `checkpoint_due` is false"))
    })
}

/// With `sufficient_budget`, the request for the second turn must still contain the first turn.
fn check_first_turn(
    checker: &mut LawChecker<'_>,
    history: &[Value],
    sufficient_budget: usize,
) -> Result<(), NoReply> {
    let mut turn_starts =
        (0..history.len()).filter(|&index| Message::new(&history[index]).starts_turn());
    let Some(second_turn_start) = turn_starts.nth(1) else { return Ok(()) };
    let request = checker.build_baseline_request(&history[..=second_turn_start]);
    let expected = checker.request_view(&request)?.messages;
    let budget_request = ViewRequest { budget: Some(sufficient_budget), ..request };
    let actual = checker.request_view(&budget_request)?.messages;
    let fault_message = "the request for the second turn does not contain the first turn";
    checker.record_result(FIRST_TURN, compare_messages(fault_message, &expected, &actual));
    Ok(())
}

/// The newest image must be kept, and each removed image must be replaced with text.
fn check_images(baseline: &[Value], view: &[Value]) -> CheckResult {
    let pairs: Vec<_> =
        baseline.iter().map(Message::new).zip(view.iter().map(Message::new)).collect();
    let keeps_newest_image = pairs
        .iter()
        .rfind(|(before, _)| before.count_images() > 0)
        .is_none_or(|(before, after)| before.count_images() == after.count_images());
    let replaces_removed_images = pairs.iter().all(|(before, after)| {
        after.count_images() == before.count_images()
            || after.text().trim().len() > before.text().trim().len()
    });
    let is_valid = baseline.len() == view.len() && keeps_newest_image && replaces_removed_images;
    CheckResult::from_condition(is_valid, || {
        Fault::from_diff(
            "the view must keep the newest image, and replace each removed image with a caption or a marker",
            messages::format_json_lines(baseline),
            messages::format_json_lines(view),
        )
    })
}
