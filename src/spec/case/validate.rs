//! The constraints on a case that deserialization does not enforce.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::definition::Case;
use super::expect::Expect;
use super::input::{Input, Pair};
use super::profile::CaseProfile;
use crate::guard::{self, Message};

/// Why a case is invalid.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ValidationError {
    /// `id` is empty or contains a disallowed character.
    #[error("`id` must be letters, digits and `- _ . /`, and start with a letter or digit")]
    InvalidId,
    /// Another case has the same `id`.
    #[error("the id {id:?} is already defined in {}", path.display())]
    DuplicateId {
        /// The duplicated id.
        id: String,
        /// The file that defines the other case.
        path: PathBuf,
    },
    /// `why` is empty or only whitespace.
    #[error("`why` is empty; it must state why the case exists")]
    EmptyReason,
    /// The case has no input field, or more than one.
    #[error("exactly one of `turn`, `view`, `pair`, `chat`, `audit` and `bytes` is required")]
    InvalidInputCount,
    /// A `chat` has no steps.
    #[error("`chat.steps` is empty; at least one step is required")]
    EmptySteps,
    /// A message has no shape that the guard supports.
    #[error(transparent)]
    InvalidMessage(guard::Error),
    /// `profile` is an object, but no valid profile.
    #[error("`profile` is invalid: {0}")]
    InvalidProfile(String),
    /// `expect` is empty.
    #[error("`expect` asserts nothing; a `{input_kind}` case supports: {}", supported_keys.join(" "))]
    NoAssertion {
        /// The name of the case's input field.
        input_kind: &'static str,
        /// The keys of `expect` that apply to that input.
        supported_keys: &'static [&'static str],
    },
    /// `expect` has a key that does not apply to the case's input.
    #[error("`expect.{key}` is never checked for a `{input_kind}` case, which supports: {}", supported_keys.join(" "))]
    UnsupportedAssertion {
        /// The key that does not apply.
        key: String,
        /// The name of the case's input field.
        input_kind: &'static str,
        /// The keys of `expect` that apply to that input.
        supported_keys: &'static [&'static str],
    },
    /// `expect.error` is combined with another assertion.
    #[error("`expect.error` cannot be combined with other assertions: there is no reply to check")]
    ErrorWithOtherAssertions,
    /// `has` or `lacks` contains an empty string.
    #[error("an empty string in `has` or `lacks` asserts nothing")]
    EmptySubstring,
    /// A string of `has` or `lacks` does not occur in the input of a case that is being saved.
    #[error("{text:?} is not in the input")]
    SubstringNotInInput {
        /// The string that does not occur.
        text: String,
    },
    /// A string of `lacks` is part of a string of `has` in a case that is being saved.
    #[error("{text:?} cannot be both kept and dropped")]
    ContradictorySubstring {
        /// The string of `lacks`.
        text: String,
    },
    /// A `pair` cannot distinguish its two requests.
    #[error(
        "a `pair` requires `granted` and `denied` to differ, valid message indexes in `expect.granted`, and `expect.has`"
    )]
    InvalidPair,
}

impl Case {
    /// Returns the first constraint that this case violates.
    pub fn validate_fields(&self) -> Result<(), ValidationError> {
        if !is_valid_id(&self.id) {
            return Err(ValidationError::InvalidId);
        }
        if self.why.trim().is_empty() {
            return Err(ValidationError::EmptyReason);
        }
        if let Some(Err(error)) = self.profile.as_ref().and_then(CaseProfile::parse_definition) {
            return Err(ValidationError::InvalidProfile(error.to_string()));
        }
        let inputs: Vec<_> = self.iter_inputs().collect();
        let [input] = &inputs[..] else { return Err(ValidationError::InvalidInputCount) };
        validate_assertions(&self.expect, input)?;
        validate_input(input)
    }
}

fn is_valid_id(id: &str) -> bool {
    id.starts_with(|first: char| first.is_ascii_alphanumeric())
        && id
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "._/-".contains(character))
}

fn validate_input(input: &Input) -> Result<(), ValidationError> {
    let messages: Vec<&Value> = match input {
        Input::Turn(turn) => turn.messages.iter().flatten().collect(),
        Input::View(view) => view.messages.iter().collect(),
        Input::Pair(Pair { history, granted, denied, .. }) => {
            history.iter().chain(&granted.messages).chain(&denied.messages).collect()
        }
        Input::Chat(chat) if chat.steps.is_empty() => return Err(ValidationError::EmptySteps),
        Input::Chat(chat) => chat.messages.iter().collect(),
        Input::Audit(_) | Input::Bytes(_) => Vec::new(),
    };
    match messages.iter().position(|message| !Message::new(message).is_valid()) {
        Some(index) => Err(ValidationError::InvalidMessage(guard::Error::Message(index))),
        None => Ok(()),
    }
}

fn validate_assertions(expect: &Expect, input: &Input) -> Result<(), ValidationError> {
    let input_kind = input.into();
    let supported_keys = get_supported_assertions(input);
    // Serialization omits every assertion that is not set.
    let serialized = json!(expect);
    let keys: Vec<_> =
        serialized.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    if keys.is_empty() {
        return Err(ValidationError::NoAssertion { input_kind, supported_keys });
    }
    if let Some(&key) = keys.iter().find(|key| !supported_keys.contains(&key.as_str())) {
        return Err(ValidationError::UnsupportedAssertion {
            key: key.clone(),
            input_kind,
            supported_keys,
        });
    }
    if expect.error && keys.len() > 1 {
        return Err(ValidationError::ErrorWithOtherAssertions);
    }
    if expect.has.iter().chain(&expect.lacks).any(String::is_empty) {
        return Err(ValidationError::EmptySubstring);
    }
    match input {
        Input::Pair(pair) if !is_valid_pair(pair, expect) => Err(ValidationError::InvalidPair),
        _ => Ok(()),
    }
}

/// Returns the keys of `expect` that are checked for this kind of `input`.
fn get_supported_assertions(input: &Input) -> &'static [&'static str] {
    match input {
        Input::Turn(_) => &[
            "same", "has", "lacks", "shown", "released", "saved", "status", "reported", "found",
            "error", "laws",
        ],
        Input::View(_) => &[
            "same",
            "has",
            "lacks",
            "texts",
            "messages",
            "images",
            "granted",
            "dropped_rounds",
            "summarised_rounds",
            "checkpoint_due",
            "reported",
            "found",
            "error",
            "laws",
        ],
        Input::Pair(_) => &["granted", "has", "lacks"],
        Input::Chat(_) | Input::Bytes(_) => &["laws"],
        Input::Audit(_) => &["findings"],
    }
}

fn is_valid_pair(pair: &Pair, expect: &Expect) -> bool {
    let granted_indexes = expect.granted.as_deref().unwrap_or_default();
    let message_count = pair.history.len() + pair.granted.messages.len();
    pair.granted != pair.denied
        && !expect.has.is_empty()
        && !granted_indexes.is_empty()
        && granted_indexes.iter().all(|&index| index < message_count)
}
