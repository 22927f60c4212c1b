//! The rules of `docs/patterns.md` as one pass over a whole text, with the `regex` crate.

use std::cell::{OnceCell, RefCell};
use std::convert::Infallible;
use std::ops::Range;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};
use regex_syntax::ast::{self, AssertionKind, Ast};
use regex_syntax::hir::Hir;

use super::code::is_in_code;
use crate::guard::{Pattern, PatternAction, Profile};

/// `pattern.hold`: the maximum length of a match, in characters.
pub const MAX_MATCH_LENGTH: usize = 4_096;

/// The patterns of one profile.
pub struct PatternOracle {
    patterns: Vec<Pattern>,
    /// The syntax tree of each pattern.
    pub syntax_trees: Vec<Hir>,
    regexes: Vec<AnchoredRegex>,
}

/// What the patterns do to one text.
#[derive(Debug, Default)]
pub struct PatternResult {
    pub kept_text: String,
    /// The character ranges that are dropped, in order.
    pub dropped_spans: Vec<Range<usize>>,
    /// A `stop` pattern matched.
    pub is_stopped: bool,
    /// A match was ignored because it starts in code.
    pub has_match_in_code: bool,
}

impl PatternOracle {
    /// Returns the oracle for `profile`. Each thread caches the two that it used last, which are
    /// those of a run's profile and of a case's own.
    pub fn from_profile(profile: &Profile) -> Rc<Self> {
        thread_local!(static CACHE: RefCell<Vec<Rc<PatternOracle>>> = RefCell::default());
        let patterns = profile.get_patterns();
        CACHE.with_borrow_mut(|cache| {
            let oracle = match cache.iter().position(|oracle| oracle.patterns == patterns) {
                Some(index) => cache.remove(index),
                None => Rc::new(Self::new(patterns)),
            };
            cache.truncate(1);
            cache.insert(0, Rc::clone(&oracle));
            oracle
        })
    }

    fn new(patterns: &[Pattern]) -> Self {
        let iter_sources = || patterns.iter().map(|pattern| pattern.regex.as_str());
        let parse_regex = |source| regex_syntax::parse(source).expect("the profile is validated");
        Self {
            patterns: patterns.to_vec(),
            syntax_trees: iter_sources().map(parse_regex).collect(),
            regexes: iter_sources().map(AnchoredRegex::new).collect(),
        }
    }

    /// Applies the patterns to `text`, which has no tag. Returns `None` if the result depends on
    /// unusual Markdown.
    pub fn apply_patterns(&self, text: &str) -> Option<PatternResult> {
        let offsets: Vec<_> =
            text.char_indices().map(|(offset, _)| offset).chain([text.len()]).collect();
        let char_count = offsets.len() - 1;
        let mut result = PatternResult::default();
        // The kept text, which has `kept_length` bytes, followed by the text from `position` on.
        let (mut buffer, mut kept_length, mut position) = (text.to_owned(), 0, 0);
        while let Some(first_char) = buffer[kept_length..].chars().next() {
            let (kept_text, rest) = buffer.split_at(kept_length);
            let context_length = kept_text.chars().next_back().map_or(0, char::len_utf8);
            let window_end = char_count.min(position + MAX_MATCH_LENGTH + 1);
            let window_length = offsets[window_end] - offsets[position];
            let window = Window {
                haystack: &buffer[kept_length - context_length..kept_length + window_length],
                context_length,
                is_full: window_end - position > MAX_MATCH_LENGTH,
            };
            let mut found = self.find_first_match(&window);
            if found.is_some() && is_in_code(kept_text, first_char)? {
                (found, result.has_match_in_code) = (None, true);
            }
            let dropped_length = match found {
                None => {
                    kept_length += first_char.len_utf8();
                    position += 1;
                    continue;
                }
                Some((PatternAction::Stop, _)) => {
                    result.is_stopped = true;
                    rest.len()
                }
                Some((PatternAction::Remove, length)) => {
                    length + measure_emptied_line_break(kept_text, rest.split_at(length))
                }
            };
            let end = position + rest[..dropped_length].chars().count();
            result.dropped_spans.push(position..end);
            buffer.drain(kept_length..kept_length + dropped_length);
            position = end;
        }
        Some(PatternResult { kept_text: buffer, ..result })
    }

    /// Returns the action and the byte length of the match of the first pattern that has one.
    fn find_first_match(&self, window: &Window<'_>) -> Option<(PatternAction, usize)> {
        self.patterns.iter().zip(&self.regexes).find_map(|(pattern, regex)| {
            // A match that a character of a full window follows is within the limit.
            let is_followed = window.is_full && pattern.action == PatternAction::Stop;
            let regex = regex.get_variant(window.context_length > 0, is_followed);
            let end = regex.find(window.haystack)?.end();
            let is_overlong = window.is_full && !is_followed && end == window.haystack.len();
            (!is_overlong).then_some((pattern.action, end - window.context_length))
        })
    }
}

/// The text that a regex sees at one position.
struct Window<'w> {
    /// The last kept character, if there is one, followed by the text from the position on.
    haystack: &'w str,
    /// The byte length of that kept character.
    context_length: usize,
    /// More than [`MAX_MATCH_LENGTH`] characters follow the position.
    is_full: bool,
}

/// `pattern.remove`: returns the byte length of the line break that goes with `matched_text`.
fn measure_emptied_line_break(kept_text: &str, (matched_text, rest): (&str, &str)) -> usize {
    let empties_line =
        (kept_text.is_empty() || kept_text.ends_with('\n')) && !matched_text.ends_with('\n');
    let line_break = ["\n", "\r\n"].into_iter().find(|line_break| rest.starts_with(line_break));
    line_break.filter(|_| empties_line).map_or(0, str::len)
}

/// A regex that matches only at the start of a [`Window`].
struct AnchoredRegex {
    source: String,
    /// Indexed by the arguments of [`Self::get_variant`], and compiled on first use.
    variants: [[OnceCell<Regex>; 2]; 2],
}

impl AnchoredRegex {
    fn new(source: &str) -> Self {
        let ast = ast::parse::Parser::new().parse(source).expect("the profile is validated");
        let Ok(boundaries) = ast::visit(&ast, WordBoundaryCollector(Vec::new()));
        let mut source = source.to_owned();
        for span in boundaries.into_iter().rev() {
            source.replace_range(span.clone(), &format!("(?-u:{})", &source[span]));
        }
        Self { source, variants: Default::default() }
    }

    /// Returns the regex with any one character before it if `has_context`, and after it if
    /// `is_followed`.
    fn get_variant(&self, has_context: bool, is_followed: bool) -> &Regex {
        self.variants[usize::from(has_context)][usize::from(is_followed)].get_or_init(|| {
            let [before, after] =
                [has_context, is_followed].map(|is_set| if is_set { "(?s:.)" } else { "" });
            // The line feed ends a trailing comment, and `(?x)` makes it insignificant otherwise.
            RegexBuilder::new(&format!("\\A{before}(?:{}(?x)\n){after}", self.source))
                .size_limit(usize::MAX)
                .nest_limit(u32::MAX)
                .build()
                .expect("the profile is validated")
        })
    }
}

/// Collects the byte ranges of the word boundary assertions in a regex.
struct WordBoundaryCollector(Vec<Range<usize>>);

impl ast::Visitor for WordBoundaryCollector {
    type Output = Vec<Range<usize>>;
    type Err = Infallible;

    fn finish(self) -> Result<Self::Output, Infallible> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), Infallible> {
        use AssertionKind::{EndLine, EndText, StartLine, StartText};
        if let Ast::Assertion(assertion) = ast
            && !matches!(assertion.kind, StartLine | EndLine | StartText | EndText)
        {
            self.0.push(assertion.span.start.offset..assertion.span.end.offset);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::left_context("^Luna: ", PatternAction::Remove, "Luna: Luna: Hi Luna: ", "Hi Luna: ")]
    #[case::single_pass("ab", PatternAction::Remove, "aabb", "ab")]
    #[case::emptied_line("x", PatternAction::Remove, "a\nx\r\nbx\nc", "a\nb\nc")]
    #[case::ascii_boundary(r"\bx\b", PatternAction::Remove, "好x好 ax", "好好 ax")]
    #[case::comment("(?x) a b # c", PatternAction::Remove, "cab", "c")]
    #[case::code("x", PatternAction::Stop, "a `x` x b", "a `x` ")]
    #[case::at_limit("<a*", PatternAction::Remove, &format!("<{}b", "a".repeat(4_095)), "b")]
    #[case::past_limit("<a*", PatternAction::Remove, &format!("<{}", "a".repeat(4_096)), &format!("<{}", "a".repeat(4_096)))]
    #[case::stop_past_limit("<a*", PatternAction::Stop, &format!("b<{}", "a".repeat(4_096)), "b")]
    fn applies_pattern(
        #[case] regex: &str,
        #[case] action: PatternAction,
        #[case] text: &str,
        #[case] expected: &str,
    ) {
        let oracle =
            PatternOracle::new(&[Pattern { name: "a".into(), regex: regex.into(), action }]);
        assert_eq!(oracle.apply_patterns(text).unwrap().kept_text, expected);
    }
}
