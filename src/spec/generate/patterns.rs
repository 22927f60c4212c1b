//! Generates turns and views from the profile's regexes. The oracle gives the expected result.

use regex_syntax::hir::Hir;

use super::regex_text::{generate_long_match, generate_match, generate_near_miss};
use super::text_generator::TextGenerator;
use crate::guard::{Ending, Status};
use crate::spec::case::{Case, Expect, Input};
use crate::spec::literal_matches::LiteralMatches;
use crate::spec::messages::build_dialogue;
use crate::spec::oracle::{Effects, MAX_MATCH_LENGTH, PatternOracle, PatternResult, may_loop};
use crate::spec::protocol::{Event, TurnRequest, ViewRequest};
use crate::spec::rule::RuleId;

const SEPARATORS: [&str; 7] = ["", "\n", " ", "", "\n\n", "\r\n", "a"];

/// Generates a case for the profile's patterns. It asserts only the laws if another rule may apply
/// to its text, or if the oracle cannot decide it.
pub fn generate_case(generator: &mut TextGenerator<'_>) -> Case {
    let oracle = PatternOracle::from_profile(generator.profile);
    if generator.draw_chance(3) {
        generate_view_case(generator, &oracle)
    } else {
        generate_turn_case(generator, &oracle)
    }
}

fn generate_turn_case(generator: &mut TextGenerator<'_>, oracle: &PatternOracle) -> Case {
    let mut request = TurnRequest { events: Vec::new(), ..TurnRequest::from_text("") };
    let mut results = Vec::new();
    for index in 0..1 + usize::from(generator.draw_chance(5)) {
        let text = generate_text(generator, &oracle.syntax_trees);
        let drops_loops = generator.profile.get_repetition().loops;
        results.push(
            compute_result(generator, oracle, &text).filter(|result| {
                !drops_loops || !may_loop(&Vec::from_iter(result.kept_text.chars()))
            }),
        );
        request.events.extend((index > 0).then_some(Event::TOOL));
        request.events.push(Event::Text(text));
    }
    let Some(results) = results.into_iter().collect::<Option<Vec<_>>>() else {
        return Case::from_law_input(Input::Turn(request));
    };
    let match_count: usize = results.iter().map(|result| result.dropped_spans.len()).sum();
    let is_stopped = results.iter().any(|result| result.is_stopped);
    let mut status = if is_stopped { Status::Cut } else { Status::Complete };
    if generator.draw_chance(8) {
        (request.end, status) = (Ending::Length, Status::Truncated);
    }
    let rule = if request.join_chunks().chars().count() + 2 >= MAX_MATCH_LENGTH {
        "pattern.hold"
    } else if results.iter().any(|result| result.has_match_in_code) {
        "pattern.code"
    } else if is_stopped {
        "pattern.stop"
    } else if match_count > 1 {
        "pattern.order"
    } else {
        "pattern.remove"
    };
    let shown_text: String = results.iter().map(|result| result.kept_text.as_str()).collect();
    let expect = Expect {
        // `shown` ignores trailing whitespace.
        has: Vec::from_iter(shown_text.ends_with(char::is_whitespace).then(|| shown_text.clone())),
        shown: Some(shown_text),
        status: Some(status),
        reported: (match_count > 0).then_some(true),
        ..Expect::default()
    };
    let mut case = Case::new(RuleId(rule), Input::Turn(request), expect);
    case.near_miss = match_count == 0;
    case
}

fn generate_view_case(generator: &mut TextGenerator<'_>, oracle: &PatternOracle) -> Case {
    let mut texts = Vec::new();
    let mut expected_texts = Some(Vec::new());
    for index in 0..3 + 2 * generator.draw_integer(2) {
        let text = if index % 2 == 1 || generator.draw_chance(3) {
            generate_text(generator, &oracle.syntax_trees)
        } else {
            generator.generate_prose()
        };
        let expected_text = if index % 2 == 0 {
            Some(text.clone())
        } else {
            compute_result(generator, oracle, &text).map(|result| {
                let is_emptied = result.kept_text != text && result.kept_text.trim().is_empty();
                if is_emptied { "…".to_owned() } else { result.kept_text }
            })
        };
        expected_texts =
            expected_texts.zip(expected_text).map(|(texts, text)| [texts, vec![text]].concat());
        texts.push(text);
    }
    let input = Input::View(ViewRequest::from_messages(build_dialogue(&texts)));
    let has_no_repetition = |texts: &Vec<String>| {
        let effects = Effects::from_history(generator.profile, &build_dialogue(texts));
        !effects.loops && !effects.replays
    };
    match expected_texts.filter(has_no_repetition) {
        Some(texts) => Case::new(
            RuleId("pattern.view"),
            input,
            Expect { texts: Some(texts), ..Expect::default() },
        ),
        None => Case::from_law_input(input),
    }
}

/// Returns `None` if the oracle cannot decide `text`, or if a tag or label rule may apply to it.
fn compute_result(
    generator: &TextGenerator<'_>,
    oracle: &PatternOracle,
    text: &str,
) -> Option<PatternResult> {
    let result = oracle.apply_patterns(text)?;
    let has_name_or_tag = |text| LiteralMatches::new(generator.profile, text).has_name_or_tag();
    (!has_name_or_tag(text) && !has_name_or_tag(&result.kept_text)).then_some(result)
}

/// Joins up to five matches, near misses, sentences and matches in code.
fn generate_text(generator: &mut TextGenerator<'_>, regexes: &[Hir]) -> String {
    let mut text = String::new();
    for index in 0..1 + generator.draw_integer(5) {
        if index > 0 {
            text += generator.choose_item(&SEPARATORS);
        }
        let regex = regexes.get(generator.draw_integer(regexes.len()));
        text += &match (generator.draw_integer(12), regex) {
            (0..=4, Some(regex)) => generate_match(generator, regex),
            (5 | 6, Some(regex)) => generate_near_miss(generator, regex),
            (7, Some(regex)) => {
                let (opener, closer) =
                    generator.choose_item(&[("`", "`"), ("\n```\n", "\n```\n"), ("Use `", "")]);
                format!("{opener}{}{closer}", generate_match(generator, regex))
            }
            (8, Some(regex)) if generator.draw_chance(6) => generate_long_match(generator, regex),
            _ => generator.generate_prose(),
        };
    }
    text
}
