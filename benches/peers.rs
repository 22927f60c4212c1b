//! Compares the stream and the turn with `reasoning-parser`, and the view with serde_json.

mod common;

use std::hint::black_box;
use std::time::Instant;

use common::{ReasoningBlock, TEXT_KINDS};
use echoguard::{Guard, Profile, ViewOptions};
use reasoning_parser::{Qwen3Parser, ReasoningParser};
use serde_json::{Value, json};

const LINE_NAMES: [&str; 4] = ["stream/peer", "turn/peer", "view/parse", "json/roundtrip"];

/// A guard to measure.
struct Setup {
    title: &'static str,
    /// Called before each sample, outside the measured time.
    get_guard: Box<dyn Fn() -> Guard>,
}

fn main() {
    let share_guard = |guard: Guard| Box::new(move || guard.clone());
    let patterns = Profile::from_json(include_str!("ten_patterns.json")).unwrap();
    let setups = [
        Setup {
            title: "with observations",
            get_guard: share_guard(Guard::default().include_observations(true)),
        },
        Setup { title: "with ten patterns", get_guard: share_guard(Guard::new(patterns)) },
        Setup { title: "with a new Guard for each sample", get_guard: Box::new(Guard::default) },
        Setup { title: "default profile", get_guard: share_guard(Guard::default()) },
    ];
    // An argument selects the setups whose title contains it.
    let filter =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let mut results = Vec::new();
    for setup in setups.iter().filter(|setup| setup.title.contains(&filter)) {
        println!("\n== {}", setup.title);
        results.push((setup.title, [compare_streams(setup), compare_views(setup)].concat()));
    }
    println!("\nthe worst input of each line: {}", LINE_NAMES.join(", "));
    for (title, ratios) in &results {
        println!("{title:<34}{ratios:>6.2?}");
    }
    println!();
    for (name, ratio) in LINE_NAMES.iter().zip(results.pop().unwrap_or_default().1) {
        println!("{name} {ratio:.2}");
    }
}

/// Returns the median duration of each job in nanoseconds. The jobs are interleaved, so that
/// system noise affects them equally.
fn measure_medians<const N: usize>(
    setup: &Setup,
    sample_count: usize,
    mut jobs: [&mut dyn FnMut(&Guard); N],
) -> [f64; N] {
    let mut samples = [(); N].map(|()| Vec::new());
    for _ in 0..sample_count {
        for (run_job, durations) in jobs.iter_mut().zip(&mut samples) {
            let guard = (setup.get_guard)();
            let start_time = Instant::now();
            run_job(&guard);
            durations.push(start_time.elapsed());
        }
    }
    samples.map(|mut durations| {
        durations.sort_unstable();
        durations[sample_count / 2].as_secs_f64() * 1e9
    })
}

fn run_peer(parser: &mut Qwen3Parser, replies: &[Vec<&str>]) {
    for reply in replies {
        parser.reset();
        for chunk in reply {
            _ = black_box(parser.parse_reasoning_streaming_incremental(chunk));
        }
        _ = black_box(parser.flush());
    }
}

fn print_header(unit: &str, jobs: &[&str], ratio_names: &[&str]) {
    print!("{unit:<24}");
    jobs.iter().for_each(|job| print!("{job:>11}"));
    ratio_names.iter().for_each(|name| print!("{name:>16}"));
    println!();
}

/// Prints the times and ratios of one input, and raises `max_ratios` to those.
fn record_row(input: &str, times: &[f64], ratios: [f64; 2], max_ratios: &mut [f64; 2]) {
    print!("{input:<24}");
    times.iter().for_each(|time| print!("{time:>11.1}"));
    for (ratio, max_ratio) in ratios.into_iter().zip(max_ratios) {
        print!("{ratio:>16.2}");
        *max_ratio = max_ratio.max(ratio);
    }
    println!();
}

/// Returns the highest ratios of the stream's and the turn's time to the peer's.
fn compare_streams(setup: &Setup) -> [f64; 2] {
    let (mut parser, mut max_ratios) = (Qwen3Parser::new(), [0.0; 2]);
    print_header("ns a chunk", &["peer", "stream", "turn"], &LINE_NAMES[..2]);
    for kind in TEXT_KINDS {
        for (reasoning, suffix) in
            [(ReasoningBlock::Omitted, ""), (ReasoningBlock::Included, " + reasoning")]
        {
            let replies = common::generate_replies(kind, reasoning);
            let chunk_count: usize = replies.iter().map(Vec::len).sum();
            let medians = measure_medians(
                setup,
                61,
                [
                    &mut |_| run_peer(&mut parser, &replies),
                    &mut |guard| common::run_streams(guard, &replies),
                    &mut |guard| common::run_turns(guard, &replies),
                ],
            );
            let times @ [peer, stream, turn] = medians.map(|median| median / chunk_count as f64);
            let ratios = [stream / peer, turn / peer];
            record_row(&format!("{kind}{suffix}"), &times, ratios, &mut max_ratios);
        }
    }
    max_ratios
}

/// Returns the highest ratios of the view's time to a parse, and of `view_json`'s to a parse and a print.
fn compare_views(setup: &Setup) -> [f64; 2] {
    let mut max_ratios = [0.0; 2];
    print_header(
        "µs for 200 messages",
        &["parse", "view", "roundtrip", "view_json"],
        &LINE_NAMES[2..],
    );
    for kind in TEXT_KINDS {
        let history = common::generate_history(kind, 200);
        let request = json!({"model": "model", "messages": history, "stream": true}).to_string();
        let parse_request = || serde_json::from_str::<Value>(&request).unwrap();
        let mut run_parse = |_: &Guard| drop(black_box(parse_request()));
        let mut run_view =
            |guard: &Guard| drop(black_box(guard.view(&history, &ViewOptions::default()).unwrap()));
        let mut run_roundtrip =
            |_: &Guard| drop(black_box(serde_json::to_string(&parse_request()).unwrap()));
        let mut run_view_json =
            |guard: &Guard| drop(black_box(guard.view_json(&request, None).unwrap()));
        let [parse, view] = measure_medians(setup, 301, [&mut run_parse, &mut run_view]);
        let [roundtrip, view_json] =
            measure_medians(setup, 301, [&mut run_roundtrip, &mut run_view_json]);
        let times = [parse, view, roundtrip, view_json].map(|median| median / 1e3);
        record_row(kind, &times, [view / parse, view_json / roundtrip], &mut max_ratios);
    }
    max_ratios
}
