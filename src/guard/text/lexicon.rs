//! A profile's names, emoticons and tag starts, compiled for the lexer.

use std::collections::BTreeSet;

use super::word_matcher::{MatchState, WordMatcher};
use crate::guard::char_class::{CharClass, fold_char};
use crate::guard::profile::{Profile, TagPosition};

/// The maximum length of a label candidate in characters, including decoration and lookahead.
const MAX_LABEL_LENGTH: usize = 96;

/// The lexer's input alphabet. Characters with the same symbol cause the same transitions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol {
    pub class: CharClass,
    /// The folded character, if a name or an emoticon contains it.
    pub letter: Option<char>,
    pub starts_tag: bool,
    /// U+FE0F or U+20E3, which turn a digit into a keycap emoji.
    pub is_keycap: bool,
    /// A character of a Chinese list number, such as `二` or `第二步`.
    pub is_ordinal: bool,
}

impl Symbol {
    pub const END: Self = Self {
        class: CharClass::End,
        letter: None,
        starts_tag: false,
        is_keycap: false,
        is_ordinal: false,
    };
}

/// The properties of a marker or description.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name {
    /// Labels chain within a family: 0 for all markers, then one for each description.
    pub family: u8,
    /// The name ends in a script without spaces, so a space after it is a separator.
    pub is_unspaced: bool,
    /// Square brackets make the name a label.
    pub allows_brackets: bool,
}

impl Name {
    pub fn is_marker(self) -> bool {
        self.family == 0
    }
}

#[derive(Debug)]
pub struct Lexicon {
    /// The folded characters of all names and emoticons, sorted.
    alphabet: Vec<char>,
    tag_starts: BTreeSet<char>,
    /// Markers come first, so `first_value` tells whether a prefix can become a marker.
    pub names: WordMatcher<Name>,
    pub emoticons: WordMatcher<()>,
    pub max_label_length: u8,
}

impl Lexicon {
    pub fn new(profile: &Profile) -> Self {
        let names = collect_names(profile);
        let emoticons: Vec<_> =
            profile.get_emoticons().iter().map(|emoticon| (fold_word(emoticon), ())).collect();
        let words =
            names.iter().map(|(word, _)| word).chain(emoticons.iter().map(|(word, _)| word));
        let alphabet: BTreeSet<char> = words.flat_map(|word| word.chars()).collect();
        Self {
            alphabet: Vec::from_iter(alphabet),
            tag_starts: profile
                .get_tags()
                .iter()
                .filter(|tag| tag.position != TagPosition::Start)
                .filter_map(|tag| tag.text.chars().next())
                .collect(),
            names: WordMatcher::new(&names),
            emoticons: WordMatcher::new(&emoticons),
            max_label_length: MAX_LABEL_LENGTH.min(profile.get_thresholds().hold) as u8,
        }
    }

    pub fn get_symbol(&self, c: char) -> Symbol {
        Symbol {
            class: CharClass::from_char(c),
            letter: Some(fold_char(c)).filter(|folded| self.alphabet.binary_search(folded).is_ok()),
            starts_tag: self.tag_starts.contains(&c),
            is_keycap: matches!(c, '\u{fe0f}' | '\u{20e3}'),
            is_ordinal: "第一二三四五六七八九十步骤驟".contains(c),
        }
    }

    pub fn get_alphabet(&self) -> &[char] {
        &self.alphabet
    }

    /// The state after `symbol`, or `None` if no name continues with it.
    pub fn extend_name(&self, state: MatchState, symbol: Symbol) -> Option<MatchState> {
        self.names.compute_next_state(state, symbol.letter?)
    }
}

fn collect_names(profile: &Profile) -> Vec<(String, Name)> {
    let mut names = Vec::new();
    for marker in profile.get_markers() {
        let is_unspaced = !marker.ends_with(|c| CharClass::from_char(c).is_spaced_word());
        names.push((fold_word(marker), Name { family: 0, is_unspaced, allows_brackets: true }));
    }
    for (family, description) in (1..).zip(profile.get_descriptions()) {
        let name = Name { family, is_unspaced: false, allows_brackets: description.brackets };
        for spelling in &description.names {
            names.push((fold_word(spelling), name));
            for prefix in profile.get_description_prefixes() {
                names.push((fold_word(&format!("{prefix}{spelling}")), name));
            }
        }
    }
    names
}

fn fold_word(word: &str) -> String {
    word.chars().map(fold_char).collect()
}
