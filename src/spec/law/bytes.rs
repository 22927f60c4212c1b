//! Properties of the protocol server and the file readers that hold for arbitrary input bytes.

use std::borrow::Cow;
use std::io::Read;

use serde_json::Value;

use crate::files;
use crate::guard::{Guard, Profile, ViewOptions};
use crate::spec::case::{Case, parse_cases, serialize_case_file};
use crate::spec::known::KnownFailures;
use crate::spec::protocol::serve_requests;
use crate::spec::verdict::{CheckResult, Fault};
use crate::wire::{parse_history, parse_response};

/// Passes `bytes` to the protocol server and, if they decode as text, to every file reader.
/// A reader that rejects the text passes its check.
pub fn check_laws(guard: &Guard, bytes: &[u8]) -> CheckResult {
    let protocol_result = check_reply_count(guard, bytes);
    let Ok(text) = files::decode_text(bytes) else { return protocol_result };
    protocol_result
        .merge_result(check_view_round_trip(guard, &text))
        .merge_result(check_case_round_trip(&text))
        .merge_result(check_known_list_round_trip(&text))
        .merge_result(check_crlf_response(&text))
        .merge_result(check_profile_output_length(&text))
}

/// `serve` must write one reply line for each input line that is not only whitespace.
fn check_reply_count(mut guard: &Guard, bytes: &[u8]) -> CheckResult {
    let (mut decoded_input, mut output) = (Vec::new(), Vec::new());
    let serve_result = files::create_decoder(bytes)
        .read_to_end(&mut decoded_input)
        .and_then(|_| serve_requests(&mut guard, bytes, &mut output));
    let request_count = count_nonempty_lines(&decoded_input);
    let reply_count = count_nonempty_lines(&output);
    CheckResult::from_condition(serve_result.is_ok() && request_count == reply_count, || {
        Fault::new(format!("`serve` wrote {reply_count} replies for {request_count} requests"))
    })
}

fn count_nonempty_lines(bytes: &[u8]) -> usize {
    bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty()).count()
}

fn check_view_round_trip(guard: &Guard, text: &str) -> CheckResult {
    let Ok(history) = parse_history(text) else { return CheckResult::Passed };
    let Ok(view) = guard.view(history.get_messages(), &ViewOptions::default()) else {
        return CheckResult::Passed;
    };
    let messages: Vec<Value> = view.messages.into_iter().map(Cow::into_owned).collect();
    let rendered = history.render_with_messages(messages.clone());
    let is_unchanged =
        parse_history(&rendered).is_ok_and(|parsed| parsed.get_messages() == messages);
    CheckResult::from_condition(messages.is_empty() || is_unchanged, || {
        Fault::from_diff("a view changed after being serialized and parsed", text, rendered)
    })
}

fn check_case_round_trip(text: &str) -> CheckResult {
    let check_case = |case: Case| {
        CheckResult::from_condition(
            parse_cases(&serialize_case_file(&case)).is_ok_and(|parsed| parsed == [case]),
            || Fault::new("a case changed after being serialized and parsed"),
        )
    };
    parse_cases(text).unwrap_or_default().into_iter().map(check_case).collect()
}

fn check_known_list_round_trip(text: &str) -> CheckResult {
    let Ok(known) = KnownFailures::from_text(text) else { return CheckResult::Passed };
    CheckResult::from_condition(
        KnownFailures::from_text(&known.to_string()).is_ok_and(|parsed| parsed == known),
        || Fault::new("a known-failure list changed after being serialized and parsed"),
    )
}

/// Tools that copy files may convert LF to CRLF, which must not change the text of a response.
fn check_crlf_response(text: &str) -> CheckResult {
    if text.contains('\r') {
        return CheckResult::Passed;
    }
    let parse_choice_texts = |text: &str| {
        let response = parse_response(text).ok()?;
        Some(response.choices.iter().map(|choice| choice.get_raw_text()).collect::<Vec<_>>())
    };
    CheckResult::compare_field(
        "a response with CRLF line endings",
        &parse_choice_texts(text),
        Some(&parse_choice_texts(&text.replace('\n', "\r\n"))),
    )
}

/// If `text` is a profile, filtering `text` with that profile must not make it longer.
fn check_profile_output_length(text: &str) -> CheckResult {
    let Ok(profile) = Profile::from_json(text) else { return CheckResult::Passed };
    let shown_text = Guard::new(profile).filter(text);
    CheckResult::from_condition(shown_text.len() <= text.len(), || {
        Fault::from_diff("the guard for this profile added text", text, shown_text)
    })
}
