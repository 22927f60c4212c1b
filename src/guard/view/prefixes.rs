//! Detects unknown labels: a label-like prefix that starts several comments in a row, or several
//! replies.

use std::ops::Range;

use foldhash::HashMap;

use crate::guard::char_class::CharClass;

const MAX_PREFIX_BYTES: usize = 36;
/// A shorter line without a terminator is more likely a field or code than a comment.
const MIN_UNTERMINATED_BYTES: usize = 30;

/// The comments with one prefix, in the first message that has any.
pub struct UnknownPrefix {
    pub message_index: usize,
    /// From the first to the last of them, in bytes.
    pub span: Range<usize>,
}

/// A sentence that may start with a prefix, or a weak marker.
#[derive(Clone)]
struct Candidate {
    message_index: usize,
    span: Range<usize>,
}

#[derive(Default)]
pub struct PrefixDetector {
    /// The sentences of the current run.
    sentences: Vec<Candidate>,
    /// The weak markers of the current run.
    weak_markers: Vec<Candidate>,
    /// The number of runs so far that start with each prefix.
    opening_counts: HashMap<String, usize>,
}

impl PrefixDetector {
    pub fn add_sentence(
        &mut self,
        message_index: usize,
        sentence: &str,
        span: Range<usize>,
        is_terminated: bool,
    ) {
        let length = sentence.trim_start_matches(['*', ' ']).len();
        if is_terminated || length >= MIN_UNTERMINATED_BYTES {
            self.sentences.push(Candidate { message_index, span: span.end - length..span.end });
        }
    }

    pub fn add_weak_marker(&mut self, message_index: usize, span: Range<usize>) {
        self.weak_markers.push(Candidate { message_index, span });
    }

    /// Returns the prefixes that start `min_count` comments in a row, or this run and `min_count - 1`
    /// earlier ones, ordered by message.
    pub fn end_run<'t>(
        &mut self,
        min_count: usize,
        get_text: impl Fn(usize) -> &'t str,
    ) -> Vec<UnknownPrefix> {
        let parse_sentence = |candidate: Candidate| {
            let text = get_text(candidate.message_index);
            let prefix = parse_prefix(&text[candidate.span.clone()])?;
            (!is_in_list(&text[..candidate.span.start])).then_some((prefix, candidate))
        };
        let (prefixes, comments): (Vec<_>, Vec<_>) = take_unfenced(&mut self.sentences, &get_text)
            .into_iter()
            .filter_map(parse_sentence)
            .unzip();
        let weak_markers = take_unfenced(&mut self.weak_markers, &get_text);
        let mut groups = vec![&weak_markers[..]];
        let mut start = 0;
        for end in 1..=comments.len() {
            let continues_group = prefixes.get(end) == Some(&prefixes[start])
                && are_adjacent(&comments[end - 1], &comments[end], &get_text);
            if !continues_group {
                groups.extend(has_name(prefixes[start]).then_some(&comments[start..end]));
                start = end;
            }
        }
        groups.retain(|group| group.len() >= min_count);
        if let Some(first) = comments.first()
            && get_text(first.message_index)[..first.span.start]
                .trim_matches(['*', ' ', '\n'])
                .is_empty()
        {
            let count = self.opening_counts.entry(prefixes[0].to_owned()).or_default();
            *count += 1;
            if *count >= min_count && groups.is_empty() {
                groups.push(&comments[..1]);
            }
        }
        let mut found: Vec<_> = groups.into_iter().filter_map(locate_group).collect();
        found.sort_by_key(|prefix| prefix.message_index);
        found
    }
}

fn locate_group(group: &[Candidate]) -> Option<UnknownPrefix> {
    let Candidate { message_index, span } = group.first()?;
    let last = group.iter().rfind(|other| other.message_index == *message_index)?;
    Some(UnknownPrefix { message_index: *message_index, span: span.start..last.span.end })
}

/// Empties `candidates`, and returns those outside fences.
fn take_unfenced<'t>(
    candidates: &mut Vec<Candidate>,
    get_text: impl Fn(usize) -> &'t str,
) -> Vec<Candidate> {
    let mut unfenced = Vec::new();
    for group in candidates.chunk_by(|a, b| a.message_index == b.message_index) {
        let text = get_text(group[0].message_index);
        let fence_offsets = ["```", "~~~"]
            .map(|fence| Vec::from_iter(memchr::memmem::find_iter(text.as_bytes(), fence)));
        let is_unfenced = |candidate: &&Candidate| {
            fence_offsets.iter().all(|offsets| {
                offsets.partition_point(|&offset| offset < candidate.span.start) % 2 == 0
            })
        };
        unfenced.extend(group.iter().filter(is_unfenced).cloned());
    }
    candidates.clear();
    unfenced
}

/// Whether no line stands between two comments. With one, the prefix structures a document.
fn are_adjacent<'t>(
    first: &Candidate,
    second: &Candidate,
    get_text: impl Fn(usize) -> &'t str,
) -> bool {
    first.message_index != second.message_index
        || !get_text(first.message_index)[first.span.end..second.span.start]
            .trim_end_matches(|c: char| c == '*' || c.is_whitespace())
            .contains('\n')
}

/// Whether the text after `before` starts a list item or an indented line.
fn is_in_list(before: &str) -> bool {
    let rest = before.trim_end_matches(|c: char| c.is_ascii_digit() || "*. \t".contains(c));
    (rest.is_empty() || rest.ends_with('\n'))
        && before[rest.len()..].trim_end_matches('*').len() > 1
}

/// Whether `prefix` is more than a bracketed clock time or number.
fn has_name(prefix: &str) -> bool {
    prefix.contains(|c: char| c.is_alphabetic() || CharClass::from_char(c) == CharClass::Emoji)
}

/// The label-like start of `sentence`, without its decoration.
fn parse_prefix(sentence: &str) -> Option<&str> {
    use CharClass::{
        CloseBracket, Colon, Emoji, Han, OpenBracket, Slash, Space, WideColon, WideSlash,
    };
    let mut chars = sentence.char_indices().take_while(|&(offset, _)| offset <= MAX_PREFIX_BYTES);
    let first = chars.next()?.1;
    let first_class = CharClass::from_char(first);
    let (end, _) = chars.find(|&(offset, c)| match (first_class, CharClass::from_char(c)) {
        (_, Colon | WideColon) | (Han | Emoji, Space) => true,
        (OpenBracket(open), CloseBracket(close)) => {
            open == close && !sentence[offset..].starts_with("](")
        }
        (Slash | WideSlash, class) => class == first_class,
        _ => false,
    })?;
    let (prefix, comment) = sentence.split_at(end);
    let prefix = prefix.trim_end_matches(['*', ' ']);
    let is_bracketed = matches!(first_class, OpenBracket(_));
    let is_label =
        first.is_alphabetic() || is_bracketed || matches!(first_class, Emoji | Slash | WideSlash);
    // `Step 1:` and `Meet at 10:30` enumerate, while `Live note 1:` has a name.
    let name = prefix.trim_end_matches(|c: char| c.is_ascii_digit() || " #".contains(c));
    let is_single_word = !name.contains(' ') && (first_class != Han || name.chars().count() < 4);
    let is_clock_time = comment.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
    let is_numbered =
        !is_bracketed && name.len() < prefix.len() && (is_single_word || is_clock_time);
    let is_path = [":/", "::", ":\\"].iter().any(|separator| comment.starts_with(separator))
        || (first == '/' && prefix.is_ascii() && !prefix.contains(' '));
    let is_json = prefix.contains('"');
    // Chinese text has a space before a Latin word or a number.
    let is_spacing = first_class == Han
        && comment.starts_with(' ')
        && comment[1..].starts_with(|c: char| c.is_ascii());
    let has_comment = comment.chars().nth(2).is_some();
    (is_label && has_comment && !(is_numbered || is_path || is_json || is_spacing)).then_some(name)
}
