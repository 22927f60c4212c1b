//! A fast search for names, which lets most messages skip the lexer.

use aho_corasick::{AhoCorasick, MatchKind};

use crate::guard::char_class::{CharClass, INVISIBLE_CHARS, fold_char, iter_letter_cases};
use crate::guard::profile::Profile;

/// The minimum length of an anchor in bytes: long enough to be rare, short enough to list in every
/// letter case.
const MIN_ANCHOR_BYTES: usize = 3;

pub struct NamePrefilter {
    /// The starts of the names, and the invisible characters that can occur inside one.
    anchors: AhoCorasick,
    folded_names: Vec<Vec<char>>,
}

impl NamePrefilter {
    pub fn new(profile: &Profile) -> Self {
        let folded_names: Vec<Vec<char>> =
            profile.iter_names().map(|name| name.chars().map(fold_char).collect()).collect();
        let (short_invisibles, mut anchors): (Vec<_>, Vec<_>) = INVISIBLE_CHARS
            .map(String::from)
            .into_iter()
            .partition(|invisible| invisible.len() < MIN_ANCHOR_BYTES);
        for name in &folded_names {
            collect_anchors(name, &short_invisibles, &mut anchors);
        }
        anchors.sort();
        anchors.dedup();
        let anchors = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(anchors)
            .expect("profile validation limits the total length of the names");
        Self { anchors, folded_names }
    }

    /// False only if `text` contains no name.
    pub fn may_contain_name(&self, text: &str) -> bool {
        let mut offset = 0;
        while let Some(anchor) = self.anchors.find(&text[offset..]) {
            let rest = &text[offset + anchor.start()..];
            let first_char = rest.chars().next().map(fold_char);
            let mut names =
                self.folded_names.iter().filter(|name| name.first() == first_char.as_ref());
            if rest[..anchor.len()].contains(INVISIBLE_CHARS)
                || names.any(|name| starts_with_name(rest, name))
            {
                return true;
            }
            offset = text.ceil_char_boundary(offset + anchor.start() + 1);
        }
        false
    }
}

/// Adds the start of `folded_name` to `anchors` in every letter case.
fn collect_anchors(folded_name: &[char], short_invisibles: &[String], anchors: &mut Vec<String>) {
    let mut starts = vec![String::new()];
    for &c in folded_name.iter().take_while(|&&c| !CharClass::from_char(c).is_space()) {
        let cases: Vec<_> = iter_letter_cases(c).collect();
        starts = cases
            .iter()
            .flat_map(|case| starts.iter().map(move |start| format!("{start}{case}")))
            .collect();
        if starts[0].len() >= MIN_ANCHOR_BYTES {
            break;
        }
        // A short invisible character is searched for after a letter, since one short anchor slows all.
        for case in cases {
            anchors.extend(short_invisibles.iter().map(|invisible| format!("{case}{invisible}")));
        }
    }
    anchors.extend(starts);
}

fn starts_with_name(text: &str, folded_name: &[char]) -> bool {
    let mut visible = text.chars().filter(|c| !INVISIBLE_CHARS.contains(c));
    folded_name
        .iter()
        .all(|&expected| visible.next().is_some_and(|c| c == expected || fold_char(c) == expected))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Converts character `index` to upper case if bit `index % 4` of `mask` is set.
    fn apply_case_mask(name: &str, mask: u8) -> String {
        let convert = |(index, c): (usize, char)| {
            if mask >> (index % 4) & 1 == 1 { c.to_ascii_uppercase() } else { c }
        };
        name.chars().enumerate().map(convert).collect()
    }

    #[test]
    fn finds_names_in_any_case_with_invisible_characters() {
        let profile = Profile::default();
        let prefilter = NamePrefilter::new(&profile);
        for name in
            profile.iter_names().flat_map(|name| (0..16).map(|mask| apply_case_mask(name, mask)))
        {
            for (offset, _) in name.char_indices() {
                let (start, end) = name.split_at(offset);
                for invisible in INVISIBLE_CHARS.map(String::from).iter().chain([&String::new()]) {
                    let text = format!("屏 scr {start}{invisible}{end}").replace(' ', "\u{a0}");
                    assert!(prefilter.may_contain_name(&text), "{text:?}");
                }
                assert!(!prefilter.may_contain_name(&format!("屏 scr {start}")));
            }
        }
    }
}
