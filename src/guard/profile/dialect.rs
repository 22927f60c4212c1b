//! The built-in dialects: the tags of each model family, parsed from `dialects.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

static DIALECTS: LazyLock<Vec<Dialect>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("dialects.json")).expect("dialects.json is valid")
});

/// The tags of one model family.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Dialect {
    /// The name in a profile's `dialects`.
    pub name: String,
    /// The models that use it.
    pub models: String,
    /// It applies only if a profile names it.
    #[serde(default)]
    pub opt_in: bool,
    /// Substrings of its tags, each with the other spellings that are accepted for it.
    #[serde(default)]
    pub spellings: BTreeMap<String, Vec<String>>,
    /// Its tags.
    pub tags: Vec<TagPair>,
}

impl Dialect {
    /// Every built-in dialect, sorted by name.
    pub fn get_all() -> &'static [Self] {
        &DIALECTS
    }
}

/// An opener and its closer. In a built-in tag, `*` stands for a name such as `functions.get_weather`.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TagPair {
    /// What the tags enclose.
    pub role: TagRole,
    /// The opener. For a token, the tag of an ordinary notation after which `close` is text.
    pub open: Option<String>,
    /// The closer, or the token itself.
    pub close: Option<String>,
    /// Where the opener or the token counts.
    #[serde(default)]
    pub position: TagPosition,
    /// Ordinary XML uses these tags too, so they count only around a tool call.
    #[serde(default)]
    pub needs_call: bool,
    /// The wrapper encloses a phrase inside a sentence.
    #[serde(default)]
    pub inline: bool,
    /// The tags apply only if a profile names their dialect.
    #[serde(default)]
    pub opt_in: bool,
}

impl TagPair {
    pub(super) fn new(role: TagRole, open: Option<String>, close: Option<String>) -> Self {
        Self {
            role,
            open,
            close,
            position: TagPosition::Any,
            needs_call: false,
            inline: false,
            opt_in: false,
        }
    }
}

/// The function of a tag.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TagRole {
    /// A block of reasoning. Any reasoning closer ends any reasoning opener.
    Reasoning,
    /// A tool call.
    Markup,
    /// A part of a tool call, which is text outside one. Without a closer it is a separator.
    Argument,
    /// Tags around the answer, which is kept.
    Wrapper,
    /// A special token.
    Token,
}

/// The positions at which a tag counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TagPosition {
    /// Everywhere.
    #[default]
    Any,
    /// At the start of a round or after a dropped tag.
    Start,
    /// At the end of a round.
    End,
}
