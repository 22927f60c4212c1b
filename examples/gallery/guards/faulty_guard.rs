//! A [`Subject`] that replaces the reference guard's `turn`, its `view`, or both.

use echoguard::spec::{Hello, NoReply, Subject, TurnRequest, ViewRequest};

use super::reference::{
    REFERENCE_GUARD, TurnResult, ViewResult, run_luna_turn, run_luna_view, run_turn, run_view,
};

#[derive(Clone, Copy)]
pub struct FaultyGuard {
    pub name: &'static str,
    /// The rule or law that the guard must fail.
    pub expected_rule: &'static str,
    pub handle_turn: fn(&TurnRequest) -> TurnResult,
    pub handle_view: fn(&ViewRequest) -> ViewResult,
}

impl FaultyGuard {
    /// Whether the guard has the profile `examples/profiles/luna.json` instead of the default one.
    pub fn uses_luna_profile(&self) -> bool {
        ["pattern.", "loop.", "replay."].iter().any(|area| self.expected_rule.starts_with(area))
    }
}

/// Defines a guard with a faulty `turn` and the reference guard's `view`.
pub const fn define_turn_fault(
    name: &'static str,
    expected_rule: &'static str,
    handle_turn: fn(&TurnRequest) -> TurnResult,
) -> FaultyGuard {
    FaultyGuard { name, expected_rule, handle_turn, handle_view: run_view }
}

/// Defines a guard with a faulty `view` and the reference guard's `turn`.
pub const fn define_view_fault(
    name: &'static str,
    expected_rule: &'static str,
    handle_view: fn(&ViewRequest) -> ViewResult,
) -> FaultyGuard {
    FaultyGuard { name, expected_rule, handle_turn: run_turn, handle_view }
}

/// Defines a guard with a faulty `turn` and the correct `view` for `luna.json`.
pub const fn define_luna_turn_fault(
    name: &'static str,
    expected_rule: &'static str,
    handle_turn: fn(&TurnRequest) -> TurnResult,
) -> FaultyGuard {
    FaultyGuard { name, expected_rule, handle_turn, handle_view: run_luna_view }
}

/// Defines a guard with a faulty `view` and the correct `turn` for `luna.json`.
pub const fn define_luna_view_fault(
    name: &'static str,
    expected_rule: &'static str,
    handle_view: fn(&ViewRequest) -> ViewResult,
) -> FaultyGuard {
    FaultyGuard { name, expected_rule, handle_turn: run_luna_turn, handle_view }
}

impl Subject for FaultyGuard {
    fn hello(&mut self) -> Result<Hello, NoReply> {
        Ok(Hello { name: self.name.to_owned(), ..(&*REFERENCE_GUARD).hello()? })
    }

    fn turn(&mut self, request: &TurnRequest) -> TurnResult {
        (self.handle_turn)(request)
    }

    fn view(&mut self, request: &ViewRequest) -> ViewResult {
        (self.handle_view)(request)
    }
}
