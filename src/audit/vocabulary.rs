//! The `audit` section of a profile: the tool names and phrases that the rules search for.
//!
//! Phrases ignore ASCII case, and English phrases match whole words only. `*` matches any text
//! within the sentence in a phrase, and any characters in a tool name.

use std::collections::BTreeSet;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::guard::Profile;

const DEFAULT_VOCABULARY_JSON: &str = include_str!("vocabulary.json");

/// The `audit` section of a profile. An omitted key keeps its default value.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
// `remote = "Self"` derives an inherent `deserialize`, which the trait impl below wraps.
#[serde(remote = "Self", deny_unknown_fields)]
pub struct AuditVocabulary {
    /// System prompt headings that indicate a CLI session.
    pub cli_headings: Vec<String>,
    /// System prompt headings that indicate a messenger session.
    pub chat_headings: Vec<String>,
    /// Tools that work only in a messenger session.
    pub chat_tools: Vec<String>,
    /// Tools that send files and return receipts.
    pub delivery_tools: Vec<String>,
    /// The field names of a receipt.
    pub receipt: ReceiptFields,
    /// Phrases by which a reply claims that a file was sent.
    pub claims: ClaimPhrases,
    /// Phrases by which a drafted letter, which makes no claim, is recognised.
    pub drafts: DraftPhrases,
    /// Labels and element names that decide what is written for a recurring marker.
    pub labels: LabelNames,
    /// Log messages that announce a model switch.
    pub switch_lines: Vec<String>,
    /// Tools whose state is unknown after a model switch.
    #[serde(rename = "probes")]
    pub tool_families: Vec<ToolFamily>,
    /// The keys of a prompt compiler's task definition.
    pub task_keys: TaskKeys,
    /// Phrases by which a note states that rounds were omitted.
    pub notes: NotePhrases,
    /// Markers of text that the application adds to a user message for one request only.
    pub notices: Vec<String>,
}

impl AuditVocabulary {
    /// Parses the `audit` section of `profile`.
    pub fn from_profile(profile: &Profile) -> Result<Self, serde_json::Error> {
        Self::from_overrides(profile.get_audit_section().clone())
    }

    /// Parses the `audit` section from the `json` text of a profile. Unlike with
    /// [`from_profile`](Self::from_profile), an error has a line and a column.
    pub fn from_profile_json(json: &str) -> Result<Self, serde_json::Error> {
        #[derive(Deserialize)]
        struct ProfileFile {
            audit: Option<AuditVocabulary>,
        }
        serde_json::from_str::<ProfileFile>(json).map(|file| file.audit.unwrap_or_default())
    }

    /// Replaces top-level keys of the default vocabulary with those in `overrides`.
    fn from_overrides(overrides: Map<String, Value>) -> Result<Self, serde_json::Error> {
        let mut fields: Map<String, Value> = serde_json::from_str(DEFAULT_VOCABULARY_JSON)?;
        fields.extend(overrides);
        Self::deserialize(Value::Object(fields))
    }
}

impl Default for AuditVocabulary {
    fn default() -> Self {
        Self::from_overrides(Map::new()).expect("vocabulary.json is valid")
    }
}

impl<'de> Deserialize<'de> for AuditVocabulary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_overrides(Map::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// The field names of a delivery receipt.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReceiptFields {
    /// The field that has a value if the delivery succeeded.
    pub id: String,
    /// The field that has a value if the delivery failed.
    pub error: String,
    /// The fields that identify the delivered file.
    pub keys: Vec<String>,
}

/// A claim is a clause with a `sent` phrase, in or next to a sentence with a `files` phrase.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ClaimPhrases {
    /// Phrases for a completed delivery.
    pub sent: Vec<String>,
    /// Words for files and file types.
    pub files: Vec<String>,
    /// Denials, promises and other senders. They cancel a claim later in the same clause.
    #[serde(rename = "unless")]
    pub negations: Vec<String>,
    /// Conjunctions that cancel a claim later in the same sentence.
    pub conditions: Vec<String>,
    /// Phrases that cancel a claim anywhere in the same clause.
    #[serde(rename = "doubts")]
    pub exclusions: Vec<String>,
}

/// A draft starts at a header, or at a salutation that a closing follows. Each phrase starts a line.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DraftPhrases {
    /// The header fields of an email.
    pub headers: Vec<String>,
    /// The first words of a salutation.
    pub salutations: Vec<String>,
    /// The first words of a closing.
    pub closings: Vec<String>,
}

/// Names of labels and elements. They are stored as their letters in lower case.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LabelNames {
    /// The label starts an invented turn of the user.
    #[serde(deserialize_with = "deserialize_names")]
    pub users: BTreeSet<String>,
    /// The text after the label is the answer, and is never removed.
    #[serde(deserialize_with = "deserialize_names")]
    pub answers: BTreeSet<String>,
    /// The numbers of a sentence with such a word are the answer, and are never generalised.
    #[serde(deserialize_with = "deserialize_names")]
    pub results: BTreeSet<String>,
    /// The text after the label precedes the answer, although it is prose.
    #[serde(deserialize_with = "deserialize_names")]
    pub thoughts: BTreeSet<String>,
    /// Ordinary answers have the label too, so it counts only within one conversation.
    #[serde(deserialize_with = "deserialize_names")]
    pub common: BTreeSet<String>,
}

fn deserialize_names<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeSet<String>, D::Error> {
    let normalize_name =
        |name: &String| name.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    Ok(Vec::deserialize(deserializer)?.iter().map(normalize_name).collect())
}

/// Tools that share state, and the tools that query that state.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolFamily {
    /// The tools that depend on the state.
    pub tools: Vec<String>,
    /// The tools that query the state. After a model switch, one must be called before `tools`.
    pub probes: Vec<String>,
}

/// A task definition has any three of these keys, or two of which one is distinctive.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TaskKeys {
    /// Keys that users do not normally type.
    #[serde(rename = "telling")]
    pub distinctive: Vec<String>,
    /// Keys that may also occur in a user's own text.
    pub common: Vec<String>,
}

/// An omission note is a sentence with a `history` phrase, an `omission` phrase and no
/// `user_speech` phrase.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NotePhrases {
    /// Phrases for the older part of a conversation.
    #[serde(rename = "earlier")]
    pub history: Vec<String>,
    /// Phrases for removing or summarising it.
    #[serde(rename = "gone")]
    pub omission: Vec<String>,
    /// Phrases that indicate a user, not the application, wrote the sentence.
    #[serde(rename = "unless")]
    pub user_speech: Vec<String>,
}
