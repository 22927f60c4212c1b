//! The dialect data against the manual, the corpus and profiles that select dialects.
#![cfg(feature = "spec")]

use std::path::Path;

use echoguard::spec::parse_cases;
use echoguard::{Dialect, Guard, Profile, TagPair, TagRole};
use rstest::rstest;
use serde_json::{Value, json};
use similar_asserts::assert_eq;

const TABLE_START: &str = "<!-- dialect table -->\n";
const TABLE_END: &str = "<!-- end of dialect table -->";

fn read_project_file(relative_path: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(relative_path)).unwrap()
}

fn parse_profile(mut fields: Value) -> Result<Profile, String> {
    (fields["format"], fields["name"]) = (json!(1), json!("own"));
    Profile::from_json(&fields.to_string()).map_err(|error| error.to_string())
}

fn format_pair(dialect: &Dialect, pair: &TagPair) -> String {
    let opener = pair.open.as_deref().filter(|_| pair.role != TagRole::Token);
    let texts: Vec<_> = opener.into_iter().chain(pair.close.as_deref()).collect();
    let opt_in_mark = if dialect.opt_in || pair.opt_in { "†" } else { "" };
    format!("`{}`{opt_in_mark}", texts.join("…").replace('|', "\\|"))
}

fn format_table() -> String {
    let mut table =
        "| name | models | reasoning | markup | wrappers | tokens |\n|---|---|---|---|---|---|\n"
            .to_owned();
    for dialect in Dialect::get_all() {
        let cells =
            [TagRole::Reasoning, TagRole::Markup, TagRole::Wrapper, TagRole::Token].map(|role| {
                let pairs = dialect.tags.iter().filter(|pair| pair.role == role);
                let mut texts = Vec::from_iter(pairs.map(|pair| format_pair(dialect, pair)));
                texts.dedup();
                texts.join(", ")
            });
        table += &format!("| `{}` | {} | {} |\n", dialect.name, dialect.models, cells.join(" | "));
    }
    table
}

#[test]
fn lists_every_dialect_in_the_manual() {
    let page = read_project_file("docs/tags.md");
    let (head, rest) = page.split_once(TABLE_START).unwrap();
    let (table, tail) = rest.split_once(TABLE_END).unwrap();
    if std::env::var_os("ECHOGUARD_UPDATE_SCHEMA").is_some() {
        let page = [head, TABLE_START, &format_table(), TABLE_END, tail].concat();
        std::fs::write(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tags.md"), page).unwrap();
    } else {
        assert_eq!(table, format_table(), "ECHOGUARD_UPDATE_SCHEMA=1 updates docs/tags.md");
    }
}

#[test]
fn has_cases_for_every_default_dialect() {
    for dialect in Dialect::get_all().iter().filter(|dialect| !dialect.opt_in) {
        let cases =
            parse_cases(&read_project_file(&format!("corpus/dialects/{}.json", dialect.name)))
                .unwrap();
        for kind in ["leak", "unclosed", "mention"] {
            let id_prefix = format!("dialects/{}-{kind}", dialect.name);
            assert!(
                cases.iter().any(|case| case.id.starts_with(&id_prefix)),
                "no case {id_prefix}"
            );
        }
    }
}

/// A case cannot carry a profile, so the opt-in tags are tested here, at every split.
#[rstest]
#[case::narrowed(json!({"dialects": ["qwen"]}), "<think>Hm.</think>[THINK]Six.[/THINK]Done.<|eot_id|>", "[THINK]Six.[/THINK]Done.<|eot_id|>")]
#[case::none(json!({"dialects": []}), "<think>Hm.</think>Done.", "<think>Hm.</think>Done.")]
#[case::letter_case(json!({"dialects": ["Mistral"]}), "[THINK]Six.[/THINK]Done.", "Done.")]
#[case::added(json!({"dialects": ["default", "generic"]}), "<Thought>Hm.</Thought>Done.<|eot_id|>", "Done.")]
#[case::generic_off(json!({}), "<reasoning>Hm.</reasoning>Done.", "<reasoning>Hm.</reasoning>Done.")]
#[case::generic_leak(json!({"dialects": ["generic"]}), "<思考>先算一下。</思考>答案是四。", "答案是四。")]
#[case::generic_unclosed(json!({"dialects": ["generic"]}), "Done.\n<reasoning>Was it", "Done.\n")]
#[case::generic_mention(json!({"dialects": ["generic"]}), "Use the <reasoning> tag.", "Use the <reasoning> tag.")]
#[case::stripped_off(json!({}), "analysisSix.assistantfinalDone.", "analysisSix.assistantfinalDone.")]
#[case::stripped_leak(json!({"dialects": ["harmony-stripped"]}), "analysisSix boxes.assistantfinalDone.", "Done.")]
#[case::stripped_unclosed(json!({"dialects": ["harmony-stripped"]}), "analysisWe need the sum", "")]
#[case::stripped_mention(json!({"dialects": ["harmony-stripped"]}), "analysis of the data", "analysis of the data")]
#[case::stripped_in_text(json!({"dialects": ["harmony-stripped"]}), "My analysis: fine.", "My analysis: fine.")]
#[case::answer_off(json!({}), "<answer>Done.</answer>", "<answer>Done.</answer>")]
#[case::answer(json!({"dialects": ["hunyuan"]}), "<think>\nHm.\n</think>\n<answer>\nDone.</answer>", "Done.")]
#[case::response(json!({"dialects": ["granite"]}), "<think>Hm.</think><response>Done.</response>", "Done.")]
#[case::own_reasoning(json!({"reasoning": {"open": ["<r>"], "close": ["</r>"]}}), "<r>Hm.</r>[THINK]Six.[/THINK]Done.<|im_end|>", "[THINK]Six.[/THINK]Done.")]
#[case::own_markup(json!({"markup": [{"open": "<think>", "close": "*]"}]}), "<think>{}*]Done.[TOOL_CALLS]f[ARGS]{}", "Done.[TOOL_CALLS]f[ARGS]{}")]
fn filters_the_tags_that_the_profile_selects(
    #[case] fields: Value,
    #[case] reply: &str,
    #[case] expected: &str,
) {
    let guard = Guard::new(parse_profile(fields).unwrap());
    for (offset, _) in reply.char_indices() {
        let mut turn = guard.turn(&Default::default(), Default::default());
        let shown = turn.push(&reply[..offset]).to_owned() + turn.push(&reply[offset..]);
        assert_eq!(shown + &turn.finish(echoguard::Ending::Stop).released, expected);
    }
}

#[test]
fn rejects_unknown_dialect_and_lists_the_known_ones() {
    let error = parse_profile(json!({"dialects": ["qwen", "quen"]})).unwrap_err();
    assert!(error.contains("\"quen\""), "{error}");
    assert!(Dialect::get_all().iter().all(|dialect| error.contains(&dialect.name)), "{error}");
}
