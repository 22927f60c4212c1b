//! Sends input that has no expected result, such as a recording, to a guard under test.

use serde_json::Value;

use super::chunking::ChunkingCoverage;
use super::law::{self, LawChecker, SPLIT};
use super::protocol::{Capability, NoReply, Subject, TurnReply, TurnRequest, ViewRequest};
use super::trial::TURN_CAPABILITIES;
use super::verdict::Fault;
use crate::guard::Guard;

/// Calls `turn` and `view` on a [`Subject`]. An operation that it does not declare is the identity.
pub struct SubjectDriver<'a> {
    subject: &'a mut dyn Subject,
    capabilities: &'a [Capability],
    /// Provides the names and tags around which a reply is split at pairs of positions.
    reference: &'a Guard,
}

impl<'a> SubjectDriver<'a> {
    pub fn new(
        subject: &'a mut dyn Subject,
        capabilities: &'a [Capability],
        reference: &'a Guard,
    ) -> Self {
        Self { subject, capabilities, reference }
    }

    /// Whether the guard declares a capability of `turn`.
    pub fn supports_turn(&self) -> bool {
        TURN_CAPABILITIES.iter().any(|capability| self.capabilities.contains(capability))
    }

    /// Whether the guard declares `view`.
    pub fn supports_view(&self) -> bool {
        self.capabilities.contains(&Capability::View)
    }

    /// Whether the guard declares a capability for which `turn` reads `messages`.
    pub fn needs_turn_history(&self) -> bool {
        [Capability::Quote, Capability::Repetition]
            .iter()
            .any(|capability| self.capabilities.contains(capability))
    }

    /// Returns the reply to `request` in its own chunks.
    pub fn run_turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
        if self.supports_turn() {
            return self.create_checker().request_turn(request);
        }
        let chunks = request.events.iter().map(|event| event.text().unwrap_or_default());
        let released = chunks.chain([""]).map(String::from).collect();
        Ok(TurnReply { released, ..TurnReply::default() })
    }

    /// Like `run_turn`, and also returns the violation of `law.split`, if there is one.
    pub fn run_turn_at_every_split(
        &mut self,
        request: &TurnRequest,
    ) -> Result<(TurnReply, Option<Fault>), NoReply> {
        if !self.supports_turn() {
            return Ok((self.run_turn(request)?, None));
        }
        let mut checker = self.create_checker();
        let reply = law::turn::check_laws(&mut checker, request, ChunkingCoverage::Exhaustive)?;
        let verdict = checker.into_verdict();
        let fault = verdict.iter_faults().find(|&(rule, _)| rule == SPLIT);
        Ok((reply, fault.map(|(_, fault)| fault.clone())))
    }

    /// Returns the request view of `messages`.
    pub fn run_view(&mut self, messages: Vec<Value>) -> Result<Vec<Value>, NoReply> {
        if !self.supports_view() {
            return Ok(messages);
        }
        Ok(self.subject.view(&ViewRequest::from_messages(messages))?.messages)
    }

    fn create_checker(&mut self) -> LawChecker<'_> {
        LawChecker::new(&mut *self.subject, self.capabilities, self.reference)
    }
}
