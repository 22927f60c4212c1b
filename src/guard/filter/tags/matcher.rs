//! A profile's tags, compiled for matching.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::lookahead::{Incomplete, Lookahead};
use super::pattern::TagPattern;
use super::prefilter::StartFinder;
use crate::guard::profile::{Profile, Tag, TagPosition, TagRole};
use crate::guard::text::{MatchState, WordMatcher};

/// The index of a tag in its matcher.
pub type TagId = usize;

#[derive(Debug)]
pub struct CompiledTag {
    pub id: TagId,
    /// The function of the tag outside a block.
    pub role: TagRole,
    pub is_opener: bool,
    /// The closer that belongs to an opener.
    pub closer: Option<TagId>,
    /// It ends any reasoning block, even if its `role` is another.
    pub closes_reasoning: bool,
    pub position: TagPosition,
    pub needs_call: bool,
    pub is_inline: bool,
    pub is_built_in: bool,
    pattern: TagPattern,
}

impl CompiledTag {
    pub fn opens_role(&self, role: TagRole) -> bool {
        self.is_opener && self.role == role
    }
}

#[derive(Debug, Clone, Copy)]
pub struct TagMatch<'m, 't> {
    pub tag: &'m CompiledTag,
    /// The tag as the text spells it.
    pub text: &'t str,
    pub end: Lookahead<'t>,
}

/// A superset of the first characters of some tags.
#[derive(Debug)]
struct StartChars {
    ascii: [bool; 128],
    others: RangeInclusive<char>,
}

impl StartChars {
    fn from_tags<'a>(tags: impl Iterator<Item = &'a CompiledTag>) -> Self {
        let (mut ascii, mut min, mut max) = ([false; 128], char::MAX, char::MIN);
        for c in tags.filter_map(|tag| tag.pattern.head.chars().next()) {
            match ascii.get_mut(c as usize) {
                Some(entry) => *entry = true,
                None => (min, max) = (min.min(c), max.max(c)),
            }
        }
        Self { ascii, others: min..=max }
    }

    #[inline(always)]
    fn contains_char(&self, c: char) -> bool {
        self.ascii
            .get(c as usize)
            .copied()
            .unwrap_or_else(|| (*self.others.start() <= c) & (c <= *self.others.end()))
    }
}

#[derive(Debug)]
pub struct TagMatcher {
    tags: Vec<CompiledTag>,
    /// Maps each head in lower case to an index into `tags_by_head`.
    heads: WordMatcher<usize>,
    tags_by_head: Vec<Vec<TagId>>,
    start_chars: StartChars,
    /// The same for the tags that count only at the start of a round.
    anchored_start_chars: StartChars,
    /// Finds the first character of the tags that are not anchored.
    prefilter: StartFinder,
    /// The maximum length of a block that is held while it may turn out to be text.
    pub max_held_length: usize,
}

impl TagMatcher {
    pub fn new(profile: &Profile) -> Self {
        let tags = compile_tags(profile.get_tags());
        let mut by_head: BTreeMap<String, Vec<TagId>> = BTreeMap::new();
        for tag in &tags {
            by_head.entry(tag.pattern.head.to_ascii_lowercase()).or_default().push(tag.id);
        }
        let heads: Vec<_> = by_head.keys().cloned().zip(0..).collect();
        let iter_tags = |is_anchored| {
            tags.iter().filter(move |tag| (tag.position == TagPosition::Start) == is_anchored)
        };
        let starts = iter_tags(false).filter_map(|tag| tag.pattern.head.chars().next()).collect();
        Self {
            heads: WordMatcher::new(&heads),
            tags_by_head: by_head.into_values().collect(),
            start_chars: StartChars::from_tags(iter_tags(false)),
            anchored_start_chars: StartChars::from_tags(iter_tags(true)),
            prefilter: StartFinder::new(starts),
            max_held_length: profile.get_thresholds().block,
            tags,
        }
    }

    pub fn get_tag(&self, id: TagId) -> &CompiledTag {
        &self.tags[id]
    }

    /// The literal starts of the tags that are not anchored.
    pub fn iter_unanchored_heads(&self) -> impl Iterator<Item = &str> {
        let unanchored = self.tags.iter().filter(|tag| tag.position != TagPosition::Start);
        unanchored.map(|tag| tag.pattern.head.as_str())
    }

    /// Whether a tag that is not anchored can start with `c`.
    #[inline(always)]
    pub fn may_start_tag(&self, c: char) -> bool {
        self.start_chars.contains_char(c)
    }

    #[inline(always)]
    pub fn may_start_anchored_tag(&self, c: char) -> bool {
        self.anchored_start_chars.contains_char(c)
    }

    /// Whether `text` starts with a character that is no whitespace and starts no tag.
    #[inline(always)]
    pub fn starts_plain_text(&self, text: &str) -> bool {
        text.starts_with(|c: char| {
            !c.is_whitespace() && !self.may_start_tag(c) && !self.may_start_anchored_tag(c)
        })
    }

    /// Whether the whole `text` contains a tag, be it a mention or not.
    pub fn contains_tag(&self, text: &str) -> bool {
        let starts_with_tag =
            |text| matches!(self.match_tag(Lookahead::new(text, true), true), Ok(Some(_)));
        let trimmed = text.trim_start();
        (trimmed.starts_with(|c| self.may_start_anchored_tag(c)) && starts_with_tag(trimmed))
            || self.prefilter.has_start(text, |offset| starts_with_tag(&text[offset..]))
    }

    /// The longest tag at the start of `input`. Of two with the same length, the longer head wins.
    #[inline]
    pub fn match_tag<'t>(
        &self,
        input: Lookahead<'t>,
        allows_anchored: bool,
    ) -> Result<Option<TagMatch<'_, 't>>, Incomplete> {
        let may_start =
            |c| self.may_start_tag(c) || (allows_anchored && self.may_start_anchored_tag(c));
        if input.peek_char()?.is_some_and(may_start) {
            self.match_longest_tag(input, allows_anchored)
        } else {
            Ok(None)
        }
    }

    fn match_longest_tag<'t>(
        &self,
        input: Lookahead<'t>,
        allows_anchored: bool,
    ) -> Result<Option<TagMatch<'_, 't>>, Incomplete> {
        let mut longest: Option<TagMatch<'_, 't>> = None;
        let (mut head_end, mut state) = (input, MatchState::default());
        while let Some(c) = head_end.read_char()? {
            let Some(next) = self.heads.compute_next_state(state, c.to_ascii_lowercase()) else {
                break;
            };
            state = next;
            let Some((index, head)) = self.heads.get_match(state) else { continue };
            for tag in self.tags_by_head[index].iter().map(|&id| &self.tags[id]) {
                if (allows_anchored || tag.position != TagPosition::Start)
                    && tag.pattern.matches_head(input.get_text_before(head_end))
                    && let Some(end) = tag.pattern.match_tail(head_end)?
                {
                    let text = input.get_text_before(end);
                    longest = longest
                        .filter(|other| other.text.len() > text.len())
                        .or(Some(TagMatch { tag, text, end }));
                }
            }
            if !head.has_longer_word {
                break;
            }
        }
        Ok(longest)
    }
}

/// Merges the tags that have the same text. The last role in `tags` that is no closer applies outside blocks.
fn compile_tags(tags: &[Tag]) -> Vec<CompiledTag> {
    let mut ids: BTreeMap<&str, TagId> = BTreeMap::new();
    let mut compiled: Vec<CompiledTag> = Vec::new();
    for tag in tags {
        let id = *ids.entry(&tag.text).or_insert(compiled.len());
        let closes_reasoning = tag.role == TagRole::Reasoning && !tag.is_opener;
        if let Some(existing) = compiled.get_mut(id) {
            existing.closes_reasoning |= closes_reasoning;
            if tag.is_opener || tag.role == TagRole::Token {
                (existing.role, existing.is_opener) = (tag.role, tag.is_opener);
            }
            continue;
        }
        compiled.push(CompiledTag {
            id,
            role: tag.role,
            is_opener: tag.is_opener,
            closer: None,
            closes_reasoning,
            position: tag.position,
            needs_call: tag.needs_call,
            is_inline: tag.is_inline,
            is_built_in: tag.is_built_in,
            pattern: TagPattern::new(tag),
        });
    }
    for tag in tags {
        if let Some(closer) = &tag.closer {
            compiled[ids[tag.text.as_str()]].closer = ids.get(closer.as_str()).copied();
        }
    }
    compiled
}
