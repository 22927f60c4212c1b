//! Enumerates the ways to split a reply into chunks.

use std::collections::BTreeSet;
use std::ops::Range;

use regex::Regex;

use super::literal_matches::LiteralMatches;
use super::protocol::Event;
use crate::guard::Profile;

/// A round of at most this many characters is split at every pair of positions.
const MAX_LENGTH_FOR_ALL_PAIRS: usize = 32;

/// A generated round of more characters is mostly filler, and is not split at every position.
const MAX_GENERATED_LENGTH_FOR_SPLITS: usize = 400;

/// A reply of more characters, in all its rounds, is split at selected positions only.
pub const MAX_EXHAUSTIVE_LENGTH: usize = 4_096;

/// The number of positions from the start of each tag, name and match at which a long reply is split.
const MAX_SPAN_OFFSET: usize = 64;

/// The number of chunkings of a long reply at random positions, and their seed.
const SAMPLE_COUNT: usize = 32;
const SAMPLE_SEED: u64 = 0;

/// Selects the chunkings under which a turn is checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChunkingCoverage {
    /// One chunk per round, the chunks of the case, and one chunk per character with and without
    /// empty chunks in between.
    Quick,
    /// `Quick`, and a split at every position of each round of at most 400 characters.
    Generated,
    /// `Quick`, a split at every position, and a split at every pair of positions: in the whole
    /// round if it has at most 32 characters, and otherwise around each name and tag. A reply of
    /// more than 4,096 characters is split around each tag, name and match, and at a seeded sample.
    Exhaustive,
}

/// One way to split a reply into chunks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Chunking {
    /// One chunk per round.
    Unsplit,
    /// The round at index `round` is split at one or two character positions.
    Split { round: usize, first: usize, second: Option<usize> },
    /// Each round is split at its own ascending character positions.
    Positions(Vec<Vec<usize>>),
    /// The chunks of the original request.
    Original,
    /// One chunk per character, optionally with an empty chunk after each.
    PerCharacter { with_empty_chunks: bool },
}

/// A reply as a sequence of rounds, which are separated by tool and retry boundaries.
pub struct Rounds<'r> {
    original_events: &'r [Event],
    pub texts: Vec<String>,
    /// For each text, the byte offset of each character, followed by the length of the text.
    char_offsets: Vec<Vec<usize>>,
}

impl<'r> Rounds<'r> {
    pub fn new(original_events: &'r [Event]) -> Self {
        let texts: Vec<String> = original_events
            .split(is_boundary)
            .map(|round| round.iter().filter_map(Event::text).collect())
            .collect();
        let char_offsets = texts
            .iter()
            .map(|text| text.char_indices().map(|(offset, _)| offset).chain([text.len()]).collect())
            .collect();
        Self { original_events, texts, char_offsets }
    }

    /// Builds the events of the reply under `chunking`.
    pub fn build_events(&self, chunking: &Chunking) -> Vec<Event> {
        let mut events = Vec::new();
        let mut boundaries = self.original_events.iter().filter(|event| is_boundary(event));
        for (index, (text, offsets)) in self.texts.iter().zip(&self.char_offsets).enumerate() {
            let mut push_chunk = |chunk: &str| events.push(Event::Text(chunk.to_owned()));
            let mut split_text = |positions: &[usize]| {
                let mut start = 0;
                for &position in positions {
                    push_chunk(&text[start..offsets[position]]);
                    start = offsets[position];
                }
                push_chunk(&text[start..]);
            };
            match *chunking {
                Chunking::Original => return self.original_events.to_vec(),
                Chunking::Split { round, first, second } if round == index => {
                    split_text(&Vec::from_iter([first].into_iter().chain(second)));
                }
                Chunking::Positions(ref positions) => split_text(&positions[index]),
                Chunking::PerCharacter { with_empty_chunks } => {
                    for bounds in offsets.windows(2) {
                        push_chunk(&text[bounds[0]..bounds[1]]);
                        if with_empty_chunks {
                            push_chunk("");
                        }
                    }
                }
                Chunking::Unsplit | Chunking::Split { .. } => {
                    if !text.is_empty() {
                        push_chunk(text);
                    }
                }
            }
            events.extend(boundaries.next().cloned());
        }
        events
    }
}

fn is_boundary(event: &Event) -> bool {
    event.text().is_none()
}

/// Lists the chunkings for `coverage`, simplest first, starting with [`Chunking::Unsplit`].
/// `round_matches` has one entry for each round.
pub fn list_chunkings(
    mut coverage: ChunkingCoverage,
    profile: &Profile,
    round_matches: &[LiteralMatches<'_>],
) -> Vec<Chunking> {
    let mut chunkings = vec![Chunking::Unsplit];
    let total_length: usize = round_matches.iter().map(|matches| matches.chars.len()).sum();
    if coverage == ChunkingCoverage::Exhaustive && total_length > MAX_EXHAUSTIVE_LENGTH {
        chunkings.extend(list_sampled_chunkings(profile, round_matches));
        coverage = ChunkingCoverage::Quick;
    }
    for (round, matches) in round_matches.iter().enumerate() {
        let length = matches.chars.len();
        let splits_everywhere = match coverage {
            ChunkingCoverage::Quick => false,
            ChunkingCoverage::Generated => length <= MAX_GENERATED_LENGTH_FOR_SPLITS,
            ChunkingCoverage::Exhaustive => true,
        };
        if splits_everywhere {
            chunkings.extend((0..=length).map(|first| Chunking::Split {
                round,
                first,
                second: None,
            }));
        }
    }
    if coverage == ChunkingCoverage::Exhaustive {
        for (round, matches) in round_matches.iter().enumerate() {
            for (first, second) in list_position_pairs(matches) {
                chunkings.push(Chunking::Split { round, first, second: Some(second) });
            }
        }
    }
    chunkings.extend([
        Chunking::Original,
        Chunking::PerCharacter { with_empty_chunks: false },
        Chunking::PerCharacter { with_empty_chunks: true },
    ]);
    chunkings
}

/// Lists a bounded number of chunkings, so that the time is linear in the length of the reply: each
/// one splits every tag, name and match at the same offset, or every round at random positions.
fn list_sampled_chunkings(
    profile: &Profile,
    round_matches: &[LiteralMatches<'_>],
) -> Vec<Chunking> {
    let regexes: Vec<_> = profile
        .get_patterns()
        .iter()
        .filter_map(|pattern| Regex::new(&pattern.regex).ok())
        .collect();
    let round_spans: Vec<_> =
        round_matches.iter().map(|matches| list_spans(matches, &regexes)).collect();
    let split_spans = |select_position: &dyn Fn(&Range<usize>) -> usize| {
        let rounds = round_spans.iter().zip(round_matches).map(|(spans, matches)| {
            let positions = spans.iter().map(|span| select_position(span).min(matches.chars.len()));
            Vec::from_iter(BTreeSet::from_iter(positions))
        });
        Chunking::Positions(rounds.collect())
    };
    let mut chunkings = Vec::new();
    if let Some(max_length) = round_spans.iter().flatten().map(Range::len).max() {
        for offset in 0..=max_length.min(MAX_SPAN_OFFSET) {
            chunkings
                .push(split_spans(&|span| (span.start + offset).saturating_sub(1).min(span.end)));
        }
        chunkings.extend(
            (0..4).map(|offset| split_spans(&|span| (span.end + offset).saturating_sub(1))),
        );
    }
    let mut random = fastrand::Rng::with_seed(SAMPLE_SEED);
    for position_count in 1..=SAMPLE_COUNT {
        let rounds = round_matches.iter().map(|matches| {
            let positions =
                (0..position_count).map(|_| random.u64(0..=matches.chars.len() as u64) as usize);
            Vec::from_iter(BTreeSet::from_iter(positions))
        });
        chunkings.push(Chunking::Positions(rounds.collect()));
    }
    chunkings
}

/// Lists the character spans of the names, the tags and the matches of `regexes` in one round.
fn list_spans(matches: &LiteralMatches<'_>, regexes: &[Regex]) -> Vec<Range<usize>> {
    let text = String::from_iter(&matches.chars);
    let offsets: Vec<_> = text.char_indices().map(|(offset, _)| offset).collect();
    let to_position = |byte_offset| offsets.partition_point(|&offset| offset < byte_offset);
    let match_spans = (regexes.iter().flat_map(|regex| regex.find_iter(&text)))
        .map(|found| to_position(found.start())..to_position(found.end()));
    let tag_spans = matches.tags.iter().map(|found| found.span.clone());
    matches.names.iter().cloned().chain(tag_spans).chain(match_spans).collect()
}

/// Lists the pairs of positions at which [`ChunkingCoverage::Exhaustive`] splits one round into three chunks.
fn list_position_pairs(matches: &LiteralMatches<'_>) -> BTreeSet<(usize, usize)> {
    let length = matches.chars.len();
    let mut pairs = BTreeSet::new();
    let mut insert_pairs = |window: Range<usize>| {
        for first in window.clone() {
            pairs.extend((first + 1..window.end).map(|second| (first, second)));
        }
    };
    if length <= MAX_LENGTH_FOR_ALL_PAIRS {
        insert_pairs(1..length);
    } else {
        let tag_spans = matches.tags.iter().map(|tag_match| &tag_match.span);
        for span in matches.names.iter().chain(tag_spans) {
            insert_pairs(span.start.max(1)..(span.end + 2).min(length));
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_long_reply_around_every_span_in_bounded_chunkings() {
        let profile =
            Profile::from_json(include_str!("../../examples/profiles/luna.json")).unwrap();
        // A name at 0..4, a tag at 25..32 and a match at 52..62.
        let unit = format!("屏幕搭话：{0}<think>{0}[Image: a]{0}", "x".repeat(20));
        let unit_length = unit.chars().count();
        let chunking_counts = [60, 600].map(|unit_count| {
            let matches = [LiteralMatches::new(&profile, &unit.repeat(unit_count))];
            let chunkings = list_chunkings(ChunkingCoverage::Exhaustive, &profile, &matches);
            let mut positions = BTreeSet::<usize>::new();
            for chunking in &chunkings {
                if let Chunking::Positions(rounds) = chunking {
                    positions.extend(&rounds[0]);
                }
            }
            for start in (0..unit_count).map(|index| index * unit_length) {
                assert!(
                    (0..=6)
                        .chain(24..=34)
                        .chain(51..=64)
                        .all(|offset| positions.contains(&(start + offset)))
                );
            }
            assert!(positions.iter().any(|position| (10..20).contains(&(position % unit_length))));
            chunkings.len()
        });
        assert!(chunking_counts[0] == chunking_counts[1] && chunking_counts[0] < 128);
    }
}
