//! An open block of reasoning or tool markup.

use super::call::{CallState, continues_call};
use super::closer::{CloserVerdict, classify_closer, classify_closer_in_string};
use super::evidence::{Following, Preceding};
use super::lookahead::{Incomplete, Lookahead, MAX_LOOKAHEAD};
use super::matcher::{CompiledTag, TagId, TagMatch, TagMatcher};
use super::recent_text::RecentText;
use super::sink::Removal;
use crate::guard::finding::Rule;
use crate::guard::profile::TagRole;

/// Another reading of a block, which applies if the round stops before a closer.
pub struct Recovery {
    /// The block up to its last [`CloserVerdict::Fallback`] closer; `None` if all of it is text.
    pub removal: Option<Removal>,
    /// The text after that closer, or after the opener.
    pub text: String,
}

pub struct Block {
    /// The opener and its spelling; an implicit block has none.
    pub opener: Option<(TagId, String)>,
    /// `None` in reasoning.
    call: Option<CallState>,
    opener_length: usize,
    /// In characters, including the opener.
    length: usize,
    pub recovery: Option<Recovery>,
    /// False if an earlier block of the round has shown that no closer follows.
    allows_recovery: bool,
    is_overlong: bool,
    /// The closer of an opener that the block's text talks about.
    nested_closer: Option<TagId>,
}

impl Block {
    /// The reasoning that the chat template has opened. Without a closer, its text is the answer.
    pub fn from_template() -> Self {
        Self {
            opener: None,
            call: None,
            opener_length: 0,
            length: 0,
            recovery: Some(Recovery { removal: None, text: String::new() }),
            allows_recovery: true,
            is_overlong: false,
            nested_closer: None,
        }
    }

    pub fn from_opener(
        opener: TagMatch<'_, '_>,
        is_tentative: bool,
        allows_recovery: bool,
    ) -> Self {
        let length = opener.text.chars().count();
        let implicit = Self::from_template();
        Self {
            opener: Some((
                opener.tag.id,
                if is_tentative { opener.text.to_owned() } else { String::new() },
            )),
            call: (opener.tag.role == TagRole::Markup).then_some(CallState::Header),
            opener_length: length,
            length,
            recovery: implicit.recovery.filter(|_| is_tentative),
            allows_recovery,
            ..implicit
        }
    }

    fn get_opener<'m>(&self, matcher: &'m TagMatcher) -> Option<&'m CompiledTag> {
        self.opener.as_ref().map(|(id, _)| matcher.get_tag(*id))
    }

    /// The fast path: consumes leading reasoning in which no tag starts, and returns the rest of `chunk`.
    #[inline(always)]
    pub fn consume_plain_text<'t>(
        &mut self,
        matcher: &TagMatcher,
        recent: &mut RecentText,
        chunk: &'t str,
    ) -> &'t str {
        if self.call.is_some() {
            return chunk;
        }
        let (mut chars, mut char_count, mut write_char) =
            (chunk.chars(), 0, recent.create_writer());
        let rest = loop {
            let rest = chars.as_str();
            match chars.next() {
                Some(c) if !matcher.may_start_tag(c) => write_char(char_count, c),
                _ => break rest,
            }
            char_count += 1;
        };
        drop(write_char);
        recent.advance_by(char_count);
        self.extend_length(matcher, &chunk[..chunk.len() - rest.len()], char_count);
        rest
    }

    fn append_text(&mut self, matcher: &TagMatcher, recent: &mut RecentText, text: &str) {
        self.extend_length(matcher, text, recent.push_text(text));
    }

    #[inline(always)]
    fn extend_length(&mut self, matcher: &TagMatcher, text: &str, char_count: usize) {
        self.length += char_count;
        if let Some(recovery) = &mut self.recovery {
            if self.length > matcher.max_held_length {
                (self.recovery, self.is_overlong) = (None, true);
            } else {
                recovery.text.push_str(text);
            }
        }
    }

    /// Consumes a run of plain text, one character or one tag from the non-empty `input`. Returns the
    /// block's removal if that ends it.
    pub fn consume_next(
        &mut self,
        matcher: &TagMatcher,
        recent: &mut RecentText,
        input: &mut Lookahead<'_>,
    ) -> Result<Option<Removal>, Incomplete> {
        if self.call == Some(CallState::AfterArguments)
            && let Some(opener) = self.get_opener(matcher)
        {
            if !continues_call(matcher, opener, input.limit_to(MAX_LOOKAHEAD))? {
                return Ok(Some(self.to_unclosed_removal(matcher)));
            }
            self.call = Some(CallState::BetweenParts);
        }
        let rest = input.get_rest();
        if let Some(found) = matcher.match_tag(*input, false)? {
            return self.consume_tag(matcher, recent, found, input);
        }
        let mut length = 0;
        for c in rest.chars() {
            if length > 0
                && (matcher.may_start_tag(c) || self.call == Some(CallState::AfterArguments))
            {
                break;
            }
            length += c.len_utf8();
            if let Some(call) = &mut self.call {
                call.consume_char(c);
            }
        }
        self.append_text(matcher, recent, &rest[..length]);
        input.skip_bytes(length);
        Ok(None)
    }

    fn consume_tag<'t>(
        &mut self,
        matcher: &TagMatcher,
        recent: &mut RecentText,
        found: TagMatch<'_, 't>,
        input: &mut Lookahead<'t>,
    ) -> Result<Option<Removal>, Incomplete> {
        let (tag, following) = (found.tag, found.end.limit_to(MAX_LOOKAHEAD));
        let opener = self.get_opener(matcher);
        let verdict = if self.is_closer(opener, tag) {
            self.classify_closer(recent, tag, following)?
        } else {
            CloserVerdict::Text
        };
        if self.is_nested_opener(opener, recent, tag, following)? {
            self.nested_closer = tag.closer;
        } else if self.nested_closer == Some(tag.id) {
            self.nested_closer = None;
        }
        self.append_text(matcher, recent, found.text);
        *input = found.end;
        let content = self.opener_length..self.length - found.text.chars().count();
        let removal = self.to_removal(None, content);
        match verdict {
            CloserVerdict::Fallback if self.allows_recovery && !self.is_overlong => {
                self.recovery = Some(Recovery { removal: Some(removal), text: String::new() });
            }
            CloserVerdict::Closes | CloserVerdict::Fallback => return Ok(Some(removal)),
            CloserVerdict::Text => {}
        }
        if let Some(call) = &mut self.call {
            call.consume_tag(tag, found.text);
        }
        Ok(None)
    }

    /// Besides its own closers, the header of the answer ends a block, and a token ends markup that has no closer.
    fn is_closer(&self, opener: Option<&CompiledTag>, tag: &CompiledTag) -> bool {
        let own_closer = opener.and_then(|opener| opener.closer);
        let starts_answer = tag.opens_role(TagRole::Wrapper) && !tag.is_inline;
        match self.call {
            None => tag.closes_reasoning || starts_answer,
            Some(call) if own_closer.is_none() => {
                starts_answer
                    || (tag.role == TagRole::Token && !tag.is_opener && call != CallState::Header)
            }
            Some(call) => {
                own_closer == Some(tag.id) || (starts_answer && call != CallState::Header)
            }
        }
    }

    fn classify_closer(
        &self,
        recent: &RecentText,
        tag: &CompiledTag,
        following: Lookahead<'_>,
    ) -> Result<CloserVerdict, Incomplete> {
        let verdict = match self.call {
            Some(call) if call.is_in_string() => classify_closer_in_string(recent, following)?,
            None | Some(CallState::Text { closer: Some(_) }) => classify_closer(recent, following)?,
            Some(_) => return Ok(CloserVerdict::Closes),
        };
        let closes_nested = verdict == CloserVerdict::Closes && self.nested_closer == Some(tag.id);
        Ok(if closes_nested { CloserVerdict::Fallback } else { verdict })
    }

    /// Whether `tag` opens an example, so that the next closer of its name belongs to it.
    fn is_nested_opener(
        &self,
        opener: Option<&CompiledTag>,
        recent: &RecentText,
        tag: &CompiledTag,
        following: Lookahead<'_>,
    ) -> Result<bool, Incomplete> {
        let has_same_closer = opener.is_none_or(|opener| opener.closer == tag.closer);
        Ok(match self.call {
            Some(call) => {
                tag.is_opener
                    && has_same_closer
                    && (call.is_in_string() || matches!(call, CallState::Text { closer: Some(_) }))
            }
            None if !tag.opens_role(TagRole::Reasoning) || recent.is_whitespace() => false,
            // A model may repeat the block's own opener, or mention it without a closer.
            None if has_same_closer => {
                let preceding = Preceding::from_text(recent, false);
                let has_content =
                    following.peek_char()?.is_some_and(|c| matches!(c, '.' | '(' | '[' | '\\'))
                        || Following::from_text(following)?.compute_score() <= 0;
                has_content
                    && !preceding.is_sentence_boundary()
                    && !preceding.is_enclosed_with(following)?
            }
            None => true,
        })
    }

    /// The removal of a block that ends without a closer.
    pub fn to_unclosed_removal(&self, matcher: &TagMatcher) -> Removal {
        let needs_no_closer =
            self.get_opener(matcher).is_some_and(|opener| opener.closer.is_none())
                && !matches!(self.call, Some(CallState::Json(_)));
        self.to_removal(
            (!needs_no_closer).then_some(Rule::UnclosedBlock),
            self.opener_length..self.length,
        )
    }

    fn to_removal(&self, rule: Option<Rule>, content: std::ops::Range<usize>) -> Removal {
        let (role, closed_rule) = match self.call {
            None => (TagRole::Reasoning, Rule::Reasoning),
            Some(_) => (TagRole::Markup, Rule::Markup),
        };
        let rule = if self.is_overlong { Rule::OverlongBlock } else { rule.unwrap_or(closed_rule) };
        Removal { rule, role, length: self.length, content }
    }
}
