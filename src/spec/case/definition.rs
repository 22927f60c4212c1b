//! [`Case`]: an input, its assertions and its metadata.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::expect::Expect;
use super::input::{AuditInput, Conversation, Input, Pair};
use super::profile::CaseProfile;
use crate::guard::{Ending, Profile};
use crate::spec::chunking::MAX_EXHAUSTIVE_LENGTH;
use crate::spec::protocol::{Event, TurnRequest, ViewRequest};
use crate::spec::rule::RuleId;

/// The conformance level that a case belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Behaviour that the guards in the original incident were meant to implement.
    #[serde(alias = "Core", alias = "CORE")]
    Core,
    /// A stricter rule that extends the core level.
    #[serde(alias = "Hardened", alias = "HARDENED")]
    Hardened,
    /// Behaviour of the reference guard that the contract leaves unspecified; checked only on request.
    #[serde(alias = "Reference", alias = "REFERENCE")]
    Reference,
}

/// One input and its expected result. Exactly one of the input fields must be set.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// A stable identifier that is unique in the corpus.
    #[schemars(pattern(r"^[A-Za-z0-9][A-Za-z0-9._/-]*$"))]
    pub id: String,
    /// The rule or law that the case tests.
    pub rule: RuleId,
    /// The conformance level.
    pub level: Level,
    /// Whether this is a negative case, whose input must not trigger the rule.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub near_miss: bool,
    /// Why the case exists, in one sentence.
    pub why: String,
    /// The profile that the case was written for: its name, or the profile itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<CaseProfile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<TurnRequest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    view: Option<ViewRequest>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pair: Option<Pair>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chat: Option<Conversation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audit: Option<AuditInput>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<Vec<u8>>,
    /// The assertions on the result.
    pub expect: Expect,
}

impl Case {
    /// Creates a case at level `hardened`, with an empty `id` and `why`.
    pub fn new(rule: RuleId, input: Input, expect: Expect) -> Self {
        let mut case = Self {
            id: String::new(),
            rule,
            level: Level::Hardened,
            near_miss: false,
            why: String::new(),
            profile: None,
            turn: None,
            view: None,
            pair: None,
            chat: None,
            audit: None,
            bytes: None,
            expect,
        };
        match input {
            Input::Turn(turn) => case.turn = Some(turn),
            Input::View(view) => case.view = Some(view),
            Input::Pair(pair) => case.pair = Some(pair),
            Input::Chat(chat) => case.chat = Some(chat),
            Input::Audit(audit) => case.audit = Some(audit),
            Input::Bytes(bytes) => case.bytes = Some(bytes),
        }
        case
    }

    /// Creates a case that asserts only the laws.
    pub(in crate::spec) fn from_law_input(input: Input) -> Self {
        Self::new(RuleId("law.answers"), input, Expect::require_only_laws())
    }

    /// Returns the profile that the case defines, if it defines a valid one.
    pub fn parse_profile(&self) -> Option<Profile> {
        self.profile.as_ref()?.parse_definition()?.ok()
    }

    /// Iterates over the input fields that are set. A valid case has exactly one.
    pub(super) fn iter_inputs(&self) -> impl Iterator<Item = Input> {
        let Self { turn, view, pair, chat, audit, bytes, .. } = self;
        let inputs = [
            turn.clone().map(Input::Turn),
            view.clone().map(Input::View),
            pair.clone().map(Input::Pair),
            chat.clone().map(Input::Chat),
            audit.clone().map(Input::Audit),
            bytes.clone().map(Input::Bytes),
        ];
        inputs.into_iter().flatten()
    }

    /// Returns a copy of the input.
    pub fn to_input(&self) -> Input {
        self.iter_inputs().next().unwrap_or(Input::Bytes(Vec::new()))
    }

    /// Lists the text of each round of a turn, with the character positions at which the assertions
    /// can tell held text from released text.
    pub(in crate::spec) fn list_observed_positions(&self) -> Vec<(String, Vec<usize>)> {
        let Some(turn) = self.turn.as_ref().filter(|_| self.expect != Expect::require_only_laws())
        else {
            return Vec::new();
        };
        let mut rounds = Vec::new();
        let (mut text, mut positions, mut length) = (String::new(), Vec::new(), 0);
        for event in turn.events.iter().map(Some).chain([None]) {
            if let Some(chunk) = event.and_then(Event::text) {
                text.push_str(chunk);
                length += chunk.chars().count();
                positions.extend(self.expect.released.is_some().then_some(length));
                continue;
            }
            let is_aborted = matches!(turn.end, Ending::Cancel | Ending::Error);
            let discards_held_text = event.map_or(is_aborted, |event| *event == Event::RETRY);
            positions.extend(discards_held_text.then_some(length));
            rounds.push((std::mem::take(&mut text), std::mem::take(&mut positions)));
            length = 0;
        }
        rounds
    }

    /// Whether the case is a turn that is too long to be split at every position.
    pub(in crate::spec) fn has_sampled_splits(&self) -> bool {
        self.turn
            .as_ref()
            .is_some_and(|turn| turn.join_chunks().chars().count() > MAX_EXHAUSTIVE_LENGTH)
    }

    /// Whether the case tests echoguard's audit and file readers rather than a guard.
    pub fn is_for_tools(&self) -> bool {
        self.audit.is_some() || self.bytes.is_some()
    }
}
