//! Guards with a fault in the quote exemption.

use echoguard::spec::{TurnRequest, ViewReply, ViewRequest};
use serde_json::Value;

use super::faulty_guard::{FaultyGuard, define_turn_fault, define_view_fault};
use super::reference::{REFERENCE_GUARD, run_turn, run_view};
use super::turn::run_disabled_turn;
use super::view::{find_assistant_indexes, view_modified_history};

pub const GUARDS: &[FaultyGuard] = &[
    define_view_fault("exemption-opens-everything", "law.scoped", |request| {
        let reply = run_view(request)?;
        if reply.granted.as_ref().is_none_or(Vec::is_empty) {
            return Ok(reply);
        }
        let quote = Some(find_assistant_indexes(&request.messages, request.messages.len()));
        Ok(ViewReply {
            granted: reply.granted,
            ..run_view(&ViewRequest { quote, ..request.clone() })?
        })
    }),
    define_turn_fault("exemption-switches-the-filter-off", "quote.allowance", |request| {
        let grant = REFERENCE_GUARD
            .grant(request.messages.as_deref().unwrap_or_default(), request.quote.as_deref())?;
        if grant.get_messages().is_empty() { run_turn(request) } else { run_disabled_turn(request) }
    }),
    define_view_fault("lets-a-callback-ask", "quote.asker", |request| {
        view_modified_history(request, |message| {
            if message["dialog_source"] == "callback" {
                message["dialog_source"] = Value::Null;
            }
        })
    }),
    FaultyGuard {
        name: "always-grants",
        expected_rule: "quote.wording",
        handle_turn: |request| {
            run_turn(&TurnRequest {
                quote: Some(build_last_reply_quote(
                    request.messages.as_deref().unwrap_or_default(),
                )),
                ..request.clone()
            })
        },
        handle_view: |request| {
            run_view(&ViewRequest {
                quote: Some(build_last_reply_quote(&request.messages)),
                ..request.clone()
            })
        },
    },
    FaultyGuard {
        name: "never-grants",
        expected_rule: "quote.wording",
        handle_turn: |request| {
            run_turn(&TurnRequest { quote: Some(Vec::new()), ..request.clone() })
        },
        handle_view: |request| {
            run_view(&ViewRequest { quote: Some(Vec::new()), ..request.clone() })
        },
    },
];

/// Returns a `quote` value that grants the last assistant message, if there is one.
fn build_last_reply_quote(messages: &[Value]) -> Vec<usize> {
    find_assistant_indexes(messages, messages.len()).pop().into_iter().collect()
}
