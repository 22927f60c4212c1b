//! Checks that cost is linear in the input. It is counted in steps and allocated bytes, never timed.

use rstest::rstest;
use serde_json::{Value, json};

use super::steps::STEP_COUNT;
use super::{Ending, Grant, Guard, Profile, Reasoning, Switched, ViewOptions};

/// Larger than the hold limit of a pattern, below which cost may grow faster.
const REPEAT_COUNT: usize = 6_000;

/// Whether 4 times the input costs at most 6 times the steps and bytes. Quadratic cost gives 16.
fn has_linear_cost(size: usize, process_input: impl Fn(usize)) -> bool {
    // The first run fills the caches.
    let [_, small, large] = [size, size, 4 * size].map(|size| {
        STEP_COUNT.set(0);
        let allocations = allocation_counter::measure(|| process_input(size));
        [STEP_COUNT.get(), allocations.bytes_total]
    });
    println!("[steps, bytes]: {small:?} at size {size}, {large:?} at 4 times that");
    assert!(small[0] > 0, "no step was counted");
    std::iter::zip(small, large).all(|(small, large)| large <= 6 * small)
}

fn create_guards() -> [Guard; 2] {
    let luna_profile =
        Profile::from_json(include_str!("../../examples/profiles/luna.json")).unwrap();
    [Guard::default(), Guard::new(luna_profile)].map(|guard| guard.include_observations(true))
}

fn build_reply(content: impl Into<Value>) -> Value {
    json!({"role": "assistant", "content": content.into()})
}

/// The text is copies of `first_unit` and then copies of `second_unit`.
#[rstest]
#[case::open_quotes("“", "")]
#[case::nested_quotes("“", "”")]
#[case::backticks("` ``", "")]
#[case::less_than("<", "")]
#[case::unclosed_openers("a<think>", "")]
#[case::mentions("the <think> tag, ", "")]
#[case::unclosed_attributes("<think a=\"", "")]
#[case::empty_lines("\n", "")]
#[case::nested_labels("屏幕", "搭话：")]
#[case::chain("屏幕搭话：好！", "")]
#[case::matches("[Image: a] b", "")]
#[case::unclosed_matches("[Image: ", "")]
#[case::partial_matches("\nUser", "")]
#[case::loops("It is so. ", "哈")]
#[case::exempt_loop("=", "1,")]
fn processes_pathological_text_in_linear_time(#[case] first_unit: &str, #[case] second_unit: &str) {
    for guard in create_guards() {
        let build_text =
            |count| first_unit.repeat(count) + &second_unit.repeat(count) + "\n\n屏幕搭话：好";
        assert!(has_linear_cost(REPEAT_COUNT, |count| {
            let text = build_text(count);
            _ = guard.filter(&text);
            guard.view(&[build_reply(text)], &ViewOptions::default()).unwrap();
        }));
        assert!(has_linear_cost(REPEAT_COUNT, |count| {
            let mut turn = guard.turn(&Grant::default(), Reasoning::Tagged);
            build_text(count).split_inclusive(|_| true).for_each(|chunk| _ = turn.push(chunk));
            _ = turn.finish(Ending::Stop);
        }));
    }
}

#[test]
fn processes_pathological_history_in_linear_time() {
    let comment = "屏幕搭话 你的角色站在雪山顶上，披风被风吹得鼓鼓的。";
    let build_history = |count: usize| {
        let parts = (0..3 * count)
            .map(|index| json!({"type": "text", "text": format!("P{}x: it is here.", index / 3)}));
        let mut history =
            vec![json!({"role": "user", "content": "Hi"}), build_reply(Value::from_iter(parts))];
        history.extend(vec![build_reply("关掉屏幕搭话 然后"); count]);
        history.extend(vec![build_reply(comment.repeat(2)); count]);
        for index in 0..count {
            let text = format!(
                "[Image: {index}] This sentence is in every reply. This one is number {index}."
            );
            history.push(json!({"role": "assistant", "content": [{"type": "text", "text": text}, {"type": "tool_use", "id": "c"}]}));
            history.push(
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c"}]}),
            );
        }
        history
    };
    for guard in create_guards() {
        for switched in [None, Some(Switched::default())] {
            let options = ViewOptions { switched, ..ViewOptions::default() };
            assert!(has_linear_cost(500, |count| _ =
                guard.view(&build_history(count), &options).unwrap()));
        }
    }
}

#[test]
fn detects_guard_that_rescans_its_buffer() {
    let guard = Guard::default();
    let lexer = guard.get_lexer();
    assert!(!has_linear_cost(200, |count| {
        let text = "word ".repeat(count);
        (0..count).for_each(|index| lexer.start_stream().consume_text(&text[..5 * index]));
    }));
}
