//! Generates text from a regex's syntax tree: matches, and near misses of them.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::text_generator::TextGenerator;
use crate::spec::oracle::MAX_MATCH_LENGTH;

/// Characters of each UTF-8 length, which a class yields in preference to arbitrary ones.
const COMMON_CHARS: [char; 14] =
    ['a', 'b', 'Z', '7', '0', ' ', '_', '-', ':', 'é', '好', '😊', '\n', '\r'];
/// A sample is truncated at this many characters.
const MAX_SAMPLE_LENGTH: usize = 2 * MAX_MATCH_LENGTH;

/// Generates text that `regex` matches if its assertions hold.
pub fn generate_match(generator: &mut TextGenerator<'_>, regex: &Hir) -> String {
    let mut sampler = Sampler { generator, chars: Vec::new(), repeated_span: None };
    sampler.write_match(regex);
    String::from_iter(sampler.chars)
}

/// Like [`generate_match`], but extends an unbounded repetition, if there is one, until the length
/// is near [`MAX_MATCH_LENGTH`].
pub fn generate_long_match(generator: &mut TextGenerator<'_>, regex: &Hir) -> String {
    let length = MAX_MATCH_LENGTH - 2 + generator.draw_integer(5);
    let mut sampler = Sampler { generator, chars: Vec::new(), repeated_span: None };
    sampler.write_match(regex);
    let Sampler { mut chars, repeated_span, .. } = sampler;
    if let Some((start, end)) = repeated_span {
        let copy_count = length.saturating_sub(chars.len()) / (end - start);
        chars.splice(end..end, chars[start..end].repeat(copy_count));
    }
    String::from_iter(chars)
}

/// Generates a match, and then truncates it or edits one character. The result may still match.
pub fn generate_near_miss(generator: &mut TextGenerator<'_>, regex: &Hir) -> String {
    let mut chars: Vec<_> = generate_match(generator, regex).chars().collect();
    let index = chars.len().saturating_sub(1 + generator.draw_integer(chars.len()));
    let other_char = generator.choose_item(&COMMON_CHARS);
    match generator.draw_integer(4) {
        0 => chars.truncate(index),
        1 => chars.insert(index, other_char),
        edit => {
            let replacement = (edit == 2).then_some(other_char);
            chars.splice(index..chars.len().min(index + 1), replacement);
        }
    }
    String::from_iter(chars)
}

struct Sampler<'s, 'p> {
    generator: &'s mut TextGenerator<'p>,
    chars: Vec<char>,
    /// The start and end of the first non-empty iteration of an unbounded repetition.
    repeated_span: Option<(usize, usize)>,
}

impl Sampler<'_, '_> {
    fn write_match(&mut self, regex: &Hir) {
        if self.chars.len() >= MAX_SAMPLE_LENGTH {
            return;
        }
        match regex.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => {
                self.chars.extend(String::from_utf8_lossy(&literal.0).chars());
            }
            HirKind::Class(class) => self.chars.extend(choose_char(self.generator, class)),
            HirKind::Capture(capture) => self.write_match(&capture.sub),
            HirKind::Concat(items) => items.iter().for_each(|item| self.write_match(item)),
            HirKind::Alternation(items) => {
                let index = self.generator.draw_integer(items.len());
                self.write_match(&items[index]);
            }
            HirKind::Repetition(repetition) => {
                let max_count = repetition.max.unwrap_or(u32::MAX);
                let extra_count = self.generator.choose_item(&[0, 1, 2, 3, 9]);
                for _ in 0..max_count.min(repetition.min.saturating_add(extra_count)) {
                    let start = self.chars.len();
                    self.write_match(&repetition.sub);
                    if repetition.max.is_none() && self.chars.len() > start {
                        self.repeated_span.get_or_insert((start, self.chars.len()));
                    }
                }
            }
        }
    }
}

/// Returns `None` if `class` is empty.
fn choose_char(generator: &mut TextGenerator<'_>, class: &Class) -> Option<char> {
    let ranges: Vec<_> = match class {
        Class::Unicode(class) => class.iter().map(|range| range.start()..=range.end()).collect(),
        Class::Bytes(class) => {
            class.iter().map(|range| char::from(range.start())..=range.end().into()).collect()
        }
    };
    let is_in_class = |character: &char| ranges.iter().any(|range| range.contains(character));
    let common_chars: Vec<_> = COMMON_CHARS.into_iter().filter(is_in_class).collect();
    if !common_chars.is_empty() && !generator.draw_chance(4) {
        return generator.try_choose_item(&common_chars);
    }
    let range = generator.try_choose_item(&ranges)?;
    range.clone().nth(generator.draw_integer(32)).or(Some(*range.end()))
}
