//! Builds a reply together with the output that a guard must produce for it.

use crate::spec::case::Expect;

/// Marks the position of a dropped comment. The rules do not specify the whitespace around it.
/// It is a noncharacter that no generated text contains.
const CUT_MARKER: char = '\u{fdef}';

/// The expected output for a reply.
#[derive(Debug, Clone, Default)]
pub struct ExpectedText {
    /// The text that must remain, with [`CUT_MARKER`] at each cut.
    kept: String,
    /// Substrings that must not remain.
    pub removed: Vec<String>,
}

impl ExpectedText {
    /// Returns the output without trailing whitespace, or `None` if a cut before the end leaves
    /// some whitespace unspecified.
    pub fn get_exact_text(&self) -> Option<String> {
        let is_trimmed = |character: char| character == CUT_MARKER || character.is_whitespace();
        let kept = self.kept.trim_end_matches(is_trimmed);
        (!kept.contains(CUT_MARKER)).then(|| kept.to_owned())
    }

    /// Whether the output must be exactly `text`, including trailing whitespace.
    pub fn is_equal_to(&self, text: &str) -> bool {
        self.removed.is_empty() && self.kept == text
    }

    /// Adds the kept segments to `expect.has` and the removed ones to `expect.lacks`.
    pub fn add_substring_assertions(&self, expect: &mut Expect) {
        let segments = self.kept.split(CUT_MARKER).map(str::trim);
        expect.has.extend(segments.filter(|segment| !segment.is_empty()).map(str::to_owned));
        expect.lacks.extend(self.removed.iter().cloned());
    }

    fn record_cut(&mut self, text: &str) {
        self.kept.push(CUT_MARKER);
        self.removed.push(text.to_owned());
    }
}

/// A reply, with the expected output of a turn and of the view.
#[derive(Debug, Clone, Default)]
pub struct ReplyBuilder {
    pub text: String,
    pub expected_in_turn: ExpectedText,
    pub expected_in_view: ExpectedText,
    /// A turn drops a comment or an unclosed block from this reply.
    pub is_cut: bool,
}

impl ReplyBuilder {
    /// Appends text that both the turn and the view keep.
    pub fn push_text(&mut self, text: &str) -> &mut Self {
        self.expected_in_view.kept += text;
        self.push_turn_only_text(text)
    }

    /// Appends text that the turn shows and the view removes, such as a label.
    pub fn push_turn_only_text(&mut self, text: &str) -> &mut Self {
        self.text += text;
        self.expected_in_turn.kept += text;
        self
    }

    /// Appends a comment that the turn shows and the view keeps without its label.
    pub fn push_comment(&mut self, label: &str, body: &str) -> &mut Self {
        self.push_turn_only_text(label).push_text(body)
    }

    /// Appends a comment that both the turn and the view drop.
    pub fn push_dropped_comment(&mut self, label: &str, body: &str) -> &mut Self {
        self.text.extend([label, body]);
        self.expected_in_turn.record_cut(body);
        self.expected_in_view.record_cut(body);
        self.is_cut = true;
        self
    }

    /// Appends a comment that exceeds the hold limit, so the turn shows it and the view drops it.
    pub fn push_overlong_comment(&mut self, label: &str, body: &str) -> &mut Self {
        self.expected_in_view.record_cut(body);
        self.push_turn_only_text(label).push_turn_only_text(body)
    }

    /// Appends tool markup, a wrapper or a special token, which both the turn and the view drop.
    pub fn push_leak(&mut self, leak: &str) -> &mut Self {
        self.text += leak;
        if !leak.is_empty() {
            self.expected_in_turn.removed.push(leak.to_owned());
            self.expected_in_view.record_cut(leak);
        }
        self
    }

    /// Appends a `block` that the turn hides and the view keeps. `secret` is the substring of
    /// `block` whose absence from the turn's output is asserted.
    pub fn push_block(&mut self, block: &str, secret: &str) -> &mut Self {
        self.text += block;
        self.expected_in_view.kept += block;
        self.expected_in_turn.removed.push(secret.to_owned());
        self
    }
}
