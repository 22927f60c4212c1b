//! `context.budget`: keeps the newest whole rounds that fit.

use std::collections::HashMap;
use std::ops::Range;

use super::stored_calls::find_stored_call_results;
use crate::guard::draft::{Disposition, Draft};
use crate::guard::error::Error;
use crate::guard::finding::{Finding, Rule};
use crate::guard::message::{Message, Role};

#[derive(Debug, Default)]
pub struct RoundCounts {
    pub dropped_count: usize,
    /// The dropped rounds that the summary covers.
    pub summarised_count: usize,
    pub is_checkpoint_due: bool,
}

/// The rounds of `history`, oldest first. Replies before the first user message form a round. No round
/// starts between a call and its result.
pub fn split_rounds(history: &[Message<'_>]) -> Vec<Range<usize>> {
    let first_index = history.iter().position(|message| message.role() != Role::System);
    let mut starts = Vec::new();
    let mut call_indexes = HashMap::new();
    for (index, message) in history.iter().enumerate() {
        let results = message.get_tool_results();
        if Some(index) == first_index || message.starts_turn() && results.is_empty() {
            starts.push(index);
        }
        call_indexes
            .extend(message.get_tool_calls().iter().filter_map(|call| Some((call.id?, index))));
        for call_index in results.iter().filter_map(|result| call_indexes.remove(result.id?)) {
            starts.truncate(starts.partition_point(|&start| start <= call_index));
        }
    }
    starts.push(history.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

pub fn apply_budget(
    budget: usize,
    history: &[Message<'_>],
    drafts: &mut [Draft<'_>],
    findings: &mut Vec<Finding>,
) -> Result<RoundCounts, Error> {
    if budget == 0 {
        return Err(Error::Budget);
    }
    let (mut char_count, mut dropped_count) = (0, 0);
    let stored_call_results = find_stored_call_results(history);
    let is_droppable = |&index: &usize| {
        history[index].role() != Role::System && stored_call_results.binary_search(&index).is_err()
    };
    // The current round is always sent.
    for round in split_rounds(history).into_iter().rev().skip(1) {
        let indexes = round.clone().filter(is_droppable);
        let sent = indexes.clone().map(|index| &drafts[index]).filter(|draft| draft.is_sent());
        char_count += sent.map(|draft| count_chars(&Message::new(&draft.value))).sum::<usize>();
        if char_count > budget && indexes.clone().next().is_some() {
            indexes.for_each(|index| drafts[index].disposition = Disposition::Dropped);
            dropped_count += 1;
            findings.push(Finding::from_message(Rule::RoundDropped, round.start));
        }
    }
    let is_checkpoint_due = char_count as u128 > budget as u128 * 2 / 5;
    Ok(RoundCounts { dropped_count, summarised_count: 0, is_checkpoint_due })
}

/// The characters in the text and tool results of `message`.
fn count_chars(message: &Message<'_>) -> usize {
    let text_count: usize = message.iter_texts().map(|text| text.chars().count()).sum();
    // The text of a tool message is its result.
    if text_count > 0 && message.get_wire_role() == Role::Tool {
        return text_count;
    }
    text_count
        + message
            .get_tool_results()
            .iter()
            .map(|result| result.to_text().chars().count())
            .sum::<usize>()
}

pub fn format_budget_note(counts: &RoundCounts) -> String {
    let dropped = counts.dropped_count;
    let rounds = if dropped == 1 { "round is" } else { "rounds are" };
    let coverage = match counts.summarised_count {
        0 => String::new(),
        count if count == dropped => " The summary below covers what is missing.".to_owned(),
        count => format!(" The summary below covers only the oldest {count}."),
    };
    format!("[Context note: {dropped} earlier {rounds} not shown.{coverage}]")
}
