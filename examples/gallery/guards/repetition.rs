//! Guards with a fault in the repetition settings of `examples/profiles/luna.json`.

use std::sync::LazyLock;

use echoguard::spec::{Subject, TurnRequest, ViewReply};
use echoguard::{Guard, Status};
use serde_json::json;

use super::faulty_guard::{FaultyGuard, define_luna_turn_fault, define_luna_view_fault};
use super::patterns::run_without_code;
use super::reference::{build_luna_guard, run_luna_turn, run_luna_view};

static DEFAULT_REPETITION_GUARD: LazyLock<Guard> =
    LazyLock::new(|| build_luna_guard(|profile| profile["repetition"] = json!({})));

pub const GUARDS: &[FaultyGuard] = &[
    define_luna_turn_fault("ignores-repetition-settings", "loop.turn", |request| {
        Subject::turn(&mut &*DEFAULT_REPETITION_GUARD, request)
    }),
    define_luna_turn_fault("drops-the-answer-after-a-loop", "loop.turn", |request| {
        let mut reply = run_luna_turn(request)?;
        let first_loop = reply.findings.iter().flatten().find(|finding| finding.rule == "loop");
        if let Some([mut remaining_count, _]) = first_loop.and_then(|finding| finding.span) {
            for released in &mut reply.released {
                *released = released.chars().take(remaining_count).collect();
                remaining_count -= released.chars().count();
            }
            (reply.saved, reply.status) = (None, Some(Status::Cut));
        }
        Ok(reply)
    }),
    define_luna_turn_fault("cuts-a-loop-in-code", "loop.exempt", run_without_code),
    define_luna_turn_fault("cuts-a-requested-loop", "loop.requested", |request| {
        run_luna_turn(&TurnRequest { messages: None, quote: None, ..request.clone() })
    }),
    define_luna_turn_fault("cuts-a-granted-replay", "replay.turn", |request| {
        run_luna_turn(&TurnRequest { quote: Some(Vec::new()), ..request.clone() })
    }),
    define_luna_view_fault("leaves-loops-in-the-history", "loop.view", |request| {
        let reply = run_luna_view(request)?;
        if reply.findings.iter().flatten().any(|finding| finding.rule == "loop") {
            return Ok(ViewReply { messages: request.messages.clone(), ..reply });
        }
        Ok(reply)
    }),
    define_luna_view_fault("leaves-replays-in-the-history", "replay.view", |request| {
        Subject::view(&mut &*DEFAULT_REPETITION_GUARD, request)
    }),
];
