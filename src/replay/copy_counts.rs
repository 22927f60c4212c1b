//! Counts the pattern matches, loops and dropped sentences of one choice.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::guard::{Finding, Rule};
use crate::spec::Reported;

/// The pattern matches, loops and dropped sentences of one choice.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CopyCounts {
    /// The number of matches by pattern name. A pattern without a match has no entry.
    #[serde(rename = "patterns")]
    pub match_counts: BTreeMap<String, usize>,
    /// The number of loops, whether shown or cut.
    #[serde(rename = "loops")]
    pub loop_count: usize,
    /// The number of sentences that the profile's `replays` setting dropped.
    #[serde(rename = "dropped_sentences")]
    pub dropped_sentence_count: usize,
}

impl CopyCounts {
    /// Counts the `findings` of a turn. An occurrence that is split into several spans counts once.
    pub(super) fn from_findings(findings: &[Finding]) -> Self {
        let first_spans = findings.iter().filter(|finding| !finding.is_continuation);
        Self::from_reported(&first_spans.cloned().map(Reported::from).collect::<Vec<_>>())
    }

    /// Counts those `findings` of a protocol reply that have the reference guard's rule names.
    pub(super) fn from_reported(findings: &[Reported]) -> Self {
        let mut counts = Self::default();
        for finding in findings {
            let has_rule = |rule: Rule| finding.rule == rule.to_string();
            if let Some(name) = finding.name.as_ref().filter(|_| has_rule(Rule::Pattern)) {
                *counts.match_counts.entry(name.clone()).or_default() += 1;
            }
            counts.loop_count += usize::from(has_rule(Rule::Loop));
            counts.dropped_sentence_count += usize::from(has_rule(Rule::ReplayedSentence));
        }
        counts
    }

    /// Whether all counts are 0.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
