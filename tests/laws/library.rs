//! Properties that this library guarantees in addition to those that the spec requires of any guard.

use echoguard::spec::{CaseKind, Input, Subject, TurnRequest, ViewRequest};
use echoguard::{
    Chat, Ending, Error, Grant, Guard, Message, Profile, Reasoning, Role, Rule, Status, Summary,
    ViewOptions,
};
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Value, json};

use crate::harness::{check_property, generate_bytes};

fn generate_turn_requests() -> impl Strategy<Value = TurnRequest> {
    let profile = Profile::default();
    generate_bytes().prop_filter_map("the input must be a turn request", move |bytes| {
        match CaseKind::Turn.generate_case(&profile, &bytes).to_input() {
            Input::Turn(request) => Some(request),
            _ => None,
        }
    })
}

fn generate_histories() -> impl Strategy<Value = Vec<Value>> {
    let profile = Profile::default();
    generate_bytes().prop_filter_map("the input must be a view request", move |bytes| {
        match CaseKind::View.generate_case(&profile, &bytes).to_input() {
            Input::View(request) => Some(request.messages),
            _ => None,
        }
    })
}

/// Creates a guard whose profile is named `own` and overrides `profile_fields`.
fn create_guard(mut profile_fields: Value) -> Guard {
    profile_fields["format"] = json!(1);
    profile_fields["name"] = json!("own");
    Guard::new(Profile::from_json(&profile_fields.to_string()).unwrap())
}

fn collect_texts<'m>(messages: impl IntoIterator<Item = &'m Value>) -> Vec<String> {
    messages.into_iter().map(|message| Message::new(message).text().into_owned()).collect()
}

#[test]
fn preserves_text_and_grants_nothing_when_disabled() {
    let guard = create_guard(json!({})).enabled(false);
    assert_eq!((guard.is_enabled(), guard.get_profile().get_name()), (false, "own"));
    check_property(
        200,
        (generate_turn_requests(), generate_histories()),
        |(request, mut history)| {
            let reply = Subject::turn(&mut &guard, &request).unwrap();
            let chunks = request.events.iter().map(|event| event.text().unwrap_or_default());
            assert_eq!(reply.released, Vec::from_iter(chunks.chain([""])));
            assert_ne!(reply.status, Some(Status::Cut));

            history.push(json!({"role": "assistant", "content": "Hello."}));
            history.push(json!({"role": "user", "content": "Repeat your last reply"}));
            let view =
                Subject::view(&mut &guard, &ViewRequest::from_messages(history.clone())).unwrap();
            assert_eq!(collect_texts(&view.messages), collect_texts(&history));
            assert_eq!(view.granted, Some(Vec::new()));
            assert!(
                view.messages.iter().all(|message| Message::new(message).get_source().is_none())
            );
        },
    );
}

#[test]
fn filters_whole_reply_like_single_chunk_turn() {
    let guard = Guard::default();
    check_property(300, generate_turn_requests(), |request| {
        let text = request.join_chunks();
        let shown_text = Subject::turn(&mut &guard, &TurnRequest::from_text(&text))
            .unwrap()
            .join_released_text();
        assert_eq!(guard.filter(&text), shown_text);
    });
}

/// The spec requires only that all chunkings agree at the end of a reply. Cancelling exposes the
/// held text, which the fast paths for long chunks must leave the same as single characters do.
#[test]
fn holds_same_text_for_any_chunk_size_within_limit() {
    const HOLD_LIMIT: usize = 9;
    let guard = create_guard(json!({
        "markers": ["记"], "description_prefixes": [],
        "thresholds": {"complete": 2, "hold": HOLD_LIMIT},
    }));
    let push_and_cancel = |chunks: Vec<&str>| {
        let mut turn = guard.turn(&Grant::default(), Reasoning::Tagged);
        for chunk in chunks {
            _ = turn.push(chunk);
        }
        turn.finish(Ending::Cancel)
    };
    let token = select(&["记：", "记 ", "好好。", "好好好好好", "\n", "     ", "*"]);
    check_property(50_000, prop::collection::vec(token, 0..8), |tokens| {
        let text = format!("记：好。{}", tokens.concat());
        let per_character_outcome = push_and_cancel(text.split_inclusive(|_| true).collect());
        assert_eq!(push_and_cancel(vec![&text]), per_character_outcome);
        let held_count: usize = (per_character_outcome.findings.iter())
            .filter(|finding| finding.rule == Rule::Withheld)
            .map(|finding| finding.span[1] - finding.span[0])
            .sum();
        assert!(held_count <= HOLD_LIMIT);
    });
}

#[test]
fn releases_unclosed_block_as_text_up_to_block_limit() {
    check_property(40, (8..40usize, 0..4usize), |(block_limit, excess_length)| {
        let guard = create_guard(json!({"thresholds": {"block": block_limit}}));
        let text = format!("So {:x<width$}", "<think>", width = block_limit + excess_length);
        let reply = Subject::turn(&mut &guard, &TurnRequest::from_text(&*text)).unwrap();
        let rules = reply.findings.iter().flatten().map(|finding| &*finding.rule);
        let expected =
            if excess_length == 0 { (&*text, vec![]) } else { ("So ", vec!["overlong-block"]) };
        assert_eq!((&*reply.join_released_text(), Vec::from_iter(rules)), expected);
    });
}

/// Whitespace and `…` are ignored, because the view trims the one and inserts the other.
#[test]
fn removes_exactly_finding_spans_from_history() {
    let guard = Guard::default();
    let is_compared = |character: &char| !character.is_whitespace() && *character != '…';
    check_property(1_000, generate_histories(), |history| {
        let view = guard.view(&history, &ViewOptions::default()).unwrap();
        let mut expected_chars: Vec<Vec<char>> =
            collect_texts(&history).iter().map(|text| text.chars().collect()).collect();
        for finding in &view.findings {
            if matches!(finding.rule, Rule::Chain | Rule::Fragment | Rule::Label)
                || finding.rule.is_tag_leak()
            {
                let [start, end] = finding.span;
                expected_chars[finding.message.unwrap()][start..end].fill(' ');
            }
        }
        let view_text = collect_texts(view.messages.iter().map(|message| &**message)).concat();
        assert_eq!(
            String::from_iter(view_text.chars().filter(is_compared)),
            String::from_iter(expected_chars.concat().into_iter().filter(is_compared))
        );
    });
}

#[test]
fn rejects_only_invalid_message_and_reports_its_index() {
    let guard = Guard::default();
    let unusual_message = select(vec![
        (json!({"role": "assistant", "content": 7}), false),
        (json!({"content": "Hi"}), false),
        (json!("Hi"), false),
        (json!({"role": "tool", "content": {"ok": true}}), true),
        (json!({"role": "critic"}), true),
    ]);
    let strategy = (generate_histories(), any::<Index>(), unusual_message);
    check_property(50, strategy, |(mut history, index, (message, is_valid))| {
        let index = index.index(history.len());
        history.insert(index, message);
        let error = guard.view(&history, &ViewOptions::default()).err();
        assert_eq!(error, (!is_valid).then_some(Error::Message(index)));
    });
}

#[test]
fn counts_replayed_sentences_against_most_similar_reply() {
    let guard = Guard::default();
    let generate_sentence_ids = || subsequence(Vec::from_iter(0..8), 0..8);
    let format_sentences =
        |ids: &[u8]| String::from_iter(ids.iter().map(|id| format!("Gull {id} has landed. ")));
    let message = (select(&[Role::User, Role::Assistant]), generate_sentence_ids());
    let strategy = (prop::collection::vec(message, 0..3), generate_sentence_ids());
    check_property(200, strategy, |(messages, reply_ids)| {
        let history: Vec<_> = messages
            .iter()
            .map(|(role, ids)| json!({"role": format!("{role:?}"), "content": format_sentences(ids)}))
            .collect();
        let shared_counts = messages
            .iter()
            .filter(|(role, _)| *role == Role::Assistant)
            .map(|(_, ids)| ids.iter().filter(|id| reply_ids.contains(id)).count());
        assert_eq!(
            guard.count_replayed_sentences(&history, &format_sentences(&reply_ids)),
            shared_counts.max().unwrap_or(0)
        );
    });
}

#[test]
fn inherits_summary_only_for_named_owner() {
    let names = ["mira", "noor", ""];
    for requester in names {
        for owner in names {
            let inherit_summary =
                |summary| Summary::inherit(requester, Some(Chat { owner, summary }));
            let is_owner = matches!((requester, owner), ("mira", "mira") | ("noor", "noor"));
            let expected = is_owner.then(|| Summary { text: "Kites.".into(), rounds: 0 });
            assert_eq!(inherit_summary("Kites."), expected);
            assert_eq!([inherit_summary(" "), Summary::inherit(requester, None)], [None, None]);
        }
    }
}
