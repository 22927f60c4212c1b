//! The JSON format of a profile.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::pattern::Pattern;
use super::word_category::WordCategory;

/// An omitted field takes its value from the default profile.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProfileFile {
    pub format: u32,
    pub name: String,
    pub markers: Option<Vec<String>>,
    pub descriptions: Option<Vec<Description>>,
    pub description_prefixes: Option<Vec<String>>,
    pub emoticons: Option<Vec<String>>,
    pub dialects: Option<Vec<String>>,
    pub reasoning: Option<ReasoningTags>,
    pub markup: Option<Vec<MarkupTags>>,
    #[serde(default)]
    pub patterns: Vec<Pattern>,
    #[serde(default)]
    pub repetition: Repetition,
    #[serde(default)]
    pub thresholds: Thresholds,
    #[serde(default)]
    pub wording: BTreeMap<WordCategory, Vec<String>>,
    pub audit: Option<Map<String, Value>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReasoningTags {
    pub open: Vec<String>,
    pub close: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MarkupTags {
    pub open: String,
    pub close: String,
}

/// A name that is a label only between slashes or brackets, where a sentence can start.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Description {
    /// Spellings that count as the same name.
    pub names: Vec<String>,
    /// Whether `[]` and `【】` make it a label too.
    #[serde(default)]
    pub brackets: bool,
}

/// The kinds of repetition that are cut beyond the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Repetition {
    /// A turn drops the copies that follow the confirmation of a loop.
    pub loops: bool,
    /// A turn and the view drop the sentences of earlier replies.
    pub replays: bool,
}

/// The numeric parameters of the rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// The minimum length of a complete comment, in characters.
    pub complete: usize,
    /// The maximum number of characters of a comment that are held.
    pub hold: usize,
    /// The maximum number of characters of a block that are held while it may turn out to be text.
    pub block: usize,
    /// The number of comments that pass after a question about the meaning of the label.
    pub meaning: usize,
    /// The number of repeated sentences, or of comments with one prefix, that is reported.
    pub repeats: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { complete: 16, hold: 256, block: 1 << 20, meaning: 3, repeats: 3 }
    }
}
