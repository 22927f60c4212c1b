//! The context options, with a given text or a given number of messages.

use serde_json::{Value, json};

use super::builder::{GridBuilder, USER_TEXT};
use crate::guard::{Images, Summary, Switched};
use crate::spec::case::{Expect, Input};
use crate::spec::messages::{
    build_assistant_message, build_dialogue, build_image_part, build_text_part,
    build_tool_exchange, build_user_message,
};
use crate::spec::protocol::ViewRequest;

/// Adds cases in which `text` is counted, and is a summary, a caption and the text beside a note.
pub fn add_text_cases(grid: &mut GridBuilder<'_>, text: &str) {
    let [old_text, question, summary, caption] =
        [(); 4].map(|()| format!("{} {text}", grid.generate_sentence()));
    let texts = [USER_TEXT, &old_text, text, USER_TEXT, &question].map(str::to_owned);
    let total_length = count_characters(&texts[..4]);
    let history = ViewRequest::from_messages(build_dialogue(&texts));

    // A checkpoint is due when the history exceeds 2/5 of the budget.
    let checkpoint_budget = (total_length * 5).div_ceil(2);
    for (name, rule, budget) in [
        ("exact-budget", "context.budget", total_length),
        ("checkpoint-due", "context.checkpoint", checkpoint_budget - 1),
        ("checkpoint-not-due", "context.checkpoint", checkpoint_budget),
    ] {
        let request = ViewRequest { budget: Some(budget), ..history.clone() };
        let checkpoint_due = Some(budget < checkpoint_budget);
        let expect = Expect { same: true, checkpoint_due, ..Expect::default() };
        grid.add_case(name, rule, Input::View(request), expect);
    }

    let request = ViewRequest {
        budget: Some(total_length - 1),
        summary: Some(Summary { text: summary.clone(), rounds: 1 }),
        ..history
    };
    let expect = Expect {
        has: vec![summary, question.clone()],
        lacks: vec![old_text.clone()],
        summarised_rounds: Some(1),
        ..Expect::default()
    };
    grid.add_case("summary", "context.summary", Input::View(request), expect);

    let mut messages = vec![build_user_message(USER_TEXT)];
    messages.extend(build_tool_exchange(1, old_text.as_str().into(), "ok"));
    messages.extend([build_assistant_message(USER_TEXT), build_user_message(&question)]);
    let switched = Some(Switched { probes: vec!["kite_status".to_owned()] });
    let request = ViewRequest { switched, ..ViewRequest::from_messages(messages) };
    let expect = Expect { has: vec![old_text, question], ..Expect::default() };
    grid.add_case("switched", "context.switched", Input::View(request), expect);

    add_caption_case(grid, vec![caption]);
}

/// Adds cases with `count` dropped rounds, kept rounds, captions, tool calls and probes.
pub fn add_count_cases(grid: &mut GridBuilder<'_>, count: usize) {
    let texts: Vec<_> = (0..2 * count + 5).map(|_| grid.generate_sentence()).collect();
    for (name, dropped_count) in [("dropped-rounds", count), ("kept-rounds", 1)] {
        let summary = grid.generate_sentence();
        let request = ViewRequest {
            budget: Some(count_characters(&texts[2 * dropped_count..texts.len() - 1])),
            summary: Some(Summary { text: summary.clone(), rounds: count }),
            ..ViewRequest::from_messages(build_dialogue(&texts))
        };
        let expect = Expect {
            has: vec![summary, texts[2 * dropped_count].clone()],
            lacks: vec![texts[2 * dropped_count - 1].clone()],
            dropped_rounds: Some(dropped_count),
            summarised_rounds: Some(dropped_count),
            ..Expect::default()
        };
        grid.add_case(name, "context.budget", Input::View(request), expect);
    }
    add_caption_case(grid, texts[..count].to_vec());

    let result = grid.generate_sentence();
    let mut messages = vec![build_user_message(USER_TEXT)];
    messages.extend((0..count).flat_map(|index| build_tool_exchange(index, Value::Null, &result)));
    messages.extend([build_assistant_message(&texts[0]), build_user_message(USER_TEXT)]);
    let probes: Vec<_> = (0..count).map(|index| format!("get_{index}_status")).collect();
    let expect = Expect { has: probes.clone(), lacks: vec![result], ..Expect::default() };
    let switched = Some(Switched { probes });
    let request = ViewRequest { switched, ..ViewRequest::from_messages(messages) };
    grid.add_case("tool-calls", "context.switched", Input::View(request), expect);
}

/// Adds a history in which each of `captions` replaces an image, and only the newest image stays.
fn add_caption_case(grid: &mut GridBuilder<'_>, captions: Vec<String>) {
    let content = [build_text_part(USER_TEXT), build_image_part()];
    let image_message = json!({"role": "user", "content": content});
    let exchange = [image_message.clone(), build_assistant_message(USER_TEXT)];
    let messages = captions.iter().flat_map(|_| exchange.clone()).chain([image_message]).collect();
    let entries = (0..).step_by(2).zip(captions.iter().cloned().map(Some));
    let images = Some(Images { depth: 2, grace: 1, captions: entries.collect() });
    let request = ViewRequest { images, ..ViewRequest::from_messages(messages) };
    let expect = Expect { has: captions, images: Some(1), ..Expect::default() };
    grid.add_case("captions", "context.images", Input::View(request), expect);
}

fn count_characters(texts: &[String]) -> usize {
    texts.iter().map(|text| text.chars().count()).sum()
}
