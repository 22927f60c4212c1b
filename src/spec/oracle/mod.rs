//! Plain whole-text implementations of the pattern and repetition rules. They share no code with
//! the guard's filters or its lexer, so that one fault cannot affect both the output under test and
//! the expected output.

mod candidates;
mod code;
mod effects;
mod loops;
mod patterns;
mod replays;

pub use effects::{AllowedHold, Effects};
pub use loops::{drop_confirmed_copies, may_loop, reduce_loops};
pub use patterns::{MAX_MATCH_LENGTH, PatternOracle, PatternResult};
