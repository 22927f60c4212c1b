//! Checks the assertions in a case's `expect` against the guard's reply.

use serde::Serialize;
use serde_json::Value;

use crate::guard::Message;
use crate::spec::case::{Expect, ExpectedFinding};
use crate::spec::messages::{compare_messages, join_texts};
use crate::spec::protocol::{Reported, TurnReply, TurnRequest, ViewReply, ViewRequest};
use crate::spec::verdict::{CheckResult, Fault};

pub fn check_turn(expect: &Expect, request: &TurnRequest, reply: &TurnReply) -> CheckResult {
    let shown_text = reply.join_released_text();
    let findings = reply.findings.as_deref();
    let expected_saved = expect.saved.as_deref().map(trim_ends);
    let actual_saved = reply.saved.as_deref().map(trim_ends);
    // `None` stands for an assertion that the case does not make.
    let results = [
        expect.same.then(|| compare_shown_text(&request.join_chunks(), &shown_text)),
        (expect.shown.as_ref())
            .map(|expected| compare_shown_text(expected.trim_end(), shown_text.trim_end())),
        Some(check_substrings(&expect.has, &expect.lacks, &shown_text)),
        compare_field("`released`", expect.released.as_ref(), Some(&reply.released)),
        compare_field("`saved`", expected_saved, actual_saved),
        compare_field("`status`", expect.status, reply.status),
        expect.reported.map(|expected| check_finding_presence(expected, findings)),
        (expect.found.as_ref())
            .map(|expected| compare_findings(expected, findings, |_| request.join_chunks())),
    ];
    let result: CheckResult = results.into_iter().flatten().collect();
    result.update_fault(|fault| fault.events = Some(request.events.clone()))
}

pub fn check_view(expect: &Expect, request: &ViewRequest, reply: &ViewReply) -> CheckResult {
    let view = &reply.messages;
    let findings = reply.findings.as_deref();
    let image_count = view.iter().map(|message| Message::new(message).count_images()).sum();
    let get_input_text = |index: Option<usize>| {
        index.and_then(|index| request.messages.get(index)).map(get_text).unwrap_or_default()
    };
    // `None` stands for an assertion that the case does not make.
    let results = [
        expect.same.then(|| compare_messages("the messages were changed", &request.messages, view)),
        (expect.messages.as_ref())
            .map(|expected| compare_messages("the messages differ", expected, view)),
        expect.texts.as_ref().map(|expected| compare_message_texts(expected, view)),
        Some(check_substrings(&expect.has, &expect.lacks, &join_texts(view))),
        compare_field("the number of images", expect.images, Some(image_count)),
        compare_field("`granted`", expect.granted.as_ref(), reply.granted.as_ref()),
        compare_field("`dropped_rounds`", expect.dropped_rounds, reply.dropped_rounds),
        compare_field("`summarised_rounds`", expect.summarised_rounds, reply.summarised_rounds),
        compare_field("`checkpoint_due`", expect.checkpoint_due, reply.checkpoint_due),
        expect.reported.map(|expected| check_finding_presence(expected, findings)),
        expect.found.as_ref().map(|expected| compare_findings(expected, findings, get_input_text)),
    ];
    results.into_iter().flatten().collect()
}

/// Passes if `text` contains every string in `required` and no string in `forbidden`.
pub fn check_substrings(required: &[String], forbidden: &[String], text: &str) -> CheckResult {
    let required_results = required.iter().map(|substring| {
        CheckResult::from_condition(text.contains(substring), || {
            Fault::from_diff("required text is missing", substring, text)
        })
    });
    let forbidden_results = forbidden.iter().map(|substring| {
        CheckResult::from_condition(!text.contains(substring), || {
            Fault::from_diff(
                "text that must be removed was kept",
                text.replace(substring, ""),
                text,
            )
        })
    });
    required_results.chain(forbidden_results).collect()
}

/// Returns `None` if there is no `expected` value, and `Skipped` if the guard omitted `actual`.
fn compare_field<T: PartialEq + Serialize>(
    field_name: &str,
    expected: Option<T>,
    actual: Option<T>,
) -> Option<CheckResult> {
    expected.map(|expected| CheckResult::compare_field(field_name, &expected, actual.as_ref()))
}

fn compare_shown_text(expected: &str, actual: &str) -> CheckResult {
    CheckResult::from_condition(expected == actual, || {
        Fault::from_diff("the shown text differs", expected, actual)
    })
}

/// Compares the text of each message, ignoring trailing whitespace.
fn compare_message_texts(expected_texts: &[String], messages: &[Value]) -> CheckResult {
    let actual_texts: Vec<_> = messages.iter().map(get_text).collect();
    let (expected, actual) = (trim_ends(expected_texts), trim_ends(&actual_texts));
    CheckResult::from_condition(expected == actual, || {
        Fault::from_diff("the texts differ", expected.join("\n¶ "), actual.join("\n¶ "))
    })
}

fn get_text(message: &Value) -> String {
    Message::new(message).text().into_owned()
}

fn trim_ends(texts: &[String]) -> Vec<&str> {
    texts.iter().map(|text| text.trim_end()).collect()
}

fn check_finding_presence(expects_finding: bool, findings: Option<&[Reported]>) -> CheckResult {
    let Some(findings) = findings else { return CheckResult::Skipped };
    match (expects_finding, findings.first()) {
        (true, None) => {
            CheckResult::from_failure_message("expected a finding, but `findings` is empty")
        }
        (false, Some(finding)) => CheckResult::from_failure_message(format!(
            "expected no finding, but `findings` has {:?}",
            finding.rule
        )),
        (true, Some(_)) | (false, None) => CheckResult::Passed,
    }
}

/// Compares findings by rule, message index and the text that their span covers.
/// `get_input_text` maps a finding's message index to the text that its span refers to.
fn compare_findings(
    expected: &Vec<ExpectedFinding>,
    findings: Option<&[Reported]>,
    get_input_text: impl Fn(Option<usize>) -> String,
) -> CheckResult {
    let resolve_span = |finding: &Reported| {
        let [start, end] = finding.span.unwrap_or_default();
        let text = get_input_text(finding.message).chars().take(end).skip(start).collect();
        ExpectedFinding { rule: finding.rule.clone(), message: finding.message, text }
    };
    let actual = findings.map(|findings| findings.iter().map(resolve_span).collect());
    CheckResult::compare_field("`findings`", expected, actual.as_ref())
}
