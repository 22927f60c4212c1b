//! Decides whether a closer inside a block ends it.

use super::evidence::{Following, MENTION_SCORE, Preceding, PrecedingKind};
use super::lookahead::{Incomplete, Lookahead};
use super::recent_text::RecentText;

/// A closer with this score has evidence on both sides that it is a noun.
const CERTAIN_MENTION_SCORE: i32 = 2 * MENTION_SCORE;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CloserVerdict {
    Closes,
    /// Text, unless the block has no later closer.
    Fallback,
    Text,
}

/// Classifies a closer in prose, between `recent` and `input`.
pub fn classify_closer(
    recent: &RecentText,
    input: Lookahead<'_>,
) -> Result<CloserVerdict, Incomplete> {
    let preceding = Preceding::from_text(recent, false);
    if preceding.is_enclosed_with(input)? {
        // In `"a"</think>"b"` the marks belong to the text on either side.
        let is_certain = preceding.kind != PrecedingKind::SentenceEnd;
        return Ok(if is_certain { CloserVerdict::Text } else { CloserVerdict::Fallback });
    }
    if preceding.is_sentence_boundary() || preceding.last_char.is_none() {
        // The closer is the subject of a new sentence only if a space and a listed word follow.
        let is_subject = (preceding.is_spaced || preceding.last_char.is_none())
            && input.peek_char()? == Some(' ')
            && Following::from_text(input)? == Following::ListedWord;
        return Ok(if is_subject { CloserVerdict::Fallback } else { CloserVerdict::Closes });
    }
    let min_score = if starts_with_closing_quote(input)? { MENTION_SCORE } else { i32::MIN };
    let score = preceding.compute_score() + Following::from_text_start(input)?.compute_score();
    Ok(match score.max(min_score) {
        CERTAIN_MENTION_SCORE.. => CloserVerdict::Text,
        MENTION_SCORE.. => CloserVerdict::Fallback,
        _ => CloserVerdict::Closes,
    })
}

/// Whether `input` starts with a mark that ends a quotation or inline code, which no answer starts with.
fn starts_with_closing_quote(mut input: Lookahead<'_>) -> Result<bool, Incomplete> {
    Ok(match input.read_char()? {
        Some('”' | '」') => true,
        Some('`' | '"' | '\'') => input.peek_char()?.is_some_and(|c| " ,)，。".contains(c)),
        _ => false,
    })
}

/// Classifies a closer in a JSON string. Directly after what looks like the end of the arguments, it
/// shows that the string is malformed.
pub fn classify_closer_in_string(
    recent: &RecentText,
    input: Lookahead<'_>,
) -> Result<CloserVerdict, Incomplete> {
    let follows_arguments =
        matches!(recent.iter_backwards().find(|&c| c != ' '), Some('}' | ']' | '\n'));
    let closes = follows_arguments && !matches!(input.peek_char()?, Some('"' | '\\'));
    Ok(if closes { CloserVerdict::Closes } else { CloserVerdict::Fallback })
}
