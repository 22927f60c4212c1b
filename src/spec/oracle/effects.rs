//! Decides whether the pattern and repetition rules may affect an input. "No" is proved by the
//! oracles; "yes" includes every input that they cannot decide.

use serde_json::Value;

use super::candidates::find_candidates;
use super::loops::{MAX_UNIT_LENGTH, MIN_LOOP_LENGTH, may_loop};
use super::patterns::{MAX_MATCH_LENGTH, PatternOracle};
use super::replays::{may_continue_replay, may_replay};
use crate::guard::{Ending, Profile};
use crate::spec::case::{Case, Input};
use crate::spec::chunking::Rounds;
use crate::spec::literal_matches::LiteralMatches;
use crate::spec::messages::{join_texts, list_reply_texts};
use crate::spec::protocol::{Event, TurnRequest};

/// What the patterns may do to one text.
struct PatternEffects {
    may_match: bool,
    /// Entry `i` is true if character `i` may be held or dropped.
    is_candidate: Vec<bool>,
}

impl PatternEffects {
    fn new(profile: &Profile, matches: &LiteralMatches<'_>, is_implicit: bool) -> Self {
        let chars = &matches.chars;
        if profile.get_patterns().is_empty() {
            return Self { may_match: false, is_candidate: vec![false; chars.len()] };
        }
        let oracle = PatternOracle::from_profile(profile);
        let tag_starts = matches.tags.iter().map(|found| found.span.start);
        let tag_starts: Vec<_> = is_implicit.then_some(0).into_iter().chain(tag_starts).collect();
        let candidates = find_candidates(&oracle.syntax_trees, chars, &tag_starts);
        let mut is_candidate = candidates.is_consumed;
        let Some(first_match_end) = candidates.first_match_end else {
            return Self { may_match: false, is_candidate };
        };
        let result = tag_starts
            .is_empty()
            .then(|| oracle.apply_patterns(&String::from_iter(chars)))
            .flatten();
        let may_match = result.as_ref().is_none_or(|result| !result.dropped_spans.is_empty());
        // A removal can form a label, or move one, and so change what the chain rule holds.
        let result = result.filter(|result| {
            matches.names.is_empty()
                && LiteralMatches::new(profile, &result.kept_text).names.is_empty()
        });
        match result {
            Some(result) => {
                for span in result.dropped_spans {
                    // Whitespace after a removal may start a line break, or the kept text.
                    let has_whitespace = chars.get(span.end).is_some_and(|c| c.is_whitespace());
                    is_candidate[span.start..span.end + usize::from(has_whitespace)].fill(true);
                }
            }
            None if may_match => is_candidate[first_match_end..].fill(true),
            None => {}
        }
        Self { may_match, is_candidate }
    }

    /// Whether there may be a finding: a match, or a candidate that exceeds the hold limit.
    fn may_report(&self) -> bool {
        let candidate_count =
            self.is_candidate.iter().filter(|&&is_candidate| is_candidate).count();
        self.may_match || candidate_count >= MAX_MATCH_LENGTH
    }
}

/// What the pattern and repetition rules may hold in one round, for `law.prompt` and `law.bounded`.
pub struct AllowedHold {
    /// Entry `i` is true if character `i` may be held or dropped.
    pub is_held: Vec<bool>,
    /// The number of characters that may be held in addition to those of the tag and chain rules.
    pub max_char_count: usize,
}

impl AllowedHold {
    /// `shown_text` is what the round showed, in which a removal may have formed a loop.
    pub fn new(
        profile: &Profile,
        request: &TurnRequest,
        matches: &LiteralMatches<'_>,
        shown_text: &str,
    ) -> Self {
        let (chars, repetition) = (&matches.chars, profile.get_repetition());
        let patterns = PatternEffects::new(profile, matches, request.is_implicit());
        let mut is_held = patterns.is_candidate;
        let mut max_char_count = if is_held.contains(&true) { MAX_MATCH_LENGTH } else { 0 };
        if repetition.loops && (may_loop(chars) || may_loop(&Vec::from_iter(shown_text.chars()))) {
            is_held.iter_mut().skip(MIN_LOOP_LENGTH).for_each(|is_held| *is_held = true);
            max_char_count += MAX_UNIT_LENGTH;
        }
        let replies = list_reply_texts(request.messages.as_deref().unwrap_or_default());
        if repetition.replays && !replies.is_empty() {
            // Sentences are compared after removals, which can join any two letters.
            let earlier_text = replies.join("\n");
            let may_join_letters = patterns.may_match
                || matches.has_name_or_tag()
                || replies.iter().any(|reply| {
                    let matches = LiteralMatches::new(profile, reply);
                    matches.has_name_or_tag()
                        || PatternEffects::new(profile, &matches, false).may_match
                });
            for (index, is_held) in is_held.iter_mut().enumerate() {
                *is_held |=
                    may_join_letters || may_continue_replay(&chars[..=index], &earlier_text);
            }
            // A replayed sentence has the same limit as a match.
            max_char_count += MAX_MATCH_LENGTH;
        }
        Self { is_held, max_char_count }
    }
}

/// The rules that may affect an input under one profile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Effects {
    pub patterns: bool,
    pub loops: bool,
    pub replays: bool,
}

impl Effects {
    /// Finds the rules that may change a result that `case` asserts.
    pub fn from_case(profile: &Profile, case: &Case) -> Self {
        let expect = &case.expect;
        match case.to_input() {
            Input::Turn(request) => {
                let discards_held_text = matches!(request.end, Ending::Cancel | Ending::Error)
                    || request.events.contains(&Event::RETRY);
                let mut effects = Self::from_turn(
                    profile,
                    &request,
                    discards_held_text || expect.released.is_some(),
                );
                let asserts_findings = expect.reported.is_some() || expect.found.is_some();
                effects.loops &= profile.get_repetition().loops || asserts_findings;
                effects
            }
            Input::View(request) => Self::from_history(profile, &request.messages),
            Input::Pair(pair) => {
                let mut history = [pair.history, pair.granted.messages].concat();
                let granted = expect.granted.iter().flatten().map(|&index| history[index].clone());
                let quote = TurnRequest::from_text(join_texts(&Vec::from_iter(granted)));
                history.extend(pair.denied.messages);
                // A pair requires only granted text, which is never a replay.
                let effects = Self { replays: false, ..Self::from_history(profile, &history) };
                effects.merge_effects(Self::from_turn(profile, &quote, false))
            }
            // These assert only the laws, or test no guard.
            Input::Chat(_) | Input::Audit(_) | Input::Bytes(_) => Self::default(),
        }
    }

    /// Finds the rules that may change the view of `messages`.
    pub fn from_history(profile: &Profile, messages: &[Value]) -> Self {
        let mut effects = Self::default();
        let mut earlier_text = String::new();
        for text in list_reply_texts(messages) {
            if let Some(loop_effects) = Self::from_loops_only(profile, &text) {
                effects = effects.merge_effects(loop_effects);
                continue;
            }
            let matches = LiteralMatches::new(profile, &text);
            effects = effects.merge_effects(Self {
                patterns: PatternEffects::new(profile, &matches, false).may_report(),
                loops: may_loop(&matches.chars),
                replays: profile.get_repetition().replays && may_replay(&matches, &earlier_text),
            });
            earlier_text.extend([&text, "\n"]);
        }
        effects
    }

    /// If `includes_holds`, a rule that only delays text counts too.
    fn from_turn(profile: &Profile, request: &TurnRequest, includes_holds: bool) -> Self {
        let replies = list_reply_texts(request.messages.as_deref().unwrap_or_default());
        let compares_replies = profile.get_repetition().replays && !replies.is_empty();
        let earlier_text = replies.join("\n");
        let find_round_effects = |text: &String| {
            if let Some(loop_effects) = Self::from_loops_only(profile, text) {
                return loop_effects;
            }
            let matches = LiteralMatches::new(profile, text);
            let patterns = PatternEffects::new(profile, &matches, request.is_implicit());
            Self {
                patterns: patterns.may_report()
                    || (includes_holds && patterns.is_candidate.contains(&true)),
                loops: may_loop(&matches.chars),
                replays: compares_replies
                    && (includes_holds || may_replay(&matches, &earlier_text)),
            }
        };
        let rounds = Rounds::new(&request.events);
        rounds.texts.iter().map(find_round_effects).fold(Self::default(), Self::merge_effects)
    }

    /// Avoids the search for names and tags if `profile` has neither patterns nor `replays`.
    fn from_loops_only(profile: &Profile, text: &str) -> Option<Self> {
        (profile.get_patterns().is_empty() && !profile.get_repetition().replays)
            .then(|| Self { loops: may_loop(&Vec::from_iter(text.chars())), ..Self::default() })
    }

    /// Whether no rule has an effect.
    pub fn is_empty(self) -> bool {
        self == Self::default()
    }

    /// Returns the union of `self` and `other`.
    #[must_use]
    pub fn merge_effects(self, other: Self) -> Self {
        Self {
            patterns: self.patterns || other.patterns,
            loops: self.loops || other.loops,
            replays: self.replays || other.replays,
        }
    }
}
