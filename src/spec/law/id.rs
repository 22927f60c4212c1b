//! The ids of the laws. `docs/rules.md` and `docs/context.md` state each law.

use crate::spec::rule::RuleId;

pub const SPLIT: RuleId = RuleId("law.split");
pub const DELETE_ONLY: RuleId = RuleId("law.delete-only");
pub const PROMPT: RuleId = RuleId("law.prompt");
pub const BOUNDED: RuleId = RuleId("law.bounded");
pub const SHOWN_IS_SAVED: RuleId = RuleId("law.shown-is-saved");
pub const SILENT_AFTER_ABORT: RuleId = RuleId("law.silent-after-abort");
pub const UNTOUCHED: RuleId = RuleId("law.untouched");
pub const CLEAN: RuleId = RuleId("law.clean");
pub const STABLE: RuleId = RuleId("law.stable");
pub const VALID: RuleId = RuleId("law.valid");
pub const SCOPED: RuleId = RuleId("law.scoped");
pub const NO_GROWTH: RuleId = RuleId("law.no-growth");
pub const ROUNDS: RuleId = RuleId("law.rounds");
pub const CHECKPOINT: RuleId = RuleId("law.checkpoint");
pub const IMAGES: RuleId = RuleId("law.images");
pub const FIRST_TURN: RuleId = RuleId("law.first-turn");
/// A guard sends a well-formed reply to every valid request before the timeout.
pub const ANSWERS: RuleId = RuleId("law.answers");
