//! Ownership, thread safety and memory of `Guard`, `Turn` and `View`.

use std::fmt::Debug;

use echoguard::{Ending, Grant, Guard, Reasoning, Status, Stream, Turn, ViewOptions};
use serde_json::json;

const FIRST_COMMENT: &str = "Screen comment: The kite is over the dunes. ";
const SECOND_COMMENT: &str = "Screen comment: A gull took your sandwich.";
const MAX_GUARD_BYTES: i64 = 2 << 20;

#[test]
fn moves_turn_to_another_thread_after_guard_is_dropped() {
    fn require_owned<T: Debug + Send + 'static>() {}
    fn require_shared<T: Clone + Debug + Send + Sync + 'static>() {}
    require_owned::<(Turn, Stream)>();
    require_shared::<Guard>();

    let guard = Guard::default();
    let mut turn = guard.turn(&Grant::default(), Reasoning::Tagged);
    assert_eq!(turn.push(FIRST_COMMENT), FIRST_COMMENT);
    drop(guard);
    let worker = std::thread::spawn(move || {
        assert_eq!(turn.push(SECOND_COMMENT), "");
        turn.finish(Ending::Stop)
    });
    let outcome = worker.join().unwrap();
    assert_eq!((outcome.status, outcome.saved), (Status::Cut, vec![FIRST_COMMENT.to_owned()]));
}

#[test]
fn starts_turn_with_the_grant_of_the_view() {
    let chain = [FIRST_COMMENT, SECOND_COMMENT].concat();
    let history = [
        json!({"role": "assistant", "content": chain}),
        json!({"role": "user", "content": "This one."}),
    ];
    for (quote, expected) in [(Some(vec![0]), chain.as_str()), (None, FIRST_COMMENT)] {
        let view =
            Guard::default().view(&history, &ViewOptions { quote, ..ViewOptions::default() });
        let mut turn = view.unwrap().start_turn(Reasoning::Tagged);
        _ = turn.push(&chain);
        assert_eq!(turn.finish(Ending::Stop).saved, [expected]);
    }
}

#[test]
fn serializes_results_with_protocol_keys() {
    let history = [json!({"role": "assistant", "content": "Screen comment: Hi"})];
    let view = Guard::default().view(&history, &ViewOptions::default()).unwrap();
    let expected_view = json!({
        "messages": [{"role": "assistant", "content": "Hi"}],
        "granted": [],
        "findings": [{"rule": "label", "message": 0, "span": [0, 16]}],
        "dropped_rounds": 0,
        "summarised_rounds": 0,
        "checkpoint_due": false,
    });
    assert_eq!(json!(view), expected_view);

    let mut turn = view.start_turn(Reasoning::Tagged);
    _ = turn.push("<think>Hm</think>Yes.");
    let expected_outcome = json!({
        "released": "",
        "saved": ["Yes."],
        "status": "complete",
        "findings": [{"rule": "reasoning", "span": [0, 17]}],
    });
    assert_eq!(json!(turn.finish(Ending::Stop)), expected_outcome);
}

#[test]
fn clones_guard_without_allocation() {
    let guard = Guard::default();
    assert_eq!(allocation_counter::measure(|| drop(guard.clone())).count_total, 0);
}

#[test]
fn keeps_guard_under_two_mebibytes_after_any_input() {
    let pieces = [
        "“",
        "”",
        "「",
        "\"",
        "`",
        "(",
        ")",
        "[",
        "]",
        "*",
        "/",
        " ",
        "好",
        "屏幕搭话：",
        "Screen comment:",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut guard = None;
    let allocations = allocation_counter::measure(|| {
        let guard = guard.insert(Guard::default());
        guard.grant(&[json!({"role": "user", "content": "Repeat your last reply"})], None).unwrap();
        for _ in 0..20 {
            guard.filter(
                &(0..5_000).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>(),
            );
        }
    });
    assert!(allocations.bytes_current < MAX_GUARD_BYTES, "{} bytes", allocations.bytes_current);
}
