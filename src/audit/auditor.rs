//! Applies the rules that need only one request, and builds the request's digest.

use serde_json::{Value, json};

use super::conversation::ConversationTracker;
use super::digest::{self, MessageDigest, Reply, RequestDigest};
use super::error::{AuditError, RequestError, VocabularyError};
use super::finding::{Finding, Violation};
use super::message::{ParsedMessage, find_unread_messages};
use super::notes::NoteDetector;
use super::recurrence::{RecurrenceCollector, RequestOrigin};
use super::rules::RequestRules;
use super::vocabulary::{AuditVocabulary, LabelNames};
use crate::guard::{self, Guard, Role};
use crate::wire::{History, Response, Timestamp};

/// The maximum number of characters that a finding quotes from its message.
const MAX_EXCERPT_CHARS: usize = 200;
/// Further choices of a response are checked without the history, which keeps the time linear.
const MAX_FULL_CONTEXT_CHOICES: usize = 16;

/// Audits the request bodies in `requests`, which must be ordered oldest first. The findings for
/// recurring markers and sentences come last.
pub fn audit_requests(guard: &Guard, requests: &[Value]) -> Result<Vec<Finding>, AuditError> {
    let auditor = Auditor::new(guard)?;
    let audit_request = |request: &Value| -> Result<RequestDigest, RequestError> {
        let history = History::from_value(request.clone())?;
        let first_unread = find_unread_messages(history.get_messages(), 0).next();
        let digest = auditor.audit_exchange(Some(history), None)?;
        first_unread.map_or(Ok(digest), Err)
    };
    let mut tracker = ConversationTracker::default();
    let mut collector = auditor.create_collector();
    let mut findings = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        let digest =
            audit_request(request).map_err(|source| AuditError::Request { index, source })?;
        let tracked = tracker.track_request(digest, index);
        let origin = RequestOrigin { request_index: index, ..RequestOrigin::default() };
        collector.add_replies(&tracked.replies, tracked.conversation, origin);
        findings.extend(tracked.findings.into_iter().map(|tracked| tracked.finding));
    }
    findings.extend(
        collector.find_recurrences().iter().map(|recurrence| recurrence.to_finding(false).finding),
    );
    Ok(findings)
}

/// Audits single requests. One instance can be shared between threads.
pub struct Auditor<'a> {
    guard: &'a Guard,
    rules: RequestRules,
    note_detector: NoteDetector,
    label_names: LabelNames,
    includes_excerpts: bool,
}

impl<'a> Auditor<'a> {
    /// Compiles the `audit` section of the profile of `guard`.
    pub fn new(guard: &'a Guard) -> Result<Self, VocabularyError> {
        let vocabulary = AuditVocabulary::from_profile(guard.get_profile())?;
        Ok(Self {
            guard,
            rules: RequestRules::new(&vocabulary)?,
            note_detector: NoteDetector::new(&vocabulary)?,
            label_names: vocabulary.labels,
            includes_excerpts: false,
        })
    }

    /// Creates the collector for the replies of all requests of one audit.
    pub fn create_collector(&self) -> RecurrenceCollector {
        RecurrenceCollector::new(self.guard, self.label_names.clone())
    }

    /// Sets whether each finding quotes the start of its message. The default is false.
    #[cfg(feature = "cli")]
    pub fn include_excerpts(self, includes_excerpts: bool) -> Self {
        Self { includes_excerpts, ..self }
    }

    /// Applies the single-request rules to `history`, and to each choice of `response` as the
    /// message that follows it. Pass the digest to a [`ConversationTracker`] to obtain the findings.
    pub fn audit_exchange(
        &self,
        history: Option<History>,
        response: Option<&Response>,
    ) -> Result<RequestDigest, guard::Error> {
        let system_prompt = history.as_ref().and_then(History::get_system_prompt);
        let request_length = history.as_ref().map(|history| history.get_messages().len());
        let mut messages = history.map(History::into_messages).unwrap_or_default();
        let reply_index = messages.len();
        let mut replies = response
            .iter()
            .flat_map(|response| &response.choices)
            .map(|choice| json!({ "role": "assistant", "content": choice.get_separated_text() }));
        messages.extend(replies.next());
        let mut digest = self.audit_messages(system_prompt.clone(), &messages)?;
        if let Some(reply) = digest.replies.last_mut() {
            reply.is_response = reply.message_index == reply_index;
        }
        for (choice_index, reply) in (1..).zip(replies) {
            messages[reply_index] = reply;
            let context_length =
                if choice_index < MAX_FULL_CONTEXT_CHOICES { reply_index } else { 0 };
            let context = &messages[reply_index - context_length..];
            let mut alternative = self.audit_messages(system_prompt.clone(), context)?;
            let violations = alternative
                .violations
                .iter()
                .filter(|violation| violation.message_index == context_length);
            let index = digest.messages.len();
            digest
                .violations
                .extend(violations.map(|violation| Violation::new(index, violation.rule)));
            digest.messages.extend(alternative.messages.pop());
        }
        Ok(RequestDigest { request_length, ..digest })
    }

    fn audit_messages(
        &self,
        system_prompt: Option<String>,
        values: &[Value],
    ) -> Result<RequestDigest, guard::Error> {
        let messages: Vec<_> = values.iter().map(ParsedMessage::new).collect();
        let system_messages = messages.iter().take_while(|message| message.role == Role::System);
        let mut system_prompts = Vec::from_iter(system_prompt);
        system_prompts.extend(system_messages.map(|message| message.text.to_string()));
        let violations = self.rules.find_violations(
            self.guard,
            values,
            &system_prompts.join("\n"),
            &messages,
        )?;
        let mut digests: Vec<_> =
            messages.iter().map(|message| self.build_message_digest(message)).collect();
        for &Violation { message_index, .. } in &violations {
            digests[message_index].timestamp = Timestamp::from_fields(&values[message_index]);
        }
        Ok(RequestDigest {
            violations,
            system_prompt_hash: digest::compute_hash(system_prompts.first()),
            messages: digests,
            replies: (0..)
                .zip(&messages)
                .filter_map(|(index, message)| Reply::from_message(index, message))
                .collect(),
            ..RequestDigest::default()
        })
    }

    fn build_message_digest(&self, message: &ParsedMessage) -> MessageDigest {
        let label_count = match message.role {
            Role::Assistant => self.guard.count_labels(&message.text).labels,
            _ => 0,
        };
        let note_flags = self.note_detector.classify_message(message);
        MessageDigest {
            cache_hash: digest::compute_cache_hash(message.json),
            identity_hash: digest::compute_identity_hash(message),
            is_system: message.role == Role::System,
            is_reply: message.role == Role::Assistant,
            starts_turn: message.accessor.starts_turn(),
            is_omission_note: note_flags.is_omission_note,
            is_transient: note_flags.is_transient,
            label_count,
            timestamp: None,
            excerpt: self.includes_excerpts.then(|| extract_excerpt(message)),
        }
    }
}

/// Returns the start of the first tool result of `message`, or else the start of its text.
fn extract_excerpt(message: &ParsedMessage) -> String {
    let text = message.tool_outputs.first().map_or(&*message.text, |output| &output.text);
    text.chars().take(MAX_EXCERPT_CHARS).collect()
}
