//! Guards with a fault in the patterns of `examples/profiles/luna.json`.

use std::sync::LazyLock;

use echoguard::Guard;
use echoguard::spec::{Event, Subject, TurnReply, TurnRequest};
use serde_json::json;

use super::faulty_guard::{FaultyGuard, define_luna_turn_fault, define_luna_view_fault};
use super::reference::{LUNA_GUARD, TurnResult, build_luna_guard, run_luna_turn};

static PATTERNLESS_GUARD: LazyLock<Guard> =
    LazyLock::new(|| build_luna_guard(|profile| profile["patterns"] = json!([])));
static NEVER_STOPPING_GUARD: LazyLock<Guard> = LazyLock::new(|| {
    build_luna_guard(|profile| profile["patterns"][2]["action"] = json!("remove"))
});
static LINE_ANCHOR_GUARD: LazyLock<Guard> = LazyLock::new(|| {
    build_luna_guard(|profile| profile["patterns"][0]["regex"] = json!(r"(?m)^\[\d{2}:\d{2}\] ?"))
});

pub const GUARDS: &[FaultyGuard] = &[
    define_luna_turn_fault("ignores-patterns", "pattern.remove", |request| {
        Subject::turn(&mut &*PATTERNLESS_GUARD, request)
    }),
    define_luna_turn_fault("applies-the-regex-per-chunk", "pattern.hold", |request| {
        let chunks = request.events.iter().map(|event| event.text().unwrap_or_default());
        let released = chunks.chain([""]).map(|chunk| LUNA_GUARD.filter(chunk)).collect();
        Ok(TurnReply { released, ..TurnReply::default() })
    }),
    define_luna_turn_fault("applies-the-regex-at-the-end", "pattern.hold", |request| {
        let mut reply = run_luna_turn(request)?;
        let held_text: String = reply.released.iter_mut().map(std::mem::take).collect();
        reply.released[request.events.len()] = held_text;
        Ok(reply)
    }),
    define_luna_turn_fault("removes-only-the-stop-match", "pattern.stop", |request| {
        Subject::turn(&mut &*NEVER_STOPPING_GUARD, request)
    }),
    define_luna_turn_fault("anchors-at-every-line", "pattern.order", |request| {
        Subject::turn(&mut &*LINE_ANCHOR_GUARD, request)
    }),
    define_luna_turn_fault("matches-in-code", "pattern.code", run_without_code),
    define_luna_view_fault("leaves-markers-in-the-history", "pattern.view", |request| {
        Subject::view(&mut &*PATTERNLESS_GUARD, request)
    }),
];

/// Hides the backticks of `request` from the guard, and restores them in the released text.
pub fn run_without_code(request: &TurnRequest) -> TurnResult {
    const SUBSTITUTE: &str = "\u{e000}";
    let mut request = request.clone();
    for event in &mut request.events {
        if let Event::Text(chunk) = event {
            *chunk = chunk.replace('`', SUBSTITUTE);
        }
    }
    let mut reply = run_luna_turn(&request)?;
    for text in reply.released.iter_mut().chain(reply.saved.iter_mut().flatten()) {
        *text = text.replace(SUBSTITUTE, "`");
    }
    Ok(reply)
}
