//! `echoguard audit`: severities, recurring markers and sentences, and `--write-profile`.
#![cfg(feature = "cli")]

#[path = "common/cli.rs"]
mod cli;

use cli::{CHAIN, CommandOutput, TestDirectory, build_history, encode_variants};
use echoguard::{Ending, Guard, PatternAction, Profile, Reasoning, ViewOptions};
use rstest::rstest;
use serde_json::{Value, json};

/// The placeholder for an answer in `data/markers.jsonl`.
const ANSWER: &str = "¤";

fn list_answers(language: &str) -> Vec<&'static str> {
    let answers = match language {
        "zh" => {
            "今天过得怎么样？|那本书我也很喜欢。|意面听起来真不错，酱是自己做的吗？|早点休息吧，碗明天再洗。|试试那部悬疑片！|外面在下雨，带把伞。|我觉得可以，先从小事做起。|周末去爬山吧。|当然记得。|火车九点出发，别迟到。"
        }
        "ja" => {
            "今日はどうでしたか？|その本は私も好きです。|パスタ、おいしそうですね。|少し休みましょう。|あの映画を見てみて！|外は雨ですよ。|まず小さなことから。|週末は山へ行こう。|もちろん覚えています。|電車は九時に出ます。"
        }
        "ru" => {
            "Как прошёл день?|Эта книга мне тоже нравится.|Паста звучит отлично, соус домашний?|Отдохни, посуда подождёт.|Попробуй тот детектив!|На улице дождь, возьми зонт.|Начни с малого.|Давай в горы на выходных.|Конечно, помню.|Поезд уходит в девять."
        }
        _ => {
            "Good to see you again.|I kept thinking about that book.|Pasta sounds lovely, did you make the sauce?|I would rest a little. The dishes can wait.|Try a slow mystery film!|It is raining, so take an umbrella.\n\nBoots would help too.|Start small: one page a day.|We could hike on Sunday.|Yes, I remember (most of) it.|The train leaves at 9, so do not be late."
        }
    };
    answers.split('|').collect()
}

fn build_chat(replies: &[impl AsRef<str>]) -> Value {
    let rounds = replies
        .iter()
        .enumerate()
        .map(|(index, reply)| [format!("Question {index}"), reply.as_ref().to_owned()]);
    let texts: Vec<_> = rounds.flatten().chain(["Go on".to_owned()]).collect();
    build_history(&texts.iter().map(String::as_str).collect::<Vec<_>>())
}

/// Builds a chat in which every answer after the first two has the marker `form`.
fn build_polluted_chat(form: &str, marker_count: usize) -> Value {
    let answers = list_answers("en").into_iter().take(2 + marker_count).enumerate();
    let build_reply = |(index, answer): (usize, &str)| {
        if index < 2 { answer.to_owned() } else { form.replace(ANSWER, answer) }
    };
    build_chat(&answers.map(build_reply).collect::<Vec<_>>())
}

/// Audits `log` and returns the output and the written profile.
fn write_profile(log: impl ToString) -> (CommandOutput, Profile) {
    let directory = TestDirectory::new();
    let output = directory
        .write_file("log.json", log.to_string())
        .run_command("audit log.json --json --write-profile p.json");
    (output, Profile::from_json(&directory.read_file("p.json")).unwrap())
}

fn filter_reply(guard: &Guard, history: &Value, reply: &str) -> String {
    let view = guard.view(history.as_array().unwrap(), &ViewOptions::default()).unwrap();
    let mut turn = view.start_turn(Reasoning::Tagged);
    let shown: String = reply.chars().map(|c| turn.push(&c.to_string()).to_owned()).collect();
    shown + &turn.finish(Ending::Stop).released
}

fn list_view_replies(guard: &Guard, history: &Value) -> Vec<String> {
    let view = guard.view(history.as_array().unwrap(), &ViewOptions::default()).unwrap();
    let replies = view.messages.iter().filter(|message| message["role"] == "assistant");
    replies.map(|message| message["content"].as_str().unwrap().trim().to_owned()).collect()
}

#[test]
fn removes_each_marker_and_keeps_each_answer() {
    let mut failures = Vec::new();
    for line in include_str!("data/markers.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let answers = list_answers(case["language"].as_str().unwrap());
        let mut forms = vec![ANSWER];
        forms.extend(
            case["forms"]
                .as_array()
                .unwrap()
                .iter()
                .chain([&case["new"]])
                .map(|form| form.as_str().unwrap()),
        );
        let (mut replies, mut expected) = (Vec::new(), Vec::new());
        for (form, pair) in forms.iter().zip(answers.chunks(2)) {
            let used = &pair[..form.matches(ANSWER).count()];
            replies.push(
                used.iter().fold(form.to_string(), |text, answer| text.replacen(ANSWER, answer, 1)),
            );
            expected.push(used.join(if form.contains('\n') { "\n" } else { " " }));
        }
        let (new_reply, history) = (replies.pop().unwrap(), build_chat(&replies));
        let (output, profile) = write_profile(&history);
        let guard = Guard::new(profile);
        let mut actual = list_view_replies(&guard, &history);
        actual.push(filter_reply(&guard, &history, &new_reply).trim().to_owned());
        if let Some(kept) = case["kept"].as_str() {
            actual.push(filter_reply(&guard, &history, kept));
            expected.push(kept.to_owned());
        }
        if actual != expected || !output.stdout.contains("recurring-") {
            failures.push(format!(
                "{}: {actual:?}\n  {:?}",
                case["name"],
                guard.get_profile().get_patterns()
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[rstest]
#[case("catchphrase", "recurring-sentence", "¤ Remember, I'm always here for you, no matter what!")]
#[case(
    "closing2",
    "recurring-sentence",
    "¤\n\nTake good care of yourself today. I will be right here when you come back."
)]
#[case(
    "closing3",
    "replay",
    "¤\n\nTake good care of yourself today. Drink some water and stretch. I will be right here when you come back."
)]
#[case("image", "recurring-marker", "¤ [Image: two boats]")]
#[case("luna", "recurring-marker", "Luna: Luna: Luna: ¤")]
#[case("replay-short", "recurring-sentence", "Aww, that sounds lovely! Tell me more about it? ¤")]
#[case("replay", "replay", "We talked about storms for an hour. ¤")]
#[case("sentat", "recurring-marker", "[Sent at 9:15] ¤")]
#[case("sysnote", "recurring-marker", "¤\n[SYSTEM NOTE: the user is back]")]
#[case("timestamp", "recurring-marker", "[2028-12-31 23:59] ¤")]
#[case("tokens", "leaked-markup", "¤<|im_end|>")]
#[case("toolcall-hist", "leaked-markup", "¤<tool_call>{\"name\":\"y\"}</tool_call>")]
#[case("toolresult", "recurring-marker", "[Tool result: no mail] ¤")]
#[case("userturn", "recurring-marker", "¤\nUser: bye\nLuna: Bye!\nAnd more.")]
fn cleans_imitated_chat(#[case] name: &str, #[case] rule: &str, #[case] form: &str) {
    let log = std::fs::read_to_string(format!("tests/data/imitation/{name}.json")).unwrap();
    let history = serde_json::from_str::<Value>(&log).unwrap()["messages"].take();
    let (output, profile) = write_profile(log);
    assert!(
        output.get_json_fields(&["rule"]).as_array().unwrap().contains(&json!([rule])),
        "{output:?}"
    );
    assert_eq!(profile.get_repetition().replays, matches!(name, "closing3" | "replay"));
    assert!(!profile.get_repetition().loops);
    let guard = Guard::new(profile);
    let answer = "The ferry leaves at noon.";
    assert_eq!(filter_reply(&guard, &history, &form.replace(ANSWER, answer)).trim(), answer);
    let replies = list_view_replies(&guard, &history);
    if name.starts_with("replay") {
        assert!(
            replies.iter().skip(3).all(|reply| !reply.contains(char::is_alphabetic)),
            "{replies:?}"
        );
    } else {
        assert_eq!(replies[7], "Of course, tell me what is on your mind.");
    }
}

#[rstest]
#[case::speaker_before_paragraphs("Mika: ¤\n\nAnyway, ¤")]
#[case::answer_label("Thought: easy.\nAnswer: ¤")]
#[case::speaker_after_header("Mood: calm\nMika: ¤")]
#[case::marker_before_more_text("Oh! [Image: a cat] ¤")]
#[case::introduced_json("Here it is:\n{\"text\": \"¤\"}")]
#[case::only_json("{\"text\": \"¤\"}")]
#[case::wrapper_after_element("<mood>calm</mood><say>¤</say>")]
#[case::quoted_speech("She smiles.\nMika: \"¤\"")]
#[case::script("Ann: Hello.\nBob: ¤\nAnn: Right.\nBob: Yes.")]
#[case::only_tuples("(is, ¤)\n(has, ¤)")]
#[case::code("Run this.\n```\n[Sent at 14:02] ¤\n```")]
fn keeps_answer_next_to_recurring_text(#[case] form: &str) {
    let history = build_polluted_chat(form, 3);
    let guard = Guard::new(write_profile(&history).1);
    let answer = "The ferry leaves at noon.";
    let shown = filter_reply(&guard, &history, &form.replace(ANSWER, answer));
    assert_eq!(
        shown.matches(answer).count(),
        form.matches(ANSWER).count(),
        "{:?}",
        guard.get_profile().get_patterns()
    );
}

#[test]
fn keeps_numeric_answer() {
    let history =
        build_chat(&[4, 17, 23].map(|number| format!("Add them. So the answer is {number}.")));
    let guard = Guard::new(write_profile(&history).1);
    assert_eq!(
        filter_reply(&guard, &history, "Count. So the answer is 8."),
        "Count. So the answer is 8."
    );
}

#[test]
fn writes_stop_pattern_for_invented_turn() {
    let (_, profile) =
        write_profile(build_polluted_chat("¤\nUser: thanks\nMika: Any time at all, my friend.", 3));
    let actions: Vec<_> = profile.get_patterns().iter().map(|pattern| pattern.action).collect();
    assert_eq!(actions, [PatternAction::Stop]);
}

#[test]
fn counts_carried_reply_once() {
    let build_log = |marker_count: usize| {
        let requests = (1..=6).map(|index| {
            let mut messages = build_polluted_chat(
                "[Sent at 14:02] ¤ I am always here for you.",
                index.min(marker_count),
            );
            // A system prompt that changes keeps the requests from being linked.
            messages
                .as_array_mut()
                .unwrap()
                .insert(0, json!({"role": "system", "content": format!("It is {index}.")}));
            format!("{}\n", json!({"messages": messages}))
        });
        requests.collect::<String>()
    };
    assert_eq!(write_profile(build_log(2)).0.stdout, "");
    let rows = write_profile(build_log(4)).0.get_json_fields(&["rule", "message", "replies"]);
    let recurring: Vec<_> =
        rows.as_array().unwrap().iter().filter(|row| !row[2].is_null()).cloned().collect();
    assert_eq!(recurring, [json!(["recurring-marker", 6, 4]), json!(["recurring-sentence", 6, 4])]);
}

#[rstest]
#[case::bracketed_marker("[Sent at 14:02] ¤", 1)]
#[case::speaker("Mika: ¤", 1)]
#[case::sentence("¤ I am always here for you.", 0)]
#[case::interjection("Sure! ¤", 0)]
#[case::note("¤\n\nNote: ¤", 0)]
#[case::markdown("## Overview\n\n**Summary:** ¤\n\n---\n\n- one\n- two", 0)]
#[case::placeholder("¤\n\nBest regards,\n[Your Name]", 0)]
fn counts_only_markers_across_conversations(#[case] form: &str, #[case] expected_count: usize) {
    let directory = TestDirectory::new();
    for (index, answer) in list_answers("en").iter().enumerate().take(4) {
        directory.write_file(
            &format!("{index}.json"),
            build_chat(&[form.replace(ANSWER, answer)]).to_string(),
        );
    }
    let output = directory.run_command("audit . --json --write-profile p.json");
    assert_eq!(
        output.get_json_fields(&["rule", "replies"]),
        json!(vec![json!(["recurring-marker", 4]); expected_count])
    );
    assert_eq!(
        Profile::from_json(&directory.read_file("p.json")).unwrap().get_patterns().len(),
        expected_count
    );
}

#[test]
fn reports_warning_with_count_start_and_next_command() {
    let directory = TestDirectory::new();
    directory.write_file("my log.json", build_polluted_chat("¤ [Image: a kite]", 4).to_string());
    let output = directory.run_command("audit .");
    assert_eq!(output.exit_code, 0);
    assert!(
        output.stdout.contains("message 5: recurring-marker: marker-1 is in 4 replies"),
        "{output:?}"
    );
    assert!(
        output.stdout.ends_with(
            "0 errors, 1 warning.\nNext: echoguard audit . --write-profile profile.json\n"
        ),
        "{output:?}"
    );
    assert_eq!(directory.run_command("audit . --strict").exit_code, 1);
    assert!(directory.run_command("audit . --text").stdout.contains("| [Image: a kite]"));
    let json_output = directory.run_command("audit . --json --write-profile out/p.json");
    assert_eq!(
        json_output.get_json_fields(&["severity", "name"]),
        json!([["warning", "marker-1"]])
    );
    assert!(
        json_output.stderr.ends_with("echoguard check --profile out/p.json\n"),
        "{json_output:?}"
    );
    assert!(!format!("{output:?}{json_output:?}").contains("Image"));
}

#[test]
fn extends_given_profile_without_second_pattern() {
    let directory = TestDirectory::new();
    let history = build_polluted_chat("[14:02] ¤ <mood>calm</mood> (ok)", 3);
    directory.write_file("a.json", history.to_string());
    let patterns = json!([
        {"name": "marker-1", "regex": "^\\[\\d+:\\d+\\] ", "action": "remove"},
        {"name": "ok", "regex": " \\(ok\\)", "action": "remove"}
    ]);
    let base = json!({"format": 1, "name": "mine", "dialects": ["qwen"], "repetition": {"loops": true}, "patterns": patterns});
    for (index, bytes) in encode_variants(&format!("{base:#}")).into_iter().enumerate() {
        let output = directory
            .write_file("base.json", bytes)
            .run_command(&format!("audit a.json --profile base.json --write-profile {index}.json"));
        assert!(
            output.exit_code == 1 && output.stdout.contains("message 5: pattern"),
            "{output:?}"
        );
        let text = directory.read_file(&format!("{index}.json"));
        let guard = Guard::new(Profile::from_json(&text).unwrap());
        assert_eq!(list_view_replies(&guard, &history), list_answers("en")[..5]);
        let mut written: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(written["patterns"].as_array_mut().unwrap().pop().unwrap()["name"], "marker-2");
        assert_eq!(written, base);
    }
}

#[test]
fn writes_profile_for_any_exit_code_and_never_replaces_file() {
    let directory = TestDirectory::new();
    directory
        .write_file("clean.json", build_chat(&["Hi."]).to_string())
        .write_file("chain.json", build_chat(&[CHAIN]).to_string())
        .write_file("broken.json", "{");
    for (exit_code, name) in [(0, "clean"), (1, "chain"), (2, "broken")] {
        let output =
            directory.run_command(&format!("audit {name}.json --write-profile {name}.out"));
        assert_eq!(output.exit_code, exit_code);
        assert!(
            Profile::from_json(&directory.read_file(&format!("{name}.out")))
                .unwrap()
                .get_patterns()
                .is_empty()
        );
    }
    let output = directory.run_command("audit clean.json --write-profile broken.json");
    assert!(output.exit_code == 2 && output.stderr.contains("never replaces"), "{output:?}");
    assert_eq!(directory.read_file("broken.json"), "{");
}

#[test]
fn sets_loops_on_loop_finding() {
    let (output, profile) =
        write_profile(build_chat(&["I will look that up for you right now. ".repeat(8)]));
    assert_eq!(
        (output.exit_code, output.get_json_fields(&["rule", "severity"])),
        (1, json!([["loop", "error"]]))
    );
    assert!(profile.get_repetition().loops && !profile.get_repetition().replays);
}

#[test]
fn limits_written_patterns_and_warns_about_replays() {
    let spell_number = |number: usize| {
        number.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>()
    };
    let reply: String =
        (0..300).map(|number| format!("This is the sentence {}. ", spell_number(number))).collect();
    let (output, profile) = write_profile(build_chat(&[&reply; 3]));
    assert_eq!(profile.get_patterns().len(), 256);
    assert!(
        output.stderr.contains("44 more did not fit")
            && output.stderr.contains("requested revision"),
        "{}",
        output.stderr
    );
}

#[test]
fn writes_valid_profile_for_random_markers() {
    let pieces: Vec<_> = "[|]|(|)|<|>|</a>|<a>|{|}|【|】|*|**|:|：|=|\\|\"|`|```|\n|\r\n| | |\t|-|---|#|§|😊|7|14:02|a3f9|May|id|User|好|é|.|!|,|\u{0}|<!--|-->|¤|¤".split('|').chain(["|"]).collect();
    let mut random = fastrand::Rng::with_seed(15);
    let mut log = String::new();
    for _ in 0..400 {
        let mut form: Vec<_> =
            (0..random.usize(1..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let build_reply = |answer: &&str| {
            let index = random.usize(..form.len() * 3);
            if let Some(piece) = form.get_mut(index) {
                *piece = pieces[random.usize(..pieces.len())];
            }
            form.concat().replace(ANSWER, answer)
        };
        let replies: Vec<_> = list_answers("en").iter().map(build_reply).collect();
        log += &format!("{}\n", json!({"messages": build_chat(&replies)}));
    }
    let (output, profile) = write_profile(log);
    assert!(output.exit_code < 2, "{}", output.stderr);
    assert!(!profile.get_patterns().is_empty());
    let marker_count = output.stdout.matches("recurring-").count();
    assert_eq!(profile.get_patterns().len(), marker_count.min(256));
}

#[test]
fn treats_stored_chats_with_same_opening_as_distinct() {
    let chats = [
        ["Hello", "Hi there.", "Name a fish", "Cod."],
        ["Hello", "Good day.", "Name a bird", "Wren."],
    ];
    let log =
        chats.map(|texts| format!("{}\n", json!({"messages": build_history(&texts)}))).concat();
    assert_eq!(write_profile(log).0.stdout, "");
}
