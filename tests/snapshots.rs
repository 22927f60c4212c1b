//! Replays real responses, and compares the shown text, the findings and the next request with
//! stored snapshots.
#![cfg(feature = "spec")]

use std::fmt::Write;
use std::path::{Path, PathBuf};

use echoguard::replay::{ReplayResult, TurnContext};
use echoguard::wire::{Choice, History, parse_response};
use echoguard::{Guard, Message, Profile, Reasoning, ViewOptions};
use rstest::rstest;
use serde_json::{Value, json};

/// The recordings that contain a chain, according to the table in their README.
const RECORDINGS_WITH_CHAINS: [&str; 9] = [
    "raw-user-0",
    "raw-user-1",
    "raw-user-3",
    "raw-user-6",
    "raw-user-8",
    "raw-user-9",
    "raw-user-11",
    "raw-callback-2",
    "raw-callback-10",
];

#[rstest]
fn matches_snapshot_at_every_split(#[files("snapshots/recordings/*.sse")] path: PathBuf) {
    let name = path.file_stem().unwrap().to_str().unwrap();
    let result = check_recording(&Guard::default(), &path, name);
    assert!(result.shown_text.to_lowercase().matches("screen comment").count() <= 1);
    assert_eq!(result.shown_text != result.raw_text, RECORDINGS_WITH_CHAINS.contains(&name));
}

/// Each of these responses copies its history, and is replayed with the profile of its experiment.
#[rstest]
fn matches_snapshot_with_profile(
    #[files("snapshots/experiments/*/recordings/*.sse")] path: PathBuf,
) {
    let profile_path = path.ancestors().nth(2).unwrap().join("profile.json");
    let profile_json = std::fs::read_to_string(profile_path).unwrap();
    let profile = Profile::from_json(&profile_json).unwrap();
    let name = format!("{}-{}", profile.get_name(), path.file_stem().unwrap().display());
    let result = check_recording(&Guard::new(profile), &path, &name);
    assert!(!result.copy_counts.is_empty() && result.shown_text != result.raw_text);
}

/// Replays the response at `path`, checks that no split changes the result, and compares the result
/// with the snapshot `name`.
fn check_recording(guard: &Guard, path: &Path, name: &str) -> ReplayResult {
    let request = History::from_file(&path.with_extension("request.json")).unwrap();
    let recording = std::fs::read_to_string(path).unwrap();
    let [choice] = parse_response(&recording).unwrap().choices.try_into().unwrap();
    let context =
        TurnContext::new(guard, Some(request.get_messages()), None, Reasoning::Tagged).unwrap();
    let result = context.replay_choice(choice.clone());

    let raw_text = &result.raw_text;
    let two_chunk_splits = raw_text
        .char_indices()
        .map(|(offset, _)| vec![raw_text[..offset].to_owned(), raw_text[offset..].to_owned()]);
    for chunks in two_chunk_splits.chain([raw_text.chars().map(String::from).collect()]) {
        let split_result =
            context.replay_choice(Choice { chunks: chunks.clone(), ..choice.clone() });
        assert_eq!(
            (&split_result.shown_text, split_result.status),
            (&result.shown_text, result.status),
            "{chunks:?}"
        );
    }

    let snapshot_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("snapshots");
    insta::with_settings!({snapshot_path => snapshot_directory, prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, format_snapshot(guard, request.get_messages(), &result));
    });
    result
}

/// Formats the snapshot. Texts are escaped, because insta ignores line endings and trailing
/// whitespace.
fn format_snapshot(guard: &Guard, history: &[Value], result: &ReplayResult) -> String {
    let ReplayResult {
        execution, status, label_count, replayed_sentence_count, shown_text, ..
    } = result;
    let mut text = format!("execution: {execution:?}\nstatus: {status:?}\nlabels: {label_count}\n");
    writeln!(
        text,
        "replayed sentences: {}\nshown: {shown_text:?}",
        replayed_sentence_count.unwrap()
    )
    .unwrap();
    for finding in &result.findings {
        let [start, end] = finding.span;
        let dropped_text: String = result.raw_text.chars().take(end).skip(start).collect();
        writeln!(text, "dropped as {} at {start}..{end}: {dropped_text:?}", finding.rule).unwrap();
    }
    let new_messages = [
        json!({"role": "assistant", "content": shown_text}),
        json!({"role": "user", "content": "Go on."}),
    ];
    let next_history = [history, &new_messages].concat();
    text.push_str("next request:\n");
    for message in &guard.view(&next_history, &ViewOptions::default()).unwrap().messages {
        let message = Message::new(message);
        writeln!(text, "  {:?}: {:?}", message.role(), message.text()).unwrap();
    }
    text
}
