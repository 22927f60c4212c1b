//! Throughput of the stream and the turn, and of the view at three history sizes.

mod common;

use common::TEXT_KINDS;
use divan::Bencher;
use divan::counter::ItemsCount;
use echoguard::{Guard, ViewOptions};

fn main() {
    divan::main();
}

fn measure_chunks(bencher: Bencher, kind: &str, run_replies: fn(&Guard, &[Vec<&str>])) {
    let guard = Guard::default();
    let replies = common::generate_replies(kind, common::ReasoningBlock::Omitted);
    let chunk_count: usize = replies.iter().map(Vec::len).sum();
    bencher.counter(ItemsCount::new(chunk_count)).bench(|| run_replies(&guard, &replies));
}

#[divan::bench(name = "stream", args = TEXT_KINDS)]
fn measure_stream(bencher: Bencher, kind: &str) {
    measure_chunks(bencher, kind, common::run_streams);
}

#[divan::bench(name = "turn", args = TEXT_KINDS)]
fn measure_turn(bencher: Bencher, kind: &str) {
    measure_chunks(bencher, kind, common::run_turns);
}

#[divan::bench(name = "view", args = TEXT_KINDS, consts = [20, 200, 2_000])]
fn measure_view<const MESSAGE_COUNT: usize>(bencher: Bencher, kind: &str) {
    let guard = Guard::default();
    let history = common::generate_history(kind, MESSAGE_COUNT);
    bencher
        .counter(ItemsCount::new(MESSAGE_COUNT))
        .bench(|| guard.view(&history, &ViewOptions::default()));
}
