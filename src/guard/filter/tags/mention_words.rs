//! The word lists of `mention_words.json`, which show that a sentence uses a tag as a noun.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use super::lookahead::{Incomplete, Lookahead};
use crate::guard::char_class::{CharClass, fold_char};
use crate::guard::text::{MatchState, WordMatcher};

/// Shared by all guards, and built when the first tag is classified.
pub static MENTION_WORDS: LazyLock<MentionWords> = LazyLock::new(|| {
    MentionWords::new(
        serde_json::from_str(include_str!("mention_words.json"))
            .expect("mention_words.json is valid"),
    )
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WordLists {
    /// Determiners, prepositions, conjunctions and verbs that take a following tag as their object.
    before: Vec<String>,
    /// Phrases that introduce an example, even on an earlier line.
    examples: Vec<String>,
    /// Words that a preceding tag modifies, and others that rarely start a text.
    nouns: Vec<String>,
    /// Words that continue a sentence after its subject or object.
    predicates: Vec<String>,
    /// Words that end in `s` and are no verb with the tag as its subject.
    clause_starts: Vec<String>,
    /// Substrings that show that a line is about tags.
    topics: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PrecedingWord {
    TakesObject,
    /// The same for a single character of an unspaced script, which also ends many other words.
    Particle,
    IntroducesExample,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FollowingWord {
    Noun,
    Predicate,
    ClauseStart,
}

pub struct MentionWords {
    /// The words are reversed.
    preceding: WordMatcher<PrecedingWord>,
    following: WordMatcher<FollowingWord>,
    topics: AhoCorasick,
}

impl MentionWords {
    fn new(lists: WordLists) -> Self {
        let reverse_words = |words: Vec<String>, kind| {
            words.into_iter().map(move |word| (word.chars().rev().collect(), kind))
        };
        let is_particle =
            |word: &String| !word.contains(char::is_lowercase) && word.chars().count() == 1;
        let (particles, words) = lists.before.into_iter().partition(is_particle);
        let preceding = reverse_words(lists.examples, PrecedingWord::IntroducesExample)
            .chain(reverse_words(words, PrecedingWord::TakesObject))
            .chain(reverse_words(particles, PrecedingWord::Particle));
        let following = [
            (lists.nouns, FollowingWord::Noun),
            (lists.predicates, FollowingWord::Predicate),
            (lists.clause_starts, FollowingWord::ClauseStart),
        ];
        let following = following
            .into_iter()
            .flat_map(|(words, kind)| words.into_iter().map(move |word| (word, kind)));
        Self {
            preceding: WordMatcher::new(&Vec::from_iter(preceding)),
            following: WordMatcher::new(&Vec::from_iter(following)),
            topics: AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .build(lists.topics)
                .expect("the topics are few and short"),
        }
    }

    /// The longest listed word that the text ends with, in any letter case.
    pub fn match_preceding(&self, backwards: impl Iterator<Item = char>) -> Option<PrecedingWord> {
        let (mut chars, mut state, mut longest) =
            (backwards.peekable(), MatchState::default(), None);
        while let Some(c) = chars.next() {
            let Some(next) = self.preceding.compute_next_state(state, fold_char(c)) else { break };
            state = next;
            if is_word_boundary(c, chars.peek().copied()) {
                longest = self.preceding.get_value(state).or(longest);
            }
        }
        longest
    }

    /// The longest listed word that `input` starts with, in any letter case.
    pub fn match_following(
        &self,
        mut input: Lookahead<'_>,
    ) -> Result<Option<FollowingWord>, Incomplete> {
        let (mut state, mut longest) = (MatchState::default(), None);
        while let Some(c) = input.read_char()? {
            let Some(next) = self
                .following
                .compute_next_state(state, if c == '’' { '\'' } else { fold_char(c) })
            else {
                break;
            };
            state = next;
            if let Some(kind) = self.following.get_value(state)
                && (!(c.is_lowercase() || c.is_uppercase())
                    || is_word_boundary(c, input.peek_char()?))
            {
                longest = Some(kind);
            }
        }
        Ok(longest)
    }

    pub fn contains_topic(&self, text: &str) -> bool {
        self.topics.is_match(text)
    }
}

fn is_word_boundary(edge: char, neighbour: Option<char>) -> bool {
    let is_word_char = |c| CharClass::from_char(c).is_spaced_word() || c == '_';
    !is_word_char(edge) || !neighbour.is_some_and(is_word_char)
}
