//! The ids of the rules and laws, which `docs/rules.md` specifies.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

/// Every rule id, separated by whitespace, in the order of the manual.
const RULE_NAMES: &str = "
    label.marker label.variants label.description label.mention label.weak label.decoration
    comment.extent comment.sentence-end comment.complete
    chain.pair chain.third chain.same-name
    protected.quotation protected.code protected.block-quote protected.false-opener protected.unclosed
    view.passthrough view.cut view.unlabel view.run view.empty view.source view.report view.markup
    turn.markup turn.reasoning turn.wrapper turn.token turn.dialects turn.tag-as-text
    turn.hold turn.tool turn.retry turn.ending turn.status
    pattern.order pattern.remove pattern.stop pattern.code pattern.hold pattern.view
    loop.definition loop.exempt loop.requested loop.turn loop.view
    replay.sentence replay.turn replay.view
    quote.index quote.asker quote.wording quote.scope quote.allowance quote.expiry
    context.budget context.checkpoint context.summary context.images context.switched
    audit.chain audit.label audit.leaked-markup audit.growth audit.replay audit.unknown-prefix
    audit.undeliverable-send audit.claim-without-receipt audit.duplicate-delivery audit.switch-without-probe
    audit.compiler-output audit.separator-echo audit.silent-drop audit.prefix-changed
    audit.loop audit.recurring-marker audit.recurring-sentence
    law.split law.delete-only law.prompt law.bounded law.shown-is-saved law.silent-after-abort
    law.untouched law.clean law.stable law.valid law.scoped law.no-growth
    law.rounds law.checkpoint law.images law.first-turn law.answers
    review";

/// The id of a rule, of a law, or `review` for a review finding that matches no rule.
/// Ids are ordered alphabetically.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RuleId(pub(super) &'static str);

impl RuleId {
    /// Iterates over all ids, in the order of the manual.
    pub fn iter_all() -> impl Iterator<Item = Self> {
        RULE_NAMES.split_ascii_whitespace().map(Self)
    }

    /// Returns the id as a string, such as `chain.pair`.
    pub fn get_name(self) -> &'static str {
        self.0
    }

    /// Returns the part of the id before the dot, such as `chain`.
    pub fn get_area(self) -> &'static str {
        self.0.split('.').next().unwrap_or(self.0)
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// The error of parsing a string that is not a [`RuleId`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "unknown rule {name:?}; `echoguard check --verbose` lists the rules, and `review` is valid for any case"
)]
pub struct UnknownRuleError {
    /// The string that was parsed.
    pub name: String,
}

impl FromStr for RuleId {
    type Err = UnknownRuleError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let rule = Self::iter_all().find(|rule| rule.0.eq_ignore_ascii_case(name));
        rule.ok_or_else(|| UnknownRuleError { name: name.to_owned() })
    }
}

impl<'de> Deserialize<'de> for RuleId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for RuleId {
    fn schema_name() -> Cow<'static, str> {
        "Rule".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "enum": Self::iter_all().collect::<Vec<_>>() })
    }
}
