//! The rules that compare consecutive requests: `silent-drop`, `prefix-changed` and `growth`.

use foldhash::{HashMap, HashSet};

use super::continuity::{has_shared_message, is_continuation, keeps_final_reply};
use super::digest::{MessageDigest, Reply, RequestDigest, compute_hash};
use super::finding::{Finding, Rule, TrackedFinding, Violation};
use crate::wire::ConversationKey;

/// The approximate memory of one generation of conversations with an id. Two are kept.
const MAX_GENERATION_BYTES: usize = 24 << 20;
/// An application may send side requests, such as for a title, under the id of a conversation.
const MAX_THREADS_PER_ID: usize = 4;

/// The result of comparing a request with the previous one of its conversation.
pub struct TrackedRequest {
    pub findings: Vec<TrackedFinding>,
    /// A hash that is equal for the requests of one conversation.
    pub conversation: u64,
    pub replies: Vec<Reply>,
}

/// Compares each request with the previous one of its conversation. Memory is bounded: the
/// conversations that have been inactive longest are discarded.
#[derive(Debug, Default)]
pub struct ConversationTracker {
    /// The thread of the latest request without a conversation id.
    anonymous_thread: Option<Thread>,
    threads_by_id: HashMap<String, Vec<Thread>>,
    older_threads_by_id: HashMap<String, Vec<Thread>>,
    /// The approximate memory of `threads_by_id`.
    generation_bytes: usize,
}

impl ConversationTracker {
    /// Processes the next `request`, and returns the findings of all rules.
    pub fn track_request(
        &mut self,
        request: RequestDigest,
        request_index: usize,
    ) -> TrackedRequest {
        match request.conversation.clone() {
            ConversationKey::Id(id) => self.track_by_id(id, request, request_index),
            ConversationKey::Unknown if request.request_length.is_some() => {
                let thread = self.anonymous_thread.take().filter(|thread| {
                    thread.previous.system_prompt_hash == request.system_prompt_hash
                        && thread.is_continued_by(&request)
                        && keeps_final_reply(
                            thread.previous.get_request_messages(),
                            request.get_request_messages(),
                        )
                });
                self.anonymous_thread
                    .insert(thread.unwrap_or_default())
                    .add_request(request, request_index)
            }
            _ => Thread::default().add_request(request, request_index),
        }
    }

    fn track_by_id(
        &mut self,
        id: String,
        request: RequestDigest,
        request_index: usize,
    ) -> TrackedRequest {
        let estimate_bytes = |threads: &[Thread]| {
            threads.iter().map(|thread| thread.previous.estimate_bytes()).sum::<usize>()
        };
        let current = self
            .threads_by_id
            .remove(&id)
            .inspect(|threads| self.generation_bytes -= estimate_bytes(threads));
        let mut threads =
            current.or_else(|| self.older_threads_by_id.remove(&id)).unwrap_or_default();
        // With the same id and system prompt, one shared message is sufficient evidence.
        let is_same_thread = |thread: &Thread| {
            thread.previous.system_prompt_hash == request.system_prompt_hash
                && thread.precedes_request(&request)
                && has_shared_message(
                    thread.previous.get_request_messages(),
                    request.get_request_messages(),
                )
        };
        let index = (threads.iter().rposition(is_same_thread))
            .or_else(|| threads.iter().rposition(|thread| thread.is_continued_by(&request)));
        let mut thread = index.map(|index| threads.remove(index)).unwrap_or_default();
        let tracked = TrackedRequest {
            conversation: compute_hash(&id),
            ..thread.add_request(request, request_index)
        };
        if threads.len() == MAX_THREADS_PER_ID {
            threads.remove(0);
        }
        threads.reserve_exact(1);
        threads.push(thread);
        if self.generation_bytes > MAX_GENERATION_BYTES {
            self.older_threads_by_id = std::mem::take(&mut self.threads_by_id);
            self.generation_bytes = 0;
        }
        self.generation_bytes += estimate_bytes(&threads);
        self.threads_by_id.insert(id, threads);
        tracked
    }
}

/// A sequence of requests that continue each other. Only the last one is kept.
#[derive(Debug, Default)]
struct Thread {
    previous: RequestDigest,
    /// The highest label count of any reply in the conversation so far.
    max_label_count: usize,
    /// A hash of the messages of the first request.
    conversation: Option<u64>,
}

impl Thread {
    fn precedes_request(&self, request: &RequestDigest) -> bool {
        self.previous
            .timestamp
            .zip(request.timestamp)
            .is_none_or(|(previous, current)| previous <= current)
    }

    fn is_continued_by(&self, request: &RequestDigest) -> bool {
        self.precedes_request(request)
            && is_continuation(self.previous.get_request_messages(), request.get_request_messages())
    }

    fn add_request(&mut self, mut request: RequestDigest, request_index: usize) -> TrackedRequest {
        let violation =
            check_prefix(self.previous.get_request_messages(), request.get_request_messages());
        request.violations.extend(violation);
        let known_hashes =
            self.previous.messages.iter().map(|message| message.identity_hash).collect();
        self.check_label_growth(&mut request, &known_hashes);
        let findings = self.build_findings(&request, request_index);
        let conversation = *self.conversation.get_or_insert_with(|| {
            request
                .messages
                .iter()
                .fold(0, |hash, message| compute_hash((hash, message.identity_hash)))
        });
        let mut replies = std::mem::take(&mut request.replies);
        replies
            .iter_mut()
            .for_each(|reply| reply.timestamp = reply.timestamp.or(request.timestamp));
        self.previous = request;
        TrackedRequest { findings, conversation, replies }
    }

    /// Adds a `growth` violation for each reply that has more labels than any earlier one.
    /// `known_hashes` are the identity hashes of the previous request's messages.
    fn check_label_growth(&mut self, request: &mut RequestDigest, known_hashes: &HashSet<u64>) {
        let mut max_count = 0;
        let reply_index = request.get_request_messages().len();
        // The choices of a response are alternatives, so only the first follows the history.
        for (index, message) in request.messages.iter().enumerate().take(reply_index + 1) {
            // A new message is also compared with replies that have left the context window.
            if !known_hashes.contains(&message.identity_hash) {
                max_count = max_count.max(self.max_label_count);
            }
            if max_count > 0 && message.label_count > max_count {
                request.violations.insert(Violation::new(index, Rule::Growth));
            }
            max_count = max_count.max(message.label_count);
        }
        self.max_label_count = self.max_label_count.max(max_count);
    }

    /// Converts the violations of `request`, marking those that the previous request lacks as new.
    fn build_findings(&self, request: &RequestDigest, request_index: usize) -> Vec<TrackedFinding> {
        // A multiset, because a new reply may be identical to an earlier one.
        let mut previous_counts = HashMap::<_, usize>::default();
        for violation in &self.previous.violations {
            *previous_counts.entry(get_violation_key(&self.previous, violation)).or_default() += 1;
        }
        let mut findings = Vec::new();
        for violation in &request.violations {
            let count = previous_counts.entry(get_violation_key(request, violation)).or_default();
            let is_carried_over = *count > 0;
            *count = count.saturating_sub(1);
            let is_always_new = matches!(violation.rule, Rule::SilentDrop | Rule::PrefixChanged);
            let message = &request.messages[violation.message_index];
            let reply_index = request.get_request_messages().len();
            let finding = Finding {
                request_index,
                message_index: violation.message_index.min(reply_index),
                rule: violation.rule,
                severity: violation.rule.get_severity(),
                reply_count: None,
                is_new: is_always_new || !is_carried_over,
                excerpt: message.excerpt.clone(),
            };
            findings.push(TrackedFinding {
                timestamp: message.timestamp.or(request.timestamp),
                finding,
                choice_index: violation.message_index.checked_sub(reply_index),
            });
        }
        findings
    }
}

/// Returns a key for `violation` that stays the same when message indices shift between requests.
fn get_violation_key(request: &RequestDigest, violation: &Violation) -> (u64, Rule) {
    (request.messages[violation.message_index].identity_hash, violation.rule)
}

/// Checks that `previous` is a prefix of `current`. A violation is reported at the first message
/// that differs.
fn check_prefix(previous: &[MessageDigest], current: &[MessageDigest]) -> Option<Violation> {
    // A system prompt that mentions summaries in general is not a note about this request.
    let system_prompt_count = usize::from(current.first()?.is_system);
    let has_note = contains_omission_note(&current[system_prompt_count..]);
    let prefix_length = previous
        .iter()
        .zip(current)
        .take_while(|(old, new)| old.cache_hash == new.cache_hash)
        .count();
    let (old_suffix, new_suffix) = (&previous[prefix_length..], &current[prefix_length..]);
    let Replacement { removed, inserted } = find_replacement(old_suffix, new_suffix)?;
    if old_suffix[0].is_transient && count_rounds(&old_suffix[1..]) == 0 {
        None
    } else if count_rounds(removed) > count_rounds(inserted) {
        (!has_note).then_some(Violation::new(prefix_length, Rule::SilentDrop))
    } else {
        let is_announced = contains_omission_note(inserted);
        (!is_announced).then_some(Violation::new(prefix_length, Rule::PrefixChanged))
    }
}

/// Messages of the previous request, and the messages that replace them in the current one.
struct Replacement<'a> {
    removed: &'a [MessageDigest],
    inserted: &'a [MessageDigest],
}

/// Compares the suffixes that follow the common prefix of two requests. Returns `None` if either
/// is empty, or if the difference is normal application behaviour.
fn find_replacement<'a>(
    old_suffix: &'a [MessageDigest],
    new_suffix: &'a [MessageDigest],
) -> Option<Replacement<'a>> {
    let (first_old, first_new) = (old_suffix.first()?, new_suffix.first()?);
    let mut old_indices = HashMap::default();
    for (index, message) in old_suffix.iter().enumerate() {
        old_indices.entry(message.identity_hash).or_insert(index);
    }
    for (new_index, message) in new_suffix.iter().enumerate() {
        if let Some(&old_index) = old_indices.get(&message.identity_hash) {
            let (removed, inserted) = (&old_suffix[..old_index], &new_suffix[..new_index]);
            return Some(Replacement { removed, inserted });
        }
    }
    // Without a later turn, the request is a retry or the user edited the last message.
    let last_turn_index =
        new_suffix.iter().rposition(|message| message.starts_turn).filter(|&index| index > 0)?;
    // Applications may send a prompt without storing it, and store only the reply.
    let is_unstored_prompt =
        old_suffix.len() == 1 && first_old.starts_turn && !first_new.starts_turn;
    (!is_unstored_prompt)
        .then_some(Replacement { removed: old_suffix, inserted: &new_suffix[..last_turn_index] })
}

fn count_rounds(messages: &[MessageDigest]) -> usize {
    messages.iter().filter(|message| message.starts_turn).count()
}

fn contains_omission_note(messages: &[MessageDigest]) -> bool {
    messages.iter().any(|message| message.is_omission_note)
}
