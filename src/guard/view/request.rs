//! [`Guard::view`]: cleans the history, then applies the grant and the context options.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::history::clean_history;
use crate::guard::context::{ContextOptions, Images, Summary, Switched};
use crate::guard::draft::{Draft, restore_required_replies, trim_final_reply};
use crate::guard::ending::Reasoning;
use crate::guard::error::Error;
use crate::guard::finding::{Finding, Rule};
use crate::guard::grant::Grant;
use crate::guard::handle::Guard;
use crate::guard::message::{Message, parse_history};
use crate::guard::turn::Turn;

/// What a view does beyond cleaning. Each option is off unless given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ViewOptions {
    /// The indexes of the assistant messages to send unchanged. If `None`, the user's wording can
    /// request the latest reply.
    pub quote: Option<Vec<usize>>,
    /// The maximum number of characters of earlier rounds to send.
    pub budget: Option<usize>,
    /// The summary of the oldest rounds.
    pub summary: Option<Summary>,
    /// When older images are replaced with text.
    pub images: Option<Images>,
    /// The model has changed, so earlier tool calls and results are not sent.
    pub switched: Option<Switched>,
}

/// The copy of a history to send.
#[derive(Debug, Clone, Serialize)]
pub struct View<'m> {
    /// The messages; unchanged ones are borrowed.
    pub messages: Vec<Cow<'m, Value>>,
    /// The indexes, in the history, of the granted messages.
    pub granted: Vec<usize>,
    /// The changes, and any [observations](Guard::include_observations), ordered by message.
    pub findings: Vec<Finding>,
    /// The number of rounds that did not fit the budget.
    pub dropped_rounds: usize,
    /// The number of dropped rounds that the summary covers.
    pub summarised_rounds: usize,
    /// The app should write a new summary.
    pub checkpoint_due: bool,
    #[serde(skip)]
    guard: Guard,
    #[serde(skip)]
    grant: Grant,
}

impl View<'_> {
    /// The grant that the view applied, for a turn that starts after the view is dropped.
    pub fn get_grant(&self) -> &Grant {
        &self.grant
    }

    /// Starts the turn that answers this request, with the grant that the view applied.
    pub fn start_turn(&self, reasoning: Reasoning) -> Turn {
        self.guard.turn(&self.grant, reasoning)
    }
}

impl Guard {
    /// The copy of `messages` to send to the model.
    pub fn view<'m>(
        &self,
        messages: &'m [Value],
        options: &ViewOptions,
    ) -> Result<View<'m>, Error> {
        let history = parse_history(messages)?;
        let (mut drafts, grant, mut findings) =
            self.clean_messages(&history, options.quote.as_deref())?;
        let context_options = ContextOptions {
            budget: options.budget,
            summary: options.summary.as_ref(),
            images: options.images.as_ref(),
            switched: options.switched.as_ref(),
        };
        let rounds = context_options.apply_options(self, &history, &mut drafts, &mut findings)?;
        findings.sort_by_key(|finding| (finding.message, finding.span));
        Ok(View {
            messages: drafts.into_iter().filter(Draft::is_sent).map(|draft| draft.value).collect(),
            granted: grant.get_messages().to_vec(),
            findings,
            dropped_rounds: rounds.dropped_count,
            summarised_rounds: rounds.summarised_count,
            checkpoint_due: rounds.is_checkpoint_due,
            guard: self.clone(),
            grant,
        })
    }

    /// The view without context options: a draft for each message, the grant and the unsorted findings.
    pub(super) fn clean_messages<'m>(
        &self,
        history: &[Message<'m>],
        quote: Option<&[usize]>,
    ) -> Result<(Vec<Draft<'m>>, Grant, Vec<Finding>), Error> {
        let grant = self.compute_grant(history, quote)?;
        let mut drafts: Vec<_> = history.iter().map(Draft::from_message).collect();
        let mut findings = Vec::new();
        if self.is_enabled() {
            findings = clean_history(self, history, &mut drafts);
            restore_required_replies(&mut drafts, history);
            trim_final_reply(&mut drafts, history);
        }
        apply_grant(&grant, history, &mut drafts, &mut findings);
        let source_indexes =
            (0..history.len()).filter(|&index| history[index].get_source().is_some());
        findings
            .extend(source_indexes.map(|index| Finding::from_message(Rule::DialogSource, index)));
        Ok((drafts, grant, findings))
    }
}

/// Restores the granted messages, and removes the findings of the changes that this reverts.
fn apply_grant<'m>(
    grant: &Grant,
    history: &[Message<'m>],
    drafts: &mut [Draft<'m>],
    findings: &mut Vec<Finding>,
) {
    let is_granted = |index: usize| grant.get_messages().binary_search(&index).is_ok();
    let is_change = |rule: Rule| {
        matches!(rule, Rule::Chain | Rule::Fragment | Rule::Label | Rule::Emptied)
            || matches!(rule, Rule::Pattern | Rule::Loop | Rule::ReplayedSentence)
            || rule.is_tag_leak()
    };
    findings
        .retain(|finding| !(is_change(finding.rule) && finding.message.is_some_and(is_granted)));
    for &index in grant.get_messages() {
        drafts[index] = Draft::from_message(&history[index]);
        findings.push(Finding::from_message(Rule::Granted, index));
    }
    findings.extend(
        grant
            .get_picker_request()
            .map(|index| Finding::from_message(Rule::QuoteNeedsPicker, index)),
    );
}
