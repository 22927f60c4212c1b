//! Decides whether the result of a case may depend on a length or a threshold that a rewrite changes.

use serde_json::json;

use crate::guard::Profile;
use crate::spec::case::definition::Case;
use crate::spec::case::input::Input;
use crate::spec::label_syntax::Separator;
use crate::spec::literal_matches::LiteralMatches;

/// `profiles` and `texts` have the values before and after the rewrite, with equally many names.
pub fn depends_on_lengths(
    case: &Case,
    profiles: [&Profile; 2],
    texts: [&[LiteralMatches<'_>]; 2],
) -> bool {
    let [old, new] = profiles.map(Profile::get_thresholds);
    let input = case.to_input();
    let iter_texts = || texts.into_iter().flatten();
    let changes_text = texts[0].iter().zip(texts[1]).any(|(old, new)| old.chars != new.chars);
    let changes_length =
        texts[0].iter().zip(texts[1]).any(|(old, new)| old.chars.len() != new.chars.len());
    // A budget counts characters, a summary has a digest of its rounds, and annotations have offsets.
    let measures_text = || {
        matches!(&input, Input::View(view)
        if view.budget.is_some() || view.summary.is_some() || json!(view.messages).to_string().contains("\"annotations\":"))
    };
    let (min_complete, max_complete) =
        (old.complete.min(new.complete), old.complete.max(new.complete));
    let may_reach_hold = || {
        !matches!(input, Input::View(_))
            && iter_texts().any(|text| may_hold(text, old.hold.min(new.hold)))
    };
    let may_reach_block = || {
        iter_texts()
            .any(|text| !text.tags.is_empty() && text.chars.len() > old.block.min(new.block))
    };
    (changes_text && measures_text())
        || ((changes_length || old.hold != new.hold) && may_reach_hold())
        || (changes_length && iter_texts().any(|text| has_early_mention(text, max_complete)))
        || (old.complete != new.complete
            && iter_texts().any(|text| may_end_between(text, min_complete, max_complete)))
        || (old.block != new.block && may_reach_block())
        || (old.meaning != new.meaning && case.rule.get_area() == "quote")
        || (old.repeats != new.repeats && case.expect.reported.is_some())
}

/// Yields the characters between each name and the next one or the end of the text.
fn iter_bodies<'m>(matches: &'m LiteralMatches<'_>) -> impl Iterator<Item = &'m [char]> {
    let ends = matches.names.iter().skip(1).map(|name| name.start).chain([matches.chars.len()]);
    matches.names.iter().zip(ends).map(|(name, end)| &matches.chars[name.end..end.max(name.end)])
}

/// Whether a comment after the first may have `hold` characters, with its label and the text before it.
fn may_hold(matches: &LiteralMatches<'_>, hold: usize) -> bool {
    matches.names.iter().zip(iter_bodies(matches)).skip(1).any(|(name, body)| {
        let decoration =
            matches.chars[..name.start].iter().rev().take_while(|c| !c.is_alphabetic());
        decoration.count() + name.len() + body.len() >= hold
    })
}

/// Whether a name that may be no label counts toward the first `complete` characters of a comment.
fn has_early_mention(matches: &LiteralMatches<'_>, complete: usize) -> bool {
    let has_colon = |name| Separator::from_name(&matches.chars, name) == Separator::Colon;
    matches.names.windows(2).zip(iter_bodies(matches)).any(|(names, body)| {
        let is_quoted = body.last().is_some_and(|&c| "\"`“‘「『".contains(c));
        has_colon(&names[0]) && is_quoted && body.len() < complete && !body.contains(&'\n')
    })
}

/// Whether a sentence or a comment may end at a length of at least `min` and less than `max`.
fn may_end_between(matches: &LiteralMatches<'_>, min: usize, max: usize) -> bool {
    // A removed block shortens a comment by an unknown length.
    (!matches.names.is_empty() && !matches.tags.is_empty())
        || iter_bodies(matches).any(|body| {
            // The comment starts somewhere before its first letter, and ends somewhere after its last.
            let suffix_length = body.iter().take_while(|c| !c.is_alphabetic()).count();
            let last_letter_end =
                body.iter().rposition(|c| c.is_alphabetic()).map_or(0, |index| index + 1);
            (1..=body.len()).any(|length| {
                let may_end = length >= last_letter_end
                    || "。！？!?…～.~".contains(body[length - 1])
                    || body[length].is_control();
                may_end && length >= min && length < max + suffix_length
            })
        })
}
