//! The state that all laws share: the guard under test and the results for the current case.

use serde_json::Value;

use super::label_count::count_certain_labels;
use crate::guard::{Guard, LabelCounts};
use crate::spec::protocol::{
    Capability, NoReply, Subject, TurnReply, TurnRequest, ViewReply, ViewRequest,
};
use crate::spec::rule::RuleId;
use crate::spec::verdict::{CheckResult, Verdict};

/// Sends requests to the guard under test, and collects the results of the checks on one case.
pub struct LawChecker<'c> {
    subject: &'c mut dyn Subject,
    capabilities: &'c [Capability],
    /// Provides the profile and counts labels. Its output is never used as an expected result.
    pub reference: &'c Guard,
    /// The lexer's label count; a test replaces it to simulate a lexer fault.
    pub(super) count_lexed_labels: fn(&Guard, &str) -> LabelCounts,
    verdict: Verdict,
}

impl<'c> LawChecker<'c> {
    pub fn new(
        subject: &'c mut dyn Subject,
        capabilities: &'c [Capability],
        reference: &'c Guard,
    ) -> Self {
        Self {
            subject,
            capabilities,
            reference,
            count_lexed_labels: Guard::count_labels,
            verdict: Verdict::default(),
        }
    }

    /// Whether the guard under test declares `capability`.
    pub fn has_capability(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Counts `labels` and `comments` with the reference lexer and with an independent search, and
    /// returns the larger of each.
    pub fn count_labels(&self, text: &str) -> LabelCounts {
        let lexed = (self.count_lexed_labels)(self.reference, text);
        let certain = count_certain_labels(self.reference.get_profile(), text);
        LabelCounts {
            labels: lexed.labels.max(certain.labels),
            comments: lexed.comments.max(certain.comments),
            ..lexed
        }
    }

    pub fn record_result(&mut self, rule: RuleId, result: CheckResult) {
        self.verdict.record_result(rule, result);
    }

    pub fn into_verdict(self) -> Verdict {
        self.verdict
    }

    pub fn request_view(&mut self, request: &ViewRequest) -> Result<ViewReply, NoReply> {
        self.subject.view(request)
    }

    /// Requests the baseline view of `history`: the view with no grant and no context option.
    pub fn request_baseline_view(&mut self, history: &[Value]) -> Result<Vec<Value>, NoReply> {
        Ok(self.request_view(&self.build_baseline_request(history))?.messages)
    }

    pub fn build_baseline_request(&self, history: &[Value]) -> ViewRequest {
        // `quote: []` disables grants by wording.
        let quote = self.has_capability(Capability::Quote).then(Vec::new);
        ViewRequest { quote, ..ViewRequest::from_messages(history.to_vec()) }
    }

    pub fn request_turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
        Ok(self.request_turns(std::slice::from_ref(request))?.remove(0))
    }

    /// Returns the number of requests to send before their replies are read.
    pub fn get_batch_size(&self) -> usize {
        self.subject.get_batch_size().get()
    }

    /// Returns one reply per request, after validating the length of `released` in each.
    pub fn request_turns(&mut self, requests: &[TurnRequest]) -> Result<Vec<TurnReply>, NoReply> {
        let replies = self.subject.turns(requests)?;
        for (request, reply) in requests.iter().zip(&replies) {
            let (event_count, released_count) = (request.events.len(), reply.released.len());
            if released_count != event_count + 1 {
                return Err(NoReply::Broken(format!(
                    "the length of `released` is {released_count}, that of `events` {event_count}; it needs an entry for each event and one for the ending"
                )));
            }
        }
        Ok(replies)
    }
}
