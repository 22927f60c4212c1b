//! The laws of a turn, which are checked under every chunking of the reply.

use serde_json::json;

use super::checker::LawChecker;
use super::id::{BOUNDED, DELETE_ONLY, PROMPT, SHOWN_IS_SAVED, SILENT_AFTER_ABORT, SPLIT};
use super::timing::ReleaseSchedule;
use crate::guard::Ending;
use crate::spec::chunking::{ChunkingCoverage, Rounds, list_chunkings};
use crate::spec::literal_matches::LiteralMatches;
use crate::spec::protocol::{Event, NoReply, TurnReply, TurnRequest};
use crate::spec::rule::RuleId;
use crate::spec::verdict::{CheckResult, Fault};

/// Checks one property of a run. Returns `None` if the property does not apply to that run.
type TurnLaw = fn(&TurnRun<'_>) -> Option<CheckResult>;

/// The checks on each chunking, in order. A law with several properties has several rows.
const TURN_LAWS: &[(RuleId, TurnLaw)] = &[
    (SPLIT, check_same_shown_text),
    (SPLIT, check_same_outcome),
    (DELETE_ONLY, check_only_deletions),
    (PROMPT, check_prompt_release),
    (BOUNDED, check_hold_limit),
    (SHOWN_IS_SAVED, check_saved_text),
    (SILENT_AFTER_ABORT, check_silent_abort),
];

/// The guard's reply under one chunking.
struct TurnRun<'r> {
    request: &'r TurnRequest,
    reply: &'r TurnReply,
    shown_text: &'r str,
    baseline: &'r Baseline,
    /// This is the run that `baseline` was computed from.
    is_baseline: bool,
}

/// The result with one chunk per round, which the other chunkings are compared with.
struct Baseline {
    reply: TurnReply,
    shown_text: String,
    schedule: ReleaseSchedule,
}

/// Checks [`TURN_LAWS`] under each chunking for `effort`. Returns the reply to `request` itself.
pub fn check_laws(
    checker: &mut LawChecker<'_>,
    request: &TurnRequest,
    effort: ChunkingCoverage,
) -> Result<TurnReply, NoReply> {
    let profile = checker.reference.get_profile();
    let original_reply = checker.request_turn(request)?;
    let rounds = Rounds::new(&request.events);
    let round_matches: Vec<_> =
        rounds.texts.iter().map(|text| LiteralMatches::new(profile, text)).collect();
    let build_request = |chunking| TurnRequest {
        events: rounds.build_events(chunking),
        messages: request.messages.clone(),
        quote: request.quote.clone(),
        ..*request
    };
    let mut baseline = None;
    for batch in list_chunkings(effort, profile, &round_matches).chunks(checker.get_batch_size()) {
        let requests: Vec<_> = batch.iter().map(build_request).collect();
        for (request, reply) in requests.iter().zip(&checker.request_turns(&requests)?) {
            let is_baseline = baseline.is_none();
            let baseline = baseline.get_or_insert_with(|| Baseline {
                reply: reply.clone(),
                shown_text: reply.join_released_text(),
                schedule: ReleaseSchedule::new(profile, &round_matches, request, reply),
            });
            let run = TurnRun {
                request,
                reply,
                shown_text: &reply.join_released_text(),
                baseline,
                is_baseline,
            };
            check_run(checker, &run);
        }
    }
    Ok(original_reply)
}

fn check_run(checker: &mut LawChecker<'_>, run: &TurnRun<'_>) {
    for &(law, check_law) in TURN_LAWS {
        if let Some(result) = check_law(run) {
            let result =
                result.update_fault(|fault| fault.events = Some(run.request.events.clone()));
            checker.record_result(law, result);
        }
    }
}

impl TurnRun<'_> {
    fn shows_baseline_text(&self) -> bool {
        self.shown_text == self.baseline.shown_text
    }
}

fn check_same_shown_text(run: &TurnRun<'_>) -> Option<CheckResult> {
    Some(CheckResult::from_condition(run.shows_baseline_text(), || {
        Fault::from_diff(
            "these chunks show other text than the same reply does in one chunk",
            &run.baseline.shown_text,
            run.shown_text,
        )
    }))
}

fn check_same_outcome(run: &TurnRun<'_>) -> Option<CheckResult> {
    let (expected, actual) = (&run.baseline.reply, run.reply);
    let format_outcome =
        |reply: &TurnReply| json!({"saved": reply.saved, "status": reply.status}).to_string();
    Some(CheckResult::from_condition(
        expected.saved == actual.saved && expected.status == actual.status,
        || {
            Fault::from_diff(
                "`saved` or `status` depends on the chunking",
                format_outcome(expected),
                format_outcome(actual),
            )
        },
    ))
}

/// The shown text is a subsequence of the input, and the span of a finding covers each deletion.
fn check_only_deletions(run: &TurnRun<'_>) -> Option<CheckResult> {
    let repeats_baseline = !run.is_baseline
        && run.shows_baseline_text()
        && run.reply.findings == run.baseline.reply.findings;
    if repeats_baseline {
        return None;
    }
    let input = run.request.join_chunks();
    let subsequence_result =
        CheckResult::from_condition(is_subsequence(run.shown_text, &input), || {
            Fault::from_diff("text was added, repeated or reordered", &input, run.shown_text)
        });
    // Findings and their spans are optional in the protocol.
    let spans: Option<Vec<_>> = (run.reply.findings.as_ref())
        .and_then(|findings| findings.iter().map(|finding| finding.span).collect());
    let Some(spans) = spans else { return Some(subsequence_result) };
    let required_text = remove_spans(&input, spans);
    Some(subsequence_result.merge_result(CheckResult::from_condition(
        is_subsequence(&required_text, run.shown_text),
        || {
            Fault::from_diff(
                "text outside the spans of `findings` was removed",
                &required_text,
                run.shown_text,
            )
        },
    )))
}

fn check_prompt_release(run: &TurnRun<'_>) -> Option<CheckResult> {
    Some(run.baseline.schedule.check_prompt_release(run.request, run.reply))
}

/// The schedule's byte counts refer to the baseline's shown text, so they apply to no other text.
fn check_hold_limit(run: &TurnRun<'_>) -> Option<CheckResult> {
    let schedule = &run.baseline.schedule;
    run.shows_baseline_text().then(|| schedule.check_hold_limit(run.request, run.reply))
}

/// `saved` has the released text of each round that was not retried.
fn check_saved_text(run: &TurnRun<'_>) -> Option<CheckResult> {
    let Some(saved) = &run.reply.saved else { return Some(CheckResult::Skipped) };
    let mut expected_saved = Vec::new();
    let mut round_text = String::new();
    for (index, released) in run.reply.released.iter().enumerate() {
        round_text.push_str(released);
        match run.request.events.get(index) {
            Some(Event::Text(_)) => {}
            Some(event) if *event == Event::RETRY => round_text.clear(),
            None if round_text.is_empty() => {}
            // A tool boundary, or the ending of a round that is not empty.
            _ => expected_saved.push(std::mem::take(&mut round_text)),
        }
    }
    let description =
        "`saved`, compared with the released text of the rounds that were not retried,";
    Some(CheckResult::compare_field(description, &expected_saved, Some(saved)))
}

fn check_silent_abort(run: &TurnRun<'_>) -> Option<CheckResult> {
    if !matches!(run.request.end, Ending::Cancel | Ending::Error) {
        return None;
    }
    let released_at_end = run.reply.released.last()?;
    Some(CheckResult::from_condition(released_at_end.is_empty(), || {
        Fault::from_diff("a `cancel` or `error` ending released text", "", released_at_end)
    }))
}

fn is_subsequence(candidate: &str, text: &str) -> bool {
    let mut text_chars = text.chars();
    candidate.chars().all(|expected| text_chars.any(|actual| actual == expected))
}

/// Removes `spans`, which are `[start, end]` character ranges that may overlap, from `text`.
fn remove_spans(text: &str, mut spans: Vec<[usize; 2]>) -> String {
    spans.sort_unstable();
    let mut spans = spans.into_iter().peekable();
    let mut covered_end = 0;
    let mut remaining_text = String::new();
    for (index, character) in text.chars().enumerate() {
        while let Some([_, end]) = spans.next_if(|&[start, _]| start <= index) {
            covered_end = covered_end.max(end);
        }
        if index >= covered_end {
            remaining_text.push(character);
        }
    }
    remaining_text
}
