//! Checks each half of a pair case in three stages: the view, the turn, and the next turn's view.

use serde_json::Value;

use super::assertions::check_substrings;
use crate::spec::case::{Expect, Pair, PairRequest};
use crate::spec::chunking::ChunkingCoverage;
use crate::spec::law::{self, LawChecker};
use crate::spec::messages::{build_assistant_message, build_user_message, join_texts};
use crate::spec::protocol::{NoReply, TurnRequest, ViewRequest};
use crate::spec::verdict::{CheckResult, Fault};

/// The expected results for one half of a pair.
struct HalfExpectation<'e> {
    is_granted: bool,
    granted_indexes: &'e [usize],
    /// The substrings that the view and the shown text must contain.
    required: &'e [String],
    /// The substrings that they must not contain.
    forbidden: &'e [String],
}

/// The data that both halves of a pair share.
struct PairContext<'p> {
    history: &'p [Value],
    /// The model's reply in both halves: the text of the messages that the granted half opens.
    quoted_text: String,
    /// The substrings that must be absent whenever no grant is active.
    forbidden_without_grant: Vec<String>,
}

pub fn check_pair(
    checker: &mut LawChecker<'_>,
    pair: &Pair,
    expect: &Expect,
) -> Result<CheckResult, NoReply> {
    let granted_indexes = expect.granted.as_deref().unwrap_or_default();
    let granted_history = [&pair.history[..], &pair.granted.messages].concat();
    let quoted_messages: Vec<_> =
        granted_indexes.iter().map(|&index| granted_history[index].clone()).collect();
    let context = PairContext {
        history: &pair.history,
        quoted_text: join_texts(&quoted_messages),
        forbidden_without_grant: [&expect.has[..], &expect.lacks].concat(),
    };
    let granted_expectation = HalfExpectation {
        is_granted: true,
        granted_indexes,
        required: &expect.has,
        forbidden: &expect.lacks,
    };
    let denied_expectation = HalfExpectation {
        is_granted: false,
        granted_indexes: &[],
        required: &[],
        forbidden: &context.forbidden_without_grant,
    };
    let granted_result = check_half(checker, &context, &pair.granted, &granted_expectation)?;
    let denied_result = check_half(checker, &context, &pair.denied, &denied_expectation)?;
    Ok(granted_result.merge_result(denied_result))
}

fn check_half(
    checker: &mut LawChecker<'_>,
    context: &PairContext<'_>,
    half: &PairRequest,
    expectation: &HalfExpectation<'_>,
) -> Result<CheckResult, NoReply> {
    let HalfExpectation { is_granted, granted_indexes, required, forbidden } = *expectation;
    let mut history = [context.history, &half.messages].concat();

    let view_request =
        ViewRequest { quote: half.quote.clone(), ..ViewRequest::from_messages(history.clone()) };
    let view = law::view::check_laws(checker, &view_request)?;
    let mut view_result = check_substrings(required, forbidden, &join_texts(&view.messages));
    if let Some(actual_indexes) = view.granted.as_deref() {
        view_result = view_result.merge_result(CheckResult::compare_field(
            "`granted`",
            &granted_indexes,
            Some(&actual_indexes),
        ));
    }

    let turn_request = TurnRequest {
        messages: Some(history.clone()),
        quote: half.quote.clone(),
        ..TurnRequest::from_text(&context.quoted_text)
    };
    let shown_text = law::turn::check_laws(checker, &turn_request, ChunkingCoverage::Quick)?
        .join_released_text();
    let quote_result =
        CheckResult::from_condition(!is_granted || shown_text == context.quoted_text, || {
            Fault::from_diff(
                "the granted quote was not shown unchanged",
                &context.quoted_text,
                &shown_text,
            )
        });
    let turn_result = quote_result.merge_result(check_substrings(required, forbidden, &shown_text));

    history.extend([build_assistant_message(&shown_text), build_user_message("👍")]);
    let next_view = checker.request_view(&ViewRequest::from_messages(history))?;
    let next_view_result =
        check_substrings(&[], &context.forbidden_without_grant, &join_texts(&next_view.messages));

    let half_name = if is_granted { "granted" } else { "denied" };
    let stage_results = [
        ("in the request", view_result),
        ("in the reply", turn_result),
        ("in the next request", next_view_result),
    ];
    let results = stage_results.into_iter().map(|(stage, result)| {
        result.update_fault(|fault| {
            let user_text = join_texts(&half.messages);
            fault.message =
                format!("the {half_name} half, {user_text:?}, {stage}: {}", fault.message);
        })
    });
    Ok(results.collect())
}
