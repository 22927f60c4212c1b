//! Guards that add content to the model's context, or remove it, without reporting that.

use echoguard::Message;
use echoguard::spec::{ViewReply, ViewRequest};

use super::faulty_guard::{FaultyGuard, define_view_fault};
use super::reference::run_view;
use super::view::modify_view_reply;

pub const GUARDS: &[FaultyGuard] = &[
    define_view_fault("drops-rounds-without-a-trace", "law.rounds", |request| {
        let last_message =
            run_view(&ViewRequest::from_messages(request.messages.clone()))?.messages.pop();
        modify_view_reply(request, |messages| {
            if request.budget.is_some() {
                messages.pop();
                messages.extend(last_message);
            }
        })
    }),
    define_view_fault("checkpoint-is-a-constant", "law.checkpoint", |request| {
        let fixed_budget_reply =
            run_view(&ViewRequest { budget: request.budget.map(|_| 40_000), ..request.clone() })?;
        Ok(ViewReply { checkpoint_due: fixed_budget_reply.checkpoint_due, ..run_view(request)? })
    }),
    define_view_fault("takes-an-echo-for-a-caption", "context.images", |request| {
        let mut request = request.clone();
        let captions =
            request.images.iter_mut().flat_map(|images| images.captions.values_mut().flatten());
        captions.for_each(|caption| caption.insert(0, '\u{2060}'));
        run_view(&request)
    }),
    define_view_fault("lets-an-image-vanish", "law.images", |request| {
        modify_view_reply(request, |messages| {
            for parts in messages.iter_mut().filter_map(|message| message["content"].as_array_mut())
            {
                parts.retain(|part| {
                    !part["text"].as_str().is_some_and(|text| text.starts_with("[An image"))
                });
            }
        })
    }),
    define_view_fault("trusts-the-old-models-tools", "context.switched", |request| {
        run_view(&ViewRequest { switched: None, ..request.clone() })
    }),
    define_view_fault("two-messages-from-the-second-turn-on", "law.first-turn", |request| {
        modify_view_reply(request, |messages| {
            let turn_count = request
                .messages
                .iter()
                .filter(|message| Message::new(message).starts_turn())
                .count();
            if request.budget.is_some() && turn_count > 1 {
                let last_message = messages.pop();
                messages.retain(|message| message["role"] == "system");
                messages.extend(last_message);
            }
        })
    }),
];
