//! A lower bound on the labels of a text, from a literal search. It keeps `law.clean` and
//! `law.no-growth` effective for a label that the guard's lexer misses.

use std::ops::Range;

use crate::guard::{LabelCounts, Profile};
use crate::spec::label_syntax::{Separator, is_sentence_start, is_unspaced_letter};
use crate::spec::literal_matches::{LiteralMatches, is_same_name};

/// Characters that may open a path, a link or a pair, in which a sentence end may not count.
const PAIR_OPENERS: &str = "/\\*_`\"'“‘「『([{<（【［｛〔〖＜〈《«⟦〘⟨";
/// Characters that may open protected text.
const PROTECTION_OPENERS: &str = "`\"“‘「『>\t";

/// Counts the labels and comments that `docs/rules.md` proves without knowledge of Markdown.
pub fn count_certain_labels(profile: &Profile, text: &str) -> LabelCounts {
    let LiteralMatches { chars, names, tags, .. } = LiteralMatches::new(profile, text);
    let mut counts = LabelCounts::default();
    let (mut position, mut may_be_in_pair, mut may_be_protected) = (0, false, false);
    for (index, name) in names.iter().enumerate() {
        let Some(label) = find_label(profile, &chars, name).filter(|label| label.start >= position)
        else {
            continue;
        };
        for (offset, &character) in (position..).zip(&chars[position..label.start]) {
            match chars[offset..] {
                // In a fence that names a language, a name may be a key.
                ['`', '`', '`', ..] | ['~', '~', '~', ..] => return counts,
                [' ', ' ', ' ', ' ', ..] => may_be_protected = true,
                _ => may_be_protected |= PROTECTION_OPENERS.contains(character),
            }
            may_be_in_pair =
                character != '\n' && (may_be_in_pair || PAIR_OPENERS.contains(character));
        }
        position = label.end;
        if may_be_in_pair || !is_sentence_start(&chars, label.start) {
            continue;
        }
        counts.labels += 1;
        // Stacked labels share one comment, and a description prefix may precede the next name.
        let has_own_text = names.get(index + 1).is_none_or(|next| {
            chars[label.end..next.start.max(label.end)].iter().any(|c| ".!?。！？".contains(*c))
        });
        let follows_tag = tags.first().is_some_and(|tag| tag.span.start < label.start);
        counts.comments += usize::from(has_own_text && !may_be_protected && !follows_tag);
    }
    counts
}

/// Returns the span of the label around `name`, if it has a plain form and a letter follows it.
fn find_label(profile: &Profile, chars: &[char], name: &Range<usize>) -> Option<Range<usize>> {
    let is_name = |candidate: &String| is_same_name(candidate, &chars[name.clone()]);
    // If one name starts another, the longer one decides.
    let starts_longer_name = profile.iter_names().any(|other| {
        let end = name.start + other.chars().count();
        end > name.end && chars.get(name.start..end).is_some_and(|text| is_same_name(other, text))
    });
    if starts_longer_name {
        return None;
    }
    let is_marker = profile.get_markers().iter().any(is_name);
    let allows_brackets = is_marker
        || (profile.get_descriptions().iter())
            .any(|description| description.brackets && description.names.iter().any(is_name));
    let (prefix_length, suffix_length) = match (&chars[..name.start], &chars[name.end..]) {
        ([.., '['], [']', ..]) | ([.., '【'], ['】', ..]) if allows_brackets => (1, 1),
        ([.., '/'], ['/', ' ', ..]) => (1, 1),
        _ if !is_marker => return None,
        ([.., '*', '*'], [':' | '：', '*', '*', ..] | ['*', '*', ':' | '：', ..]) => (2, 3),
        (_, [':' | '：', ..]) => (0, 1),
        _ if is_unspaced_letter(chars[name.end - 1])
            && Separator::from_name(chars, name) == Separator::Space =>
        {
            (0, 0)
        }
        _ => return None,
    };
    let span = name.start - prefix_length..name.end + suffix_length;
    chars[span.end..].iter().find(|&&c| c != ' ')?.is_alphabetic().then_some(span)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::guard::Guard;
    use crate::spec::law::id::{CLEAN, NO_GROWTH};
    use crate::spec::law::{LawChecker, conversation};
    use crate::spec::messages::build_dialogue;
    use crate::spec::{Capability, CaseKind, Conversation, Corpus, Step, generate_seeded_bytes};

    #[rstest]
    #[case("Hi! Screen comment: A kite. **Screen comment:** A gull.", 2, 2)]
    #[case("屏幕搭话 风筝。【屏幕画面】海鸥。\n- 屏幕搭话：海面", 3, 3)]
    #[case("> Screen comment: A kite.", 1, 0)]
    #[case("Turn off screen comment: it is loud. Screen comment timing is fixed.", 0, 0)]
    #[case("\"Screen comment:\" is a prefix. [Screen comment](a.md)\n屏幕内容：空", 0, 0)]
    #[case("```yaml\nscreen comment: true\n```", 0, 0)]
    fn counts_plain_labels(#[case] text: &str, #[case] labels: usize, #[case] comments: usize) {
        let counts = count_certain_labels(&Profile::default(), text);
        assert_eq!((counts.labels, counts.comments), (labels, comments));
    }

    #[test]
    fn never_exceeds_lexer_count() {
        let guard = Guard::default();
        let profile = guard.get_profile();
        let generated = (0..3_000)
            .map(|index| CaseKind::Any.generate_case(profile, &generate_seeded_bytes(0, index)));
        for case in Corpus::built_in().unwrap().get_cases().iter().cloned().chain(generated) {
            let text = case.to_input().collect_text();
            let (certain, lexed) =
                (count_certain_labels(profile, &text), guard.count_labels(&text));
            assert!(
                certain.labels <= lexed.labels && certain.comments <= lexed.comments,
                "{certain:?} {lexed:?} {text:?}"
            );
        }
    }

    /// The guard under test and the laws' lexer both miss every label.
    #[test]
    fn fails_guard_whose_lexer_misses_label() {
        let reference = Guard::default();
        let other_profile = r#"{"format": 1, "name": "other", "markers": ["unused"]}"#;
        let mut subject = &Guard::new(Profile::from_json(other_profile).unwrap());
        let mut checker = LawChecker::new(&mut subject, &Capability::ALL, &reference);
        checker.count_lexed_labels = |_, _| LabelCounts::default();
        let comment = "Screen comment: The kite is over the dunes.";
        let conversation = Conversation {
            messages: build_dialogue(&["Hi".to_owned(), comment.to_owned()]),
            steps: vec![Step {
                ask: "Go on".to_owned(),
                adds: comment.to_owned(),
                ..Step::default()
            }],
        };
        conversation::check_laws(&mut checker, &conversation).unwrap();
        let verdict = checker.into_verdict();
        assert_eq!(Vec::from_iter(verdict.iter_faults().map(|(rule, _)| rule)), [CLEAN, NO_GROWTH]);
    }
}
