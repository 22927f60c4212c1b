//! Generated profiles. A profile within the documented limits is accepted and its guard satisfies
//! the laws; one that exceeds a limit is rejected with an error that names the cause.

use std::error::Error;

use echoguard::audit::{AuditVocabulary, check_reference_guard};
use echoguard::spec::{CaseKind, ChunkingCoverage, serialize_case_file};
use echoguard::{Guard, Profile, ViewOptions};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::harness::{check_property, generate_bytes};

const MARKERS: [&str; 6] = ["note", "note taken", "заметка", "旁白", "旁白 记录", "on-air"];

/// Validates the `audit` section of `profile_json`, and parses the rest.
fn parse_profile(profile_json: &Value) -> Result<Profile, Box<dyn Error>> {
    let json = profile_json.to_string();
    AuditVocabulary::from_profile_json(&json)?;
    Ok(Profile::from_json(&json)?)
}

fn override_fields(profile_json: &Value, fields: Value) -> Value {
    let mut profile_json = profile_json.clone();
    profile_json.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    profile_json
}

fn build_descriptions(count: usize) -> Value {
    (0..count)
        .map(|index| json!({"names": [format!("view {index:02}x")], "brackets": index % 2 == 0}))
        .collect()
}

fn build_markup_pairs(count: usize) -> Value {
    (0..count)
        .map(|index| json!({"open": format!("<t{index}>"), "close": format!("</t{index}>")}))
        .collect()
}

fn generate_profiles() -> impl Strategy<Value = Value> {
    let markers = subsequence(&MARKERS, 1..4).prop_shuffle();
    let prefixes = subsequence(&["live ", "实时"], 0..3);
    let reasoning_tags = select(&[["<r>", "</r>"], ["◁think▷", "◁/think▷"]]);
    let thresholds = (1..30usize, 40..300usize);
    (markers, 0..3usize, prefixes, reasoning_tags, 0..3usize, thresholds).prop_map(
        |(markers, description_count, prefixes, [open, close], markup_count, (complete, hold))| {
            json!({
                "format": 1,
                "name": "own",
                "markers": markers,
                "descriptions": build_descriptions(description_count),
                "description_prefixes": prefixes,
                "emoticons": [":)"],
                "markup": build_markup_pairs(markup_count),
                "reasoning": {"open": [open], "close": [close]},
                "thresholds": {"complete": complete, "hold": hold},
            })
        },
    )
}

#[test]
fn passes_generated_cases_under_generated_profiles() {
    let strategy = (generate_profiles(), prop::collection::vec(generate_bytes(), 12));
    check_property(60, strategy, |(profile_json, inputs)| {
        let guard = Guard::new(parse_profile(&profile_json).unwrap());
        for bytes in inputs {
            let case = CaseKind::Any.generate_case(guard.get_profile(), &bytes);
            let verdict = check_reference_guard(&guard, &case, ChunkingCoverage::Quick);
            assert_eq!(Vec::from_iter(verdict.iter_faults()), [], "{}", serialize_case_file(&case));
        }
    });
}

#[test]
fn matches_longest_marker_case_insensitively() {
    check_property(20, generate_profiles(), |profile_json| {
        let guard = Guard::new(parse_profile(&profile_json).unwrap());
        for marker in guard.get_profile().get_markers() {
            let history = [json!({"role": "assistant", "content": marker.to_uppercase() + ": Hi"})];
            let view = guard.view(&history, &ViewOptions::default()).unwrap();
            assert_eq!(view.messages[0]["content"], "Hi", "{marker}");
        }
    });
}

/// Profile fields on either side of one limit.
struct LimitCase {
    accepted_fields: Value,
    rejected_fields: Value,
    /// A substring of the error message for `rejected_fields`.
    expected_error: &'static str,
}

impl LimitCase {
    fn new(accepted_fields: Value, rejected_fields: Value, expected_error: &'static str) -> Self {
        Self { accepted_fields, rejected_fields, expected_error }
    }
}

fn list_limit_cases(profile: &Profile) -> Vec<LimitCase> {
    let prefixes = profile.get_description_prefixes();
    let prefix_length = prefixes.iter().map(|prefix| prefix.chars().count()).max().unwrap_or(0);
    let name_lengths: Vec<_> =
        profile.iter_names().map(|name| name.chars().count() + prefix_length).collect();
    let min_hold = name_lengths.iter().max().unwrap() + 8;
    let total_name_length = name_lengths.iter().sum::<usize>() * (prefixes.len() + 1);

    let set_threshold = |name: &str, value: usize| json!({"thresholds": {name: value}});
    let set_marker = |name: &str| json!({"markers": [name], "thresholds": {}});
    let set_emoticon = |length: usize| json!({"emoticons": ["^".repeat(length)]});
    let set_reasoning =
        |open: &[&str], close: &[&str]| json!({"reasoning": {"open": open, "close": close}});
    let set_markup = |open: &str, close: &str| {
        json!({
            "markup": [{"open": open, "close": close}],
            "reasoning": {"open": ["<r>"], "close": ["</r>"]},
        })
    };
    vec![
        LimitCase::new(json!({"format": 1}), json!({"format": 2}), "this version reads format 1"),
        LimitCase::new(
            set_threshold("complete", 1),
            set_threshold("complete", 0),
            "`thresholds.complete`",
        ),
        LimitCase::new(
            set_threshold("block", 1 << 30),
            set_threshold("block", (1 << 30) + 1),
            "`thresholds.block`",
        ),
        LimitCase::new(
            set_threshold("hold", 1 << 30),
            set_threshold("hold", (1 << 30) + 1),
            "`thresholds.hold`",
        ),
        LimitCase::new(
            set_threshold("hold", min_hold),
            set_threshold("hold", min_hold - 1),
            "`thresholds.hold`",
        ),
        LimitCase::new(
            json!({"descriptions": build_descriptions(63)}),
            json!({"descriptions": build_descriptions(64)}),
            "at most 63",
        ),
        LimitCase::new(
            json!({"markup": build_markup_pairs(63)}),
            json!({"markup": build_markup_pairs(64)}),
            "at most 63",
        ),
        LimitCase::new(
            set_marker(&"n".repeat(48 - prefix_length)),
            set_marker(&"n".repeat(49 - prefix_length)),
            "at most 48",
        ),
        LimitCase::new(
            set_emoticon(30_000 - total_name_length),
            set_emoticon(30_001 - total_name_length),
            "30000 characters",
        ),
        LimitCase::new(set_marker("note"), set_marker("note:"), "must be bare"),
        LimitCase::new(set_marker("📺"), set_marker("[note"), "must be bare"),
        LimitCase::new(set_marker("a-b"), set_marker("a.b"), "must be bare"),
        LimitCase::new(set_marker("a b"), set_marker("a\nb"), "must be bare"),
        LimitCase::new(
            set_reasoning(&[], &["</r>"]),
            set_reasoning(&["<r>"], &[]),
            "`reasoning.close`",
        ),
        LimitCase::new(set_markup("[[", "]]"), set_markup("[", "]]"), "2 to 48"),
        LimitCase::new(set_markup("[ [", "]]"), set_markup("[[ ", "]]"), "no padding"),
        LimitCase::new(set_markup("[[", "</r>"), set_markup("[[", "<r>"), "told apart"),
        LimitCase::new(set_markup("[[", "]]"), set_markup("</r>", "]]"), "told apart"),
        LimitCase::new(set_markup("[[", "/r]"), set_markup("[[", "/r>"), "told apart"),
        LimitCase::new(set_markup("[[", "[]]"), set_markup("[[", "[[]]"), "told apart"),
        LimitCase::new(
            json!({"wording": {"repeat": ["echo"]}}),
            json!({"wording": {"repeat": [" "]}}),
            "empty entry",
        ),
        LimitCase::new(
            json!({"audit": {"chat_tools": []}}),
            json!({"audit": {"chat_tool": []}}),
            "unknown field",
        ),
    ]
}

#[test]
fn enforces_documented_limits() {
    check_property(10, generate_profiles(), |profile_json| {
        for case in list_limit_cases(&parse_profile(&profile_json).unwrap()) {
            parse_profile(&override_fields(&profile_json, case.accepted_fields)).unwrap();
            let rejected_json = override_fields(&profile_json, case.rejected_fields);
            let message = parse_profile(&rejected_json).unwrap_err().to_string();
            assert!(message.contains(case.expected_error), "{}: {message}", case.expected_error);
        }
    });
}

#[test]
fn overrides_only_given_fields_of_default_profile() {
    let label_fields = [
        ("markers", json!(["note"])),
        ("description_prefixes", json!(["live "])),
        ("emoticons", json!([])),
        ("thresholds", json!({"complete": 15})),
    ];
    let other_fields = [
        ("markup", build_markup_pairs(1)),
        ("wording", json!({"repeat": ["parrot"]})),
        ("audit", json!({"chat_tools": ["post"]})),
    ];
    let all_fields = [&label_fields[..], &other_fields].concat();
    let default_profile = Profile::default();
    check_property(40, subsequence(all_fields, 0..3), |given_fields| {
        let required_fields = json!({"format": 1, "name": "own"});
        let profile_json = override_fields(&required_fields, Value::from_iter(given_fields));
        let profile = parse_profile(&profile_json).unwrap();
        let has_field = |name: &str| profile_json.get(name).is_some();
        let has_label_field = label_fields.iter().any(|(name, _)| has_field(name));
        assert_eq!(profile.has_same_labels(&default_profile), !has_label_field);
        assert_eq!(profile.get_descriptions().is_empty(), has_field("markers"));
        assert_eq!(
            profile.get_thresholds().complete,
            if has_field("thresholds") { 15 } else { 16 }
        );
        assert_eq!(profile.get_tags() == default_profile.get_tags(), !has_field("markup"));
        assert_eq!(profile.has_default_wording(), !has_field("wording"));
        let audit_words = AuditVocabulary::from_profile(&profile).unwrap();
        assert_eq!(audit_words.chat_tools == ["post"], has_field("audit"));
        assert_eq!(audit_words.delivery_tools, ["deliver_artifacts"]);

        let guard = Guard::new(profile);
        let is_granted = |verb: &str| {
            let history = [
                json!({"role": "assistant", "content": "Hi"}),
                json!({"role": "user", "content": format!("{verb} your last reply")}),
            ];
            guard.grant(&history, None).unwrap().get_messages() == [0]
        };
        assert_eq!(is_granted("Parrot"), has_field("wording"));
        assert_eq!(is_granted("Repeat"), !has_field("wording"));
    });
}
