//! Maps the markers and descriptions of a case to those of another profile.

use std::ops::Range;

use super::text::Replacement;
use crate::guard::{Description, INVISIBLE_CHARS, Profile};
use crate::spec::case::definition::Case;
use crate::spec::label_syntax::{
    Separator, is_sentence_start, is_spaced_letter, is_unspaced_letter,
};
use crate::spec::literal_matches::{LiteralMatches, is_same_name};

/// The new name of each name that occurs in one case.
pub struct NameMap<'p> {
    entries: Vec<NameEntry<'p>>,
    /// The case tests the spelling of a name, so a rewrite must preserve its letter case.
    tests_spelling: bool,
}

struct NameEntry<'p> {
    old_name: &'p str,
    new_name: &'p str,
}

impl<'p> NameMap<'p> {
    /// Returns `None` if a name in `texts` has no counterpart that is a label in the same positions.
    pub fn new(
        case: &Case,
        source: &'p Profile,
        target: &'p Profile,
        texts: &[LiteralMatches<'_>],
    ) -> Option<Self> {
        let mut map =
            Self { entries: Vec::new(), tests_spelling: case.rule.get_name() == "label.variants" };
        if source.get_markers() == target.get_markers()
            && source.get_descriptions() == target.get_descriptions()
            && source.get_description_prefixes() == target.get_description_prefixes()
        {
            return Some(map);
        }
        // Distributes the cases over the markers of `target`.
        let seed = case.id.bytes().map(usize::from).sum();
        let mut description_pairs = Vec::new();
        for matches in texts {
            if has_interrupted_name(matches) {
                return None;
            }
            for span in &matches.names {
                let chars = &matches.chars;
                let old_name =
                    source.iter_names().find(|name| is_same_name(name, &chars[span.clone()]))?;
                let new_name = match find_description(source, old_name) {
                    Some(_) if loses_prefix(source, target, &chars[..span.start]) => return None,
                    Some(description) => {
                        select_description(description, old_name, target, &mut description_pairs)?
                    }
                    None => select_marker(old_name, source, target, seed)?,
                };
                let entry = NameEntry { old_name, new_name };
                if !entry.preserves_label(case, chars, span) {
                    return None;
                }
                if map.entries.iter().all(|other| other.old_name != old_name) {
                    map.entries.push(entry);
                }
            }
        }
        Some(map)
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Returns `None` if the spelling of a name cannot be expressed in its new name.
    pub fn list_replacements(&self, matches: &LiteralMatches<'_>) -> Option<Vec<Replacement>> {
        let mut replacements = Vec::new();
        for span in &matches.names {
            let spelling = &matches.chars[span.clone()];
            let entry = self.entries.iter().find(|entry| is_same_name(entry.old_name, spelling));
            if let Some(entry) = entry.filter(|entry| entry.old_name != entry.new_name) {
                let mut text = entry.copy_spelling(spelling, self.tests_spelling)?;
                text.extend(entry.needs_colon(&matches.chars, span).then_some(':'));
                replacements.push(Replacement { span: span.clone(), text });
            }
        }
        Some(replacements)
    }
}

impl NameEntry<'_> {
    /// Whitespace separates only an unspaced marker from its comment. A spaced marker with a colon
    /// is a label, and is weak, in the same positions.
    fn needs_colon(&self, chars: &[char], span: &Range<usize>) -> bool {
        is_unspaced(self.old_name)
            && !is_unspaced(self.new_name)
            && Separator::from_name(chars, span) == Separator::Space
    }

    /// Whether the new name at `span` is a label, a weak marker or a mention exactly if the old one is.
    fn preserves_label(&self, case: &Case, chars: &[char], span: &Range<usize>) -> bool {
        let [old_start, new_start] =
            [self.old_name, self.new_name].map(|name| name.starts_with(is_unspaced_letter));
        let may_be_inside_word = chars[..span.start].last().is_some_and(|&c| {
            is_spaced_letter(c)
                || (c.is_ascii_punctuation() && !"*[(<{\"`/".contains(c))
                || INVISIBLE_CHARS.contains(&c)
        });
        if old_start != new_start && may_be_inside_word {
            return false;
        }
        if is_unspaced(self.old_name) == is_unspaced(self.new_name) {
            return true;
        }
        match Separator::from_name(chars, span) {
            // In mid-sentence, only a spaced marker is weak before a colon.
            Separator::Colon => is_sentence_start(chars, span.start),
            Separator::Space => {
                is_unspaced(self.old_name) && case.rule.get_name() != "label.marker"
            }
            Separator::OtherWhitespace => false,
            Separator::Other => !is_spaced_letter(chars[span.end]),
        }
    }

    /// Returns the new name with the letter case, whitespace and invisible characters of `spelling`.
    fn copy_spelling(&self, spelling: &[char], tests_spelling: bool) -> Option<String> {
        let has_letter_case = self.new_name.to_uppercase() != self.new_name.to_lowercase();
        let mut name = match spelling {
            [_, rest @ ..] if rest.iter().any(|c| c.is_uppercase()) => {
                (has_letter_case || !tests_spelling).then(|| self.new_name.to_ascii_uppercase())?
            }
            [first, ..] if first.is_lowercase() && tests_spelling => {
                self.new_name.to_ascii_lowercase()
            }
            _ => self.new_name.to_owned(),
        };
        if let Some(space) = spelling.iter().find(|&&c| c.is_whitespace() && c != ' ') {
            name = name.contains(' ').then(|| name.replace(' ', &space.to_string()))?;
        }
        let invisible: String = spelling.iter().filter(|c| INVISIBLE_CHARS.contains(c)).collect();
        if !invisible.is_empty() {
            name.insert_str(name.char_indices().nth(1)?.0, &invisible);
        }
        Some(name)
    }
}

fn is_unspaced(name: &str) -> bool {
    name.ends_with(is_unspaced_letter)
}

/// Whether `name` consists of words. Punctuation or an emoji in it could end a sentence or open a pair.
fn is_plain_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic)
        && name.ends_with(|c| {
            is_unspaced_letter(c)
                || (c.is_alphabetic() && c < '\u{3000}')
                || ('가'..='힣').contains(&c)
        })
        && name.chars().all(|c| c.is_alphanumeric() || " -_".contains(c))
}

/// Selects a marker of `target`, in the script of `old_name` if there is one.
fn select_marker<'p>(
    old_name: &'p str,
    source: &Profile,
    target: &'p Profile,
    seed: usize,
) -> Option<&'p str> {
    let has_same_script = |name: &&String| is_unspaced(name) == is_unspaced(old_name);
    // A further spelling, such as the traditional one, has no counterpart in another name.
    if source.get_markers().iter().find(has_same_script)? != old_name {
        return target.get_markers().iter().any(|name| name == old_name).then_some(old_name);
    }
    let mut markers: Vec<_> =
        target.get_markers().iter().filter(|name| is_plain_name(name)).collect();
    if markers.iter().any(has_same_script) {
        markers.retain(has_same_script);
    }
    Some(markers[seed.checked_rem(markers.len())?])
}

fn find_description<'p>(profile: &'p Profile, name: &str) -> Option<&'p Description> {
    profile
        .get_descriptions()
        .iter()
        .find(|description| description.names.iter().any(|other| other == name))
}

/// Selects a name of `target` with the same script and `brackets`. Descriptions chain by name, so
/// `pairs` records the choices and keeps distinct descriptions distinct.
fn select_description<'p>(
    old: &'p Description,
    old_name: &'p str,
    target: &'p Profile,
    pairs: &mut Vec<(&'p Description, &'p Description)>,
) -> Option<&'p str> {
    let candidates =
        find_description(target, old_name).into_iter().chain(target.get_descriptions());
    let (new, new_name) = candidates
        .filter(|&new| {
            new.brackets == old.brackets
                && pairs.iter().all(|pair| (pair.0 == old) == (pair.1 == new))
        })
        .find_map(|new| {
            let is_suitable =
                |name: &&String| is_plain_name(name) && is_unspaced(name) == is_unspaced(old_name);
            Some((new, new.names.iter().filter(is_suitable).min_by_key(|&name| name != old_name)?))
        })?;
    if !pairs.contains(&(old, new)) {
        pairs.push((old, new));
    }
    Some(new_name)
}

/// Whether `preceding` ends with a description prefix that only one of the profiles has.
fn loses_prefix(source: &Profile, target: &Profile, preceding: &[char]) -> bool {
    let ends_with_prefix = |profile: &Profile| {
        profile.get_description_prefixes().iter().any(|prefix| {
            is_same_name(
                prefix,
                &preceding[preceding.len().saturating_sub(prefix.chars().count())..],
            )
        })
    };
    ends_with_prefix(source) != ends_with_prefix(target)
}

/// Whether the start of a name precedes a name or a tag, whose removal could complete it.
fn has_interrupted_name(matches: &LiteralMatches<'_>) -> bool {
    let is_partial_name = |end: usize| {
        end >= 2
            && matches.ends_in_name[end - 1]
            && matches.ends_in_name[end]
            && matches.chars[end - 1] != ' '
    };
    let spans = matches.names.iter().chain(matches.tags.iter().map(|found| &found.span));
    spans.map(|span| span.start).any(is_partial_name)
}
