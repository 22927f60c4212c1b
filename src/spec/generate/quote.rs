//! Generates pairs of quote requests, and conversations with grants.

use super::label_format::LabelFormat;
use super::paragraph::write_inline_chain;
use super::quote_grid::QuoteRequest;
use super::random::generate_random_text;
use super::reply_builder::ReplyBuilder;
use super::target::QuoteRule;
use super::text_generator::TextGenerator;
use crate::spec::case::{Conversation, Expect, Pair, PairRequest, Step};
use crate::spec::messages::{add_source, build_assistant_message, build_user_message};

/// The index of the latest assistant message in the history of a generated pair.
const LATEST_REPLY_INDEX: usize = 3;

fn generate_chain(generator: &mut TextGenerator<'_>) -> Option<ReplyBuilder> {
    let mut reply = ReplyBuilder::default();
    write_inline_chain(generator, &mut reply)?;
    Some(reply)
}

/// Generates a history with two chains and two requests, of which one is granted the latest chain.
/// Returns `None` if the profile cannot express a chain.
pub fn generate_pair(generator: &mut TextGenerator<'_>, rule: QuoteRule) -> Option<(Pair, Expect)> {
    use QuoteRule::*;
    let older_reply = generate_chain(generator)?;
    let latest_reply = generate_chain(generator)?;
    let history = vec![
        build_user_message("Hi"),
        build_assistant_message(&older_reply.text),
        build_user_message("And?"),
        build_assistant_message(&latest_reply.text),
    ];
    let request = QuoteRequest::choose_granted_request(generator);
    let message = build_user_message(&request.to_text());
    let build_half = |message, quote| PairRequest { messages: vec![message], quote };
    // The grid's requests use the default wording, so other profiles can grant only by index.
    let has_default_wording = generator.profile.has_default_wording();
    let (difference, granted, denied) = match rule {
        Wording | Expiry if has_default_wording => {
            let (denied_request, axis_name) = request.derive_denied_request(generator);
            let denied_message = build_user_message(&denied_request.to_text());
            (axis_name, build_half(message, None), build_half(denied_message, None))
        }
        Asker if has_default_wording => {
            let callback_message = add_source(message.clone(), "callback");
            ("who asks", build_half(message, None), build_half(callback_message, None))
        }
        Index | Asker | Wording | Scope | Expiry => (
            "the index",
            build_half(message.clone(), Some(vec![LATEST_REPLY_INDEX])),
            build_half(message, Some(Vec::new())),
        ),
    };
    let expect = Expect {
        granted: Some(vec![LATEST_REPLY_INDEX]),
        has: latest_reply.expected_in_view.removed,
        lacks: older_reply.expected_in_view.removed,
        ..Expect::default()
    };
    Some((Pair { differs: difference.to_owned(), history, granted, denied }, expect))
}

/// Generates a history that contains a chain, and 2 to 6 steps that continue it. Returns `None` if
/// the profile cannot express a chain.
pub fn generate_conversation(generator: &mut TextGenerator<'_>) -> Option<Conversation> {
    let first_reply = generate_chain(generator)?;
    let messages = vec![build_user_message("Hi"), build_assistant_message(&first_reply.text)];
    let step_count = 2 + generator.draw_integer(5);
    let steps = (0..step_count).map(|index| generate_step(generator, index));
    Some(Conversation { messages, steps: steps.collect::<Option<_>>()? })
}

fn generate_step(generator: &mut TextGenerator<'_>, step_index: usize) -> Option<Step> {
    let requests_quote = generator.draw_chance(4) && generator.profile.has_default_wording();
    let added_text = match generator.draw_integer(4) {
        0 => {
            let label = LabelFormat::choose_inline_format(generator)?.format_label(9);
            label + &generator.generate_complete_body()?
        }
        1 => generate_chain(generator)?.text,
        2 => generate_random_text(generator),
        _ => String::new(),
    };
    let user_text = if requests_quote {
        QuoteRequest::choose_granted_request(generator).to_text()
    } else {
        generator.generate_words(8)
    };
    Some(Step {
        ask: user_text,
        callback: generator.draw_chance(4),
        // The assistant messages have the odd indexes.
        quote: generator
            .draw_chance(6)
            .then(|| vec![1 + 2 * generator.draw_integer(step_index + 1)]),
        adds: added_text,
        shorten: generator.draw_chance(3).then(|| generator.draw_integer(40)),
    })
}
