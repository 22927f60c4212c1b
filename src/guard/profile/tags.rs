//! Resolves a profile's `dialects`, `reasoning` and `markup` to one list of tags.

use super::dialect::{Dialect, TagPair, TagPosition, TagRole};
use super::error::ProfileError;
use super::file::ProfileFile;

/// The entry of `dialects` that stands for every dialect that is not opt-in.
const DEFAULT_DIALECTS: &str = "default";

/// One tag of a profile.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tag {
    /// The tag as it is written. If `is_built_in`, `*` stands for a name.
    pub text: String,
    /// The function of the tag.
    pub role: TagRole,
    /// False for a closer or a token.
    pub is_opener: bool,
    /// The closer that belongs to an opener.
    pub closer: Option<String>,
    /// Where the tag counts.
    pub position: TagPosition,
    /// See [`TagPair::needs_call`].
    pub needs_call: bool,
    /// See [`TagPair::inline`].
    pub is_inline: bool,
    /// The tag comes from a dialect, not from the profile's own `reasoning` or `markup`.
    pub is_built_in: bool,
}

impl Tag {
    /// The text that every spelling of the tag starts with: all of it, up to a `*` that stands for a name.
    pub fn get_literal_prefix(&self) -> &str {
        self.text
            .split_once('*')
            .filter(|_| self.is_built_in)
            .map_or(&self.text, |(prefix, _)| prefix)
    }

    /// The tag with `name` in place of a `*` that stands for one.
    pub fn format_with_name(&self, name: &str) -> String {
        if self.is_built_in { self.text.replace('*', name) } else { self.text.clone() }
    }
}

/// The profile's own tags, then those of its dialects, without duplicates.
pub fn resolve_tags(file: &ProfileFile) -> Result<Vec<Tag>, ProfileError> {
    let mut tags = Vec::new();
    for pair in collect_own_pairs(file) {
        add_pair(&mut tags, &pair, false, |text| text.to_owned());
    }
    let default_names = [DEFAULT_DIALECTS.to_owned()];
    let names = file.dialects.as_deref().unwrap_or(&default_names);
    validate_dialect_names(names)?;
    let has_name = |name: &str| names.iter().any(|given| given.trim().eq_ignore_ascii_case(name));
    let is_replaced = |role| match role {
        TagRole::Reasoning => file.reasoning.is_some(),
        TagRole::Markup | TagRole::Argument => file.markup.is_some(),
        TagRole::Wrapper | TagRole::Token => false,
    };
    for dialect in Dialect::get_all() {
        let is_named = has_name(&dialect.name);
        let is_selected = |pair: &&TagPair| {
            is_named || (has_name(DEFAULT_DIALECTS) && !dialect.opt_in && !pair.opt_in)
        };
        for pair in dialect.tags.iter().filter(is_selected).filter(|pair| !is_replaced(pair.role)) {
            add_pair(&mut tags, pair, true, |text| text.to_owned());
            for (original, spellings) in &dialect.spellings {
                for spelling in spellings {
                    add_pair(&mut tags, pair, true, |text| text.replace(original, spelling));
                }
            }
        }
    }
    Ok(tags)
}

fn validate_dialect_names(names: &[String]) -> Result<(), ProfileError> {
    let dialect_names = Dialect::get_all().iter().map(|dialect| dialect.name.as_str());
    let known: Vec<_> = [DEFAULT_DIALECTS].into_iter().chain(dialect_names).collect();
    match names
        .iter()
        .find(|name| !known.iter().any(|known| name.trim().eq_ignore_ascii_case(known)))
    {
        Some(name) => Err(ProfileError::Invalid(format!(
            "`dialects` has the unknown name {name:?}; the known names are {}",
            known.join(", ")
        ))),
        None => Ok(()),
    }
}

fn collect_own_pairs(file: &ProfileFile) -> Vec<TagPair> {
    let mut pairs = Vec::new();
    if let Some(reasoning) = &file.reasoning {
        // Openers and closers are paired by index.
        for index in 0..reasoning.open.len().max(reasoning.close.len()) {
            let close = reasoning.close.get(index).or(reasoning.close.first());
            pairs.push(TagPair::new(
                TagRole::Reasoning,
                reasoning.open.get(index).cloned(),
                close.cloned(),
            ));
        }
    }
    for markup in file.markup.iter().flatten() {
        pairs.push(TagPair::new(
            TagRole::Markup,
            Some(markup.open.clone()),
            Some(markup.close.clone()),
        ));
    }
    pairs
}

fn add_pair(
    tags: &mut Vec<Tag>,
    pair: &TagPair,
    is_built_in: bool,
    respell: impl Fn(&str) -> String,
) {
    let closer = pair.close.as_deref().map(&respell);
    for (text, is_opener) in [(pair.open.as_deref().map(&respell), true), (closer.clone(), false)] {
        let Some(text) = text else { continue };
        // A built-in closer can also be a token, but a profile's own tag has no second role.
        let is_duplicate =
            |tag: &Tag| tag.text == text && (tag.role == pair.role || !tag.is_built_in);
        if tags.iter().any(is_duplicate) {
            continue;
        }
        let has_position = is_opener == (pair.position == TagPosition::Start);
        tags.push(Tag {
            text,
            role: pair.role,
            is_opener,
            closer: closer.clone().filter(|_| is_opener),
            position: if has_position { pair.position } else { TagPosition::Any },
            needs_call: pair.needs_call,
            is_inline: pair.inline,
            is_built_in,
        });
    }
}
