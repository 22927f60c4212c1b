//! Each threshold from both sides, in text whose length depends on the unit of measurement.

use super::builder::GridBuilder;
use crate::spec::generate::reply_builder::ReplyBuilder;

const REASON: &str = "Lengths count Unicode scalar values, not bytes, UTF-16 units or graphemes, and not after case mapping or normalisation.";

/// Each is one scalar value, and has another length in some other unit.
const CHARACTERS: [(&str, char); 7] = [
    ("two-bytes", 'é'),
    ("astral-letter", '𠮷'),
    ("astral-emoji", '😀'),
    ("combining", '\u{301}'),
    ("longer-in-lower-case", 'İ'),
    ("longer-in-upper-case", 'ß'),
    ("ligature", 'ﬃ'),
];

/// `loop.definition` confirms a loop at this many copies, if they have `MIN_LOOP_LENGTH` characters.
const MIN_LOOP_COPIES: usize = 5;
const MIN_LOOP_LENGTH: usize = 200;

pub fn add_cases(grid: &mut GridBuilder<'_>) {
    for (name, character) in CHARACTERS {
        grid.start_group(&format!("length/{name}"), REASON);
        add_complete_cases(grid, character);
        add_hold_cases(grid, character);
        add_loop_cases(grid, character);
    }
}

/// Generates a sentence of `length` characters in which every third is `character`.
fn generate_sentence(grid: &mut GridBuilder<'_>, length: usize, character: char) -> String {
    let words = grid.generator.generate_words(length - 1).replace(' ', "a");
    let characters = words.chars().enumerate();
    let is_replaced = |index: usize| index % 3 == 2 && index + 2 < length;
    characters
        .map(|(index, c)| if is_replaced(index) { character } else { c })
        .chain(['!'])
        .collect()
}

fn add_complete_cases(grid: &mut GridBuilder<'_>, character: char) {
    let (label, separator) = (grid.get_label(), grid.generator.get_separator());
    let complete = grid.generator.profile.get_thresholds().complete;
    let lengths = [[complete - 1, complete], [complete, complete - 1], [complete, complete]];
    let replies = lengths.map(|lengths| {
        let [first, second] = lengths.map(|length| generate_sentence(grid, length, character));
        if lengths == [complete; 2] {
            return grid.build_chain("", &first, &second);
        }
        let mut reply = ReplyBuilder::default();
        reply.push_comment(label, &first).push_text(separator).push_comment(label, &second);
        reply
    });
    grid.add_replies("complete", "comment.complete", &replies);
}

fn add_hold_cases(grid: &mut GridBuilder<'_>, character: char) {
    let (label, separator) = (grid.get_label(), grid.generator.get_separator());
    let max_length = grid.generator.profile.get_thresholds().hold - label.chars().count();
    let first = grid.generate_sentence();
    let fitting_body = generate_sentence(grid, max_length, character);
    let overlong_body = generate_sentence(grid, max_length + 2, character);
    let mut overlong = ReplyBuilder::default();
    overlong.push_comment(label, &first).push_text(separator);
    overlong.push_overlong_comment(label, &overlong_body);
    grid.add_turn("hold", "turn.hold", &[grid.build_chain("", &first, &fitting_body), overlong]);
}

fn add_loop_cases(grid: &mut GridBuilder<'_>, character: char) {
    let unit_length = MIN_LOOP_LENGTH / MIN_LOOP_COPIES;
    let [short_unit, unit] = [unit_length - 1, unit_length]
        .map(|length| generate_sentence(grid, length - 1, character) + "\n");
    let mut looping = GridBuilder::build_plain_reply(&unit);
    looping.push_turn_only_text(&unit.repeat(MIN_LOOP_COPIES - 1));
    let near_miss = GridBuilder::build_plain_reply(&short_unit.repeat(MIN_LOOP_COPIES));
    grid.add_view("loop", "loop.definition", &[near_miss, looping]);
}
