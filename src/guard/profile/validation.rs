//! The limits of a profile, which `docs/profiles.md` states.

use super::choices::count_phrases;
use super::error::ProfileError;
use super::file::{MarkupTags, ProfileFile, ReasoningTags, Thresholds};
use crate::guard::char_class::CharClass;

const FORMAT_VERSION: u32 = 1;
/// Sets of label families are 64-bit masks, and the markers use one bit.
const MAX_ENTRY_COUNT: usize = 63;
const MAX_WORD_LENGTH: usize = 48;
const MAX_TOTAL_LENGTH: usize = 30_000;
/// The sum over all `wording` entries of the entry's length times its number of phrases.
const MAX_WORDING_BYTES: usize = 4 << 20;
const MAX_THRESHOLD: usize = 1 << 30;
/// `thresholds.hold` must leave this many characters for a label's decoration.
const DECORATION_LENGTH: usize = 8;

/// Validates a profile whose omitted fields have been filled in.
pub fn validate_profile(file: &ProfileFile) -> Result<(), ProfileError> {
    let format = file.format;
    require_condition(format == FORMAT_VERSION, || {
        format!("`format` is {format}; this version reads format {FORMAT_VERSION}")
    })?;
    validate_thresholds(file.thresholds)?;
    let markup = file.markup.as_deref().unwrap_or_default();
    let description_count = file.descriptions.as_ref().map_or(0, Vec::len);
    require_condition(description_count.max(markup.len()) <= MAX_ENTRY_COUNT, || {
        format!("`descriptions` and `markup` may have at most {MAX_ENTRY_COUNT} entries each")
    })?;
    validate_names(file)?;
    validate_tags(file.reasoning.as_ref(), markup)?;
    validate_wording(file)
}

fn validate_wording(file: &ProfileFile) -> Result<(), ProfileError> {
    let mut total_bytes = 0usize;
    for entry in file.wording.values().flatten() {
        require_condition(!entry.trim().is_empty(), || "`wording` has an empty entry".to_owned())?;
        total_bytes = total_bytes.saturating_add(count_phrases(entry).saturating_mul(entry.len()));
        require_condition(total_bytes <= MAX_WORDING_BYTES, || {
            let (start, limit) = (&entry[..entry.ceil_char_boundary(60)], MAX_WORDING_BYTES >> 20);
            format!(
                "`wording` expands to over {limit} MiB at the entry {start:?}; use fewer `(a|b)` groups"
            )
        })?;
    }
    Ok(())
}

fn validate_thresholds(thresholds: Thresholds) -> Result<(), ProfileError> {
    let Thresholds { complete, block, meaning, repeats, hold: _ } = thresholds;
    for (field, value) in
        [("complete", complete), ("block", block), ("meaning", meaning), ("repeats", repeats)]
    {
        require_condition((1..=MAX_THRESHOLD).contains(&value), || {
            format!("`thresholds.{field}` must be from 1 to 2^30")
        })?;
    }
    Ok(())
}

fn validate_names(file: &ProfileFile) -> Result<(), ProfileError> {
    let count_chars = |word: &String| word.chars().count();
    let prefixes = file.description_prefixes.as_deref().unwrap_or_default();
    let prefix_length = prefixes.iter().map(count_chars).max().unwrap_or(0);
    let description_names =
        file.descriptions.iter().flatten().flat_map(|description| &description.names);
    let mut total_length: usize = file.emoticons.iter().flatten().map(count_chars).sum();
    for name in file.markers.iter().flatten().chain(description_names) {
        let length = count_chars(name) + prefix_length;
        total_length += length * (prefixes.len() + 1);
        require_condition(length <= MAX_WORD_LENGTH && is_bare_name(name), || {
            format!(
                "the name {name:?} must be bare, without colon, brackets or padding, and at most {MAX_WORD_LENGTH} characters with its prefix"
            )
        })?;
        let min_hold = length + DECORATION_LENGTH;
        require_condition((min_hold..=MAX_THRESHOLD).contains(&file.thresholds.hold), || {
            format!("`thresholds.hold` must be from {min_hold} to 2^30, to hold the label {name:?}")
        })?;
    }
    require_condition(total_length <= MAX_TOTAL_LENGTH, || {
        format!("names and emoticons may have at most {MAX_TOTAL_LENGTH} characters in total")
    })
}

/// Whether `name` has no decoration, separator or sentence end.
fn is_bare_name(name: &str) -> bool {
    use CharClass::{AsciiTerminator, Dot, Emoji, Invisible, Symbol, Terminator, Tilde};
    let is_valid_edge = |c: Option<char>| {
        c.map(CharClass::from_char)
            .is_some_and(|class| class.is_word() || matches!(class, Emoji | Symbol))
    };
    let is_valid_inside = |class: CharClass| {
        !class.is_line_end()
            && !matches!(class, Invisible | Terminator | AsciiTerminator | Dot | Tilde)
    };
    is_valid_edge(name.chars().next())
        && is_valid_edge(name.chars().next_back())
        && name.chars().map(CharClass::from_char).all(is_valid_inside)
}

fn validate_tags(
    reasoning: Option<&ReasoningTags>,
    markup: &[MarkupTags],
) -> Result<(), ProfileError> {
    let mut tags: Vec<(&String, bool)> = Vec::new();
    if let Some(ReasoningTags { open, close }) = reasoning {
        require_condition(open.is_empty() || !close.is_empty(), || {
            "`reasoning.close` must name a tag".to_owned()
        })?;
        tags.extend(
            open.iter().map(|text| (text, false)).chain(close.iter().map(|text| (text, true))),
        );
    }
    tags.extend(markup.iter().flat_map(|pair| [(&pair.open, false), (&pair.close, true)]));
    for (index, &(text, is_closer)) in tags.iter().enumerate() {
        let is_valid = (2..=MAX_WORD_LENGTH).contains(&text.chars().count()) && text == text.trim();
        require_condition(is_valid, || {
            format!("the tag {text:?} must have 2 to {MAX_WORD_LENGTH} characters and no padding")
        })?;
        for &(other, is_other_closer) in &tags[..index] {
            let is_shared_closer = text == other && is_closer && is_other_closer;
            require_condition(
                is_shared_closer || !(text.contains(other) || other.contains(text)),
                || format!("the tags {other:?} and {text:?} cannot be told apart in a stream"),
            )?;
        }
    }
    Ok(())
}

fn require_condition(
    is_met: bool,
    format_message: impl FnOnce() -> String,
) -> Result<(), ProfileError> {
    if is_met { Ok(()) } else { Err(ProfileError::Invalid(format_message())) }
}
