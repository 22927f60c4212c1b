//! Generates profiles with random regexes and repetition settings.

use serde_json::{Map, Value, json};

use super::text_generator::TextGenerator;

/// Each matches at least one character, and can be followed by a quantifier.
const ATOMS: [&str; 22] = [
    "a", "b", "(?:ab)", " ", ":", r"\n", r"\r", "好", "é", "😊", r"\[", "<", "`", "[ab]",
    r"[^a\n]", ".", "(?s:.)", r"\d", r"\s", r"\w", "(?i:z)", "(?:the )",
];
const ASSERTIONS: [&str; 12] = [
    "^",
    "$",
    "(?m:^)",
    "(?m:$)",
    r"\b",
    r"\B",
    "(?mR:^)",
    "(?mR:$)",
    r"\b{start}",
    r"\b{end}",
    r"\b{start-half}",
    r"\b{end-half}",
];
/// A repeated entry has a higher weight.
const QUANTIFIERS: [&str; 14] =
    ["", "", "", "", "", "+", "*", "?", "+?", "*?", "??", "{2}", "{1,3}", "{2,}?"];
const MAX_GROUP_DEPTH: usize = 2;

/// Generates a valid profile object with up to three patterns.
pub fn generate_profile(generator: &mut TextGenerator<'_>) -> Map<String, Value> {
    let pattern_count = generator.choose_item(&[1, 1, 2, 3, 0]);
    let patterns: Value = (0..pattern_count)
        .map(|index| {
            let action = generator.choose_item(&["remove", "remove", "stop"]);
            json!({"name": format!("p{index}"), "regex": generate_regex(generator), "action": action})
        })
        .collect();
    let repetition =
        json!({"loops": generator.draw_chance(2), "replays": generator.draw_chance(2)});
    let fields = [
        ("format", json!(1)),
        ("name", json!("generated")),
        ("patterns", patterns),
        ("repetition", repetition),
    ];
    fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

/// Generates a regex that cannot match the empty string.
fn generate_regex(generator: &mut TextGenerator<'_>) -> String {
    let regex = generate_alternation(generator, 0);
    match regex_syntax::parse(&regex).map(|hir| hir.properties().minimum_len()) {
        Ok(Some(1..)) => regex,
        _ => format!("{}(?:{regex})", generator.choose_item(&ATOMS)),
    }
}

fn generate_alternation(generator: &mut TextGenerator<'_>, depth: usize) -> String {
    let branch_count = 1 + usize::from(generator.draw_chance(if depth == 0 { 4 } else { 2 }));
    let branches = (0..branch_count).map(|_| {
        let item_count = 1 + generator.draw_integer(4 - depth);
        (0..item_count).map(|_| generate_item(generator, depth)).collect::<String>()
    });
    Vec::from_iter(branches).join("|")
}

fn generate_item(generator: &mut TextGenerator<'_>, depth: usize) -> String {
    let operand = match generator.draw_integer(6) {
        4 => return generator.choose_item(&ASSERTIONS).to_owned(),
        5 if depth < MAX_GROUP_DEPTH => format!("({})", generate_alternation(generator, depth + 1)),
        _ => generator.choose_item(&ATOMS).to_owned(),
    };
    operand + generator.choose_item(&QUANTIFIERS)
}
