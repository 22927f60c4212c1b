//! The known-failure list of `check --known`: failures that do not fail the run.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::rule::{RuleId, UnknownRuleError};
use crate::files::ParseError;

const HEADER: &str = "# echoguard known failures, format 1: a case and a rule on each line.";
/// The case id that represents all generated input.
const GENERATED_CASE_ID: &str = "generated";

/// Why a line of a known-failure list is invalid.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum KnownFailuresError {
    /// The second field is not the name of a rule or law.
    #[error(transparent)]
    UnknownRule(#[from] UnknownRuleError),
    /// The line does not have exactly two fields.
    #[error("expected a case id and a rule, as `--update-known` writes them")]
    InvalidFieldCount,
}

/// Identifies a check: one rule or law on one case. Displays as a line of a known-failure list.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct CheckId {
    /// The id of the case, or `generated` for all generated input.
    #[serde(rename = "case")]
    pub case_id: String,
    /// The rule or law.
    pub rule: RuleId,
}

impl CheckId {
    /// Creates the id that all generated cases share for `rule`.
    pub(super) fn from_generated_rule(rule: RuleId) -> Self {
        Self { case_id: GENERATED_CASE_ID.to_owned(), rule }
    }

    pub(super) fn is_generated(&self) -> bool {
        self.case_id == GENERATED_CASE_ID
    }
}

impl fmt::Display for CheckId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.case_id, self.rule)
    }
}

/// A known-failure list. It preserves the file's comments and displays as the file's text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct KnownFailures {
    entries: BTreeMap<CheckId, EntryComments>,
    /// The comment lines after the last entry.
    trailing_comments: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct EntryComments {
    /// The comment lines directly above the entry.
    leading: Vec<String>,
    /// The comment at the end of the entry's line.
    inline: Option<String>,
}

impl KnownFailures {
    /// Parses the text of a known-failure file.
    pub fn from_text(text: &str) -> Result<Self, ParseError<KnownFailuresError>> {
        let mut entries = BTreeMap::new();
        let mut pending_comments = Vec::new();
        let lines = text.lines().flat_map(|line| line.split('\r')).map(str::trim);
        for (line_number, line) in (1..).zip(lines) {
            let (entry, comment) = line.split_at(line.find('#').unwrap_or(line.len()));
            let comment = (!comment.is_empty() && comment != HEADER).then(|| comment.to_owned());
            match entry.split_whitespace().collect::<Vec<_>>()[..] {
                [] => pending_comments.extend(comment),
                [case_id, rule_name] => {
                    let rule = rule_name
                        .parse::<RuleId>()
                        .map_err(|error| ParseError::from_line(line_number, error.into()))?;
                    let leading = std::mem::take(&mut pending_comments);
                    entries.insert(
                        CheckId { case_id: case_id.to_owned(), rule },
                        EntryComments { leading, inline: comment },
                    );
                }
                _ => {
                    return Err(ParseError::from_line(
                        line_number,
                        KnownFailuresError::InvalidFieldCount,
                    ));
                }
            }
        }
        Ok(Self { entries, trailing_comments: pending_comments })
    }

    /// Whether `check_id` is listed.
    pub fn contains_entry(&self, check_id: &CheckId) -> bool {
        self.entries.contains_key(check_id)
    }

    /// Iterates over the entries, sorted by case id and then by rule name.
    pub fn iter_entries(&self) -> impl Iterator<Item = &CheckId> {
        self.entries.keys()
    }

    /// Adds `check_id`, unless it is already listed.
    pub fn insert_entry(&mut self, check_id: CheckId) {
        self.entries.entry(check_id).or_default();
    }

    /// Removes `check_id`. Its leading comments may describe later entries too, so they move to
    /// the next entry.
    pub fn remove_entry(&mut self, check_id: &CheckId) {
        let Some(removed) = self.entries.remove(check_id) else { return };
        let next_comments = match self.entries.range_mut(check_id..).next() {
            Some((_, comments)) => &mut comments.leading,
            None => &mut self.trailing_comments,
        };
        next_comments.splice(..0, removed.leading);
    }
}

impl fmt::Display for KnownFailures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{HEADER}")?;
        for (check_id, EntryComments { leading, inline }) in &self.entries {
            leading.iter().try_for_each(|comment| writeln!(f, "{comment}"))?;
            match inline {
                Some(comment) => writeln!(f, "{check_id} {comment}")?,
                None => writeln!(f, "{check_id}")?,
            }
        }
        self.trailing_comments.iter().try_for_each(|comment| writeln!(f, "{comment}"))
    }
}
