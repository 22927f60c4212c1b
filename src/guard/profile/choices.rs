//! The choices in an entry of a word list, as in `(can|could) you`.

/// Splits `entry` into consecutive parts, each with its alternatives. Text outside a group has one.
fn iter_parts(entry: &str) -> impl Iterator<Item = Vec<&str>> {
    let mut rest = Some(entry);
    let pairs = std::iter::from_fn(move || {
        let text = rest.take()?;
        let group = text.split_once('(').and_then(|(a, b)| Some((a, b.split_once(')')?)));
        let Some((literal, (alternatives, suffix))) = group else { return Some(vec![vec![text]]) };
        rest = Some(suffix);
        Some(vec![vec![literal], alternatives.split('|').collect()])
    });
    pairs.flatten()
}

/// The number of phrases that `entry` stands for. It saturates.
pub fn count_phrases(entry: &str) -> usize {
    iter_parts(entry).fold(1, |count, alternatives| alternatives.len().saturating_mul(count))
}

/// Every phrase that `entry` stands for: `(can|could) you` yields `can you` and `could you`.
pub fn expand_choices(entry: &str) -> Vec<String> {
    let parts: Vec<_> = iter_parts(entry).collect();
    let build_phrase = |mut phrase_index: usize| {
        let choices = parts.iter().map(|alternatives| {
            let choice = alternatives[phrase_index % alternatives.len()];
            phrase_index /= alternatives.len();
            choice
        });
        choices.collect()
    };
    (0..count_phrases(entry)).map(build_phrase).collect()
}
