//! Repetition through the library: timing, the signal to cancel, long texts and the whitespace that is left.

use echoguard::{Ending, Grant, Guard, Profile, Reasoning, Rule, Status, ViewOptions};
use rstest::rstest;
use serde_json::{Value, json};

/// 50 characters, so five copies confirm a loop.
const UNIT: &str = "The backup job is still waiting for a free drive.\n";
const EARLIER: &str = "Start with the lid off. Let the stock reduce by half.";

fn create_guard(repetition: Value) -> Guard {
    let profile = json!({"format": 1, "name": "test", "repetition": repetition});
    Guard::new(Profile::from_json(&profile.to_string()).unwrap())
}

/// Alternating user messages and the `replies`.
fn create_history(replies: &[&str]) -> Vec<Value> {
    let question = json!({"role": "user", "content": "Go on"});
    let rounds = replies
        .iter()
        .map(|text| [json!({"role": "assistant", "content": text}), question.clone()]);
    [question.clone()].into_iter().chain(rounds.flatten()).collect()
}

fn view_last_reply(guard: &Guard, replies: &[&str]) -> String {
    let history = create_history(replies);
    let view = guard.view(&history, &ViewOptions::default()).unwrap();
    view.messages[history.len() - 2]["content"].as_str().unwrap().to_owned()
}

fn create_varied_text(line_count: usize) -> String {
    (0..line_count).map(|index| format!("第{index}行 is here.\n")).collect()
}

#[test]
fn signals_cancel_while_shown_loop_lasts() {
    let mut turn = Guard::default().turn(&Grant::default(), Reasoning::Tagged);
    for copy_count in 1..=7 {
        assert_eq!(turn.push(UNIT), UNIT);
        assert_eq!((turn.should_cancel(), turn.is_stopped()), (copy_count >= 5, false));
    }
    assert_eq!((turn.push("The ").to_owned(), turn.should_cancel()), ("The ".into(), true));
    assert_eq!((turn.push("end").to_owned(), turn.should_cancel()), ("end".into(), false));
    let outcome = turn.finish(Ending::Stop);
    assert_eq!(outcome.status, Status::Complete);
    assert_eq!(json!(outcome.findings), json!([{"rule": "loop", "span": [250, 250]}]));
}

#[rstest]
#[case::stop(Ending::Stop, "The", Status::Cut)]
#[case::length(Ending::Length, "The", Status::Truncated)]
#[case::cancel(Ending::Cancel, "", Status::Cancelled)]
fn holds_partial_copy(#[case] ending: Ending, #[case] released: &str, #[case] status: Status) {
    let mut turn = create_guard(json!({"loops": true})).turn(&Grant::default(), Reasoning::Tagged);
    assert_eq!(turn.push(&(UNIT.repeat(7) + "The")), UNIT.repeat(5));
    let outcome = turn.finish(ending);
    assert_eq!((&*outcome.released, outcome.status), (released, status));
    assert_eq!((outcome.findings[0].rule, outcome.findings[0].span), (Rule::Loop, [250, 350]));
}

/// The text is several times the filter's buffer, and the fence opens in a part that is discarded.
#[rstest]
fn finds_loops_in_long_text(#[values(1, 7, 100_000)] chunk_length: usize) {
    let (filler, long_unit) = (create_varied_text(8000), String::from_iter(('𠀀'..).take(1000)));
    let code = format!("{filler}```\n{filler}{}```\n", UNIT.repeat(9));
    let text = format!("{code}{}{filler}{}", long_unit.repeat(40), "哈".repeat(90_000));
    let mut turn = create_guard(json!({"loops": true})).turn(&Grant::default(), Reasoning::Tagged);
    for chunk in Vec::from_iter(text.chars()).chunks(chunk_length) {
        _ = turn.push(&String::from_iter(chunk));
    }
    let outcome = turn.finish(Ending::Stop);
    assert!(
        outcome.saved == [format!("{code}{}{filler}{}", long_unit.repeat(5), "哈".repeat(200))]
    );
    let (start, end) = (code.chars().count(), text.chars().count());
    let spans = Vec::from_iter(outcome.findings.iter().map(|finding| finding.span));
    assert_eq!(spans, [[start + 5000, start + 40_000], [end - 89_800, end]]);
}

#[rstest]
#[case::joined([UNIT.trim_end(); 9].join(" "), UNIT.trim_end().to_owned())]
#[case::truncated(format!("One drive.\n{}The back", UNIT.repeat(9)), format!("One drive.\n{UNIT}"))]
#[case::text_with_same_start(UNIT.repeat(9) + "The end", format!("{UNIT}The end"))]
#[case::words("Well, ".to_owned() + &["no"; 90].join(", ") + "!", "Well, no!".to_owned())]
#[case::around_reasoning(format!("<think>{0}</think>{0}", UNIT.repeat(9)), format!("<think>{}</think>{UNIT}", UNIT.repeat(9)))]
fn reduces_loop_to_first_copy(#[case] stored: String, #[case] expected: String) {
    assert_eq!(view_last_reply(&Guard::default(), &[&stored]), expected);
}

#[rstest]
#[case::same_line("Let the stock reduce by half. Then serve.", "Then serve.")]
#[case::paragraph("Sure.\n\nStart with the lid off.\n\nThen serve.", "Sure.\n\nThen serve.")]
#[case::first_lines("Start with the lid off.\r\n\r\nThen serve.", "Then serve.")]
#[case::list_item("- Stir.\n  - Start with the lid off.\n\nDone", "- Stir.\n\nDone")]
#[case::numbered_item("1. Stir.\n2. Start with the lid off.\n3. Eat.", "1. Stir.\n3. Eat.")]
#[case::longer_sentence("Start with the lid off, please.", "Start with the lid off, please.")]
#[case::quotation("I said \"Start with the lid off.\"", "I said \"Start with the lid off.\"")]
#[case::code("```\nStart with the lid off.\n```", "```\nStart with the lid off.\n```")]
#[case::table("| Stir. Start with the lid off. |", "| Stir. Start with the lid off. |")]
fn drops_replayed_sentence_with_its_whitespace(#[case] reply: &str, #[case] expected: &str) {
    let guard = create_guard(json!({"replays": true}));
    let earlier = format!("[12:00] Luna: {EARLIER}");
    assert_eq!(view_last_reply(&guard, &[&earlier, reply]), expected);
    let grant = guard.grant(&create_history(&[&earlier]), None).unwrap();
    for (offset, _) in reply.char_indices() {
        let mut turn = guard.turn(&grant, Reasoning::Tagged);
        _ = turn.push(&reply[..offset]);
        _ = turn.push(&reply[offset..]);
        assert_eq!(turn.finish(Ending::Stop).saved, [expected], "split at {offset}");
    }
}

#[test]
fn holds_sentence_only_while_it_can_be_replay() {
    let guard = create_guard(json!({"replays": true}));
    let history = create_history(&[EARLIER, "<think>Nobody has seen this sentence.</think>Fine."]);
    let mut turn =
        guard.view(&history, &ViewOptions::default()).unwrap().start_turn(Reasoning::Tagged);
    assert_eq!(turn.push("Hi. Start with"), "Hi. ");
    assert_eq!(turn.push(" salt"), "Start with salt");
    assert_eq!(turn.push(". Nobody has seen this sentence. "), ". Nobody has seen this sentence. ");
}

#[test]
fn prints_no_chat_text_for_grant() {
    let grant =
        create_guard(json!({"replays": true})).grant(&create_history(&[EARLIER]), None).unwrap();
    assert!(!format!("{grant:?} {}", json!(grant)).contains("lid"));
}
