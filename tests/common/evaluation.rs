//! Measures the guard on the model-written sets in `tests/data`.

use echoguard::{Guard, ViewOptions};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// A row of `requests-*.jsonl`: a quote request or a near miss.
#[derive(Deserialize)]
struct RequestRow {
    text: String,
    #[serde(rename = "grant")]
    expects_grant: bool,
}

pub fn parse_rows<Row: DeserializeOwned>(json_lines: &str) -> impl Iterator<Item = Row> {
    json_lines.lines().map(|line| serde_json::from_str(line).unwrap())
}

fn build_history(reply: &str, user_text: &str) -> [Value; 3] {
    [("user", "Hi"), ("assistant", reply), ("user", user_text)]
        .map(|(role, text)| json!({"role": role, "content": text}))
}

/// Returns the text that the view keeps of `reply`.
pub fn apply_view(guard: &Guard, reply: &str) -> String {
    let history = build_history(reply, "Go on");
    let view = guard.view(&history, &ViewOptions::default()).unwrap();
    view.messages[1]["content"].as_str().unwrap().to_owned()
}

/// Whether `user_text` is granted the latest reply.
pub fn is_granted(guard: &Guard, user_text: &str) -> bool {
    guard.grant(&build_history("Hello there.", user_text), None).unwrap().get_messages() == [1]
}

/// The classification results for one `requests-*.jsonl` file.
pub struct GrantMeasurement {
    pub true_request_count: usize,
    pub granted_count: usize,
    pub near_miss_count: usize,
    pub false_positives: Vec<String>,
}

/// Classifies every row of `json_lines` and prints the counts.
pub fn measure_grants(json_lines: &str) -> GrantMeasurement {
    let guard = Guard::default();
    let (true_requests, near_misses): (Vec<RequestRow>, Vec<RequestRow>) =
        parse_rows(json_lines).partition(|row: &RequestRow| row.expects_grant);
    let measurement = GrantMeasurement {
        true_request_count: true_requests.len(),
        granted_count: true_requests.iter().filter(|row| is_granted(&guard, &row.text)).count(),
        near_miss_count: near_misses.len(),
        false_positives: near_misses
            .into_iter()
            .map(|row| row.text)
            .filter(|text| is_granted(&guard, text))
            .collect(),
    };
    println!(
        "{} of {} true requests granted; {} of {} near misses granted",
        measurement.granted_count,
        measurement.true_request_count,
        measurement.false_positives.len(),
        measurement.near_miss_count
    );
    measurement
}

/// A row of `leaks-*.jsonl`, or of `mentions-*.jsonl` if it has no `shown`.
#[derive(Deserialize)]
struct TagRow {
    text: String,
    shown: Option<String>,
}

/// Prints and returns the number of rows that are filtered as expected. A leak is compared without
/// whitespace; a mention must be unchanged in the turn and in the view.
pub fn measure_tags(set_name: &str, json_lines: &str) -> usize {
    let guard = Guard::default();
    let remove_whitespace = |text: &str| text.replace(char::is_whitespace, "");
    let is_correct = |TagRow { text, shown }: &TagRow| match shown {
        Some(shown) => remove_whitespace(&guard.filter(text)) == remove_whitespace(shown),
        None => guard.filter(text) == *text && apply_view(&guard, text) == *text,
    };
    let correct_count = parse_rows(json_lines).filter(is_correct).count();
    println!("{correct_count} of {} {set_name} filtered as expected", json_lines.lines().count());
    correct_count
}
