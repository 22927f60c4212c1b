//! Guards with a fault in `view`.

use echoguard::spec::{ViewReply, ViewRequest};
use echoguard::{Message, Role};
use serde_json::{Value, json};

use super::faulty_guard::{FaultyGuard, define_view_fault};
use super::reference::{REFERENCE_GUARD, ViewResult, run_view};

pub const GUARDS: &[FaultyGuard] = &[
    define_view_fault("first-message-follows-the-last", "view.run", |request| {
        let has_explicit_grant = request.quote.as_ref().is_some_and(|quote| !quote.is_empty());
        let Some(last_message) = request.messages.last().filter(|_| !has_explicit_grant) else {
            return run_view(request);
        };
        if request.has_context() || request.messages[0]["role"] != "assistant" {
            return run_view(request);
        }
        let mut reply = run_view(&ViewRequest::from_messages(
            [std::slice::from_ref(last_message), &request.messages].concat(),
        ))?;
        reply.messages.remove(0);
        Ok(reply)
    }),
    define_view_fault("merges-proactive-messages", "view.run", |request| {
        view_modified_history(request, |message| {
            for pointer in ["/dialog_source", "/additional_kwargs/dialog_source"] {
                if let Some(source) = message.pointer_mut(pointer)
                    && *source == "proactive"
                {
                    *source = Value::Null;
                }
            }
        })
    }),
    define_view_fault("cleans-only-the-last-forty-messages", "law.clean", |request| {
        clean_from_index(request, request.messages.len().saturating_sub(40))
    }),
    define_view_fault("cleans-only-the-latest-round", "law.stable", |request| {
        let user_messages =
            request.messages.iter().enumerate().filter(|(_, message)| message["role"] == "user");
        clean_from_index(request, user_messages.rev().nth(1).map_or(0, |(index, _)| index))
    }),
    define_view_fault("writes-a-placeholder-sentence", "view.empty", |request| {
        modify_view_reply(request, |messages| {
            let emptied_messages = messages.iter_mut().filter(|message| message["content"] == "…");
            emptied_messages.for_each(|message| {
                message["content"] = json!("[Screen comments were removed here.]")
            });
        })
    }),
    define_view_fault("cleans-the-users-words", "law.untouched", |request| {
        modify_view_reply(request, |messages| {
            for message in messages.iter_mut().filter(|message| message["role"] == "user") {
                if let Some(text) = message["content"].as_str() {
                    message["content"] = REFERENCE_GUARD.filter(text).into();
                }
            }
        })
    }),
    define_view_fault("drops-a-tool-call-with-no-text", "law.valid", |request| {
        modify_view_reply(request, |messages| {
            messages.retain(|message| !message["content"].is_null())
        })
    }),
];

/// Runs the reference guard, then applies `modify` to the viewed messages.
pub fn modify_view_reply(
    request: &ViewRequest,
    modify: impl FnOnce(&mut Vec<Value>),
) -> ViewResult {
    let mut reply = run_view(request)?;
    modify(&mut reply.messages);
    Ok(reply)
}

/// Applies `modify` to each message of the history, then runs the reference guard.
pub fn view_modified_history(request: &ViewRequest, modify: fn(&mut Value)) -> ViewResult {
    let mut request = request.clone();
    request.messages.iter_mut().for_each(modify);
    run_view(&request)
}

/// Returns the indexes of the assistant messages before `end_index`.
pub fn find_assistant_indexes(messages: &[Value], end_index: usize) -> Vec<usize> {
    (0..end_index)
        .filter(|&index| Message::new(&messages[index]).role() == Role::Assistant)
        .collect()
}

/// Cleans only the messages from `start_index` on, by granting all earlier assistant messages.
fn clean_from_index(request: &ViewRequest, start_index: usize) -> ViewResult {
    let granted = run_view(request)?.granted;
    let quote = [
        find_assistant_indexes(&request.messages, start_index),
        granted.clone().unwrap_or_default(),
    ]
    .concat();
    Ok(ViewReply { granted, ..run_view(&ViewRequest { quote: Some(quote), ..request.clone() })? })
}
