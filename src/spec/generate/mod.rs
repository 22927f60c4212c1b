//! Case generators. Each is a pure function from bytes to a case, so proptest, the fuzzers and
//! `check` share them, and shrinking the bytes shrinks the case.
//!
//! To generate cases for a new rule, add a variant in `target.rs`; the compiler then reports each
//! `match` that needs an arm. Adding, removing or reordering a draw from the `TextGenerator`
//! changes the case that existing bytes and seeds produce.

mod context;
mod fuzzer_input;
mod grid;
mod history;
mod label_format;
mod literal;
mod paragraph;
mod patterns;
mod profile;
mod quote;
mod quote_grid;
mod random;
mod recipe;
mod regex_text;
mod repetition;
mod reply_builder;
mod samples;
mod tags;
mod target;
mod text_generator;
mod turn;

pub use fuzzer_input::{build_fuzzer_dictionary, generate_seeded_bytes};
pub use grid::is_grid_case;
pub use quote_grid::iter_quote_grid;
pub use recipe::CaseKind;
