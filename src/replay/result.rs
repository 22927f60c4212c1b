//! The result of replaying one choice. The provider's and the guard's outcomes are separate fields.

use serde::Serialize;

use super::copy_counts::CopyCounts;
use crate::guard::{Finding, Rule, Status};
use crate::spec::Reported;
use crate::wire::{Execution, Failure};

/// The result of replaying one choice through a guard. `F` is [`Reported`] for a guard that names
/// its own rules.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ReplayResult<F = Finding> {
    /// The provider's index of the choice.
    #[serde(rename = "choice")]
    pub choice_index: u64,
    /// The answer text before the guard.
    #[serde(rename = "raw")]
    pub raw_text: String,
    /// The text that the guard released to the user.
    #[serde(rename = "shown")]
    pub shown_text: String,
    /// How the provider ended the choice.
    pub execution: Execution,
    /// How the guard's turn ended.
    pub status: Status,
    /// The guard's findings, with character spans in `raw_text`.
    pub findings: Vec<F>,
    /// The number of labels in `raw_text`.
    #[serde(rename = "labels")]
    pub label_count: usize,
    /// Whether `raw_text` contains a chain.
    #[serde(rename = "chain")]
    pub has_chain: bool,
    /// The number of sentences in `raw_text` that occur verbatim in an earlier reply, or `None` if
    /// the request is unknown.
    #[serde(rename = "replayed")]
    pub replayed_sentence_count: Option<usize>,
    /// Whether that number reaches the profile's `repeats` threshold and no quote was granted.
    #[serde(rename = "replay")]
    pub is_replay: bool,
    /// The pattern matches, loops and dropped sentences among `findings`.
    #[serde(flatten)]
    pub copy_counts: CopyCounts,
    /// The provider's error, if the choice failed.
    pub error: Option<Failure>,
    /// Anomalies that the response parser detected, and checks that could not be made.
    pub notes: Vec<&'static str>,
}

/// The category under which reports count a choice. Variants are in report order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumCount, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Category {
    /// Completed, with nothing to report.
    Clean,
    /// Completed, and the guard set the status `cut`.
    Cut,
    /// Completed and not cut, but with a finding, a replay or a note.
    Reported,
    /// Truncated by the provider, regardless of the text.
    Truncated,
    /// Failed at the provider, regardless of the text.
    Failed,
}

impl From<ReplayResult> for ReplayResult<Reported> {
    fn from(result: ReplayResult) -> Self {
        Self {
            choice_index: result.choice_index,
            raw_text: result.raw_text,
            shown_text: result.shown_text,
            execution: result.execution,
            status: result.status,
            findings: result.findings.into_iter().map(Reported::from).collect(),
            label_count: result.label_count,
            has_chain: result.has_chain,
            replayed_sentence_count: result.replayed_sentence_count,
            is_replay: result.is_replay,
            copy_counts: result.copy_counts,
            error: result.error,
            notes: result.notes,
        }
    }
}

impl<F: Clone + Into<Reported>> ReplayResult<F> {
    /// Returns the category. `execution` takes precedence, so a partial reply is never clean.
    pub fn get_category(&self) -> Category {
        match self.execution {
            Execution::Failed => Category::Failed,
            Execution::Truncated => Category::Truncated,
            Execution::Completed if self.status == Status::Cut => Category::Cut,
            Execution::Completed if self.format_diagnostics().is_empty() => Category::Clean,
            Execution::Completed => Category::Reported,
        }
    }

    /// Formats the error, findings, replay and notes, one string each and without chat text.
    pub fn format_diagnostics(&self) -> Vec<String> {
        let mut diagnostics: Vec<_> = self.error.iter().map(Failure::to_string).collect();
        // A closed reasoning block is normal output of a reasoning model.
        let findings = self.findings.iter().cloned().map(Into::<Reported>::into);
        let findings = findings.filter(|finding| finding.rule != Rule::Reasoning.to_string());
        diagnostics.extend(findings.map(|finding| format_finding(&finding)));
        if let Some(count) = self.replayed_sentence_count.filter(|_| self.is_replay) {
            diagnostics.push(format!("{count} sentences replayed from the history"));
        }
        diagnostics.extend(self.notes.iter().map(|&note| note.to_owned()));
        diagnostics
    }
}

/// Formats the rule of `finding`, its pattern's name if it has one, and its span unless that is empty.
pub fn format_finding(finding: &(impl Clone + Into<Reported>)) -> String {
    let finding: Reported = finding.clone().into();
    let name = finding.name.as_ref().map(|name| format!(" {name:?}")).unwrap_or_default();
    match finding.span {
        Some([start, end]) if start < end => format!("{}{name} at {start}..{end}", finding.rule),
        _ => format!("{}{name}", finding.rule),
    }
}
