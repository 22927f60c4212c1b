//! The rules that generators can target, as enums, and their mapping to [`RuleId`].
//!
//! Generators select a target by index, so the order of the variants determines which case a byte
//! sequence produces. It is the order of [`RuleId::iter_all`].

use strum::{IntoStaticStr, VariantArray};

use crate::spec::rule::RuleId;

/// A rule about labels, comments, chains or protected text. It applies to turns and to views.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub enum TextRule {
    #[strum(serialize = "label.marker")]
    LabelMarker,
    #[strum(serialize = "label.variants")]
    LabelVariants,
    #[strum(serialize = "label.description")]
    LabelDescription,
    #[strum(serialize = "label.mention")]
    LabelMention,
    #[strum(serialize = "label.weak")]
    LabelWeak,
    #[strum(serialize = "label.decoration")]
    LabelDecoration,
    #[strum(serialize = "comment.extent")]
    CommentExtent,
    #[strum(serialize = "comment.sentence-end")]
    CommentSentenceEnd,
    #[strum(serialize = "comment.complete")]
    CommentComplete,
    #[strum(serialize = "chain.pair")]
    ChainPair,
    #[strum(serialize = "chain.third")]
    ChainThird,
    #[strum(serialize = "chain.same-name")]
    ChainSameName,
    #[strum(serialize = "protected.quotation")]
    ProtectedQuotation,
    #[strum(serialize = "protected.code")]
    ProtectedCode,
    #[strum(serialize = "protected.block-quote")]
    ProtectedBlockQuote,
    #[strum(serialize = "protected.false-opener")]
    ProtectedFalseOpener,
    #[strum(serialize = "protected.unclosed")]
    ProtectedUnclosed,
}

/// A `view.*` rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(prefix = "view.", serialize_all = "kebab-case")]
pub enum ViewRule {
    Passthrough,
    Cut,
    Unlabel,
    Run,
    Empty,
    Source,
    Report,
    Markup,
}

/// A `turn.*` rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(prefix = "turn.", serialize_all = "kebab-case")]
pub enum TurnRule {
    Markup,
    Reasoning,
    Wrapper,
    Token,
    Dialects,
    TagAsText,
    Hold,
    Tool,
    Retry,
    Ending,
    Status,
}

/// A `quote.*` rule that a pair tests. `quote.allowance` is [`TurnTarget::QuoteAllowance`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(prefix = "quote.", serialize_all = "kebab-case")]
pub enum QuoteRule {
    Index,
    Asker,
    Wording,
    Scope,
    Expiry,
}

/// A `context.*` rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(prefix = "context.", serialize_all = "kebab-case")]
pub enum ContextRule {
    Budget,
    Checkpoint,
    Summary,
    Images,
    Switched,
}

/// A `loop.*` or `replay.*` rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq, IntoStaticStr, VariantArray)]
pub enum RepetitionRule {
    #[strum(serialize = "loop.definition")]
    LoopDefinition,
    #[strum(serialize = "loop.exempt")]
    LoopExempt,
    #[strum(serialize = "loop.requested")]
    LoopRequested,
    #[strum(serialize = "loop.turn")]
    LoopTurn,
    #[strum(serialize = "loop.view")]
    LoopView,
    #[strum(serialize = "replay.sentence")]
    ReplaySentence,
    #[strum(serialize = "replay.turn")]
    ReplayTurn,
    #[strum(serialize = "replay.view")]
    ReplayView,
}

/// The rule that a generated turn tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TurnTarget {
    Text(TextRule),
    Turn(TurnRule),
    QuoteAllowance,
}

/// The rule that a generated view request tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViewTarget {
    Text(TextRule),
    View(ViewRule),
    Context(ContextRule),
}

impl TurnTarget {
    pub fn list_targets() -> Vec<Self> {
        let text_rules = TextRule::VARIANTS.iter().copied().map(Self::Text);
        let turn_rules = TurnRule::VARIANTS.iter().copied().map(Self::Turn);
        text_rules.chain(turn_rules).chain([Self::QuoteAllowance]).collect()
    }

    pub fn to_rule_id(self) -> RuleId {
        match self {
            Self::Text(rule) => RuleId(rule.into()),
            Self::Turn(rule) => RuleId(rule.into()),
            Self::QuoteAllowance => RuleId("quote.allowance"),
        }
    }
}

impl ViewTarget {
    pub fn list_targets() -> Vec<Self> {
        let text_rules = TextRule::VARIANTS.iter().copied().map(Self::Text);
        let view_rules = ViewRule::VARIANTS.iter().copied().map(Self::View);
        let context_rules = ContextRule::VARIANTS.iter().copied().map(Self::Context);
        text_rules.chain(view_rules).chain(context_rules).collect()
    }

    pub fn to_rule_id(self) -> RuleId {
        match self {
            Self::Text(rule) => RuleId(rule.into()),
            Self::View(rule) => RuleId(rule.into()),
            Self::Context(rule) => RuleId(rule.into()),
        }
    }
}

impl QuoteRule {
    pub fn to_rule_id(self) -> RuleId {
        RuleId(self.into())
    }
}

impl RepetitionRule {
    pub fn to_rule_id(self) -> RuleId {
        RuleId(self.into())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn maps_targets_to_exactly_the_guard_rules() {
        let turn_rules = TurnTarget::list_targets().into_iter().map(TurnTarget::to_rule_id);
        let view_rules = ViewTarget::list_targets().into_iter().map(ViewTarget::to_rule_id);
        let quote_rules = QuoteRule::VARIANTS.iter().map(|rule| rule.to_rule_id());
        let repetition_rules = RepetitionRule::VARIANTS.iter().map(|rule| rule.to_rule_id());
        let targeted_rules: HashSet<_> =
            turn_rules.chain(view_rules).chain(quote_rules).chain(repetition_rules).collect();
        // The rule of a pattern case follows from the oracle's result.
        let guard_rules = RuleId::iter_all()
            .filter(|rule| !matches!(rule.get_area(), "pattern" | "audit" | "law" | "review"));
        assert_eq!(targeted_rules, guard_rules.collect());
    }
}
