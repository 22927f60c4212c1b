//! The JSON requests that create guards, grants and views.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use echoguard::{
    Capability, Grant, Guard, Message, Profile, ProfileError, Reasoning, Turn, ViewOptions,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::slots::Slots;

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("invalid profile: {0}")]
    Profile(#[from] ProfileError),
    #[error("invalid option {0}")]
    InvalidOption(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error("unknown option `{0}`")]
    UnknownOption(String),
    #[error(transparent)]
    Guard(#[from] echoguard::Error),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    CreateGuard { guard_slot: usize, profile: Option<String>, enabled: bool, observations: bool },
    CreateGrant(HistoryRequest),
    CreateView(HistoryRequest),
    GetTexts { messages: Vec<Value> },
    GetCapabilities,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct HistoryRequest {
    guard_slot: usize,
    grant_slot: usize,
    messages: Vec<Value>,
    options: Map<String, Value>,
}

#[derive(Default)]
pub struct Store {
    guards: Slots<Guard>,
    grants: Slots<(Guard, Grant)>,
}

impl Store {
    pub fn start_turn(&self, grant_slot: usize, reasoning: Reasoning) -> Turn {
        let (guard, grant) = self.grants.get(grant_slot);
        guard.turn(grant, reasoning)
    }

    pub fn handle_request(&mut self, json: &[u8]) -> Result<Value, RequestError> {
        match serde_json::from_slice(json)? {
            Request::CreateGuard { guard_slot, profile, enabled, observations } => {
                let profile = profile.as_deref().map(Profile::from_json).transpose()?;
                let guard = Guard::new(profile.unwrap_or_default());
                let guard = guard.enabled(enabled).include_observations(observations);
                self.guards.insert(guard_slot, guard);
                Ok(Value::Null)
            }
            Request::CreateGrant(request) => {
                let guard = self.guards.get(request.guard_slot);
                let quote = parse_options(request.options)?.quote;
                let grant = guard.grant(&request.messages, quote.as_deref())?;
                self.grants.insert(request.grant_slot, (guard.clone(), grant));
                Ok(Value::Null)
            }
            Request::CreateView(request) => self.create_view(request),
            Request::GetTexts { messages } => {
                Ok(messages.iter().map(|message| Message::new(message).text()).collect())
            }
            Request::GetCapabilities => Ok(json!(Capability::ALL)),
        }
    }

    /// In the reply, an unchanged message is its index in the request, and `texts` has the text that
    /// each span refers to.
    fn create_view(&mut self, request: HistoryRequest) -> Result<Value, RequestError> {
        let (guard, history) = (self.guards.get(request.guard_slot), &request.messages);
        let view = guard.view(history, &parse_options(request.options)?)?;
        self.grants.insert(request.grant_slot, (guard.clone(), view.get_grant().clone()));
        let spanned_findings = view.findings.iter().filter(|finding| finding.span != [0, 0]);
        let indexes: BTreeSet<_> = spanned_findings.filter_map(|finding| finding.message).collect();
        let get_entry = |index: usize| (index, Message::new(&history[index]).text());
        let mut reply = json!({
            "texts": BTreeMap::from_iter(indexes.into_iter().map(get_entry)),
            "granted": view.granted,
            "findings": view.findings,
            "droppedRounds": view.dropped_rounds,
            "summarisedRounds": view.summarised_rounds,
            "checkpointDue": view.checkpoint_due,
        });
        let encode_message = |message: Cow<'_, Value>| match message {
            Cow::Borrowed(stored) if history.as_ptr_range().contains(&&raw const *stored) => {
                let byte_offset = (&raw const *stored).addr() - history.as_ptr().addr();
                Value::from(byte_offset / size_of::<Value>())
            }
            changed => changed.into_owned(),
        };
        reply["messages"] = view.messages.into_iter().map(encode_message).collect();
        Ok(reply)
    }
}

/// Rejects unknown keys, which `ViewOptions` would ignore.
fn parse_options(mut fields: Map<String, Value>) -> Result<ViewOptions, RequestError> {
    if fields.is_empty() {
        return Ok(ViewOptions::default());
    }
    let defaults = json!(ViewOptions::default());
    if let Some(key) = fields.keys().find(|key| defaults.get(key).is_none()) {
        return Err(RequestError::UnknownOption(key.clone()));
    }
    // `usize` has 32 bits here, and no history fills a budget of that size.
    if let Some(budget) = fields.get("budget").and_then(Value::as_u64) {
        fields["budget"] = usize::try_from(budget).unwrap_or(usize::MAX).into();
    }
    Ok(serde_path_to_error::deserialize(Value::Object(fields))?)
}
