//! Reproduces the original incident with a simulated model that copies its history.
#![cfg(feature = "spec")]

use std::ops::Range;

use echoguard::Guard;
use echoguard::spec::{Capability, Conversation, Step, Trial};
use rstest::rstest;

fn format_comments(numbers: Range<usize>) -> String {
    numbers
        .map(|number| format!("屏幕搭话 第{number}条小船刚刚绕过了红色的浮标，帆鼓得满满的。"))
        .collect()
}

/// Builds a conversation in which every third turn is a callback. The model adds seven comments in
/// the first turn, none in the first callback, and one in every other turn.
fn build_conversation(turn_count: usize, shorten: Option<usize>) -> Conversation {
    let build_step = |turn_index: usize| Step {
        ask: "还在吗？".to_owned(),
        callback: turn_index % 3 == 2,
        adds: match turn_index {
            0 => format_comments(0..7),
            2 => String::new(),
            _ => format_comments(turn_index + 6..turn_index + 7),
        },
        shorten,
        quote: None,
    };
    Conversation { messages: Vec::new(), steps: (0..turn_count).map(build_step).collect() }
}

/// Returns the number of labelled comments that `guard` shows in each turn.
fn count_shown_comments(mut guard: &Guard, conversation: &Conversation) -> Vec<usize> {
    let reference = Guard::default();
    Trial::new(&mut guard, &Capability::ALL, &reference).run_conversation(conversation).unwrap()
}

#[rstest]
fn grows_chain_when_guard_is_disabled(#[values(None, Some(9))] shorten: Option<usize>) {
    let guard = Guard::default().enabled(false);
    assert_eq!(count_shown_comments(&guard, &build_conversation(5, shorten)), [7, 8, 8, 9, 10]);
}

#[rstest]
fn prevents_chain_growth_for_fifty_turns(
    #[values(None, Some(9), Some(27))] shorten: Option<usize>,
) {
    let mut expected = [1; 50];
    // In the first callback the model adds no comment, and the view has no label for it to copy.
    expected[2] = 0;
    assert_eq!(count_shown_comments(&Guard::default(), &build_conversation(50, shorten)), expected);
}
