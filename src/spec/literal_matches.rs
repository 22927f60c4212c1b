//! A literal search for a profile's names and tags. The laws use it instead of the guard's lexer,
//! so that a lexer bug cannot affect both the output under test and the expected output.

use std::ops::Range;

use foldhash::HashMap;

use crate::guard::{INVISIBLE_CHARS, Profile, Tag, TagPosition};

/// `turn.tag-as-text`: a tag is classified from this many following characters.
const TAG_LOOKAHEAD: usize = 64;
/// `turn.dialects`: the maximum length of a tag's attributes or variable name.
const MAX_ATTRIBUTE_LENGTH: usize = 256;

/// Every occurrence of a name or a tag in a text, including those in quotations and code.
/// All positions are character indexes.
#[derive(Debug)]
pub struct LiteralMatches<'p> {
    pub chars: Vec<char>,
    /// The spans of names, ordered by start.
    pub names: Vec<Range<usize>>,
    /// Ordered by start.
    pub tags: Vec<TagMatch<'p>>,
    /// Entry `i` is true if `chars[..i]` ends with a whole or partial name or description prefix.
    pub ends_in_name: Vec<bool>,
    /// Entry `i` is true if `chars[..i]` ends with a partial tag, or is within the lookahead of a whole one.
    pub ends_in_tag: Vec<bool>,
}

/// Text that may be a tag. The search ignores letter case and does not validate attributes.
#[derive(Debug, PartialEq, Eq)]
pub struct TagMatch<'p> {
    pub span: Range<usize>,
    pub tag: &'p Tag,
    /// The text is spelt exactly as `tag` is.
    pub is_exact: bool,
}

/// A name or a description prefix, after [`fold_char`].
struct NamePattern {
    chars: Vec<char>,
    is_description_prefix: bool,
}

impl<'p> LiteralMatches<'p> {
    pub fn new(profile: &'p Profile, text: &str) -> Self {
        let chars: Vec<char> = text.chars().collect();
        let mut matches = Self {
            names: Vec::new(),
            tags: Vec::new(),
            ends_in_name: vec![false; chars.len() + 1],
            ends_in_tag: vec![false; chars.len() + 1],
            chars,
        };
        matches.find_names(profile);
        matches.find_tags(profile);
        matches
    }

    /// Whether a label or tag rule may apply to the text.
    pub fn has_name_or_tag(&self) -> bool {
        !self.names.is_empty() || !self.tags.is_empty()
    }

    /// Whether a tag directly follows a partial name, so that removing a block could complete it.
    pub fn has_split_name(&self) -> bool {
        self.tags.iter().any(|tag_match| {
            let preceding_chars = &self.chars[..tag_match.span.start];
            let last_visible = preceding_chars.iter().rposition(|&character| is_visible(character));
            self.ends_in_name[last_visible.map_or(0, |index| index + 1)]
        })
    }

    /// Matches case-insensitively, and skips invisible characters.
    fn find_names(&mut self, profile: &Profile) {
        let build_pattern = |text: &str, is_description_prefix| NamePattern {
            chars: text.chars().map(fold_char).collect(),
            is_description_prefix,
        };
        let names = profile.iter_names().map(|name| build_pattern(name, false));
        let prefixes = profile.get_description_prefixes().iter();
        let patterns: Vec<_> =
            names.chain(prefixes.map(|prefix| build_pattern(prefix, true))).collect();
        let folded: Vec<_> = self.chars.iter().copied().map(fold_char).collect();
        for (start, first_char) in folded.iter().enumerate() {
            for pattern in
                patterns.iter().filter(|pattern| pattern.chars.first() == Some(first_char))
            {
                let visible_indexes =
                    (start..folded.len()).filter(|&index| is_visible(self.chars[index]));
                for (matched_count, (index, &expected)) in
                    (1..).zip(visible_indexes.zip(&pattern.chars))
                {
                    if folded[index] != expected {
                        break;
                    }
                    self.ends_in_name[index + 1] = true;
                    if matched_count == pattern.chars.len() && !pattern.is_description_prefix {
                        self.names.push(start..index + 1);
                    }
                }
            }
        }
    }

    fn find_tags(&mut self, profile: &'p Profile) {
        let mut tags_by_first_char: HashMap<char, Vec<&Tag>> = HashMap::default();
        for tag in profile.get_tags() {
            tags_by_first_char
                .entry(tag.text.chars().next().unwrap_or_default())
                .or_default()
                .push(tag);
        }
        let text_start = self.chars.iter().position(|c| !c.is_whitespace());
        for start in 0..self.chars.len() {
            let may_be_anchor = Some(start) == text_start || !self.tags.is_empty();
            for tag in tags_by_first_char.get(&self.chars[start]).into_iter().flatten() {
                let held_end = match measure_tag(tag, &self.chars[start..]) {
                    TagExtent::Partial(_)
                        if tag.position == TagPosition::Start && !may_be_anchor =>
                    {
                        continue;
                    }
                    TagExtent::Partial(length) => start + length,
                    TagExtent::Whole(length) => {
                        let span = start..start + length;
                        let is_exact =
                            tag.text.chars().eq(self.chars[span.clone()].iter().copied());
                        self.tags.push(TagMatch { span, tag, is_exact });
                        self.chars.len().min(start + length + TAG_LOOKAHEAD)
                    }
                };
                self.ends_in_tag[start + 1..held_end + 1].fill(true);
            }
        }
    }
}

/// The number of characters that match a tag.
enum TagExtent {
    Partial(usize),
    Whole(usize),
}

fn measure_tag(tag: &Tag, chars: &[char]) -> TagExtent {
    let prefix = tag.get_literal_prefix();
    let pairs = prefix.chars().zip(chars);
    let matched_count =
        pairs.take_while(|(expected, actual)| expected.eq_ignore_ascii_case(actual)).count();
    let unmatched =
        prefix.char_indices().nth(matched_count).map_or("", |(offset, _)| &prefix[offset..]);
    let rest = &chars[matched_count..];
    let variable_length =
        if unmatched == ">" && tag.is_opener && rest.first().is_some_and(|c| c.is_whitespace()) {
            // A quoted attribute value can contain `>`, so the last one within the limit counts.
            rest.iter()
                .take(MAX_ATTRIBUTE_LENGTH + 1)
                .rposition(|&c| c == '>')
                .map_or(MAX_ATTRIBUTE_LENGTH, |index| index + 1)
        } else if !unmatched.is_empty() {
            return TagExtent::Partial(matched_count);
        } else if prefix.len() < tag.text.len() {
            let name = rest.iter().take_while(|&&c| c.is_alphanumeric() || "_-.:/".contains(c));
            let (name_length, suffix) =
                (name.take(MAX_ATTRIBUTE_LENGTH).count(), &tag.text[prefix.len() + 1..]);
            let suffix_length =
                suffix.chars().zip(&rest[name_length..]).take_while(|(a, b)| a == *b).count();
            if suffix_length < suffix.chars().count() {
                return TagExtent::Partial(matched_count + name_length + suffix_length);
            }
            name_length + suffix_length
        } else {
            0
        };
    TagExtent::Whole(chars.len().min(matched_count + variable_length))
}

/// Whether `tag` needs no `dialects` capability: it is a profile's own, or in one of four basic pairs.
pub fn is_basic_tag(tag: &Tag) -> bool {
    let name = tag.text.trim_start_matches(['<', '/']);
    !tag.is_built_in || matches!(name, "think>" | "thinking>" | "tool_call>" | "seed:tool_call>")
}

/// Whether `chars` spells `name`, apart from letter case, kinds of whitespace and invisible characters.
pub fn is_same_name(name: &str, chars: &[char]) -> bool {
    let visible_chars = chars.iter().copied().filter(|&character| is_visible(character));
    name.chars().map(fold_char).eq(visible_chars.map(fold_char))
}

/// Lists the tags of `profile` that more text could complete after `chars`. Each span ends with `chars`.
pub fn list_partial_tags<'p>(profile: &'p Profile, chars: &[char]) -> Vec<TagMatch<'p>> {
    let mut partial_tags = Vec::new();
    for start in chars.len().saturating_sub(MAX_ATTRIBUTE_LENGTH)..chars.len() {
        let rest = &chars[start..];
        for tag in profile.get_tags().iter().filter(|tag| tag.text.starts_with(rest[0])) {
            let is_allowed = tag.position != TagPosition::Start || start == 0;
            if is_allowed
                && matches!(measure_tag(tag, rest), TagExtent::Partial(length) if length == rest.len())
            {
                let is_exact = tag.text.starts_with(&String::from_iter(rest));
                partial_tags.push(TagMatch { span: start..chars.len(), tag, is_exact });
            }
        }
    }
    partial_tags
}

/// Maps whitespace to a space, and any other character to lower case.
fn fold_char(character: char) -> char {
    if character.is_whitespace() {
        ' '
    } else {
        character.to_lowercase().next().unwrap_or(character)
    }
}

fn is_visible(character: char) -> bool {
    !INVISIBLE_CHARS.contains(&character)
}
