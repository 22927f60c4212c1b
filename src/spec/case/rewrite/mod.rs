//! Rewrites a case into the names and tags of another profile. Whether a case can be rewritten is
//! decided from its text and the two profiles; no guard is consulted.

mod lengths;
mod names;
mod tags;
mod text;

use serde_json::{Value, json};

use self::names::NameMap;
use self::tags::TagMap;
use self::text::{Replacement, apply_replacements};
use super::definition::Case;
use super::input::Input;
use crate::guard::{Message, Profile};
use crate::spec::chunking::Rounds;
use crate::spec::literal_matches::LiteralMatches;

/// Returns `case`, which was written for `source`, in the names and tags of `target`. Returns
/// `None` if that may change its expected result or remove what it tests.
pub fn rewrite_case(case: &Case, source: &Profile, target: &Profile) -> Option<Case> {
    let input = case.to_input();
    let texts = list_texts(&input);
    let matches: Vec<_> = texts.iter().map(|text| LiteralMatches::new(source, text)).collect();
    let rewriter = Rewriter {
        source,
        names: NameMap::new(case, source, target, &matches)?,
        tags: TagMap::new(case, target, &matches)?,
    };
    let rewritten = rewriter.rewrite_fields(case, <&str>::from(&input))?;
    let new_texts = list_texts(&rewritten.to_input());
    let new_matches: Vec<_> =
        new_texts.iter().map(|text| LiteralMatches::new(target, text)).collect();
    let has_same_matches = matches.iter().zip(&new_matches).all(|(old, new)| {
        old.names.len() == new.names.len() && rewriter.tags.has_same_tags(old, new)
    });
    let is_equivalent = has_same_matches
        && count_substrings(case, &texts).eq(count_substrings(&rewritten, &new_texts))
        && list_partial_matches(case, source) == list_partial_matches(&rewritten, target)
        && !lengths::depends_on_lengths(case, [source, target], [&matches, &new_matches]);
    is_equivalent.then_some(rewritten)
}

/// Lists the texts that the rules read separately: messages and rounds.
fn list_texts(input: &Input) -> Vec<String> {
    let (messages, other_texts) = match input {
        Input::Turn(turn) => {
            (turn.messages.clone().unwrap_or_default(), Rounds::new(&turn.events).texts)
        }
        Input::View(view) if !view.has_context() => (view.messages.clone(), Vec::new()),
        _ => (Vec::new(), vec![input.collect_text()]),
    };
    messages
        .iter()
        .map(|message| Message::new(message).text().into_owned())
        .chain(other_texts)
        .collect()
}

/// Counts the occurrences of each `has` and `lacks` string. A count changes if the string has only
/// a part of a name, or occurs in a new name.
fn count_substrings(case: &Case, texts: &[String]) -> impl Iterator<Item = usize> {
    let substrings = case.expect.has.iter().chain(&case.expect.lacks);
    substrings.map(|substring| texts.iter().map(|text| text.matches(substring).count()).sum())
}

/// For each position at which `case` observes held text, whether a name and a tag may be incomplete.
fn list_partial_matches(case: &Case, profile: &Profile) -> Vec<(bool, bool)> {
    let mut flags = Vec::new();
    for (text, positions) in case.list_observed_positions() {
        let matches = LiteralMatches::new(profile, &text);
        flags.extend(positions.into_iter().map(|position| {
            // Only a label after the first one is held.
            let follows_name = matches.names.first().is_some_and(|name| name.end < position);
            (follows_name && matches.ends_in_name[position], matches.ends_in_tag[position])
        }));
    }
    flags
}

struct Rewriter<'p> {
    source: &'p Profile,
    names: NameMap<'p>,
    tags: TagMap<'p>,
}

impl Rewriter<'_> {
    /// Rewrites the fields `expect` and `input_key` of `case`.
    fn rewrite_fields(&self, case: &Case, input_key: &str) -> Option<Case> {
        if self.names.is_empty() && self.tags.is_empty() {
            return Some(case.clone());
        }
        let mut value = json!(case);
        self.rewrite_value(&mut value[input_key])?;
        self.rewrite_value(&mut value["expect"])?;
        serde_json::from_value(value).ok()
    }

    /// Rewrites every string in `value`.
    fn rewrite_value(&self, value: &mut Value) -> Option<()> {
        match value {
            Value::String(_) => self.rewrite_chunks(std::slice::from_mut(value)),
            Value::Array(items) => items.iter_mut().try_for_each(|item| self.rewrite_value(item)),
            Value::Object(fields) => {
                fields.iter_mut().try_for_each(|(key, field)| match (key.as_str(), field) {
                    ("events" | "released", Value::Array(items)) => items
                        .split_mut(|item| !item.is_string())
                        .try_for_each(|chunks| self.rewrite_chunks(chunks)),
                    (_, field) => self.rewrite_value(field),
                })
            }
            _ => Some(()),
        }
    }

    /// Rewrites the strings `chunks` as one text, since a name or a tag may span several.
    fn rewrite_chunks(&self, chunks: &mut [Value]) -> Option<()> {
        let texts: Vec<_> = chunks.iter().filter_map(Value::as_str).collect();
        let matches = LiteralMatches::new(self.source, &texts.concat());
        let mut replacements: Vec<Replacement> = self.names.list_replacements(&matches)?;
        replacements.extend(self.tags.list_replacements(&matches));
        let new_texts = apply_replacements(&texts, replacements)?;
        chunks.iter_mut().zip(new_texts).for_each(|(chunk, text)| *chunk = text.into());
        Some(())
    }
}
