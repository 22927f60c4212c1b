//! Maps the basic reasoning and markup tags of a case to those of another profile.

use super::text::Replacement;
use crate::guard::{Profile, Tag, TagRole};
use crate::spec::case::definition::Case;
use crate::spec::case::input::Input;
use crate::spec::literal_matches::{LiteralMatches, is_basic_tag};

/// The old and new text of each tag that occurs in one case and is missing from the new profile.
pub struct TagMap<'p> {
    pairs: Vec<(String, &'p str)>,
}

impl<'p> TagMap<'p> {
    /// Returns `None` if a tag in `texts` has no counterpart with the same rules in `target`.
    pub fn new(case: &Case, target: &'p Profile, texts: &[LiteralMatches<'_>]) -> Option<Self> {
        let is_implicit = matches!(case.to_input(), Input::Turn(turn) if turn.is_implicit());
        if is_implicit && find_pair(target, TagRole::Reasoning).is_none() {
            return None;
        }
        let mut map = Self { pairs: Vec::new() };
        for matches in texts {
            for (index, found) in matches.tags.iter().enumerate() {
                let tag = found.tag;
                if target.get_tags().contains(tag) {
                    continue;
                }
                // Other spellings, and markup that ends without its closer, exist only in dialects.
                let is_unclosed_markup = tag.role == TagRole::Markup
                    && tag.is_opener
                    && matches.tags.get(index + 1).map(|next| &next.tag.text)
                        != tag.closer.as_ref();
                if !found.is_exact || !is_basic_tag(tag) || is_unclosed_markup {
                    return None;
                }
                let (opener, closer) = find_pair(target, tag.role)?;
                let new_text = if tag.is_opener { opener } else { closer };
                // A mention is recognized by the punctuation around it, which includes its own brackets.
                if case.rule.get_name() == "turn.tag-as-text"
                    && !(new_text.starts_with('<') && new_text.ends_with('>'))
                {
                    return None;
                }
                match map.pairs.iter().find(|(_, other)| *other == new_text) {
                    Some((old_text, _)) if *old_text != tag.text => return None,
                    Some(_) => {}
                    None => map.pairs.push((tag.text.clone(), new_text)),
                }
            }
        }
        Some(map)
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    fn get_new_text(&self, tag: &Tag) -> Option<&'p str> {
        self.pairs.iter().find(|(old_text, _)| *old_text == tag.text).map(|&(_, new_text)| new_text)
    }

    pub fn list_replacements(&self, matches: &LiteralMatches<'_>) -> Vec<Replacement> {
        let replacements = matches.tags.iter().filter_map(|found| {
            Some(Replacement {
                span: found.span.clone(),
                text: self.get_new_text(found.tag)?.to_owned(),
            })
        });
        replacements.collect()
    }

    /// Whether the tags of `new` are exactly the counterparts of those of `old`.
    pub fn has_same_tags(&self, old: &LiteralMatches<'_>, new: &LiteralMatches<'_>) -> bool {
        let expected = old
            .tags
            .iter()
            .map(|found| (self.get_new_text(found.tag).unwrap_or(&found.tag.text), found.tag.role));
        expected.eq(new.tags.iter().map(|found| (found.tag.text.as_str(), found.tag.role)))
    }
}

/// Returns the opener and closer of the first basic pair of `role`.
fn find_pair(profile: &Profile, role: TagRole) -> Option<(&str, &str)> {
    let mut tags = profile.get_tags().iter().filter(|tag| tag.role == role && is_basic_tag(tag));
    tags.find_map(|tag| Some((tag.text.as_str(), tag.closer.as_deref()?)))
}
