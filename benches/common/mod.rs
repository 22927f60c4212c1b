//! Inputs and loops that the benchmarks share. The text is model-written and comes from
//! `text.json`, or from the file at the path in `ECHOGUARD_BENCH_TEXT`.

use std::collections::HashMap;
use std::hint::black_box;

use echoguard::{Ending, Grant, Guard, Reasoning};
use fastrand::Rng;
use serde_json::{Value, json};

/// The first three are keys of `text.json`. `polluted` mixes them, and gives every tenth reply a label, a
/// chain or a leaked call. `recorded` is the answers of a real model.
pub const TEXT_KINDS: [&str; 5] = ["chinese", "english", "markdown", "polluted", "recorded"];

const REPLY_COUNT: usize = 400;
const MIN_REPLY_LENGTH: usize = 100;
const MAX_REPLY_LENGTH: usize = 400;

/// Whether each generated reply starts with a reasoning block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ReasoningBlock {
    Omitted,
    Included,
}

fn load_texts(key: &str) -> Vec<String> {
    if key == "recorded" {
        return load_recorded_answers();
    } else if key == "polluted" {
        let texts = load_clean_texts(key);
        let pollute = |(index, text): (usize, &String)| pollute_text(text, index);
        return texts.iter().cycle().take(REPLY_COUNT).enumerate().map(pollute).collect();
    }
    let json = match std::env::var_os("ECHOGUARD_BENCH_TEXT") {
        Some(path) => std::fs::read_to_string(path).unwrap(),
        None => include_str!("../text.json").to_owned(),
    };
    let mut texts: HashMap<String, Vec<String>> = serde_json::from_str(&json).unwrap();
    texts.remove(key).unwrap()
}

/// The recorded responses that have no label.
fn load_recorded_answers() -> Vec<String> {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots/recordings");
    let mut paths: Vec<_> =
        std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sse"));
    paths.sort();
    let read_answer = |path| -> String {
        let stream = std::fs::read_to_string(path).unwrap();
        let events =
            stream.lines().filter_map(|line| line.strip_prefix("data: ")?.parse::<Value>().ok());
        events
            .filter_map(|event| Some(event["choices"][0]["delta"]["content"].as_str()?.to_owned()))
            .collect()
    };
    let has_label = |text: &String| text.to_lowercase().contains("screen comment");
    paths.iter().map(read_answer).filter(|text| !has_label(text)).collect()
}

/// Every tenth `index` gets a label, a chain or a leaked call, in turn.
fn pollute_text(text: &str, index: usize) -> String {
    let label = if text.len() < 2 * text.chars().count() {
        ". Screen comment: "
    } else {
        "。屏幕搭话 "
    };
    match index % 30 {
        5 => format!("{}{text}", label.trim_start_matches(['.', '。', ' '])),
        15 => truncate_text(&convert_to_chain(text, label), text.chars().count().max(200)),
        25 => format!(
            "{text}\n<tool_call>\n{{\"name\": \"search\", \"arguments\": {{\"query\": \"train times\"}}}}\n</tool_call>"
        ),
        _ => text.to_owned(),
    }
}

/// Splits a leaked copy of `text` into chunks of 1 to 8 characters.
fn split_into_chunks(text: &str, rng: &mut Rng) -> Vec<&'static str> {
    let mut remainder: &'static str = text.to_owned().leak();
    let chunks = std::iter::repeat_with(|| {
        let next_char = remainder.char_indices().nth(rng.usize(1..=8));
        let chunk;
        (chunk, remainder) =
            remainder.split_at(next_char.map_or(remainder.len(), |(offset, _)| offset));
        chunk
    });
    chunks.take_while(|chunk| !chunk.is_empty()).collect()
}

/// Generates replies as lists of chunks, with too many distinct chunkings for the CPU's branch
/// predictor to memorise.
pub fn generate_replies(kind: &str, reasoning: ReasoningBlock) -> Vec<Vec<&'static str>> {
    let (answers, reasoning_texts) = (load_texts(kind), load_texts("reasoning"));
    let mut rng = Rng::with_seed(1);
    let texts = answers.iter().cycle().zip(reasoning_texts.iter().cycle()).take(REPLY_COUNT);
    let replies = texts.map(|(answer, reasoning_text)| {
        // Split even if it is omitted, so that the answer has the same chunks in both variants.
        let reasoning_chunks = split_into_chunks(reasoning_text, &mut rng);
        let answer_chunks = split_into_chunks(answer, &mut rng);
        if reasoning == ReasoningBlock::Included {
            // Each tag is one chunk, as a token is; `reasoning-parser` loses text at a split tag.
            [vec!["<think>"], reasoning_chunks, vec!["</think>"], answer_chunks].concat()
        } else {
            answer_chunks
        }
    });
    replies.collect()
}

/// Pushes each reply through a new `Stream`.
pub fn run_streams(guard: &Guard, replies: &[Vec<&str>]) {
    for reply in replies {
        let mut stream = guard.stream(&Grant::default(), Reasoning::Tagged);
        reply.iter().for_each(|chunk| _ = black_box(stream.push(chunk)));
        black_box(stream.finish(Ending::Stop));
    }
}

/// Pushes each reply through a new `Turn`, which also accumulates the text to save.
pub fn run_turns(guard: &Guard, replies: &[Vec<&str>]) {
    for reply in replies {
        let mut turn = guard.turn(&Grant::default(), Reasoning::Tagged);
        reply.iter().for_each(|chunk| _ = black_box(turn.push(chunk)));
        black_box(turn.finish(Ending::Stop));
    }
}

/// Generates a system message followed by alternating user and assistant messages. Every tenth
/// assistant message contains a chain; for the kind `polluted`, a label, a chain or a leaked call.
pub fn generate_history(kind: &str, message_count: usize) -> Vec<Value> {
    let questions = load_texts("questions");
    let source_chars: Vec<char> = load_clean_texts(kind).join("\n\n").chars().collect();
    let label = if kind == "chinese" { "。屏幕搭话 " } else { ". Screen comment: " };
    let mut rng = Rng::with_seed(2);
    let build_message = |index: usize| {
        if index == 0 || index % 2 == 1 {
            let role = if index == 0 { "system" } else { "user" };
            return json!({"role": role, "content": questions[index / 2 % questions.len()]});
        }
        let start = rng.usize(..source_chars.len() - MAX_REPLY_LENGTH);
        let length = rng.usize(MIN_REPLY_LENGTH..=MAX_REPLY_LENGTH);
        let unique_text = number_sentences(&source_chars[start..start + length], index);
        let mut text = truncate_text(&unique_text, length);
        if kind == "polluted" {
            text = pollute_text(&text, index / 2);
        } else if index % 20 == 10 {
            text = truncate_text(&convert_to_chain(&text, label), length.max(200));
        }
        json!({"role": "assistant", "content": text})
    };
    (0..message_count).map(build_message).collect()
}

/// The texts of `kind` without pollution.
fn load_clean_texts(kind: &str) -> Vec<String> {
    let kinds = if kind == "polluted" { &TEXT_KINDS[..3] } else { std::slice::from_ref(&kind) };
    kinds.iter().flat_map(|kind| load_texts(kind)).collect()
}

/// Inserts `number` before each sentence terminator, since real replies do not share sentences.
fn number_sentences(chars: &[char], number: usize) -> String {
    let mut text = String::new();
    for &character in chars {
        if ".!?。！？".contains(character) {
            text += &number.to_string();
        }
        text.push(character);
    }
    text
}

/// Removes all punctuation except commas from `text`, and inserts `label` every 45 characters.
fn convert_to_chain(text: &str, label: &str) -> String {
    let is_kept = |character: &char| character.is_alphanumeric() || " ,，".contains(*character);
    let chars: Vec<char> = text.chars().filter(is_kept).collect();
    chars.chunks(45).map(String::from_iter).collect::<Vec<_>>().join(label)
}

fn truncate_text(text: &str, max_length: usize) -> String {
    text.chars().take(max_length).collect()
}
