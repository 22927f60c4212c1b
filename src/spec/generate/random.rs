//! Generates random input with no expected result, on which only the laws are checked.

use serde_json::{Value, json};

use super::label_format::LabelFormat;
use super::samples::{LINE_BREAKS, SAMPLE_CLASSES};
use super::tags::TOOL_NAME;
use super::text_generator::TextGenerator;
use crate::guard::{Ending, Images, Reasoning, Summary, Switched};
use crate::spec::literal_matches::is_basic_tag;
use crate::spec::messages::{
    add_source, build_assistant_message, build_image_part, build_text_part, build_tool_exchange,
    build_user_message,
};
use crate::spec::protocol::{Event, TurnRequest, ViewRequest};

/// Whitespace, punctuation, Markdown syntax and other tokens that affect the lexer's state.
pub const SYNTAX_TOKENS: [&str; 54] = [
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "\r",
    "\t",
    "    ",
    ":",
    "：",
    "/",
    "／",
    "。",
    ".",
    "!",
    "~",
    "“",
    "”",
    "「",
    "」",
    "‘",
    "’",
    "\"",
    "'",
    "`",
    "``",
    "```",
    "~~~",
    "\\",
    "> ",
    "<",
    ">",
    "*",
    "**",
    "_",
    "- ",
    "1. ",
    "# ",
    "[",
    "]",
    "(",
    ")",
    "【",
    "】",
    "{",
    "}",
    "[9:41 PM] ",
    "7",
    "a",
    "好",
    "😊",
    "\u{200b}",
    "\u{301}",
    "(´・ω・`)",
    "https://a.example/",
];
pub const ENDINGS: [Ending; 4] = [Ending::Stop, Ending::Length, Ending::Cancel, Ending::Error];

/// Generates up to 23 labels, comment bodies, names, tags, partial names or tags, samples and
/// syntax tokens.
pub fn generate_random_text(generator: &mut TextGenerator<'_>) -> String {
    let names: Vec<_> = generator.profile.iter_names().collect();
    let (profile, uses_dialects) = (generator.profile, generator.draw_chance(3));
    let tag_texts: Vec<_> = profile
        .get_tags()
        .iter()
        .filter(|tag| uses_dialects || is_basic_tag(tag))
        .map(|tag| tag.format_with_name(TOOL_NAME))
        .collect();
    let tags: Vec<_> = tag_texts.iter().map(String::as_str).collect();
    let token_count = generator.draw_integer(24);
    let tokens = (0..token_count).filter_map(|index| match generator.draw_integer(12) {
        0 | 1 => Some(LabelFormat::choose_inline_format(generator)?.format_label(index)),
        2 => generator.generate_complete_body(),
        3 => generator.choose_marker(),
        4 => generator.try_choose_item(&tags).map(str::to_owned),
        5 => {
            let token = generator.try_choose_item(&[&names[..], &tags].concat())?;
            let offset = token.floor_char_boundary(generator.draw_integer(token.len()));
            let (prefix, suffix) = token.split_at(offset);
            Some(generator.choose_item(&[prefix, suffix]).to_owned())
        }
        6 if generator.draw_chance(8) => {
            let hold_limit = generator.get_testable_hold_limit()?;
            Some(generator.generate_words(hold_limit - 8))
        }
        7 if generator.draw_chance(2) => {
            let class = &SAMPLE_CLASSES[generator.draw_integer(SAMPLE_CLASSES.len())];
            generator.try_choose_item(&class.samples)
        }
        8 if generator.draw_chance(4) => {
            Some(generator.choose_item(&LINE_BREAKS).repeat(1 + generator.draw_integer(5)))
        }
        _ => Some(generator.choose_item(&SYNTAX_TOKENS).to_owned()),
    });
    tokens.collect()
}

pub fn generate_turn_request(generator: &mut TextGenerator<'_>) -> TurnRequest {
    let mut request = TurnRequest::from_text(generate_random_text(generator));
    for _ in 0..generator.draw_integer(3) {
        request.events.extend([
            generator.choose_item(&[Event::Text(String::new()), Event::TOOL, Event::RETRY]),
            Event::Text(generate_random_text(generator)),
        ]);
    }
    request.end = generator.choose_item(&ENDINGS);
    request.reasoning = generator.draw_chance(6).then_some(Reasoning::Implicit);
    request
}

#[derive(Clone, Copy)]
enum MessageKind {
    Reply,
    MultipartReply,
    ProactiveReply,
    ToolCallWithText,
    ToolCallWithoutText,
    UserImage,
    UserText,
    ApplicationText,
}

/// A repeated entry has a higher weight.
const WEIGHTED_MESSAGE_KINDS: [MessageKind; 10] = [
    MessageKind::Reply,
    MessageKind::Reply,
    MessageKind::Reply,
    MessageKind::MultipartReply,
    MessageKind::ProactiveReply,
    MessageKind::ToolCallWithText,
    MessageKind::ToolCallWithoutText,
    MessageKind::UserImage,
    MessageKind::UserText,
    MessageKind::ApplicationText,
];

pub fn generate_view_request(generator: &mut TextGenerator<'_>) -> ViewRequest {
    let mut request = ViewRequest::from_messages(Vec::new());
    let (mut reply_indexes, mut image_indexes) = (Vec::new(), Vec::new());
    for call_id in 0..1 + generator.draw_integer(8) {
        let kind = generator.choose_item(&WEIGHTED_MESSAGE_KINDS);
        let messages = generate_messages(generator, kind, call_id);
        if messages[0]["role"] == "assistant" {
            reply_indexes.push(request.messages.len());
        } else if matches!(kind, MessageKind::UserImage) {
            image_indexes.push(request.messages.len());
        }
        request.messages.extend(messages);
    }
    request.messages.push(build_user_message("👍"));
    if generator.draw_chance(4) {
        request.quote = generator.try_choose_item(&reply_indexes).map(|index| vec![index]);
    }
    if generator.draw_chance(4) {
        set_context_options(generator, &mut request, &image_indexes);
    }
    request
}

/// Generates one message of `kind`, followed by the tool result if it is a tool call.
fn generate_messages(
    generator: &mut TextGenerator<'_>,
    kind: MessageKind,
    call_id: usize,
) -> Vec<Value> {
    match kind {
        MessageKind::Reply => vec![build_assistant_message(&generate_random_text(generator))],
        MessageKind::MultipartReply => {
            let parts: Value =
                (0..3).map(|_| build_text_part(&generate_random_text(generator))).collect();
            vec![json!({"role": "assistant", "content": parts})]
        }
        MessageKind::ProactiveReply => {
            vec![add_source(build_assistant_message(&generate_random_text(generator)), "proactive")]
        }
        MessageKind::ToolCallWithText => {
            build_tool_exchange(call_id, generate_random_text(generator).into(), "ok").into()
        }
        MessageKind::ToolCallWithoutText => {
            build_tool_exchange(call_id, Value::Null, &generate_random_text(generator)).into()
        }
        MessageKind::UserImage => vec![json!({"role": "user", "content": [build_image_part()]})],
        MessageKind::UserText => vec![build_user_message(&generator.generate_words(8))],
        MessageKind::ApplicationText => {
            let message = build_user_message(&generator.generate_words(8));
            vec![add_source(message, generator.choose_item(&["callback", "tool"]))]
        }
    }
}

fn set_context_options(
    generator: &mut TextGenerator<'_>,
    request: &mut ViewRequest,
    image_indexes: &[usize],
) {
    request.budget = generator.draw_chance(2).then(|| 1 + generator.draw_integer(200));
    request.summary = generator.draw_chance(3).then(|| Summary {
        text: generate_random_text(generator),
        rounds: generator.draw_integer(2),
    });
    request.switched = generator.draw_chance(3).then(Switched::default);
    let caption_entry = generator
        .try_choose_item(image_indexes)
        .map(|index| (index, generator.draw_chance(2).then(|| generate_random_text(generator))));
    request.images = generator.draw_chance(2).then(|| Images {
        depth: generator.draw_integer(4),
        grace: generator.draw_integer(3),
        captions: caption_entry.into_iter().collect(),
    });
}
