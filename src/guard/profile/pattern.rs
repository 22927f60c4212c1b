//! A profile's patterns. They are compiled when it is parsed, so that an invalid regex is a profile error.

use std::fmt;

use regex_automata::nfa::thompson::{self, NFA, WhichCaptures};
use regex_syntax::hir::{Hir, HirKind, Look, Repetition};
use serde::{Deserialize, Serialize};

use super::error::ProfileError;

const MAX_PATTERN_COUNT: usize = 256;
const MAX_TOTAL_BYTES: usize = 10 << 20;

/// One of an app's own markers.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// The name in findings.
    pub name: String,
    /// In the syntax of the `regex` crate, with ASCII word boundaries.
    pub regex: String,
    /// What happens to a match.
    pub action: PatternAction,
}

/// What happens to a match.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PatternAction {
    /// The match is dropped.
    Remove,
    /// Everything from the match to the end of the round or message is dropped.
    Stop,
}

/// Patterns with an NFA for each.
#[derive(Clone)]
pub struct CompiledPatterns {
    patterns: Vec<Pattern>,
    nfas: Vec<NFA>,
}

impl CompiledPatterns {
    pub fn new(patterns: Vec<Pattern>) -> Result<Self, ProfileError> {
        if patterns.len() > MAX_PATTERN_COUNT {
            let count = patterns.len();
            let message =
                format!("`patterns` has {count} entries; the limit is {MAX_PATTERN_COUNT}");
            return Err(ProfileError::Invalid(message));
        }
        let (mut nfas, mut remaining_bytes) = (Vec::new(), MAX_TOTAL_BYTES);
        for (index, Pattern { name, regex, .. }) in patterns.iter().enumerate() {
            let nfa = if name.trim().is_empty() {
                Err("has an empty `name`".to_owned())
            } else if patterns[..index].iter().any(|other| other.name == *name) {
                Err("has the `name` of an earlier pattern".to_owned())
            } else {
                compile_regex(regex, remaining_bytes)
            };
            let nfa = nfa.map_err(|cause| {
                ProfileError::Invalid(format!("the pattern {name:?} (`patterns[{index}]`) {cause}"))
            })?;
            remaining_bytes = remaining_bytes.saturating_sub(nfa.memory_usage());
            nfas.push(nfa);
        }
        Ok(Self { patterns, nfas })
    }

    pub fn get_patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    pub fn get_nfas(&self) -> &[NFA] {
        &self.nfas
    }
}

impl PartialEq for CompiledPatterns {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

impl Eq for CompiledPatterns {}

impl fmt::Debug for CompiledPatterns {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.patterns.fmt(formatter)
    }
}

/// The error is the predicate of a sentence about the pattern.
fn compile_regex(regex: &str, max_bytes: usize) -> Result<NFA, String> {
    let hir = regex_syntax::parse(regex).map_err(|error| format!("is invalid: {error}"))?;
    match hir.properties().minimum_len() {
        Some(0) => return Err("can match the empty string".to_owned()),
        None => return Err("has a character class that matches nothing".to_owned()),
        Some(_) => {}
    }
    let config =
        thompson::Config::new().nfa_size_limit(Some(max_bytes)).which_captures(WhichCaptures::None);
    let hir = convert_word_boundaries(hir);
    thompson::Compiler::new().configure(config).build_from_hir(&hir).map_err(|_| {
        format!("is too large: all patterns may compile to {} MiB", MAX_TOTAL_BYTES >> 20)
    })
}

/// Replaces Unicode word boundaries, which a DFA cannot decide, with ASCII ones.
fn convert_word_boundaries(hir: Hir) -> Hir {
    if !hir.properties().look_set().contains_word_unicode() {
        return hir;
    }
    let convert_all = |items: Vec<Hir>| items.into_iter().map(convert_word_boundaries).collect();
    match hir.into_kind() {
        HirKind::Look(look) => Hir::look(match look {
            Look::WordUnicode => Look::WordAscii,
            Look::WordUnicodeNegate => Look::WordAsciiNegate,
            Look::WordStartUnicode => Look::WordStartAscii,
            Look::WordEndUnicode => Look::WordEndAscii,
            Look::WordStartHalfUnicode => Look::WordStartHalfAscii,
            Look::WordEndHalfUnicode => Look::WordEndHalfAscii,
            other => other,
        }),
        HirKind::Repetition(repetition) => {
            let sub = Box::new(convert_word_boundaries(*repetition.sub));
            Hir::repetition(Repetition { sub, ..repetition })
        }
        HirKind::Capture(capture) => convert_word_boundaries(*capture.sub),
        HirKind::Concat(items) => Hir::concat(convert_all(items)),
        HirKind::Alternation(items) => Hir::alternation(convert_all(items)),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) => {
            unreachable!("a leaf other than `Look` has no word boundary")
        }
    }
}
