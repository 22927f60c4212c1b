//! Each class of samples at each position of a reply and of a history.

use serde_json::{Map, Value, json};

use super::builder::{GridBuilder, USER_TEXT, insert_user_texts};
use super::context;
use crate::spec::case::{Expect, Input};
use crate::spec::generate::reply_builder::ReplyBuilder;
use crate::spec::generate::samples::{LINE_BREAKS, SAMPLE_CLASSES};
use crate::spec::messages::{
    build_assistant_message, build_dialogue, build_system_message, build_text_part,
    build_tool_exchange, build_user_message,
};
use crate::spec::protocol::ViewRequest;

const REASON: &str = "A port must not strip, split at, normalise, escape or expand these characters, nor miscount offsets after them.";

pub fn add_cases(grid: &mut GridBuilder<'_>) {
    for class in SAMPLE_CLASSES.iter() {
        grid.start_group(class.name, REASON);
        add_text_cases(grid, &class.samples);
        add_comment_cases(grid, &class.samples);
    }
    grid.start_group("line-break", REASON);
    let line_breaks = LINE_BREAKS.map(|line_break| [1, 2, 3].map(|count| line_break.repeat(count)));
    add_text_cases(grid, line_breaks.as_flattened());

    // A decoder may strip a character only at the very start or end of a turn.
    grid.start_group("turn-edge", REASON);
    for character in ['\0', '\t', '\n', '\r', '\u{1f}', ' ', '\u{a0}', '\u{200b}', '\u{feff}'] {
        let text = format!("{character}{}{character}", grid.generate_sentence());
        let name = format!("{:04x}", u32::from(character));
        grid.add_turn(&name, "law.delete-only", &[GridBuilder::build_plain_reply(&text)]);
    }
}

/// Adds the cases with `samples` outside comments.
fn add_text_cases(grid: &mut GridBuilder<'_>, samples: &[String]) {
    let mut plain_replies = Vec::new();
    for sample in samples {
        let text = format!("{sample}{}{sample}", grid.generate_sentence_with(sample));
        plain_replies.extend([sample, &text].map(|text| GridBuilder::build_plain_reply(text)));
    }
    grid.add_turn("plain", "law.delete-only", &plain_replies);
    grid.add_view("plain", "view.passthrough", &plain_replies);

    let text = grid.generate_sentence_with(&format!(" {} ", samples.join(" x ")));
    let mut reply = grid.generate_chain(&format!("{text}\n\n"));
    grid.add_replies("before-chain", "chain.pair", std::slice::from_ref(&reply));
    let following_text = grid.generate_sentence_with(&text);
    reply.push_text("\n").push_text(&following_text);
    grid.add_replies("after-chain", "comment.extent", std::slice::from_ref(&reply));
    grid.add_granted_text("granted", &reply.text);

    let secret = grid.generate_sentence();
    let mut reasoning = ReplyBuilder::default();
    reasoning.push_block(&format!("<think>{text} {secret}</think>"), &secret).push_text(&text);
    grid.add_turn("reasoning", "turn.reasoning", std::slice::from_ref(&reasoning));
    let chain = grid.generate_chain(&format!("{}\n\n", reasoning.text));
    grid.add_view("reasoning", "view.passthrough", &[chain]);

    let mut markup = GridBuilder::build_plain_reply(&following_text);
    markup.push_leak(&format!("<tool_call>{:#}</tool_call>", json!({"text": text})));
    grid.add_turn("markup", "turn.markup", std::slice::from_ref(&markup));
    grid.add_view("markup", "view.markup", &[markup]);

    add_field_case(grid, samples, &text);
    context::add_text_cases(grid, &text);
}

/// Adds a history with `samples` in other roles, keys and values, beside a reply that is edited.
fn add_field_case(grid: &mut GridBuilder<'_>, samples: &[String], text: &str) {
    let fields: Map<_, _> = samples.iter().map(|sample| (sample.clone(), json!(sample))).collect();
    let padded_text = format!("{0}{text}{0}", samples.concat());
    let body = grid.generate_sentence();
    let [messages, expected] = [grid.get_label(), ""].map(|label| {
        let parts = [text.to_owned(), format!("{label}{body}")].map(|text| build_text_part(&text));
        let [mut call, result] = build_tool_exchange(1, json!(parts), &padded_text);
        call["tool_calls"][0]["function"]["arguments"] = format!("{:#}", json!(fields)).into();
        call["reasoning_content"] = padded_text.as_str().into();
        call["metadata"] = Value::Object(fields.clone());
        [
            call,
            result,
            build_assistant_message(text),
            build_user_message(&padded_text),
            build_system_message(&padded_text),
            build_assistant_message(USER_TEXT),
        ]
    });
    grid.add_messages("fields", "view.passthrough", &messages, &expected);
}

/// Adds the cases with `samples` inside comments.
fn add_comment_cases(grid: &mut GridBuilder<'_>, samples: &[String]) {
    let label = grid.get_label();
    let infix = format!(" {} ", samples.join(" "));
    let [first, second, third] = [(); 3].map(|()| grid.generate_sentence_with(&infix));
    let [plain, suffix] = [(); 2].map(|()| grid.generate_sentence());
    grid.add_replies("first-comment", "chain.pair", &[grid.build_chain("", &first, &plain)]);
    let mut reply = grid.build_chain("", &plain, &(second.clone() + " " + &suffix));
    reply.push_dropped_comment(&format!(" {label}"), &third);
    grid.add_replies("dropped-comment", "comment.extent", &[reply]);

    // The second comment stays below `thresholds.complete`, so it is held and then released.
    let held_replies = samples.iter().map(|sample| {
        let mut reply = ReplyBuilder::default();
        reply.push_comment(label, &grid.generate_sentence()).push_text(" ");
        reply.push_comment(label, &format!("a {sample}b"));
        reply
    });
    let held_replies: Vec<_> = held_replies.collect();
    grid.add_replies("held-comment", "comment.complete", &held_replies);

    let [messages, expected] = [label, ""].map(|label| {
        let replies = samples.iter().map(|sample| format!("{sample}\n\n{label}{plain} {sample}"));
        ViewRequest::from_messages(build_dialogue(&insert_user_texts(replies)))
    });
    let expect = Expect { messages: Some(expected.messages), ..Expect::default() };
    grid.add_case("message-edges", "view.unlabel", Input::View(messages), expect);

    // A port may join a run with a sentinel, and split the result at it.
    let run = [format!("{label}{first}"), format!("{label}{second}"), third.clone()];
    let run = run.map(|text| build_assistant_message(&text));
    let expected = [first, third].map(|text| build_assistant_message(&text));
    grid.add_messages("run", "view.run", &run, &expected);
}
