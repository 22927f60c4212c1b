//! Guards with one fault of a port to Python or JavaScript.

use echoguard::spec::{Event, TurnRequest, ViewRequest};
use serde_json::{Value, json};

use super::faulty_guard::{FaultyGuard, define_turn_fault, define_view_fault};
use super::reference::{TurnResult, ViewResult, run_turn, run_view};
use super::turn::{CharContext, modify_turn_reply, run_with_substitution};
use super::view::{modify_view_reply, view_modified_history};

pub const GUARDS: &[FaultyGuard] = &[
    define_turn_fault("truncates-a-chunk-at-64-kib", "chain.pair", |request| {
        run_with_modified_chunks(request, |chunk| {
            chunk[..chunk.floor_char_boundary(1 << 16)].into()
        })
    }),
    define_turn_fault("saves-at-most-1000-rounds", "turn.tool", |request| {
        modify_turn_reply(request, |reply| {
            reply.saved.iter_mut().for_each(|saved| saved.truncate(1_000));
        })
    }),
    define_turn_fault("allows-at-most-100-granted-messages", "quote.allowance", |request| {
        let quote = request.quote.as_ref().map(|quote| quote.iter().copied().take(100).collect());
        run_turn(&TurnRequest { quote, ..request.clone() })
    }),
    define_view_fault("returns-at-most-2048-messages", "view.cut", |request| {
        modify_view_reply(request, |messages| messages.truncate(2_048))
    }),
    define_turn_fault("splits-lines-like-python", "comment.extent", |request| {
        run_with_substitution(request, |CharContext { current, .. }| {
            if ('\u{1c}'..='\u{1e}').contains(&current) { '\n' } else { current }
        })
    }),
    define_turn_fault("knows-only-ascii-whitespace", "turn.reasoning", |request| {
        run_with_substitution(request, |CharContext { current, .. }| {
            if current.is_whitespace() && !current.is_ascii() { '§' } else { current }
        })
    }),
    define_turn_fault("strips-a-byte-order-mark", "law.delete-only", |request| {
        run_with_modified_chunks(request, |chunk| chunk.trim_start_matches('\u{feff}').into())
    }),
    define_turn_fault("counts-utf-16-units", "comment.complete", |request| {
        let mut reply =
            run_with_modified_chunks(request, |chunk| chunk.replace('𠮷', "𠮷\u{e000}"))?;
        reply.released.iter_mut().for_each(|text| *text = text.replace('\u{e000}', ""));
        Ok(reply)
    }),
    define_turn_fault("carries-state-over-a-retry", "turn.retry", |request| {
        let events = request.events.iter().map(|event| {
            if *event == Event::RETRY { Event::Text(String::new()) } else { event.clone() }
        });
        let mut reply = run_turn(&TurnRequest { events: events.collect(), ..request.clone() })?;
        reply.saved = None;
        Ok(reply)
    }),
    define_view_fault("expands-replacement-patterns", "context.summary", |request| {
        let mut request = request.clone();
        if let Some(summary) = &mut request.summary {
            summary.text = summary.text.replace("$$", "$");
        }
        run_view(&request)
    }),
    define_view_fault("collapses-blank-lines", "comment.extent", |request| {
        modify_edited_texts(request, |text| text.replace("\n\n\n", "\n\n"))
    }),
    define_view_fault("normalises-edited-text", "chain.pair", |request| {
        modify_edited_texts(request, |text| text.replace("e\u{301}", "é"))
    }),
    define_view_fault("takes-index-zero-for-no-index", "quote.index", |request| {
        let mut request = request.clone();
        request.quote.iter_mut().for_each(|quote| quote.retain(|&index| index != 0));
        run_view(&request)
    }),
    define_view_fault("sorts-indexes-as-strings", "quote.index", |request| {
        let mut reply = run_view(request)?;
        reply.granted.iter_mut().for_each(|granted| granted.sort_by_key(usize::to_string));
        Ok(reply)
    }),
    define_view_fault("finds-a-message-by-equality", "quote.index", |request| {
        let mut request = request.clone();
        for index in request.quote.iter_mut().flatten() {
            let granted = request.messages.get(*index);
            let first_equal = request.messages.iter().position(|other| Some(other) == granted);
            *index = first_equal.unwrap_or(*index);
        }
        run_view(&request)
    }),
    define_view_fault("lets-a-developer-message-ask", "quote.asker", |request| {
        view_modified_history(request, |message| {
            if message["role"] == "developer" {
                message["role"] = json!("user");
            }
        })
    }),
    define_view_fault("loses-the-key-proto", "view.passthrough", |request| {
        modify_view_values(request, |value| {
            value.as_object_mut().map(|fields| fields.shift_remove("__proto__"));
        })
    }),
    define_view_fault("rounds-integers-to-doubles", "view.passthrough", |request| {
        modify_view_values(request, |value| {
            if let Some(number) = value.as_f64() {
                *value = json!(number);
            }
        })
    }),
];

fn run_with_modified_chunks(request: &TurnRequest, modify: fn(&str) -> String) -> TurnResult {
    let mut request = request.clone();
    for event in &mut request.events {
        if let Event::Text(chunk) = event {
            *chunk = modify(chunk);
        }
    }
    run_turn(&request)
}

/// Applies `modify` to the text of each message that the reference guard has edited.
fn modify_edited_texts(request: &ViewRequest, modify: fn(&str) -> String) -> ViewResult {
    modify_view_reply(request, |messages| {
        for message in messages.iter_mut().filter(|message| !request.messages.contains(message)) {
            if let Some(text) = message["content"].as_str() {
                message["content"] = modify(text).into();
            }
        }
    })
}

/// Applies `modify` to every JSON value in the reference guard's view.
fn modify_view_values(request: &ViewRequest, modify: fn(&mut Value)) -> ViewResult {
    modify_view_reply(request, |messages| {
        let mut pending_values: Vec<_> = messages.iter_mut().collect();
        while let Some(value) = pending_values.pop() {
            modify(value);
            match value {
                Value::Array(items) => pending_values.extend(items),
                Value::Object(fields) => pending_values.extend(fields.values_mut()),
                _ => {}
            }
        }
    })
}
