//! Resource use: plain text is not copied, and large input hits no limit.
//! `src/guard/cost_tests.rs` checks that cost is linear.

use echoguard::spec::{Case, Check, Expect, Input, TurnRequest};
use echoguard::{Ending, Grant, Guard, Reasoning, Rule, Status, ViewOptions};
use rstest::rstest;
use serde_json::json;

#[test]
fn returns_plain_chunks_borrowed_without_allocating() {
    let guard = Guard::default();
    let chunks = [
        "Some",
        " **bold**",
        " s",
        "creen",
        "s, “it's”",
        "\n- 好的",
        "，屏幕",
        "很亮。",
        "`x`",
        "\n\n",
    ];
    // Each paragraph has another number, so that the text is no loop.
    let chunks: Vec<_> = (1_000..3_000)
        .flat_map(|number| [format!("No {number} ")].into_iter().chain(chunks.map(String::from)))
        .collect();
    // The first half fills the lexer's transition cache and the loop detector's window.
    let (warmup_chunks, measured_chunks) = chunks.split_at(chunks.len() / 2);
    let mut stream = guard.stream(&Grant::default(), Reasoning::Tagged);
    warmup_chunks.iter().for_each(|chunk| _ = stream.push(chunk));
    let allocations = allocation_counter::measure(|| {
        for chunk in measured_chunks {
            assert!(std::ptr::eq(stream.push(chunk), chunk.as_str()));
        }
    });
    assert_eq!(allocations.count_total, 0);
}

#[test]
fn cuts_chain_after_one_million_chunks() {
    let guard = Guard::default();
    let mut turn = guard.turn(&Grant::default(), Reasoning::Tagged);
    for _ in 0..1_000_000 {
        assert_eq!(turn.push("好。"), "好。");
    }
    _ = turn.push("屏幕搭话：一！屏幕搭话：二！屏幕搭话：三！");
    let outcome = turn.finish(Ending::Stop);
    let chain = outcome.findings.iter().find(|finding| finding.rule == Rule::Chain).unwrap();
    assert_eq!((outcome.status, chain.span), (Status::Cut, [2_000_014, 2_000_021]));
}

/// `expected_in_view` is `None` if the view keeps `text` unchanged, as it does an exempt loop.
#[rstest]
#[case::open_quotes("“".repeat(200_000), Some("“"))]
#[case::open_quotes_and_one_closer("“".repeat(200_000) + "”", Some("“”"))]
#[case::backticks("` ``".repeat(50_000) + " ```", None)]
#[case::less_than("<".repeat(200_000), Some("<"))]
#[case::unclosed_openers("a<think>".repeat(25_000), Some("a<think>"))]
#[case::mentions("the <think> tag, ".repeat(12_000), Some("the <think> tag, "))]
#[case::unclosed_attributes("<think a=\"".repeat(20_000), Some("<think a=\""))]
#[case::empty_lines("\n".repeat(200_000), None)]
#[case::nested_labels("屏幕".repeat(40_000) + &"搭话：".repeat(40_000), Some(""))]
fn cleans_large_pathological_text(#[case] text: String, #[case] expected_in_view: Option<&str>) {
    let guard = Guard::default();
    let reply = format!("{text}\n\n屏幕搭话：好");
    // `assert_eq!` would print both of these long strings on failure.
    assert!(guard.filter(&reply) == reply);
    let history = [json!({"role": "assistant", "content": reply})];
    let view = guard.view(&history, &ViewOptions::default()).unwrap();
    let expected_text = format!("{}\n\n好", expected_in_view.unwrap_or(&text));
    assert!(
        view.messages[0]["content"].as_str().unwrap().trim_start() == expected_text.trim_start()
    );
}

#[test]
fn cleans_large_pathological_history() {
    let build_reply = |content| json!({"role": "assistant", "content": content});
    let prefixed_parts = (0..60_000)
        .map(|index| json!({"type": "text", "text": format!("P{}x: it is here.", index / 3)}));
    let comment = "屏幕搭话 你的角色站在雪山顶上，披风被风吹得鼓鼓的。";
    let history = [
        vec![
            json!({"role": "user", "content": "Hi"}),
            build_reply(prefixed_parts.collect()),
            build_reply(json!(comment)),
        ],
        vec![build_reply(json!("关掉屏幕搭话 然后")); 40_000],
        vec![build_reply(json!(comment.repeat(2))); 20_000],
    ]
    .concat();
    let guard = Guard::default().include_observations(true);
    let view = guard.view(&history, &ViewOptions::default()).unwrap();
    assert_eq!(view.messages.len(), history.len() - 20_000);
    assert_eq!(
        view.findings.iter().filter(|finding| finding.rule == Rule::UnknownPrefix).count(),
        20_001
    );
}

#[test]
fn reports_sampled_splits_of_long_case() {
    let guard = Guard::default();
    let text: String = (0..2_500).map(|index| format!("Sentence number {index}. ")).collect();
    let input = Input::Turn(TurnRequest::from_text(text));
    let case =
        Case::new("review".parse().unwrap(), input, Expect { same: true, ..Expect::default() });
    let report =
        Check { generate: 0, ..Check::new(&guard, case.into()) }.run(|| &guard, || ()).unwrap();
    assert!(report.passed() && report.to_string().contains("seeded sample"), "{report}");
}
