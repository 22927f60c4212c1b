//! Computes when a guard must release text, for `law.prompt` and `law.bounded`.
//!
//! The requirements are conservative: they include only what a literal search can prove.

use crate::guard::{Profile, TagRole};
use crate::spec::literal_matches::{LiteralMatches, TagMatch};
use crate::spec::oracle::AllowedHold;
use crate::spec::protocol::{Event, TurnReply, TurnRequest};
use crate::spec::verdict::CheckResult;

/// What a round must have released once its input has been pushed up to some position.
#[derive(Debug, Clone, Copy, Default)]
struct Requirement {
    /// The last pushed character, if the guard is not allowed to hold it.
    due_char: Option<char>,
    /// The lower bound on released bytes that keeps the held text within the hold limit.
    min_released_bytes: usize,
}

/// The release requirements of one reply, which are the same under every chunking.
pub struct ReleaseSchedule {
    /// Indexed by round, then by the number of characters pushed in that round.
    requirements: Vec<Vec<Requirement>>,
}

impl ReleaseSchedule {
    /// Computes the requirements from the `request` and `reply` of any one chunking.
    pub fn new(
        profile: &Profile,
        round_matches: &[LiteralMatches<'_>],
        request: &TurnRequest,
        reply: &TurnReply,
    ) -> Self {
        let max_tag_length = profile.get_tags().iter().map(|tag| tag.text.chars().count()).max();
        let max_held_chars = profile.get_thresholds().hold + max_tag_length.unwrap_or(0);
        let shown_texts = join_released_by_round(request, reply);
        let requirements = round_matches.iter().zip(&shown_texts).map(|(matches, shown_text)| {
            let due_chars = compute_due_chars(matches);
            let allowed_hold = AllowedHold::new(profile, request, matches, shown_text);
            let max_held_chars = max_held_chars + allowed_hold.max_char_count;
            let min_bytes = compute_min_released_bytes(matches, shown_text, max_held_chars);
            let block_flags = iter_block_flags(matches, request.is_implicit());
            let round_requirements = block_flags.enumerate().map(|(position, may_be_in_block)| {
                if may_be_in_block || (matches.ends_in_tag[position] && !matches.tags.is_empty()) {
                    return Requirement::default();
                }
                Requirement {
                    due_char: due_chars[position].filter(|_| !allowed_hold.is_held[position - 1]),
                    min_released_bytes: min_bytes[position],
                }
            });
            round_requirements.collect()
        });
        Self { requirements: requirements.collect() }
    }

    pub fn check_prompt_release(&self, request: &TurnRequest, reply: &TurnReply) -> CheckResult {
        self.check_each_chunk(request, reply, |requirement, position, released| {
            match requirement.due_char {
                Some(due_char) if !released.ends_with(due_char) => CheckResult::from_failure_message(format!(
                    "character {position}, {due_char:?}, must not be held, but the call that pushed it did not release it"
                )),
                _ => CheckResult::Passed,
            }
        })
    }

    pub fn check_hold_limit(&self, request: &TurnRequest, reply: &TurnReply) -> CheckResult {
        self.check_each_chunk(request, reply, |requirement, position, released| {
            if released.len() >= requirement.min_released_bytes {
                return CheckResult::Passed;
            }
            CheckResult::from_failure_message(format!(
                "after {position} characters, the held text exceeds the hold limit"
            ))
        })
    }

    /// Calls `check_chunk` after each chunk with the requirement, the number of characters pushed
    /// in the round, and the text released in the round. Stops at the first failure.
    fn check_each_chunk(
        &self,
        request: &TurnRequest,
        reply: &TurnReply,
        check_chunk: impl Fn(Requirement, usize, &str) -> CheckResult,
    ) -> CheckResult {
        let (mut round, mut position) = (0, 0);
        let mut released_in_round = String::new();
        for (event, released) in request.events.iter().zip(&reply.released) {
            let Some(chunk) = event.text() else {
                round += 1;
                position = 0;
                released_in_round.clear();
                continue;
            };
            position += chunk.chars().count();
            released_in_round.push_str(released);
            let result =
                check_chunk(self.requirements[round][position], position, &released_in_round);
            if matches!(result, CheckResult::Failed(_)) {
                return result;
            }
        }
        CheckResult::Passed
    }
}

/// Returns the text that each round released, including what its boundary or the ending released.
fn join_released_by_round(request: &TurnRequest, reply: &TurnReply) -> Vec<String> {
    let mut round_texts = Vec::new();
    let mut round_text = String::new();
    for (index, released) in reply.released.iter().enumerate() {
        round_text.push_str(released);
        if !matches!(request.events.get(index), Some(Event::Text(_))) {
            round_texts.push(std::mem::take(&mut round_text));
        }
    }
    round_texts
}

/// Yields, for each position, whether a block may be open there.
fn iter_block_flags(
    matches: &LiteralMatches<'_>,
    starts_in_reasoning: bool,
) -> impl Iterator<Item = bool> {
    // The closer that each open block needs; `None` stands for any reasoning closer.
    let mut open_blocks: Vec<Option<&str>> = Vec::from_iter(starts_in_reasoning.then_some(None));
    let mut tag_matches = matches.tags.iter().peekable();
    (0..=matches.chars.len()).map(move |position| {
        let was_open = !open_blocks.is_empty();
        while let Some(tag_match) = tag_matches.next_if(|next| next.span.start < position) {
            let tag = tag_match.tag;
            let block = match tag.role {
                TagRole::Reasoning => None,
                TagRole::Markup if tag.is_opener => Some(tag.closer.as_deref().unwrap_or_default()),
                TagRole::Markup => Some(tag.text.as_str()),
                TagRole::Argument | TagRole::Wrapper | TagRole::Token => continue,
            };
            if tag.is_opener {
                open_blocks.push(block);
            } else if is_certain_closer(matches, tag_match)
                && let Some(index) = open_blocks.iter().rposition(|open| *open == block)
            {
                open_blocks.swap_remove(index);
            }
        }
        was_open || !open_blocks.is_empty()
    })
}

/// Whether a closer follows the end of a line, a sentence or JSON, so that it cannot be a mention.
fn is_certain_closer(matches: &LiteralMatches<'_>, closer: &TagMatch<'_>) -> bool {
    let endings = if closer.tag.role == TagRole::Reasoning { "\n.!?。！？" } else { "\n}" };
    closer.is_exact
        && matches.chars[..closer.span.start].last().is_some_and(|&c| endings.contains(c))
        && matches.chars.get(closer.span.end).is_none_or(|&c| !" \"\\".contains(c))
}

/// Whether `chars` ends with a digit or colon, optional spaces and at most three letters.
fn ends_in_time_suffix(chars: &[char]) -> bool {
    let letter_count = chars.iter().rev().take(4).take_while(|c| c.is_alphabetic()).count();
    let mut preceding = chars.iter().rev().skip(letter_count).skip_while(|&&c| c == ' ');
    (1..=3).contains(&letter_count)
        && preceding.next().is_some_and(|&c| c.is_numeric() || ":：".contains(c))
}

/// Returns, for each position, the preceding character if it must be released immediately. A guard
/// may hold a partial tag and, after the first comment, a partial label or a later comment.
fn compute_due_chars(matches: &LiteralMatches<'_>) -> Vec<Option<char>> {
    let has_tags = !matches.tags.is_empty();
    let mut names = matches.names.iter().peekable();
    // Removing a block can form a name that the search missed, so assume two labels from the start.
    let mut name_count = if matches.has_split_name() { 2 } else { 0 };
    // A comment's body may start on the line after its label, so both lines are tracked.
    let (mut line_has_name, mut previous_line_has_name) = (false, false);
    let mut due_chars = vec![None];
    for (position, &character) in (1..).zip(&matches.chars) {
        while names.next_if(|name| name.end <= position).is_some() {
            name_count += 1;
            line_has_name = true;
        }
        if character == '\n' {
            previous_line_has_name = std::mem::take(&mut line_has_name);
        }
        // A label's time can end in letters, as `[9:41 PM]` does.
        let may_be_in_time = ends_in_time_suffix(&matches.chars[..position]);
        let cannot_start_label = (character.is_alphabetic() || character == '。')
            && !matches.ends_in_name[position]
            && !may_be_in_time;
        let is_outside_comments = !has_tags && !line_has_name && !previous_line_has_name;
        let is_due = match name_count {
            0 => !character.is_whitespace() || (!has_tags && position > 1),
            1 => cannot_start_label,
            _ => cannot_start_label && is_outside_comments,
        };
        due_chars.push((is_due && !matches.ends_in_tag[position]).then_some(character));
    }
    due_chars
}

/// Returns, for each position, how many bytes of `shown_text` must have been released for at most
/// `max_held_chars` of its characters to be held.
fn compute_min_released_bytes(
    matches: &LiteralMatches<'_>,
    shown_text: &str,
    max_held_chars: usize,
) -> Vec<usize> {
    let (mut shown_offsets, shown_chars): (Vec<_>, Vec<_>) = shown_text.char_indices().unzip();
    shown_offsets.push(shown_text.len());
    // Aligning from the end maps each shown character to its latest possible input position, which
    // gives a lower bound on the number of shown characters pushed by each position.
    let mut pushed_count = shown_chars.len();
    let mut min_bytes = vec![0; matches.chars.len() + 1];
    for (index, character) in matches.chars.iter().enumerate().rev() {
        min_bytes[index + 1] = shown_offsets[pushed_count.saturating_sub(max_held_chars)];
        if shown_chars[..pushed_count].last() == Some(character) {
            pushed_count -= 1;
        }
    }
    min_bytes
}
