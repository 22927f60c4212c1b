//! The reference guard as a [`Subject`].

use std::borrow::Cow;
use std::num::NonZero;

use super::reply::{Hello, TurnReply, ViewReply};
use super::request::{Boundary, Event, TurnRequest, ViewRequest};
use super::subject::{NoReply, Subject};
use crate::capability::Capability;
use crate::files::numbers::ViewInput;
use crate::guard::Guard;

impl Subject for &Guard {
    fn hello(&mut self) -> Result<Hello, NoReply> {
        Ok(Hello { name: "echoguard".to_owned(), capabilities: Capability::ALL.to_vec() })
    }

    fn turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
        let grant =
            self.grant(request.messages.as_deref().unwrap_or_default(), request.quote.as_deref())?;
        let mut turn = Guard::turn(self, &grant, request.reasoning.unwrap_or_default());
        let mut released = Vec::with_capacity(request.events.len() + 1);
        released.extend(request.events.iter().map(|event| match event {
            Event::Text(chunk) => turn.push(chunk).to_owned(),
            Event::Boundary { event: Boundary::Tool } => turn.tool(),
            Event::Boundary { event: Boundary::Retry } => {
                turn.retry();
                String::new()
            }
        }));
        let outcome = turn.finish(request.end);
        released.push(outcome.released);
        let findings = outcome.findings.into_iter().map(Into::into).collect();
        Ok(TurnReply {
            released,
            saved: Some(outcome.saved),
            status: Some(outcome.status),
            findings: Some(findings),
        })
    }

    /// There is no latency to amortise, and freeing each reply early keeps the allocator's thread
    /// cache effective.
    fn get_batch_size(&self) -> NonZero<usize> {
        NonZero::<usize>::MIN
    }

    fn view(&mut self, request: &ViewRequest) -> Result<ViewReply, NoReply> {
        let options = request.to_options();
        let input = ViewInput::new(&request.messages, &options);
        let view = self.clone().include_observations(true).view(input.get_messages(), &options)?;
        let reports_round_counts = request.budget.is_some() || request.summary.is_some();
        Ok(ViewReply {
            messages: input
                .restore_messages(view.messages)
                .into_iter()
                .map(Cow::into_owned)
                .collect(),
            granted: Some(view.granted),
            findings: Some(view.findings.into_iter().map(Into::into).collect()),
            dropped_rounds: reports_round_counts.then_some(view.dropped_rounds),
            summarised_rounds: reports_round_counts.then_some(view.summarised_rounds),
            checkpoint_due: request.budget.map(|_| view.checkpoint_due),
        })
    }
}
