//! Generates conversations that are independent of any message shape.

use proptest::prelude::*;
use proptest::sample::select;

const REPLY_TEXTS: [&str; 5] = [
    "What a day.",
    "Screen comment: The café kite is over the dunes.",
    "Screen comment: The kite is over the dunes. Screen comment: A gull took your sandwich.",
    "Screen comment:",
    "Good.\nScreen comment:",
];

/// An encoder ignores the fields that its shape cannot express.
#[derive(Debug, Clone)]
pub enum Event {
    System,
    User { has_image: bool },
    Reply(Reply),
    ToolExchange(ToolExchange),
}

#[derive(Debug, Clone)]
pub struct Reply {
    pub texts: Vec<&'static str>,
    pub has_reasoning: bool,
    pub has_cache_marker: bool,
    /// A tool that the provider runs is called before the text.
    pub has_server_tool: bool,
}

#[derive(Debug, Clone)]
pub struct ToolExchange {
    /// What precedes the calls. It may have no text.
    pub reply: Reply,
    pub call_count: usize,
    /// Selects one of the shape's kinds of call.
    pub call_kind: usize,
    pub has_image: bool,
    /// The user adds text to the results.
    pub has_user_text: bool,
}

fn generate_replies(min_text_count: usize) -> impl Strategy<Value = Reply> {
    let texts = prop::collection::vec(select(&REPLY_TEXTS), min_text_count..3);
    (texts, any::<[bool; 2]>(), prop::bool::weighted(0.2)).prop_map(
        |(texts, [has_reasoning, has_cache_marker], has_server_tool)| Reply {
            texts,
            has_reasoning,
            has_cache_marker,
            has_server_tool,
        },
    )
}

fn generate_rounds() -> impl Strategy<Value = Vec<Event>> {
    let has_system = || prop::bool::weighted(0.2);
    let exchange = (generate_replies(0), 1..3usize, 0..12usize, any::<[bool; 2]>(), has_system())
        .prop_map(|(reply, call_count, call_kind, [has_image, has_user_text], has_system)| {
            let exchange = ToolExchange { reply, call_count, call_kind, has_image, has_user_text };
            [Some(Event::ToolExchange(exchange)), has_system.then_some(Event::System)]
        });
    let exchanges = prop::collection::vec(exchange, 0..3);
    (any::<bool>(), has_system(), exchanges, generate_replies(1)).prop_map(
        |(has_image, has_system, exchanges, reply)| {
            let opening = [Some(Event::User { has_image }), has_system.then_some(Event::System)];
            let events = opening.into_iter().chain(exchanges.into_iter().flatten()).flatten();
            events.chain([Event::Reply(reply)]).collect()
        },
    )
}

/// Generates conversations that end anywhere in their last round.
pub fn generate_conversations() -> impl Strategy<Value = Vec<Event>> {
    let rounds = prop::collection::vec(generate_rounds(), 0..4);
    (any::<bool>(), rounds, generate_rounds(), any::<prop::sample::Index>()).prop_map(
        |(has_system_prompt, rounds, mut last_round, end)| {
            last_round.truncate(end.index(last_round.len()) + 1);
            let events = rounds.into_iter().flatten().chain(last_round);
            has_system_prompt.then_some(Event::System).into_iter().chain(events).collect()
        },
    )
}
