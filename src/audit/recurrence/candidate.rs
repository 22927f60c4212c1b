//! The evidence for one segment key, and the selection of the keys that recur.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::pattern::{Sample, build_regex};
use super::segment::{Scope, SegmentKind};
use crate::audit::digest::compute_hash;
use crate::audit::finding::{Finding, Rule, TrackedFinding};
use crate::guard::PatternAction;
use crate::wire::Timestamp;

/// The number of distinct replies that it takes to recur.
pub const MIN_REPLY_COUNT: usize = 3;
const MAX_SAMPLE_COUNT: usize = 24;
/// For [`Scope::Share`], at least one in this many replies since the first copy must have one.
const MAX_REPLIES_PER_COPY: usize = 5;
/// A key is rejected unless it has this many removable copies for each that is part of an answer.
const MIN_COPIES_PER_ANSWER: usize = 4;

/// The position of a reply in the input.
#[derive(Debug, Clone, Copy)]
pub struct ReplyLocation {
    pub file_index: usize,
    pub request_index: usize,
    pub message_index: usize,
    pub is_response: bool,
    pub timestamp: Option<Timestamp>,
}

/// A marker or sentence that recurs.
#[derive(Debug)]
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the command writes a profile"))]
pub struct Recurrence {
    pub rule: Rule,
    pub regex: String,
    pub action: PatternAction,
    pub example: String,
    pub reply_count: usize,
    pub file_count: usize,
    pub first: ReplyLocation,
    pub last: ReplyLocation,
}

impl Recurrence {
    /// Returns the finding, which is in the first reply with a copy.
    pub fn to_finding(&self, includes_excerpt: bool) -> TrackedFinding {
        let finding = Finding {
            request_index: self.first.request_index,
            message_index: self.first.message_index,
            rule: self.rule,
            severity: self.rule.get_severity(),
            reply_count: Some(self.reply_count),
            is_new: true,
            excerpt: includes_excerpt.then(|| self.example.clone()),
        };
        TrackedFinding {
            timestamp: self.first.timestamp,
            finding,
            choice_index: self.first.is_response.then_some(0),
        }
    }
}

pub struct Candidate {
    pub kind: SegmentKind,
    /// For each [`Scope`], the number of replies whose copy has that scope or a wider one.
    pub scope_counts: [usize; 3],
    pub reply_count: usize,
    /// The number of replies in which the segment is part of the answer.
    pub answer_count: usize,
    pub file_count: usize,
    pub recurs_in_conversation: bool,
    pub first: ReplyLocation,
    pub last: ReplyLocation,
    /// The number of replies in the input before the first copy.
    pub first_ordinal: usize,
    pub samples: Vec<Sample>,
}

impl Candidate {
    /// Returns the index at which to store the next sample, if it is to be kept. Reservoir sampling
    /// lets late values widen the regex; the first sample stays as the example.
    pub fn choose_sample_index(&self) -> Option<usize> {
        if self.samples.len() < MAX_SAMPLE_COUNT {
            return Some(self.samples.len());
        }
        let index = compute_hash(self.reply_count) as usize % self.reply_count.max(1);
        (1..MAX_SAMPLE_COUNT).contains(&index).then_some(index)
    }

    pub fn estimate_bytes(&self) -> usize {
        let get_heap_bytes = |sample: &Sample| {
            let rules = [&sample.rule_before, &sample.rule_after].into_iter().flatten();
            64 + sample.text.len()
                + 8 * sample.overlapping_keys.len()
                + rules.map(|rule| rule.len()).sum::<usize>()
        };
        2 * size_of::<Self>()
            + self.samples.capacity() * size_of::<Sample>()
            + self.samples.iter().map(get_heap_bytes).sum::<usize>()
    }

    fn is_recurring(&self, total_reply_count: usize) -> bool {
        let share_count = self.scope_counts[Scope::Share as usize];
        let is_large_share = share_count >= MIN_REPLY_COUNT
            && share_count * MAX_REPLIES_PER_COPY >= total_reply_count - self.first_ordinal;
        let is_distinctive = self.scope_counts[Scope::Input as usize] >= MIN_REPLY_COUNT;
        self.answer_count * MIN_COPIES_PER_ANSWER < self.reply_count
            && (self.recurs_in_conversation || is_large_share || is_distinctive)
    }

    /// Estimates the number of copies that no pattern for one of `keys` removes.
    fn count_unexplained(&self, keys: &HashSet<u64>) -> usize {
        let is_unexplained =
            |sample: &&Sample| !sample.overlapping_keys.iter().any(|key| keys.contains(key));
        self.reply_count * self.samples.iter().filter(is_unexplained).count()
            / self.samples.len().max(1)
    }
}

/// Returns the candidates that recur, without those that another one explains. Markers come first.
pub fn select_recurrences(
    candidates: HashMap<u64, Candidate>,
    total_reply_count: usize,
) -> Vec<Recurrence> {
    let mut candidates: Vec<_> = candidates
        .into_iter()
        .filter(|(_, candidate)| candidate.is_recurring(total_reply_count))
        .collect();
    candidates.sort_by_key(|(key, candidate)| {
        let length = candidate.samples.first().map(|sample| sample.text.len());
        (candidate.kind, Reverse(candidate.reply_count), Reverse(length), *key)
    });
    let (mut selected_keys, mut regexes) = (HashSet::default(), HashSet::default());
    let mut recurrences = Vec::new();
    for (key, candidate) in candidates {
        let Candidate { kind, reply_count, file_count, first, last, .. } = candidate;
        if candidate.count_unexplained(&selected_keys) >= MIN_REPLY_COUNT
            && let Some(regex) = build_regex(kind, &candidate.samples)
            && regexes.insert(regex.clone())
        {
            selected_keys.insert(key);
            recurrences.push(Recurrence {
                rule: if kind.is_sentence() {
                    Rule::RecurringSentence
                } else {
                    Rule::RecurringMarker
                },
                regex,
                action: if kind == SegmentKind::UserTurn {
                    PatternAction::Stop
                } else {
                    PatternAction::Remove
                },
                example: candidate.samples[0].text.to_string(),
                reply_count,
                file_count,
                first,
                last,
            });
        }
    }
    recurrences
}
