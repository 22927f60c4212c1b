//! Finds every position where a pattern may match, or be held, by interpreting its syntax tree on
//! sets of positions. The result is a superset: it ignores priority, code and most assertions.

use foldhash::HashSet;
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

/// The possible matches and partial matches of some patterns in one text.
pub struct Candidates {
    /// Entry `i` is true if character `i` may belong to a whole or partial match.
    pub is_consumed: Vec<bool>,
    /// The smallest position at which a match may end.
    pub first_match_end: Option<usize>,
}

/// Searches `chars` for `regexes`. Any text that follows one of `tag_starts` may have been removed.
pub fn find_candidates(regexes: &[Hir], chars: &[char], tag_starts: &[usize]) -> Candidates {
    let search = |first_removal: usize| {
        let is_consumed = vec![false; chars.len()];
        let mut search = Search { chars, tag_starts, first_removal, is_consumed };
        let first_match_end = (regexes.iter())
            .flat_map(|regex| search.advance_positions(regex, (0..=chars.len()).collect()))
            .min();
        Candidates { is_consumed: search.is_consumed, first_match_end }
    };
    let first_tag = tag_starts.first().copied().unwrap_or(usize::MAX);
    let candidates = search(first_tag);
    candidates.first_match_end.map_or(candidates, |end| search(end.min(first_tag)))
}

struct Search<'s> {
    chars: &'s [char],
    /// Sorted.
    tag_starts: &'s [usize],
    /// From this position on, the left context of a match is unknown.
    first_removal: usize,
    is_consumed: Vec<bool>,
}

impl Search<'_> {
    /// Returns the sorted positions at which a match of `regex` from one of `positions` may end.
    fn advance_positions(&mut self, regex: &Hir, mut positions: Vec<usize>) -> Vec<usize> {
        if positions.is_empty() {
            return positions;
        }
        match regex.kind() {
            HirKind::Empty => positions,
            HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0)
                .chars()
                .fold(positions, |positions, expected| {
                    self.consume_char(positions, |actual| actual == expected)
                }),
            HirKind::Class(class) => self.consume_char(positions, |c| contains_char(class, c)),
            HirKind::Look(look) => {
                positions.retain(|&position| self.may_satisfy_assertion(*look, position));
                positions
            }
            HirKind::Capture(capture) => self.advance_positions(&capture.sub, positions),
            HirKind::Concat(items) => {
                items.iter().fold(positions, |starts, item| self.advance_positions(item, starts))
            }
            HirKind::Alternation(items) => sort_positions(
                items.iter().flat_map(|item| self.advance_positions(item, positions.clone())),
            ),
            HirKind::Repetition(repetition) => self.advance_repetition(repetition, positions),
        }
    }

    fn advance_repetition(
        &mut self,
        repetition: &Repetition,
        mut starts: Vec<usize>,
    ) -> Vec<usize> {
        for _ in 0..repetition.min {
            let ends = self.advance_positions(&repetition.sub, starts.clone());
            if ends == starts {
                break;
            }
            starts = ends;
        }
        let mut visited: HashSet<_> = starts.iter().copied().collect();
        for _ in repetition.min..repetition.max.unwrap_or(u32::MAX) {
            starts = self.advance_positions(&repetition.sub, starts);
            starts.retain(|&position| visited.insert(position));
            if starts.is_empty() {
                break;
            }
        }
        sort_positions(visited)
    }

    fn consume_char(
        &mut self,
        mut positions: Vec<usize>,
        is_match: impl Fn(char) -> bool,
    ) -> Vec<usize> {
        let is_tag_start = |position| self.tag_starts.binary_search(position).is_ok();
        if let Some(index) = positions.iter().position(is_tag_start) {
            positions.splice(index.., positions[index]..self.chars.len());
        }
        positions.retain(|&position| self.chars.get(position).is_some_and(|&c| is_match(c)));
        for position in &mut positions {
            self.is_consumed[*position] = true;
            *position += 1;
        }
        positions
    }

    fn may_satisfy_assertion(&self, look: Look, position: usize) -> bool {
        if position == 0 || position >= self.first_removal {
            return true;
        }
        match look {
            Look::Start => false,
            Look::StartLF | Look::StartCRLF => matches!(self.chars[position - 1], '\n' | '\r'),
            _ => true,
        }
    }
}

fn sort_positions(positions: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut positions = Vec::from_iter(positions);
    positions.sort_unstable();
    positions.dedup();
    positions
}

fn contains_char(class: &Class, character: char) -> bool {
    match class {
        Class::Unicode(class) => {
            let index = class.ranges().partition_point(|range| range.end() < character);
            class.ranges().get(index).is_some_and(|range| range.start() <= character)
        }
        Class::Bytes(class) => class
            .iter()
            .any(|range| (char::from(range.start())..=range.end().into()).contains(&character)),
    }
}
