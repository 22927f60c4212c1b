//! Matches the vocabulary's phrases and tool name patterns, in time linear in the text length.

use aho_corasick::{AhoCorasick, AhoCorasickKind, BuildError};
use wildmatch::WildMatch;

use crate::guard::split_sentences;

/// Searches for a list of phrases, ignoring ASCII case and matches inside ASCII words. The phrase
/// `a*b` matches the prefix `a` if the suffix `b` occurs anywhere after it.
pub(super) struct PhraseMatcher {
    prefixes: AhoCorasick,
    /// The lowercase suffix of each phrase, indexed by pattern id.
    suffixes: Vec<Option<String>>,
}

impl PhraseMatcher {
    pub fn new(phrases: &[String]) -> Result<Self, BuildError> {
        let (prefixes, suffixes): (Vec<_>, _) = phrases
            .iter()
            .map(|phrase| match phrase.split_once('*') {
                Some((prefix, suffix)) => (prefix, Some(suffix.to_ascii_lowercase())),
                None => (phrase.as_str(), None),
            })
            .filter(|(prefix, _)| !prefix.is_empty())
            .unzip();
        let prefixes = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(prefixes)?;
        Ok(Self { prefixes, suffixes })
    }

    /// Iterates over the start offsets of all matches in `text`.
    pub fn find_offsets<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> + 'a {
        // Caching the last offset of each suffix keeps the search linear if a prefix recurs.
        let mut last_suffix_offsets = foldhash::HashMap::default();
        let matches = self.prefixes.find_overlapping_iter(text).filter(move |prefix| {
            let has_suffix = self.suffixes[prefix.pattern()].as_ref().is_none_or(|suffix| {
                let last_offset = last_suffix_offsets
                    .entry(prefix.pattern())
                    .or_insert_with(|| text.to_ascii_lowercase().rfind(suffix));
                *last_offset >= Some(prefix.end())
            });
            // A contraction such as `n't` is the only kind of phrase that may start inside a word.
            let is_contraction = matches!(text[prefix.range()].chars().nth(1), Some('\'' | '’'));
            has_suffix
                && (is_contraction || !is_inside_word(text, prefix.start()))
                && !is_inside_word(text, prefix.end())
        });
        matches.map(|prefix| prefix.start())
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.find_offsets(text).next().is_some()
    }
}

/// Whether the bytes on both sides of `offset` are ASCII letters or digits.
fn is_inside_word(text: &str, offset: usize) -> bool {
    let (before, after) = text.as_bytes().split_at(offset);
    before.last().is_some_and(u8::is_ascii_alphanumeric)
        && after.first().is_some_and(u8::is_ascii_alphanumeric)
}

/// Matches tool names against a list of wildcard patterns.
pub(super) struct ToolMatcher(Vec<WildMatch>);

impl ToolMatcher {
    pub fn new(patterns: &[String]) -> Self {
        Self(patterns.iter().map(|pattern| WildMatch::new(pattern)).collect())
    }

    pub fn is_match(&self, tool_name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(tool_name))
    }
}

/// Returns the sentences of `text`, split at the same boundaries as in the guard.
pub(super) fn collect_sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    split_sentences(text, |sentence| sentences.push(&text[sentence.span]));
    sentences
}
