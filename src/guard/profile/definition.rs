//! A validated profile.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::error::ProfileError;
use super::file::{Description, ProfileFile, Repetition, Thresholds};
use super::pattern::{CompiledPatterns, Pattern};
use super::tags::{Tag, resolve_tags};
use super::validation::validate_profile;
use super::word_category::WordCategory;

/// The labels, tags, patterns, thresholds and wording that a guard works with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Profile {
    name: String,
    markers: Vec<String>,
    descriptions: Vec<Description>,
    description_prefixes: Vec<String>,
    emoticons: Vec<String>,
    tags: Vec<Tag>,
    patterns: CompiledPatterns,
    repetition: Repetition,
    thresholds: Thresholds,
    /// Only the lists that replace the default ones.
    wording: BTreeMap<WordCategory, Vec<String>>,
    audit: Map<String, Value>,
}

impl Default for Profile {
    fn default() -> Self {
        Self::from_json(r#"{"format": 1, "name": "default"}"#)
            .expect("the default profile is valid")
    }
}

impl Profile {
    /// Parses a profile. An omitted field is taken from the default profile, except that giving
    /// `markers` or `descriptions` replaces both.
    pub fn from_json(json: &str) -> Result<Self, ProfileError> {
        let mut file: ProfileFile = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
        let defaults: ProfileFile = serde_json::from_str(include_str!("default.json"))?;
        if file.markers.is_none() && file.descriptions.is_none() {
            (file.markers, file.descriptions) = (defaults.markers, defaults.descriptions);
        }
        file.description_prefixes = file.description_prefixes.or(defaults.description_prefixes);
        file.emoticons = file.emoticons.or(defaults.emoticons);
        validate_profile(&file)?;
        let tags = resolve_tags(&file)?;
        Ok(Self {
            name: file.name,
            markers: file.markers.unwrap_or_default(),
            descriptions: file.descriptions.unwrap_or_default(),
            description_prefixes: file.description_prefixes.unwrap_or_default(),
            emoticons: file.emoticons.unwrap_or_default(),
            tags,
            patterns: CompiledPatterns::new(file.patterns)?,
            repetition: file.repetition,
            thresholds: file.thresholds,
            wording: file.wording,
            audit: file.audit.unwrap_or_default(),
        })
    }

    /// The name by which cases refer to this profile.
    pub fn get_name(&self) -> &str {
        &self.name
    }

    /// The names that are labels before a colon, and in the other forms of a marker.
    pub fn get_markers(&self) -> &[String] {
        &self.markers
    }

    /// The names that are labels only between slashes or brackets.
    pub fn get_descriptions(&self) -> &[Description] {
        &self.descriptions
    }

    /// Every spelling of a marker or description.
    pub fn iter_names(&self) -> impl Iterator<Item = &str> {
        let description_names = self.descriptions.iter().flat_map(|description| &description.names);
        self.markers.iter().chain(description_names).map(String::as_str)
    }

    /// Words that may precede a description's name.
    pub fn get_description_prefixes(&self) -> &[String] {
        &self.description_prefixes
    }

    pub(crate) fn get_emoticons(&self) -> &[String] {
        &self.emoticons
    }

    /// The profile's own tags, then those of its dialects.
    pub fn get_tags(&self) -> &[Tag] {
        &self.tags
    }

    /// The app's own markers, in order of priority.
    pub fn get_patterns(&self) -> &[Pattern] {
        self.patterns.get_patterns()
    }

    pub(crate) fn get_compiled_patterns(&self) -> &CompiledPatterns {
        &self.patterns
    }

    /// The kinds of repetition that are cut beyond the default.
    pub fn get_repetition(&self) -> Repetition {
        self.repetition
    }

    /// The numeric parameters of the rules.
    pub fn get_thresholds(&self) -> Thresholds {
        self.thresholds
    }

    pub(crate) fn get_wording(&self) -> &BTreeMap<WordCategory, Vec<String>> {
        &self.wording
    }

    /// Whether `self` and `other` find the same labels and chains.
    pub fn has_same_labels(&self, other: &Self) -> bool {
        self.markers == other.markers
            && self.descriptions == other.descriptions
            && self.description_prefixes == other.description_prefixes
            && self.emoticons == other.emoticons
            && self.thresholds == other.thresholds
    }

    /// Whether requests for a quote are classified with the default word lists.
    pub fn has_default_wording(&self) -> bool {
        self.wording.is_empty()
    }

    /// The `audit` section, unparsed; the guard does not use it.
    pub fn get_audit_section(&self) -> &Map<String, Value> {
        &self.audit
    }
}
