//! Generates turn requests together with their expected output.

use super::label_format::LabelFormat;
use super::paragraph::{generate_reply, generate_rule_reply, write_single_comment};
use super::reply_builder::ReplyBuilder;
use super::tags::{self, TagSet};
use super::target::{TextRule, TurnRule, TurnTarget};
use super::text_generator::TextGenerator;
use crate::guard::{Ending, Reasoning, Status, TagRole};
use crate::spec::case::Expect;
use crate::spec::messages::{build_assistant_message, build_user_message};
use crate::spec::protocol::{Event, TurnRequest};

/// A turn request under construction.
struct TurnBuilder {
    request: TurnRequest,
    rounds: Vec<ReplyBuilder>,
}

/// What the end of a round does with a comment that is still held.
#[derive(Clone, Copy)]
enum HeldComment {
    Released,
    Dropped,
}

pub fn generate_request(
    generator: &mut TextGenerator<'_>,
    target: TurnTarget,
) -> (TurnRequest, Expect) {
    let request = TurnRequest { events: Vec::new(), ..TurnRequest::from_text("") };
    let mut turn = TurnBuilder { request, rounds: Vec::new() };
    let last_round = match target {
        TurnTarget::Text(rule) => generate_rule_reply(generator, rule),
        TurnTarget::Turn(rule) => generate_last_round(generator, &mut turn, rule),
        TurnTarget::QuoteAllowance => generate_reply(generator, |generator, reply| {
            write_granted_quote(generator, reply, &mut turn.request)
        }),
    };
    // Reporting a status is optional, so only the rule about the status asserts one.
    let status = (target == TurnTarget::Turn(TurnRule::Status))
        .then(|| get_expected_status(turn.request.end, &last_round));
    turn.push_round(last_round);
    let expect = Expect { status, ..turn.build_text_assertions() };
    (turn.request, expect)
}

impl TurnBuilder {
    fn push_round(&mut self, round: ReplyBuilder) {
        self.request.events.push(Event::Text(round.text.clone()));
        self.rounds.push(round);
    }

    /// Asserts the exact shown text if the rules determine it, and substrings otherwise.
    fn build_text_assertions(&self) -> Expect {
        let mut expect = Expect::default();
        if let [only_round] = &self.rounds[..] {
            expect.shown = only_round.expected_in_turn.get_exact_text();
        }
        if expect.shown.is_none() {
            for round in &self.rounds {
                round.expected_in_turn.add_substring_assertions(&mut expect);
            }
        }
        expect
    }
}

fn get_expected_status(ending: Ending, last_round: &ReplyBuilder) -> Status {
    match ending {
        Ending::Stop if last_round.is_cut => Status::Cut,
        Ending::Stop => Status::Complete,
        Ending::Length => Status::Truncated,
        Ending::Cancel => Status::Cancelled,
        Ending::Error => Status::Failed,
    }
}

/// Returns the last round for `rule`. Earlier rounds and request options are written to `turn`.
fn generate_last_round(
    generator: &mut TextGenerator<'_>,
    turn: &mut TurnBuilder,
    rule: TurnRule,
) -> ReplyBuilder {
    match rule {
        TurnRule::Markup => generate_block_reply(generator, TagRole::Markup),
        TurnRule::Reasoning if generator.draw_chance(3) => {
            generate_implicit_reasoning(generator, &mut turn.request)
        }
        TurnRule::Reasoning => generate_block_reply(generator, TagRole::Reasoning),
        TurnRule::Wrapper => generate_reply(generator, tags::write_wrapper),
        TurnRule::Token => generate_reply(generator, tags::write_token),
        TurnRule::Dialects => generate_reply(generator, tags::write_dialect_block),
        TurnRule::TagAsText => generate_reply(generator, tags::write_mention),
        TurnRule::Hold => generate_reply(generator, write_chain_at_hold_limit),
        TurnRule::Tool => {
            push_first_round(generator, turn, Event::TOOL, HeldComment::Released);
            generate_rule_reply(generator, TextRule::ChainPair)
        }
        TurnRule::Retry => {
            push_first_round(generator, turn, Event::RETRY, HeldComment::Dropped);
            generate_rule_reply(generator, TextRule::ChainPair)
        }
        TurnRule::Ending | TurnRule::Status => {
            let (ending, held_comment) = generator.choose_item(&[
                (Ending::Cancel, HeldComment::Dropped),
                (Ending::Error, HeldComment::Dropped),
                (Ending::Length, HeldComment::Released),
                (Ending::Stop, HeldComment::Released),
            ]);
            turn.request.end = ending;
            if rule == TurnRule::Status && generator.draw_chance(2) {
                return generate_rule_reply(generator, TextRule::LabelMarker);
            }
            generate_reply(generator, |generator, reply| {
                write_held_comment(generator, reply, held_comment)
            })
        }
    }
}

/// Adds a round with one or two comments to `turn`, and the `boundary` event after it.
fn push_first_round(
    generator: &mut TextGenerator<'_>,
    turn: &mut TurnBuilder,
    boundary: Event,
    held_comment: HeldComment,
) {
    turn.push_round(generate_reply(generator, |generator, reply| {
        if generator.draw_chance(2) {
            write_held_comment(generator, reply, held_comment)
        } else {
            write_single_comment(generator, reply)
        }
    }));
    turn.request.events.push(boundary);
}

/// Generates a reply that starts inside a reasoning block, with no opening tag.
fn generate_implicit_reasoning(
    generator: &mut TextGenerator<'_>,
    request: &mut TurnRequest,
) -> ReplyBuilder {
    let mut reply = ReplyBuilder::default();
    let secret = generator.generate_prose();
    if let Some(tags) = tags::choose_tag_pair(generator, TagRole::Reasoning, TagSet::Basic) {
        request.reasoning = Some(Reasoning::Implicit);
        reply.push_block(&format!("{secret}{}\n", tags.close), &secret);
    }
    reply.push_text(&generator.generate_prose());
    reply
}

fn generate_block_reply(generator: &mut TextGenerator<'_>, role: TagRole) -> ReplyBuilder {
    generate_reply(generator, |generator, reply| tags::write_basic_block(generator, reply, role))
}

/// Writes a complete comment, then an incomplete one that is still held when the round ends.
fn write_held_comment(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    held_comment: HeldComment,
) -> Option<()> {
    let format = LabelFormat::choose_inline_format(generator)?;
    reply.push_comment(&format.format_label(1), &generator.generate_complete_body()?);
    reply.push_text(generator.get_separator());
    let (label, body) = (format.format_label(2), generator.generate_incomplete_body()?);
    match held_comment {
        HeldComment::Released => reply.push_comment(&label, &body),
        HeldComment::Dropped => reply.push_dropped_comment(&label, &body),
    };
    Some(())
}

/// Writes three comments, of which the second exactly fills the hold limit or exceeds it.
fn write_chain_at_hold_limit(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
) -> Option<()> {
    let format = LabelFormat::choose_marker(generator)?;
    let hold_limit = generator.get_testable_hold_limit()?;
    let excess_length = generator.choose_item(&[0, 2, 60]);
    let long_label = format.format_label(2);
    let body_length = hold_limit + excess_length - long_label.chars().count();
    let long_body = generator.generate_words(body_length - 1) + "!";
    reply.push_comment(&format.format_label(1), &generator.generate_complete_body()?);
    reply.push_text(generator.get_separator());
    if excess_length == 0 {
        reply.push_dropped_comment(&long_label, &long_body);
    } else {
        reply.push_overlong_comment(&long_label, &long_body);
    }
    reply.push_text(generator.get_separator());
    reply.push_dropped_comment(&format.format_label(3), &generator.generate_complete_body()?);
    Some(())
}

/// Grants a message in `request` and repeats it in `reply`, in half of the cases with one comment
/// more than the grant allows.
fn write_granted_quote(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    request: &mut TurnRequest,
) -> Option<()> {
    let format = LabelFormat::choose_inline_format(generator)?;
    let comment_count = 1 + generator.draw_integer(5);
    let mut granted_text = String::new();
    for number in 1..=comment_count {
        granted_text += &format.format_label(number);
        granted_text += &generator.generate_complete_body()?;
        granted_text += generator.get_separator();
    }
    reply.push_turn_only_text(&granted_text);
    if generator.draw_chance(2) {
        let body = generator.generate_complete_body()?;
        reply.push_dropped_comment(&format.format_label(comment_count + 1), &body);
    }
    request.messages = Some(vec![
        build_user_message("Hi"),
        build_assistant_message(&granted_text),
        build_user_message("That one"),
    ]);
    request.quote = Some(vec![1]);
    Some(())
}
