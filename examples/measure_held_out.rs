//! Prints the held-out figures of `docs/figures.md`. It is no test and prints no row, because a
//! failure would invite tuning on these sets.
//!
//!     cargo run --example measure_held_out

#[path = "../tests/common/evaluation.rs"]
mod evaluation;

use self::evaluation::{measure_grants, measure_tags};

fn main() {
    measure_grants(include_str!("../tests/data/requests-held-out.jsonl"));
    measure_tags("leaks", include_str!("../tests/data/leaks-held-out.jsonl"));
    measure_tags("mentions", include_str!("../tests/data/mentions-held-out.jsonl"));
}
