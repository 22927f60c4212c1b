//! The tag filter's state machine.

use std::sync::Arc;

use super::block::{Block, Recovery};
use super::classifier::{TagClassifier, TagHistory, Verdict};
use super::lookahead::{Incomplete, Lookahead};
use super::matcher::{CompiledTag, TagId, TagMatch, TagMatcher};
use super::recent_text::RecentText;
use super::sink::{Removal, TagSink};
use crate::guard::char_class::is_line_end;
use crate::guard::ending::{Ending, Reasoning};
use crate::guard::finding::Rule;
use crate::guard::profile::TagRole;
use crate::guard::text::CodeKind;

// An explicit discriminant is cheaper to test for each chunk than a niche in `Block`.
#[repr(u8)]
enum Mode {
    Text,
    /// At the start of the round or after a removal, until a character that is no whitespace. Anchored
    /// tags count here.
    Boundary {
        drops_whitespace: bool,
    },
    Block(Block),
}

/// Removes the tags from the text of one round, and passes the rest to a [`TagSink`].
pub struct TagFilter {
    matcher: Arc<TagMatcher>,
    /// The input from the first character whose meaning depends on text that has not arrived.
    pending: String,
    state: FilterState,
}

struct FilterState {
    mode: Mode,
    recent: RecentText,
    history: TagHistory,
    /// The last kept character before the last removal.
    last_kept_char: Option<char>,
    /// Text other than whitespace was kept before the last removal.
    has_kept_text: bool,
    /// The openers whose block was read again because it had no closer. Each is read again only once,
    /// which keeps the time linear.
    recovered_openers: Vec<TagId>,
    has_dropped_unclosed_block: bool,
}

impl TagFilter {
    #[inline]
    pub fn new(matcher: Arc<TagMatcher>, reasoning: Reasoning) -> Self {
        let state = FilterState {
            mode: match reasoning {
                Reasoning::Implicit => Mode::Block(Block::from_template()),
                Reasoning::Tagged => Mode::Boundary { drops_whitespace: false },
            },
            recent: RecentText::new(),
            history: TagHistory::default(),
            last_kept_char: None,
            has_kept_text: false,
            recovered_openers: Vec::new(),
            has_dropped_unclosed_block: false,
        };
        Self { matcher, pending: String::new(), state }
    }

    pub fn has_dropped_unclosed_block(&self) -> bool {
        self.state.has_dropped_unclosed_block
    }

    /// Whether it holds nothing and keeps all text up to the next tag that is not anchored.
    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        matches!(self.state.mode, Mode::Text) && self.pending.is_empty()
    }

    /// The fast path: consumes the leading plain text of `chunk`. Returns the part of it that
    /// [`TagSink::bypass_plain_text`] has kept, and the rest of `chunk`.
    #[inline(always)]
    pub fn bypass_plain_text<'t>(
        &mut self,
        chunk: &'t str,
        sink: &mut impl TagSink,
    ) -> (&'t str, &'t str) {
        let state = &mut self.state;
        match &mut state.mode {
            _ if !self.pending.is_empty() => return ("", chunk),
            Mode::Text => {}
            Mode::Block(block) => {
                return ("", block.consume_plain_text(&self.matcher, &mut state.recent, chunk));
            }
            Mode::Boundary { .. } if self.matcher.starts_plain_text(chunk) => {
                state.mode = Mode::Text
            }
            Mode::Boundary { .. } => return ("", chunk),
        }
        let (char_count, rest) = sink.bypass_plain_text(chunk, state.recent.create_writer());
        state.recent.advance_by(char_count);
        if rest.is_empty() { (chunk, rest) } else { (&chunk[..chunk.len() - rest.len()], rest) }
    }

    pub fn push_text(&mut self, text: &str, sink: &mut impl TagSink) {
        if self.pending.is_empty() {
            let rest = self.state.filter_text(&self.matcher, Lookahead::new(text, false), sink);
            self.pending.push_str(rest);
        } else {
            self.pending.push_str(text);
            let rest_length = self
                .state
                .filter_text(&self.matcher, Lookahead::new(&self.pending, false), sink)
                .len();
            self.pending.drain(..self.pending.len() - rest_length);
        }
    }

    pub fn finish_text(&mut self, ending: Ending, sink: &mut impl TagSink) {
        let mut text = std::mem::take(&mut self.pending);
        let state = &mut self.state;
        if ending.is_abort() {
            if let Mode::Block(block) = &state.mode {
                sink.remove_text(block.to_unclosed_removal(&self.matcher));
            }
            return sink.remove_text(Removal::from_tag(Rule::Withheld, TagRole::Token, &text));
        }
        loop {
            state.filter_text(&self.matcher, Lookahead::new(&text, true), sink);
            let Mode::Block(mut block) = std::mem::replace(&mut state.mode, Mode::Text) else {
                return;
            };
            match block.recovery.take().filter(|_| ending == Ending::Stop) {
                Some(recovery) => text = state.recover_block(&self.matcher, block, recovery, sink),
                None => return state.remove_text(block.to_unclosed_removal(&self.matcher), sink),
            }
        }
    }
}

impl FilterState {
    /// Returns the text that cannot be processed until more arrives.
    fn filter_text<'t>(
        &mut self,
        matcher: &TagMatcher,
        mut input: Lookahead<'t>,
        sink: &mut impl TagSink,
    ) -> &'t str {
        while !input.get_rest().is_empty() && self.consume_next(matcher, &mut input, sink).is_ok() {
        }
        input.get_rest()
    }

    fn consume_next(
        &mut self,
        matcher: &TagMatcher,
        input: &mut Lookahead<'_>,
        sink: &mut impl TagSink,
    ) -> Result<(), Incomplete> {
        match &mut self.mode {
            Mode::Block(block) => {
                if let Some(removal) = block.consume_next(matcher, &mut self.recent, input)? {
                    self.remove_text(removal, sink);
                }
            }
            &mut Mode::Boundary { drops_whitespace } => {
                match input.read_char_if(char::is_whitespace)? {
                    Some(c) if drops_whitespace && self.is_redundant_whitespace(c) => {
                        self.history.touches_removal = false;
                        sink.remove_whitespace();
                    }
                    Some(c) => {
                        self.keep_text(c.encode_utf8(&mut [0; 4]), sink);
                        self.mode = Mode::Boundary { drops_whitespace: false };
                    }
                    None => self.consume_tag_or_char(matcher, input, true, sink)?,
                }
            }
            Mode::Text => {
                let text = input.get_rest();
                let (char_count, rest) = sink.keep_plain_text(text, self.recent.create_writer());
                self.recent.advance_by(char_count);
                input.skip_bytes(text.len() - rest.len());
                if !rest.is_empty() {
                    self.consume_tag_or_char(matcher, input, false, sink)?;
                }
            }
        }
        Ok(())
    }

    /// Whether the kept text already separates what the whitespace `c` would separate.
    fn is_redundant_whitespace(&self, c: char) -> bool {
        !self.has_kept_text
            || self
                .last_kept_char
                .is_some_and(|last| is_line_end(last) || (last.is_whitespace() && !is_line_end(c)))
    }

    fn consume_tag_or_char(
        &mut self,
        matcher: &TagMatcher,
        input: &mut Lookahead<'_>,
        allows_anchored: bool,
        sink: &mut impl TagSink,
    ) -> Result<(), Incomplete> {
        let rest = input.get_rest();
        let found = matcher.match_tag(*input, allows_anchored).transpose();
        // Nothing in a fence is held.
        if let Some(found) = found
            && let context = sink.get_tag_context()
            && context.code != Some(CodeKind::Fenced)
        {
            let found = found?;
            let is_at_reply_start = !self.has_kept_text && self.recent.is_whitespace();
            let classifier = TagClassifier {
                matcher,
                recent: &self.recent,
                history: &self.history,
                context,
                is_at_reply_start,
            };
            let verdict = classifier.classify_tag(found)?;
            self.handle_tag(found, verdict, sink);
            *input = found.end;
            return Ok(());
        }
        let length = rest.ceil_char_boundary(1);
        self.keep_text(&rest[..length], sink);
        input.skip_bytes(length);
        Ok(())
    }

    fn handle_tag(&mut self, found: TagMatch<'_, '_>, verdict: Verdict, sink: &mut impl TagSink) {
        let tag = found.tag;
        let allows_recovery = !self.recovered_openers.contains(&tag.id);
        match verdict {
            Verdict::Text | Verdict::Mention | Verdict::Example => {
                return self.keep_tag(tag, found.text, verdict, sink);
            }
            Verdict::Tentative if !allows_recovery => {
                return self.keep_tag(tag, found.text, Verdict::Mention, sink);
            }
            Verdict::Tentative | Verdict::Real => {}
        }
        if let Some(last) = self.recent.iter_backwards().next() {
            self.last_kept_char = Some(last);
            self.has_kept_text |= !self.recent.is_whitespace();
        }
        self.recent.clear_text();
        let rule = match tag.role {
            TagRole::Reasoning | TagRole::Markup if tag.is_opener => {
                self.mode = Mode::Block(Block::from_opener(
                    found,
                    verdict == Verdict::Tentative,
                    allows_recovery,
                ));
                return;
            }
            TagRole::Wrapper => Rule::Wrapper,
            TagRole::Token => Rule::SpecialToken,
            TagRole::Reasoning | TagRole::Markup | TagRole::Argument => Rule::StrayCloser,
        };
        self.history.record_dropped_tag(tag);
        self.remove_text(Removal::from_tag(rule, tag.role, found.text), sink);
    }

    fn keep_text(&mut self, text: &str, sink: &mut impl TagSink) {
        text.chars().for_each(|c| sink.keep_char(c));
        self.recent.push_text(text);
        self.mode = Mode::Text;
    }

    fn keep_tag(
        &mut self,
        tag: &CompiledTag,
        text: &str,
        verdict: Verdict,
        sink: &mut impl TagSink,
    ) {
        self.keep_text(text, sink);
        self.history.record_text(tag, verdict, self.recent.get_position());
    }

    fn remove_text(&mut self, removal: Removal, sink: &mut impl TagSink) {
        // A token between a header and its text, as `<|message|>` is, does not end the whitespace.
        let follows_wrapper = matches!(self.mode, Mode::Boundary { drops_whitespace: true });
        let drops_whitespace =
            follows_wrapper || matches!(removal.rule, Rule::Reasoning | Rule::Wrapper);
        self.mode = Mode::Boundary { drops_whitespace };
        self.recent.clear_text();
        self.history.last_removed_role = Some(removal.role);
        self.history.touches_removal = true;
        self.has_dropped_unclosed_block |= removal.rule == Rule::UnclosedBlock
            || (removal.rule == Rule::OverlongBlock && removal.content.end == removal.length);
        sink.remove_text(removal);
    }

    /// Applies `recovery`, and returns the text to filter again.
    fn recover_block(
        &mut self,
        matcher: &TagMatcher,
        block: Block,
        recovery: Recovery,
        sink: &mut impl TagSink,
    ) -> String {
        self.recovered_openers.extend(block.opener.as_ref().map(|(id, _)| *id));
        self.recent.clear_text();
        match (recovery.removal, block.opener) {
            (Some(removal), _) => self.remove_text(removal, sink),
            (None, Some((id, text))) => {
                self.keep_tag(matcher.get_tag(id), &text, Verdict::Mention, sink)
            }
            (None, None) => self.mode = Mode::Boundary { drops_whitespace: false },
        }
        recovery.text
    }
}
