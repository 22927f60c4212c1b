//! Patterns through the library: timing, the signal to cancel, findings, limits and profile errors.

use echoguard::{Ending, Grant, Guard, Profile, Reasoning, Rule, Status, Turn, ViewOptions};
use rstest::rstest;
use serde_json::{Value, json};

fn parse_profile(fields: Value) -> Result<Profile, String> {
    let mut profile = json!({"format": 1, "name": "test"});
    profile.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    Profile::from_json(&profile.to_string()).map_err(|error| error.to_string())
}

/// Each pattern is named after its index.
fn create_guard(patterns: &[(&str, &str)]) -> Guard {
    let patterns = patterns.iter().enumerate().map(
        |(index, (regex, action))| json!({"name": index.to_string(), "regex": regex, "action": action}),
    );
    Guard::new(parse_profile(json!({"patterns": patterns.collect::<Vec<_>>()})).unwrap())
}

fn start_turn(guard: &Guard) -> Turn {
    guard.turn(&Grant::default(), Reasoning::Tagged)
}

fn filter_by_char(guard: &Guard, text: &str) -> String {
    let mut turn = start_turn(guard);
    text.chars().for_each(|c| _ = turn.push(&c.to_string()));
    turn.finish(Ending::Stop).saved.concat()
}

#[test]
fn holds_only_possible_match() {
    let mut turn = start_turn(&create_guard(&[(r"\[\d\d\] ?", "remove")]));
    assert_eq!(turn.push("a [1"), "a ");
    assert_eq!(turn.push("x [12]"), "[1x ");
    assert_eq!(turn.push(" b"), "b");
    assert_eq!(turn.push(" `[1"), " `[1");
}

#[test]
fn signals_cancel_from_stop_match_to_end_of_round() {
    let mut turn = start_turn(&create_guard(&[("(?ms)^User:.*", "stop")]));
    assert_eq!((turn.push("Hi\nUser").to_owned(), turn.should_cancel()), ("Hi\n".into(), false));
    assert_eq!((turn.push(":").to_owned(), turn.should_cancel()), (String::new(), true));
    assert_eq!(turn.push(&"more text ".repeat(1000)), "");
    assert_eq!((turn.tool(), turn.should_cancel()), (String::new(), false));
    assert_eq!((turn.push("User: x").to_owned(), turn.is_stopped()), (String::new(), true));
    turn.retry();
    assert_eq!((turn.push("Done").to_owned(), turn.should_cancel()), ("Done".into(), false));
    let outcome = turn.finish(Ending::Stop);
    assert_eq!((outcome.status, outcome.saved), (Status::Cut, vec!["Hi\n".into(), "Done".into()]));
}

#[test]
fn reports_spans_in_input_around_removed_tags() {
    let mut turn = start_turn(&create_guard(&[("ab", "remove"), ("好+", "remove")]));
    assert_eq!(turn.push("好好 a<|im_end|>b. a"), " . ");
    let findings = turn.finish(Ending::Cancel).findings;
    let expected = json!([
        {"rule": "pattern", "span": [0, 2], "name": "1"},
        {"rule": "pattern", "span": [3, 4], "name": "0"},
        {"rule": "special-token", "span": [4, 14]},
        {"rule": "pattern", "span": [14, 15], "name": "0"},
        {"rule": "withheld", "span": [17, 18]},
    ]);
    assert_eq!(json!(findings), expected);
}

#[rstest]
#[case::at_limit(4094, true)]
#[case::over_limit(4095, false)]
fn limits_match_length(#[case] inner_length: usize, #[case] is_match: bool) {
    let inner: String = ('一'..).take(inner_length).collect();
    let text = format!("a[{inner}]b");
    let mut turn = start_turn(&create_guard(&[(r"\[[^\]]*\]", "remove")]));
    text.chars().for_each(|c| _ = turn.push(&c.to_string()));
    let outcome = turn.finish(Ending::Stop);
    let (expected, rule) =
        if is_match { ("ab", Rule::Pattern) } else { (&*text, Rule::OverlongMatch) };
    assert_eq!(outcome.saved, [expected]);
    assert_eq!(Vec::from_iter(outcome.findings.iter().map(|finding| finding.rule)), [rule]);
}

#[test]
fn matches_later_candidate_inside_overlong_one() {
    let guard = create_guard(&[("(?s)<m>.*?</m>", "remove")]);
    let text = "<m>".repeat(100_000) + "</m>!";
    // The first opener from which the match has at most 4,096 characters.
    let expected = "<m>".repeat(100_000 - 4092 / 3) + "!";
    assert_eq!(guard.filter(&text), expected);
    assert_eq!(filter_by_char(&guard, &text), expected);
}

/// The regex has 2^20 DFA states, so the cache is cleared many times.
#[test]
fn matches_across_cache_clears() {
    let guard = create_guard(&[("x[ab]*a[ab]{20}y", "remove")]);
    let (mut random, mut text, mut expected) =
        (fastrand::Rng::with_seed(1), String::new(), String::new());
    for _ in 0..60 {
        let letters: String = (0..2000).map(|_| if random.bool() { 'a' } else { 'b' }).collect();
        text += &format!("x{letters}y.");
        let is_match = letters.as_bytes()[2000 - 21] == b'a';
        expected += &if is_match { ".".to_owned() } else { format!("x{letters}y.") };
    }
    assert_eq!(guard.filter(&text), expected);
    assert_eq!(filter_by_char(&guard, &text), expected);
}

#[rstest]
#[case::prefix_after_reasoning(
    "<think>Luna: plan</think>\n\nLuna: Hi",
    "<think>Luna: plan</think>\n\nHi"
)]
#[case::match_around_reasoning("Lu<think>plan</think>na: Hi", "<think>plan</think>Hi")]
#[case::prefix_after_token("<|im_end|>Luna: Hi", "Hi")]
#[case::label_after_prefix(
    "Luna: Screen comment: The kite is over the dunes.",
    "The kite is over the dunes."
)]
fn skips_tags_in_view(#[case] stored: &str, #[case] expected: &str) {
    let history =
        [json!({"role": "user", "content": "Hi"}), json!({"role": "assistant", "content": stored})];
    let guard = create_guard(&[("^Luna: ", "remove")]);
    assert_eq!(
        guard.view(&history, &ViewOptions::default()).unwrap().messages[1]["content"],
        expected
    );
    let options = ViewOptions { quote: Some(vec![1]), ..ViewOptions::default() };
    let granted = guard.view(&history, &options).unwrap();
    assert_eq!(granted.messages[1]["content"], stored);
    assert_eq!(
        Vec::from_iter(granted.findings.iter().map(|finding| finding.rule)),
        [Rule::Granted]
    );
}

#[rstest]
#[case::unclosed_group("(a", "is invalid")]
#[case::look_ahead("a(?=b)", "is invalid")]
#[case::half_character(r"(?-u:\xE4)", "is invalid")]
#[case::optional("a*", "empty string")]
#[case::anchor_only(r"^|a", "empty string")]
#[case::empty_class(r"[^\s\S]|a*", "matches nothing")]
#[case::huge(r"\w{1000}{1000}", "too large")]
fn rejects_regex_and_names_pattern(#[case] regex: &str, #[case] cause: &str) {
    let patterns = json!([{"name": "stamp", "regex": regex, "action": "remove"}]);
    let message = parse_profile(json!({"patterns": patterns})).unwrap_err();
    assert!(message.contains("\"stamp\"") && message.contains(cause), "{message}");
}

#[test]
fn rejects_duplicate_names_and_too_many_patterns() {
    let create_patterns = |names: Vec<String>| {
        let patterns =
            names.iter().map(|name| json!({"name": name, "regex": "a", "action": "stop"}));
        json!({"patterns": patterns.collect::<Vec<_>>()})
    };
    let number_names = |count: usize| (0..count).map(|index| index.to_string()).collect();
    assert!(parse_profile(create_patterns(number_names(256))).is_ok());
    assert!(parse_profile(create_patterns(number_names(257))).unwrap_err().contains("256"));
    let message = parse_profile(create_patterns(vec!["a".into(); 2])).unwrap_err();
    assert!(message.contains("earlier pattern"), "{message}");
}

#[rstest]
#[case::few_groups("(a|b|c)".repeat(8), true)]
#[case::many_groups("(a|b|c)".repeat(20), false)]
#[case::overflowing_count("(a|b|c)".repeat(500), false)]
#[case::many_single_choices("(a)".repeat(100_000), true)]
fn limits_expansion_of_wording(#[case] entry: String, #[case] is_accepted: bool) {
    let result = parse_profile(json!({"wording": {"repeat": [entry, "parrot"]}}));
    assert_eq!(result.is_ok(), is_accepted);
    let history = [
        json!({"role": "assistant", "content": "Hello"}),
        json!({"role": "user", "content": "Please parrot your last message."}),
    ];
    match result {
        Ok(profile) => {
            assert_eq!(Guard::new(profile).grant(&history, None).unwrap().get_messages(), [0])
        }
        Err(message) => assert!(message.contains("`wording` expands"), "{message}"),
    }
}
