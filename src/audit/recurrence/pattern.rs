//! Builds the regex for the samples of one marker or sentence.

use super::alignment::{Alignment, align_texts, escape_text};
use super::group::{find_closer, parse_group};
use super::segment::{Boundary, SegmentKind};
use super::token::{FIELD_SEPARATORS, is_unspaced_letter};

const MAX_NESTING_DEPTH: usize = 3;

/// One copy of a marker or sentence.
pub struct Sample {
    pub text: Box<str>,
    pub left: Boundary,
    pub right: Boundary,
    pub rule_before: Option<Box<str>>,
    pub rule_after: Option<Box<str>>,
    /// The keys of the other segments whose pattern would remove text of this one.
    pub overlapping_keys: Box<[u64]>,
}

/// Returns a regex that matches all `samples`, only at the positions where they stand.
pub fn build_regex(kind: SegmentKind, samples: &[Sample]) -> Option<String> {
    let texts: Vec<_> = samples.iter().map(|sample| &*sample.text).collect();
    let left = samples.iter().map(|sample| sample.left).min()?;
    let right = samples.iter().map(|sample| sample.right).min()?;
    let mut core = match kind {
        SegmentKind::Sentence | SegmentKind::Phrase => escape_text(texts[0]),
        _ if kind.is_group() => build_group_regex(&texts)?,
        _ => build_line_regex(kind, &texts, left),
    };
    // An unbounded body could reach from one copy over the answer to the end of another.
    let right = if core.contains("(?s:") { right.min(Boundary::Text) } else { right };
    let ends_line = samples.iter().all(|sample| sample.right >= Boundary::Line);
    let is_header = left == Boundary::Reply;
    if let Some(rule) = samples.iter().find_map(|sample| sample.rule_before.as_deref()) {
        core = format!(r"(?:{}\s*)?{core}", escape_text(rule));
    }
    let rule_after = samples.iter().find_map(|sample| sample.rule_after.as_deref());
    // A rule after a footer line may as well introduce the next one.
    if let Some(rule) = rule_after.filter(|_| is_header || samples[0].rule_before.is_some()) {
        core = format!(r"{core}(?:\s*{})?", escape_text(rule));
    }
    let anchor = match left {
        _ if kind == SegmentKind::Sentence => "",
        Boundary::Reply => r"^\s*",
        Boundary::Line => r"(?m:^)[ \t]*",
        Boundary::Text
            if texts.iter().all(|text| text.starts_with(|c: char| c.is_ascii_alphanumeric())) =>
        {
            r"\b"
        }
        Boundary::Text => "",
    };
    let is_field = matches!(kind, SegmentKind::Field | SegmentKind::UnnamedField);
    Some(match (kind, right) {
        (SegmentKind::UserTurn, _) => format!(r"\s*{anchor}{core}"),
        (SegmentKind::Sentence, _) if ends_line => format!(r"\s*{core}"),
        (_, Boundary::Line) if is_header && is_field => format!(r"{anchor}{core}[ \t]*(?mR:$)\s*"),
        _ if is_header && kind != SegmentKind::Sentence => format!(r"{anchor}{core}\s*"),
        (SegmentKind::Prefix | SegmentKind::Sentence, _) => format!(r"{anchor}{core}[ \t]*"),
        (_, Boundary::Reply) => format!(r"\s*{anchor}(?:{core}\s*)+$"),
        (_, Boundary::Line) => format!(r"\s*{anchor}(?:{core}[ \t]*)+(?mR:$)"),
        _ if ends_line => format!(r"\s*{anchor}{core}"),
        _ if samples.iter().any(|sample| sample.left != Boundary::Text) => {
            format!("{anchor}{core} ?")
        }
        _ => format!(" ?{anchor}{core}"),
    })
}

/// Builds a class of all characters but line breaks and those of `excluded` that no gap has.
fn build_gap_class(gaps: &[&str], excluded: &str) -> String {
    let is_absent = |c: &char| !gaps.iter().any(|gap| gap.contains(*c));
    let members: String = excluded.chars().chain(['\n']).filter(is_absent).collect();
    let members = regex_syntax::escape(&members).replace('\n', r"\r\n");
    if members.is_empty() { "(?s:.)".to_owned() } else { format!("[^{members}]") }
}

fn build_line_regex(kind: SegmentKind, texts: &[&str], left: Boundary) -> String {
    let has_variation = texts.iter().any(|text| *text != texts[0]);
    let frees_values = has_variation && kind != SegmentKind::SentenceTemplate;
    let Alignment { prefix, gaps, suffix, .. } = align_texts(texts, frees_values);
    if gaps.is_empty() {
        return prefix;
    }
    let is_field = matches!(kind, SegmentKind::Field | SegmentKind::UnnamedField);
    let gap = match kind {
        SegmentKind::Tag => build_gap_class(&gaps, ">]") + "*",
        _ if is_field && left != Boundary::Text => build_gap_class(&gaps, "") + "*",
        _ if is_field => build_gap_class(&gaps, "!?。！？") + "*",
        // Only a space ends a prefix such as `mood=calm`.
        _ if suffix.is_empty() => return format!(r"{prefix}\S*"),
        _ => build_gap_class(&gaps, ".,!?。，！？") + "*?",
    };
    let mut regex = prefix + &gap;
    for separator in FIELD_SEPARATORS.chars() {
        let count = gaps.iter().map(|gap| gap.matches(separator).count()).min().unwrap_or(0);
        if count > 0 {
            regex += &format!("(?:{}{gap}){{{count}}}", escape_text(&separator.to_string()));
            break;
        }
    }
    regex + &suffix
}

fn build_group_regex(texts: &[&str]) -> Option<String> {
    let groups: Vec<_> = texts.iter().map(|text| parse_group(text, 0)).collect::<Option<_>>()?;
    let (text, group) = (texts[0], &groups[0]);
    let (opener, closer) = (group.get_opener(text), &text[group.body.end..group.span.end]);
    let (first, last) = (opener.chars().next()?, closer.chars().next_back()?);
    let body = if group.name.is_some() {
        let last = escape_text(&last.to_string());
        format!(r"(?:[ =][^{last}]*)?{last}(?s:.*?)")
    } else {
        let bodies: Vec<_> =
            texts.iter().zip(&groups).map(|(text, group)| &text[group.body.clone()]).collect();
        let Alignment { prefix, gaps, suffix, has_name, has_key } = align_texts(&bodies, true);
        let is_word = |gap: &&str| {
            !gap.is_empty()
                && gap
                    .chars()
                    .all(|c| (c.is_alphabetic() && !is_unspaced_letter(c)) || "_-".contains(c))
        };
        let is_nested =
            find_closer(first) == Some(last) && gaps.iter().any(|gap| gap.contains(last));
        if gaps.is_empty() {
            prefix
        } else if opener == "<!--" {
            // A comment is never shown, so only a key narrows it.
            format!("{}(?s:.*?)", if has_key { &prefix } else { "" })
        } else if is_nested {
            build_nested_regex(&bodies, first, last)
        } else if !has_name && opener.len() == 1 && opener != "*" && gaps.iter().all(is_word) {
            format!(r"{prefix}[\p{{L}}_-]+{suffix}")
        } else {
            format!("{prefix}{}*{suffix}", build_gap_class(&gaps, &last.to_string()))
        }
    };
    Some(format!("{}{body}{}", escape_text(opener), escape_text(&text[group.body.end..])))
}

/// Builds a regex for `bodies` that have balanced inner brackets, such as JSON objects.
fn build_nested_regex(bodies: &[&str], opener: char, closer: char) -> String {
    let heads: Vec<_> = bodies.iter().filter_map(|body| body.split(opener).next()).collect();
    let [opener, closer] = [opener, closer].map(|c| escape_text(&c.to_string()));
    let other = format!("[^{opener}{closer}]");
    let nested = (0..MAX_NESTING_DEPTH)
        .fold(format!("{other}*"), |inner, _| format!("(?:{other}|{opener}{inner}{closer})*"));
    align_texts(&heads, true).prefix + &nested
}
