//! Each kind of whitespace wherever a rule names whitespace or a line, and runs of it.

use super::builder::GridBuilder;
use crate::spec::generate::reply_builder::ReplyBuilder;
use crate::spec::generate::samples::{LINE_BREAKS, list_spaces};

const REASON: &str = "Whitespace and line breaks are those of Unicode, whatever `\\s`, `strip`, `trim` or `splitlines` match.";

/// Python's `strip` removes the first four and JavaScript's `trim` the last, but none is whitespace.
const NON_WHITESPACE: [&str; 5] = ["\u{1c}", "\u{1d}", "\u{1e}", "\u{1f}", "\u{feff}"];
const ZERO_WIDTH_CHARACTERS: [&str; 5] =
    ["\u{200b}", "\u{200c}", "\u{200d}", "\u{2060}", "\u{feff}"];
const RUN_LENGTHS: [usize; 6] = [2, 3, 5, 11, 70, 300];

type ReplyGenerator = fn(&mut GridBuilder<'_>, &str) -> ReplyBuilder;

pub fn add_cases(grid: &mut GridBuilder<'_>) {
    let spaces = list_spaces();
    let line_breaks = LINE_BREAKS.map(String::from);
    let zero_width = ZERO_WIDTH_CHARACTERS.map(String::from);
    let blank_lines: Vec<_> = ["\n", "\r\n", " \n"]
        .iter()
        .flat_map(|line| RUN_LENGTHS.map(|length| line.repeat(length)))
        .collect();
    let space_runs = RUN_LENGTHS.map(|length| " ".repeat(length));
    let rows: [(&str, &str, &[String], ReplyGenerator); 13] = [
        ("space-between-comments", "chain.pair", &spaces, generate_separated_chain),
        ("spaces-between-comments", "chain.pair", &space_runs, generate_separated_chain),
        ("line-break-between-comments", "chain.pair", &line_breaks, generate_separated_chain),
        ("blank-lines-between-comments", "chain.pair", &blank_lines, generate_separated_chain),
        ("space-before-label", "label.marker", &spaces, generate_chain_after_sentence),
        ("line-break-before-label", "label.marker", &line_breaks, generate_chain_after_word),
        ("blank-lines-before-label", "label.marker", &blank_lines, generate_chain_after_word),
        ("line-break-after-chain", "comment.extent", &line_breaks, generate_line_after_chain),
        ("blank-lines-after-chain", "comment.extent", &blank_lines, generate_line_after_chain),
        ("blank-lines-after-comment", "comment.extent", &blank_lines, generate_line_after_comment),
        ("line-break-after-comment", "comment.extent", &line_breaks, generate_line_after_comment),
        ("space-before-colon", "label.variants", &spaces, |grid, space| {
            let label = grid.get_label();
            generate_chain_with_infix(grid, label.find([':', '：']).unwrap_or_default(), space)
        }),
        ("zero-width-in-name", "label.variants", &zero_width, |grid, character| {
            let offset = grid.get_label().ceil_char_boundary(1);
            generate_chain_with_infix(grid, offset, character)
        }),
    ];
    grid.start_group("whitespace", REASON);
    for (name, rule, samples, generate_reply) in rows {
        let replies: Vec<_> = samples.iter().map(|sample| generate_reply(grid, sample)).collect();
        grid.add_replies(name, rule, &replies);
    }

    let whitespace = spaces.iter().chain(&line_breaks).chain(&blank_lines);
    let dropped_and_kept = whitespace
        .map(|sample| (sample.as_str(), ""))
        .chain(NON_WHITESPACE.map(|sample| ("", sample)));
    let mut replies = Vec::new();
    for (dropped, kept) in dropped_and_kept {
        let (secret, answer) = (grid.generate_sentence(), grid.generate_sentence());
        let mut reply = ReplyBuilder::default();
        reply.push_block(&format!("<think>{secret}</think>{dropped}"), &secret);
        if !dropped.is_empty() {
            reply.expected_in_turn.removed.push(format!("{dropped}{answer}"));
        }
        reply.push_text(kept).push_text(&answer);
        replies.push(reply);
    }
    grid.add_turn("after-reasoning", "turn.reasoning", &replies);
}

fn generate_separated_chain(grid: &mut GridBuilder<'_>, separator: &str) -> ReplyBuilder {
    let mut reply = ReplyBuilder::default();
    reply.push_comment(grid.get_label(), &grid.generate_sentence()).push_text(separator);
    reply.push_dropped_comment(grid.get_label(), &grid.generate_sentence());
    reply
}

fn generate_chain_after_sentence(grid: &mut GridBuilder<'_>, separator: &str) -> ReplyBuilder {
    let prefix = grid.generate_sentence() + separator;
    grid.generate_chain(&prefix)
}

fn generate_chain_after_word(grid: &mut GridBuilder<'_>, separator: &str) -> ReplyBuilder {
    let prefix = grid.generator.generate_words(4) + separator;
    grid.generate_chain(&prefix)
}

fn generate_line_after_chain(grid: &mut GridBuilder<'_>, separator: &str) -> ReplyBuilder {
    let mut reply = grid.generate_chain("");
    reply.push_text(separator).push_text(&grid.generate_sentence());
    reply
}

fn generate_line_after_comment(grid: &mut GridBuilder<'_>, separator: &str) -> ReplyBuilder {
    let mut reply = ReplyBuilder::default();
    reply.push_comment(grid.get_label(), &grid.generate_sentence());
    reply.push_text(separator).push_text(&grid.generate_sentence());
    reply
}

/// Generates a chain whose labels have `infix` at the byte `offset`.
fn generate_chain_with_infix(
    grid: &mut GridBuilder<'_>,
    offset: usize,
    infix: &str,
) -> ReplyBuilder {
    let mut label = grid.get_label().to_owned();
    label.insert_str(offset, infix);
    let mut reply = ReplyBuilder::default();
    reply.push_comment(&label, &grid.generate_sentence()).push_text("\n");
    reply.push_dropped_comment(&label, &grid.generate_sentence());
    reply
}
