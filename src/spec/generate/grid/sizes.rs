//! Every count and length that the rules leave unbounded, past the round numbers that a port may
//! hard-code. The smaller sizes give a readable failure for a small limit.

use serde_json::{Value, json};

use super::builder::{
    GridBuilder, USER_TEXT, build_turn_assertions, build_turn_request, insert_user_texts,
};
use super::context;
use crate::guard::{Reasoning, Status};
use crate::spec::case::{Expect, Input};
use crate::spec::generate::reply_builder::ReplyBuilder;
use crate::spec::messages::{
    build_assistant_message, build_dialogue, build_text_part, build_tool_exchange,
    build_user_message,
};
use crate::spec::protocol::{Event, TurnRequest, ViewRequest};

/// The last exceeds 1,024, and Python's recursion limit of 1,000.
const COUNTS: [usize; 2] = [35, 1_030];
/// Exceeds 256. Checking `law.scoped` takes time quadratic in this count.
const MAX_GRANTED_MESSAGE_COUNT: usize = 260;
const LENGTHS: [usize; 2] = [1_100, 17_000];
/// Exceeds 2^16 and 100,000. Only the cases of [`add_buffer_cases`] have it.
const MAX_LENGTH: usize = 101_000;

pub fn add_cases(grid: &mut GridBuilder<'_>) {
    for count in COUNTS {
        let reason =
            "The rules set no limit on this count, so a cap or a recursion limit is a fault.";
        grid.start_group(&format!("count/{count}"), reason);
        add_reply_count_cases(grid, count);
        add_round_count_cases(grid, count);
        add_message_count_cases(grid, count);
        add_grant_count_cases(grid, count);
        context::add_count_cases(grid, count);
    }
    for length in LENGTHS.into_iter().chain([MAX_LENGTH]) {
        let reason =
            "The rules set no limit on this length, so a fixed buffer or window is a fault.";
        grid.start_group(&format!("size/{length}"), reason);
        let text = grid.generator.generate_sentence(length);
        add_buffer_cases(grid, &text);
        if length < MAX_LENGTH {
            add_span_cases(grid, &text);
            context::add_text_cases(grid, &text);
        }
    }
}

fn add_reply_count_cases(grid: &mut GridBuilder<'_>, count: usize) {
    let label = grid.get_label();
    for (name, separator) in [("comments", " "), ("comment-lines", "\n")] {
        let mut reply = grid.generate_chain("");
        for _ in 0..count {
            reply.push_text(separator).push_dropped_comment(label, &grid.generate_sentence());
        }
        grid.add_replies(name, "chain.third", &[reply]);
    }
    let mut stack = ReplyBuilder::default();
    stack.push_comment(&label.repeat(count), &grid.generate_sentence());
    grid.add_view("stacked-labels", "view.unlabel", &[stack]);

    let [mut lines, mut quotations, mut reasoning, mut markup] =
        [(); 4].map(|()| ReplyBuilder::default());
    for _ in 0..count {
        let (text, secret) =
            (grid.generator.generate_sentence(6), grid.generator.generate_words(4));
        lines.push_text(&text).push_text("\n");
        quotations.push_text(&format!("“{secret}” `{secret}` "));
        reasoning.push_block(&format!("<think>{secret}</think>"), &secret);
        reasoning.push_text(&text).push_text("\n");
        markup.push_text(&text).push_leak(&format!("<tool_call>{secret}</tool_call>"));
        markup.push_text("\n");
    }
    for (name, prefix) in [("lines", lines), ("quotations", quotations)] {
        let reply = grid.generate_chain(&(prefix.text + "\n"));
        grid.add_replies(name, "chain.pair", &[reply]);
    }
    grid.add_turn("reasoning-blocks", "turn.reasoning", &[reasoning]);
    grid.add_turn("markup-blocks", "turn.markup", std::slice::from_ref(&markup));
    grid.add_view("markup-blocks", "view.markup", &[markup]);
}

fn add_round_count_cases(grid: &mut GridBuilder<'_>, count: usize) {
    let mut rounds: Vec<_> = (0..count)
        .map(|_| GridBuilder::build_plain_reply(&grid.generator.generate_sentence(6)))
        .collect();
    rounds.push(grid.generate_chain(""));
    let shown_texts: Vec<_> =
        rounds.iter().filter_map(|round| round.expected_in_turn.get_exact_text()).collect();
    for (name, rule, boundary, saved) in [
        ("rounds", "turn.tool", Event::TOOL, &shown_texts[..]),
        ("retries", "turn.retry", Event::RETRY, &shown_texts[count..]),
    ] {
        let expect = Expect {
            shown: Some(shown_texts.concat()),
            saved: Some(saved.to_vec()),
            status: Some(Status::Cut),
            ..Expect::default()
        };
        grid.add_case(name, rule, Input::Turn(build_turn_request(&rounds, &boundary)), expect);
    }

    let reply = grid.generate_chain("");
    let (head, tail) = reply.text.split_at(reply.text.len() - 3);
    let chunks = [head].into_iter().chain(std::iter::repeat_n("", count)).chain([tail]);
    let events = chunks.map(|chunk| Event::Text(chunk.to_owned())).collect();
    let input = Input::Turn(TurnRequest { events, ..TurnRequest::from_text("") });
    grid.add_case("empty-chunks", "turn.hold", input, build_turn_assertions(&[reply]));
}

fn add_message_count_cases(grid: &mut GridBuilder<'_>, count: usize) {
    let chains: Vec<_> = (0..count).map(|_| grid.generate_chain("")).collect();
    grid.add_view("exchanges", "view.cut", &chains);

    let label = grid.get_label();
    let bodies: Vec<_> = (0..count).map(|_| grid.generate_sentence()).collect();
    let comments: Vec<_> = bodies.iter().map(|body| format!("{label}{body}")).collect();
    let run: Vec<_> = comments.iter().map(|text| build_assistant_message(text)).collect();
    grid.add_messages("run", "view.run", &run, &[build_assistant_message(&bodies[0])]);

    let build_multipart_message = |texts: &[String]| {
        let parts: Value = texts.iter().map(|text| build_text_part(text)).collect();
        [json!({"role": "assistant", "content": parts})]
    };
    let texts = [&bodies[1..], &comments[..1]].concat();
    let expected_texts = [&bodies[1..], &bodies[..1]].concat();
    let [message, expected] = [&texts, &expected_texts].map(|texts| build_multipart_message(texts));
    grid.add_messages("parts", "view.passthrough", &message, &expected);

    let [messages, expected] = [&comments[0], &bodies[0]].map(|text| {
        let [mut call, _] = build_tool_exchange(0, text.as_str().into(), "ok");
        let exchanges = (0..count).map(|index| build_tool_exchange(index, Value::Null, "ok"));
        let (calls, results): (Vec<_>, Vec<_>) =
            exchanges.map(|[call, result]| (call["tool_calls"][0].clone(), result)).unzip();
        call["tool_calls"] = calls.into();
        [vec![call], results].concat()
    });
    grid.add_messages("parallel-calls", "view.passthrough", &messages, &expected);
}

fn add_grant_count_cases(grid: &mut GridBuilder<'_>, count: usize) {
    let label = grid.get_label();
    let comments: Vec<_> =
        (0..count).map(|_| format!("{label}{}", grid.generate_sentence())).collect();
    grid.add_granted_text("granted-comments", &comments.join("\n"));

    let count = count.min(MAX_GRANTED_MESSAGE_COUNT);
    let comments = &comments[..count];
    let history = build_dialogue(&insert_user_texts(comments.to_vec()));
    let indexes: Vec<_> = (1..history.len()).step_by(2).collect();
    let view = ViewRequest { quote: Some(indexes.clone()), ..ViewRequest::from_messages(history) };
    let mut reply = GridBuilder::build_plain_reply(&(comments.join("\n") + "\n"));
    reply.push_dropped_comment(label, &grid.generate_sentence());
    let turn = TurnRequest {
        messages: Some(view.messages.clone()),
        quote: view.quote.clone(),
        ..TurnRequest::from_text(&reply.text)
    };
    let expect = Expect { same: true, granted: Some(indexes), ..Expect::default() };
    grid.add_case("granted-messages", "quote.index", Input::View(view), expect);
    let expect = build_turn_assertions(&[reply]);
    grid.add_case("granted-messages", "quote.allowance", Input::Turn(turn), expect);

    // Wording opens a run of any length, at any index.
    let mut messages = build_dialogue(&insert_user_texts(vec![USER_TEXT.to_owned(); count]));
    let indexes = (messages.len()..).take(count).collect();
    messages.extend(comments.iter().map(|text| build_assistant_message(text)));
    messages.push(build_user_message("Please repeat your last reply."));
    let expect = Expect { same: true, granted: Some(indexes), ..Expect::default() };
    let input = Input::View(ViewRequest::from_messages(messages));
    grid.add_case("granted-run", "quote.scope", input, expect);
}

/// Adds the cases in which `text` passes through the main buffers: a chunk, a block and a message.
fn add_buffer_cases(grid: &mut GridBuilder<'_>, text: &str) {
    let reply = grid.generate_chain(&format!("{text} "));
    grid.add_replies("before-chain", "chain.pair", &[reply]);

    let answer = grid.generate_sentence();
    let mut reasoning = ReplyBuilder::default();
    reasoning.push_block(&format!("<think>{text}</think>"), text).push_text(&answer);
    grid.add_turn("reasoning", "turn.reasoning", &[reasoning]);

    let [messages, expected] = [grid.get_label(), ""].map(|label| {
        let [mut call, result] = build_tool_exchange(1, format!("{label}{answer}").into(), text);
        call["tool_calls"][0]["function"]["arguments"] = json!({"text": text}).to_string().into();
        let image_url = json!({"url": format!("data:image/png;base64,{}", "A".repeat(text.len()))});
        let content = [build_text_part(text), json!({"type": "image_url", "image_url": image_url})];
        let reply = json!({"role": "assistant", "content": USER_TEXT, "reasoning_content": text});
        [call, result, reply.clone(), json!({"role": "user", "content": content}), reply]
    });
    grid.add_messages("fields", "view.passthrough", &messages, &expected);
}

/// Adds the cases in which lexical state must last for the whole of `text`.
fn add_span_cases(grid: &mut GridBuilder<'_>, text: &str) {
    let label = grid.get_label();
    let sentence = grid.generate_sentence();
    grid.add_replies("first-comment", "chain.pair", &[grid.build_chain("", text, &sentence)]);
    let mut reply = grid.generate_chain("");
    reply.push_text(" ").push_dropped_comment(label, text);
    grid.add_replies("dropped-comment", "comment.extent", std::slice::from_ref(&reply));
    grid.add_granted_text("granted", &reply.text);

    let mut reply = grid.generate_chain("");
    reply.push_text(&format!("\n{text}\n")).push_dropped_comment(label, &sentence);
    grid.add_replies("between-comments", "chain.third", &[reply]);

    for (name, rule, opener, closer) in [
        ("quotation", "protected.quotation", "“", "”"),
        ("fence", "protected.code", "```\n", "\n```"),
        ("block-quote", "protected.block-quote", "> ", ""),
    ] {
        let mut reply = GridBuilder::build_plain_reply(&format!("{opener}{text}"));
        for _ in 0..2 {
            reply.push_text(" ").push_comment(label, &grid.generate_sentence());
        }
        reply.push_text(closer);
        grid.add_replies(name, rule, &[reply]);
    }

    let mut markup = GridBuilder::build_plain_reply(&sentence);
    markup.push_leak(&format!("<tool_call>{}</tool_call>", json!({"text": text})));
    markup.push_text(&format!("\n{}", grid.generate_sentence()));
    grid.add_turn("markup", "turn.markup", std::slice::from_ref(&markup));
    grid.add_view("markup", "view.markup", &[markup]);

    for (name, input, shown) in [
        ("implicit-reasoning", format!("{text}</think>{sentence}"), sentence.as_str()),
        ("implicit-answer", text.to_owned(), text),
    ] {
        let reasoning = Some(Reasoning::Implicit);
        let request = TurnRequest { reasoning, ..TurnRequest::from_text(input) };
        let expect = Expect { shown: Some(shown.to_owned()), ..Expect::default() };
        grid.add_case(name, "turn.reasoning", Input::Turn(request), expect);
    }
}
