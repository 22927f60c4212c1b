//! Counts the segments of all replies, in bounded memory.

use foldhash::{HashMap, HashSet};

use super::bounded_map::BoundedMap;
use super::candidate::{Candidate, MIN_REPLY_COUNT, Recurrence, ReplyLocation, select_recurrences};
use super::pattern::Sample;
use super::segment::{Segment, SegmentKind};
use super::segmenter::find_segments;
use crate::audit::digest::{Reply, compute_hash};
use crate::audit::vocabulary::LabelNames;
use crate::guard::{self, Ending, Grant, Guard, Reasoning};
use crate::wire::Timestamp;

/// The generation sizes are just below the capacities at which a hash table doubles.
const REPLY_GENERATION_SIZE: usize = 225_000;
const COUNTER_GENERATION_SIZE: usize = 57_000;
const MAX_CANDIDATE_BYTES: usize = 16 << 20;
/// At least one in this many replies of a conversation since a marker's first copy must have one.
const MAX_REPLIES_PER_COPY: usize = 4;

/// Where a request is in the input.
#[derive(Debug, Clone, Copy, Default)]
pub struct RequestOrigin {
    pub file_index: usize,
    pub request_index: usize,
    /// The index that the first message of the request has in its history.
    pub message_offset: usize,
    pub file_timestamp: Option<Timestamp>,
}

/// The copies of one segment in one conversation.
struct Counter {
    reply_count: usize,
    /// The replies that the candidate does not include yet.
    pending_count: usize,
    /// The number of the conversation's replies before the first copy.
    first_ordinal: usize,
    first: ReplyLocation,
}

/// A reply that is new in its conversation.
struct NewReply<'a> {
    text: &'a str,
    segments: &'a [Segment],
    conversation: u64,
    ordinal: usize,
    /// False if another conversation, or a request that was not linked to this one, has it too.
    is_new_in_input: bool,
    location: ReplyLocation,
}

pub struct RecurrenceCollector {
    guard: Guard,
    names: LabelNames,
    /// How often each reply has been seen, and how many replies each conversation has.
    reply_counts: BoundedMap<u32>,
    counters: BoundedMap<Counter>,
    candidates: HashMap<u64, Candidate>,
    candidate_bytes: usize,
    total_reply_count: usize,
}

impl RecurrenceCollector {
    pub(in crate::audit) fn new(guard: &Guard, names: LabelNames) -> Self {
        Self {
            guard: guard.clone(),
            names,
            reply_counts: BoundedMap::new(REPLY_GENERATION_SIZE),
            counters: BoundedMap::new(COUNTER_GENERATION_SIZE),
            candidates: HashMap::default(),
            candidate_bytes: 0,
            total_reply_count: 0,
        }
    }

    /// Adds the `replies` of a request in `conversation`, except those that it only carries along.
    pub fn add_replies(&mut self, replies: &[Reply], conversation: u64, origin: RequestOrigin) {
        let mut copy_counts = HashMap::<u64, usize>::default();
        for reply in replies {
            // Equal replies within one request are distinct.
            let copy_index =
                copy_counts.entry(reply.hash).and_modify(|count| *count += 1).or_default();
            let identity = compute_hash((reply.hash, *copy_index));
            if self.increment_count(compute_hash((conversation, identity))) > 0 {
                continue;
            }
            let is_new_in_input = self.increment_count(identity) == 0;
            let ordinal = self.increment_count(conversation);
            let (text, is_end_known) = self.filter_reply(&reply.text);
            let mut segments = find_segments(&text, is_end_known, &self.names);
            segments.retain(|segment| !self.is_handled(&text, segment));
            let location = ReplyLocation {
                file_index: origin.file_index,
                request_index: origin.request_index,
                message_index: origin.message_offset + reply.message_index,
                is_response: reply.is_response,
                timestamp: reply.timestamp.or(origin.file_timestamp),
            };
            let reply = NewReply {
                text: &text,
                segments: &segments,
                conversation,
                ordinal,
                is_new_in_input,
                location,
            };
            let mut counted_keys = HashSet::default();
            for segment in &segments {
                self.add_segment(&reply, segment, counted_keys.insert(segment.key));
            }
            self.total_reply_count += usize::from(is_new_in_input);
            if self.candidate_bytes > MAX_CANDIDATE_BYTES {
                self.evict_candidates();
            }
        }
    }

    /// Returns what recurs in the replies that were added.
    pub fn find_recurrences(self) -> Vec<Recurrence> {
        select_recurrences(self.candidates, self.total_reply_count)
    }

    /// Returns the count before the increment.
    fn increment_count(&mut self, key: u64) -> usize {
        let count = self.reply_counts.get_or_insert(key, 0);
        std::mem::replace(count, count.saturating_add(1)) as usize
    }

    /// Returns the text that the guard shows of `reply`, and false if a pattern removed its end.
    fn filter_reply(&self, reply: &str) -> (String, bool) {
        let mut turn = self.guard.turn(&Grant::default(), Reasoning::Tagged);
        let _ = turn.push(reply);
        let outcome = turn.finish(Ending::Stop);
        let last_match =
            outcome.findings.iter().rfind(|finding| finding.rule == guard::Rule::Pattern);
        let is_end_known =
            last_match.is_none_or(|finding| finding.span[1] < reply.trim_end().chars().count());
        (outcome.saved.concat(), is_end_known)
    }

    /// Whether the profile removes `segment` by a rule that a single turn does not apply.
    fn is_handled(&self, text: &str, segment: &Segment) -> bool {
        match segment.kind {
            SegmentKind::Sentence => self.guard.get_profile().get_repetition().replays,
            kind => {
                !kind.is_sentence()
                    && self.guard.count_labels(&text[segment.span.clone()]).labels > 0
            }
        }
    }

    /// `is_first_copy` is false if the reply has an earlier segment with the same key.
    fn add_segment(&mut self, reply: &NewReply, segment: &Segment, is_first_copy: bool) {
        let NewReply { conversation, ordinal, location, .. } = *reply;
        let is_counted = is_first_copy && !segment.is_answer;
        let initial =
            Counter { reply_count: 0, pending_count: 0, first_ordinal: ordinal, first: location };
        let counter =
            self.counters.get_or_insert(compute_hash((conversation, segment.key)), initial);
        counter.reply_count += usize::from(is_counted);
        counter.pending_count += usize::from(is_counted && reply.is_new_in_input);
        let is_sentence = segment.kind.is_sentence();
        let is_dense = counter.reply_count * MAX_REPLIES_PER_COPY
            > ordinal.saturating_sub(counter.first_ordinal);
        let recurs = counter.reply_count >= MIN_REPLY_COUNT
            && (is_dense || segment.kind == SegmentKind::Sentence);
        if is_sentence && !recurs {
            return;
        }
        self.candidate_bytes -=
            self.candidates.get(&segment.key).map_or(0, Candidate::estimate_bytes);
        let candidate = self.candidates.entry(segment.key).or_insert_with(|| Candidate {
            kind: segment.kind,
            scope_counts: [0; 3],
            reply_count: 0,
            answer_count: 0,
            file_count: 1,
            recurs_in_conversation: false,
            first: counter.first,
            last: counter.first,
            first_ordinal: self.total_reply_count,
            samples: Vec::new(),
        });
        let new_count = std::mem::take(&mut counter.pending_count);
        if segment.is_answer {
            candidate.answer_count += usize::from(reply.is_new_in_input);
        } else {
            if candidate.samples.is_empty() && !is_sentence {
                (candidate.first, candidate.last) = (location, location);
            }
            candidate.reply_count = (candidate.reply_count + new_count).max(counter.reply_count);
            candidate.scope_counts[..=segment.scope as usize]
                .iter_mut()
                .for_each(|count| *count += new_count);
            candidate.recurs_in_conversation |= recurs;
            candidate.file_count += usize::from(candidate.last.file_index != location.file_index);
            candidate.last = location;
            if let Some(index) = candidate
                .choose_sample_index()
                .filter(|_| reply.is_new_in_input || candidate.samples.is_empty())
            {
                let end = candidate.samples.len().min(index + 1);
                candidate.samples.reserve_exact(usize::from(index == end));
                candidate.samples.splice(index..end, [build_sample(reply, segment)]);
            }
        }
        self.candidate_bytes += candidate.estimate_bytes();
    }

    /// Frees half of the candidates' memory, keeping those with the most evidence and the latest.
    fn evict_candidates(&mut self) {
        let get_rank = |candidate: &Candidate| (candidate.reply_count, candidate.first_ordinal);
        let mut ranking: Vec<_> =
            self.candidates.iter().map(|(key, candidate)| (get_rank(candidate), *key)).collect();
        ranking.sort_unstable();
        for (_, key) in ranking {
            if self.candidate_bytes <= MAX_CANDIDATE_BYTES / 2 {
                break;
            }
            self.candidate_bytes -=
                self.candidates.remove(&key).as_ref().map_or(0, Candidate::estimate_bytes);
        }
    }
}

fn build_sample(reply: &NewReply, segment: &Segment) -> Sample {
    let get_text = |span: std::ops::Range<usize>| Box::from(&reply.text[span]);
    let overlapping = reply
        .segments
        .iter()
        .filter(|other| other.key != segment.key && other.overlaps_segment(segment));
    Sample {
        text: get_text(segment.span.clone()),
        left: segment.left,
        right: segment.right,
        rule_before: segment.rule_before.clone().map(get_text),
        rule_after: segment.rule_after.clone().map(get_text),
        overlapping_keys: overlapping.map(|other| other.key).collect(),
    }
}
