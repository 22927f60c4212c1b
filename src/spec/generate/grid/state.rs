//! Each state that a text can end in, before each kind of boundary and each text that such a
//! state would change.

use super::builder::{GridBuilder, build_turn_assertions, build_turn_request};
use crate::spec::case::Input;
use crate::spec::generate::reply_builder::ReplyBuilder;
use crate::spec::protocol::Event;

const REASON: &str =
    "No state may outlast a tool boundary, a retry or a message, or the next text is misread.";

/// The name of a lexical state, and a line that ends in it.
const OPEN_LINES: [(&str, &str); 9] = [
    ("fence", "```text\ncode"),
    ("tilde-fence", "~~~~\ncode"),
    ("inline-code", "Run `code"),
    ("quotation", "She said “wait"),
    ("straight-quotation", "She said \"wait"),
    ("block-quote", "> wait"),
    ("bracket", "And (wait"),
    ("backslash", "And \\"),
    ("word", "And then"),
];

pub fn add_cases(grid: &mut GridBuilder<'_>) {
    let (label, separator) = (grid.get_label(), grid.generator.get_separator());
    let mut states: Vec<_> =
        OPEN_LINES.map(|(name, line)| (name, GridBuilder::build_plain_reply(line))).into();
    let mut comment = ReplyBuilder::default();
    comment.push_comment(label, &grid.generate_sentence());
    let mut short_comments = ReplyBuilder::default();
    for prefix in ["", separator] {
        short_comments.push_text(prefix).push_comment(label, &grid.generator.generate_sentence(6));
    }
    states.extend([
        ("comment", comment),
        ("two-labels", short_comments),
        ("chain", grid.generate_chain("")),
    ]);
    let lexical_state_count = states.len();
    for (name, opener) in [("reasoning", "<think>"), ("markup", "<tool_call>{\"a\": \"")] {
        let secret = grid.generate_sentence();
        let mut reply = ReplyBuilder::default();
        reply.push_block(&format!("{opener}{secret}"), &secret);
        states.push((name, reply));
    }

    for (index, (name, state)) in states.into_iter().enumerate() {
        grid.start_group(&format!("state/{name}"), REASON);
        let mut single_comment = ReplyBuilder::default();
        single_comment.push_comment(label, &grid.generate_sentence());
        let mut incomplete_pair = ReplyBuilder::default();
        incomplete_pair.push_comment(label, &grid.generate_sentence()).push_text(separator);
        incomplete_pair.push_comment(label, &grid.generator.generate_sentence(6));
        let indented = GridBuilder::build_plain_reply(&format!("\n {}", grid.generate_sentence()));
        let next_texts = [grid.generate_chain(""), single_comment, indented];
        let mut replies: Vec<_> =
            next_texts.into_iter().flat_map(|next| [state.clone(), next]).collect();
        // Last, because a retry would discard its held comment.
        replies.extend([state, incomplete_pair]);

        grid.add_turn("tool", "turn.tool", &replies);
        let request = build_turn_request(&replies, &Event::RETRY);
        grid.add_case("retry", "turn.retry", Input::Turn(request), build_turn_assertions(&replies));
        if index < lexical_state_count {
            grid.add_view("exchange", "view.run", &replies);
        }
    }
}
