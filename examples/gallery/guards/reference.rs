//! The calls to the reference guard that the faulty guards are built from.

use std::sync::LazyLock;

use echoguard::spec::{NoReply, Subject, TurnReply, TurnRequest, ViewReply, ViewRequest};
use echoguard::{Guard, Profile};
use serde_json::Value;

pub type TurnResult = Result<TurnReply, NoReply>;
pub type ViewResult = Result<ViewReply, NoReply>;

pub static REFERENCE_GUARD: LazyLock<Guard> = LazyLock::new(Guard::default);

/// The reference guard with patterns, `loops` and `replays`.
pub static LUNA_GUARD: LazyLock<Guard> = LazyLock::new(|| build_luna_guard(|_| ()));

/// Builds a reference guard from `examples/profiles/luna.json`, after `modify` has edited it.
pub fn build_luna_guard(modify: fn(&mut Value)) -> Guard {
    let mut profile = serde_json::from_str(include_str!("../../profiles/luna.json"))
        .expect("`luna.json` must be JSON");
    modify(&mut profile);
    Guard::new(
        Profile::from_json(&profile.to_string()).expect("`modify` must keep the profile valid"),
    )
}

/// Runs `request` through [`LUNA_GUARD`].
pub fn run_luna_turn(request: &TurnRequest) -> TurnResult {
    Subject::turn(&mut &*LUNA_GUARD, request)
}

/// Runs `request` through [`LUNA_GUARD`].
pub fn run_luna_view(request: &ViewRequest) -> ViewResult {
    Subject::view(&mut &*LUNA_GUARD, request)
}

/// Runs `request` through the unmodified reference guard.
pub fn run_turn(request: &TurnRequest) -> TurnResult {
    Subject::turn(&mut &*REFERENCE_GUARD, request)
}

/// Runs `request` through the unmodified reference guard.
pub fn run_view(request: &ViewRequest) -> ViewResult {
    Subject::view(&mut &*REFERENCE_GUARD, request)
}

/// Builds a reference guard whose profile has the JSON members `profile_fields`.
pub fn build_guard(profile_fields: &str) -> Guard {
    let json = format!(r#"{{"format": 1, "name": "faulty", {profile_fields}}}"#);
    Guard::new(Profile::from_json(&json).expect("`profile_fields` must form a valid profile"))
}
