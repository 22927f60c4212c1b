//! The view of any conversation, in any shape and with any options, is a valid request.

use std::borrow::Cow;

use echoguard::spec::CheckResult;
use echoguard::{Guard, Images, Message, Summary, Switched, ViewOptions};
use proptest::prelude::*;
use rstest::rstest;
use serde_json::Value;

use super::conversation::{Event, generate_conversations};
use super::encoding::{IMAGE_DATA, Shape, Shape::*};
use crate::harness::check_property;

fn generate_view_options() -> impl Strategy<Value = ViewOptions> {
    let choices = (prop::option::of(1..150usize), any::<[bool; 2]>(), prop::bool::weighted(0.2));
    choices.prop_map(|(budget, [is_switched, limits_images], has_summary)| ViewOptions {
        budget,
        summary: has_summary.then(|| Summary { text: "They met.".into(), rounds: 0 }),
        switched: is_switched.then(Switched::default),
        images: limits_images.then(|| Images { depth: 2, grace: 0, ..Images::default() }),
        quote: None,
    })
}

fn count_messages_with(messages: &[Value], text: &str) -> usize {
    messages.iter().filter(|message| message.to_string().contains(text)).count()
}

fn assert_passed(result: CheckResult) {
    if let CheckResult::Failed(fault) = result {
        panic!("{}\n{}\n{}", fault.message, fault.expected, fault.actual);
    }
}

#[rstest]
fn keeps_request_valid(
    #[values(
        Chat,
        Ollama,
        CohereV2,
        DashScope,
        Responses,
        Anthropic,
        Bedrock,
        Gemini,
        Interactions,
        CohereV1,
        LangChainDict,
        LangChainDumpd,
        LangChainFlat,
        AiModel,
        AiUi,
        AiUiV4,
        OpenTelemetry,
        ShareGpt,
        SillyTavern
    )]
    shape: Shape,
) {
    let (guard, format) = (Guard::default(), shape.get_format());
    let compute_view = |history: &[Value], options: &ViewOptions| {
        let view = guard.view(history, options).unwrap();
        (Vec::from_iter(view.messages.into_iter().map(Cow::into_owned)), view.dropped_rounds)
    };
    check_property(
        300,
        (generate_conversations(), generate_view_options()),
        |(events, options)| {
            let history = shape.encode_conversation(&events);
            // The rules compare two requests, so they say little unless the history itself has no defect.
            if matches!(events.last(), Some(Event::User { .. })) && shape != SillyTavern {
                let valid_request = shape.encode_conversation(&[Event::User { has_image: false }]);
                assert_passed(format.check_validity(&valid_request, &history));
            }
            assert_eq!(
                history.iter().find_map(|message| Message::new(message).find_unread()),
                None
            );

            let (plain_view, _) = compute_view(&history, &ViewOptions::default());
            assert_passed(format.check_validity(&history, &plain_view));
            assert_eq!(compute_view(&plain_view, &ViewOptions::default()).0, plain_view);
            for kept_text in ["cache_control", "cachePoint", "Let me think.", "zoom", IMAGE_DATA] {
                let [before, after] =
                    [&history, &plain_view].map(|list| count_messages_with(list, kept_text));
                assert_eq!(after, before, "{kept_text}");
            }

            let (view, dropped_count) = compute_view(&history, &options);
            assert_passed(format.check_validity(&history, &view));
            let count_in_view = |text| count_messages_with(&view, text);
            assert_eq!(count_in_view("Screen comment"), 0);
            assert_eq!(count_in_view("Be kind."), count_messages_with(&history, "Be kind."));
            assert_eq!(count_in_view("not shown"), usize::from(dropped_count > 0));
            assert_eq!(count_in_view("They met."), usize::from(options.summary.is_some()));
            if options.switched.is_some() {
                assert_eq!((count_in_view("zoom"), count_in_view("model has changed")), (0, 1));
            }
            if dropped_count == 0 {
                let count_replies = |list: &[Value]| -> usize {
                    let texts = list.iter().map(|message| Message::new(message).text());
                    texts.map(|text| text.matches("What a day.").count()).sum()
                };
                assert_eq!(count_replies(&view), count_replies(&history));
            }
            if options.images.is_some() {
                let (with_images, _) =
                    compute_view(&history, &ViewOptions { images: None, ..options });
                let image_count = count_messages_with(&with_images, IMAGE_DATA);
                assert_eq!(count_in_view(IMAGE_DATA), image_count.min(1));
                let marker_count =
                    Value::from(view).to_string().matches("An image was here").count();
                assert!(marker_count >= image_count.saturating_sub(1));
            }
        },
    );
}
