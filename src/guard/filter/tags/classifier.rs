//! Decides whether a tag outside a block is real or is text: `turn.tag-as-text`.

use super::call::starts_call;
use super::evidence::{
    Following, MENTION_SCORE, Preceding, PrecedingKind, STRONG_SCORE, follows_topic_colon,
    has_topic_word,
};
use super::lookahead::{Incomplete, Lookahead, MAX_LOOKAHEAD};
use super::matcher::{CompiledTag, TagId, TagMatch, TagMatcher};
use super::recent_text::RecentText;
use crate::guard::char_class::{is_line_end, is_space};
use crate::guard::profile::{TagPosition, TagRole};
use crate::guard::text::{CodeKind, TagContext};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// Code, or ordinary XML.
    Text,
    /// Text that shows the reply to be about tags.
    Mention,
    /// A mention with content, in which the following tags are text too.
    Example,
    /// An opener that is real only if it is closed.
    Tentative,
    Real,
}

/// What the earlier tags of a round say about the next.
#[derive(Default)]
pub struct TagHistory {
    /// The role of the last removed tag or block.
    pub last_removed_role: Option<TagRole>,
    /// No whitespace was dropped after the last removal.
    pub touches_removal: bool,
    /// The closers of the openers that were text.
    text_closers: Vec<TagId>,
    /// The closer of the last dropped wrapper.
    wrapper_closer: Option<TagId>,
    /// The position after the last mention, and its verdict.
    last_mention: Option<(usize, Verdict)>,
}

impl TagHistory {
    /// Records that `tag`, which ends at `position`, was kept.
    pub fn record_text(&mut self, tag: &CompiledTag, verdict: Verdict, position: usize) {
        self.text_closers.retain(|&closer| closer != tag.id && Some(closer) != tag.closer);
        self.text_closers.extend(tag.closer);
        if verdict != Verdict::Text {
            self.last_mention = Some((position, verdict));
        }
    }

    pub fn record_dropped_tag(&mut self, tag: &CompiledTag) {
        if tag.role == TagRole::Wrapper {
            self.wrapper_closer = tag.closer;
        }
    }
}

/// The state before one tag.
pub struct TagClassifier<'a> {
    pub matcher: &'a TagMatcher,
    pub recent: &'a RecentText,
    pub history: &'a TagHistory,
    pub context: TagContext,
    /// Only whitespace has been kept in this round.
    pub is_at_reply_start: bool,
}

impl TagClassifier<'_> {
    pub fn classify_tag(&self, found: TagMatch<'_, '_>) -> Result<Verdict, Incomplete> {
        let (tag, input) = (found.tag, found.end.limit_to(MAX_LOOKAHEAD));
        let is_link_text = input.peek_char()? == Some('(') && found.text.ends_with(']');
        let preceding = Preceding::from_text(self.recent, self.context.follows_opening_quote);
        if tag.role == TagRole::Argument || tag.opens_role(TagRole::Token) || is_link_text {
            return Ok(Verdict::Text);
        } else if self.is_in_code(tag, preceding, input)?
            || preceding.is_enclosed_with(input)?
            || self.is_conjoined_pair(tag, input)?
        {
            return Ok(Verdict::Mention);
        } else if self.continues_example() {
            return Ok(Verdict::Example);
        }
        match tag.role {
            TagRole::Reasoning | TagRole::Markup if tag.is_opener => {
                self.classify_block_opener(tag, preceding, input)
            }
            _ => self.classify_single_tag(tag, preceding, input),
        }
    }

    fn is_in_code(
        &self,
        tag: &CompiledTag,
        preceding: Preceding,
        mut input: Lookahead<'_>,
    ) -> Result<bool, Incomplete> {
        match self.context.code {
            None => Ok(false),
            Some(CodeKind::Fenced) => Ok(true),
            Some(CodeKind::Indented) => Ok(!(tag.is_opener && self.is_at_reply_start)),
            Some(CodeKind::Inline) if self.follows_stray_backtick() => Ok(false),
            Some(CodeKind::Inline) => {
                input.read_while(|c| c != '`' && !is_line_end(c))?;
                Ok(input.skip_char('`')?
                    || (input.is_at_limit() && !preceding.is_sentence_boundary()))
            }
        }
    }

    /// Whether the open backtick is on an earlier line, inside a word or before a space.
    fn follows_stray_backtick(&self) -> bool {
        let (mut chars, mut next) = (self.recent.iter_backwards(), None);
        while let Some(c) = chars.next() {
            if c == '`' {
                let previous = chars.next();
                return previous != Some('`')
                    && (previous.is_some_and(|c| c.is_ascii_alphanumeric()) || next == Some(' '));
            } else if is_line_end(c) {
                return true;
            }
            next = Some(c);
        }
        !self.recent.is_truncated()
    }

    /// The text since the last mention, newest character first, if all of it is in `recent`.
    fn iter_text_after_mention(&self) -> Option<impl Iterator<Item = char>> {
        let length = self.recent.get_position() - self.history.last_mention?.0;
        (length < self.recent.iter_backwards().count())
            .then(|| self.recent.iter_backwards().take(length))
    }

    /// Whether an example precedes the tag closely and in the same paragraph.
    fn continues_example(&self) -> bool {
        matches!(self.history.last_mention, Some((_, Verdict::Example)))
            && self.iter_text_after_mention().is_some_and(|text| {
                !String::from_iter(text.filter(|&c| c == '\n' || !c.is_whitespace()))
                    .contains("\n\n")
            })
    }

    fn compute_preceding_score(&self, preceding: Preceding) -> i32 {
        if self.iter_text_after_mention().is_some_and(|mut text| text.all(is_space)) {
            return STRONG_SCORE;
        } else if self.history.touches_removal && self.recent.iter_backwards().next().is_none() {
            return -1;
        }
        preceding.compute_score()
            + i32::from(!preceding.is_sentence_boundary() && self.is_about_tags())
    }

    fn is_about_tags(&self) -> bool {
        self.history.last_mention.is_some() || has_topic_word(self.recent)
    }

    fn classify_block_opener(
        &self,
        tag: &CompiledTag,
        preceding: Preceding,
        input: Lookahead<'_>,
    ) -> Result<Verdict, Incomplete> {
        let preceding_score = self.compute_preceding_score(preceding);
        if preceding.kind == PrecedingKind::ExampleIntroduction {
            return Ok(Verdict::Example);
        } else if tag.role == TagRole::Markup && starts_call(self.matcher, tag, input)? {
            let is_introduced =
                preceding_score >= STRONG_SCORE && preceding.kind != PrecedingKind::Separator;
            let is_example = is_introduced && self.is_inline_example(tag, input)?;
            return Ok(if is_example { Verdict::Example } else { Verdict::Real });
        }
        let placeholder_end = self.skip_placeholder(tag, input)?;
        let is_regex =
            placeholder_end.is_some_and(|end| input.get_text_before(end).contains(['*', '+']));
        if is_regex || follows_topic_colon(self.recent) {
            return Ok(Verdict::Example);
        }
        let following = preceding.classify_following_text(placeholder_end.unwrap_or(input))?;
        let mut score = preceding_score + following.compute_score();
        // A call starts with a name or arguments, but reasoning can start with any word.
        score += i32::from(tag.role == TagRole::Markup && following == Following::SpacedWord);

        // A sentence in mid-sentence is an interruption, unless the reply is about tags.
        let interrupts = following == Following::CapitalizedWord
            && preceding.kind == PrecedingKind::ObjectTaker
            && !self.is_about_tags();
        let is_mid_sentence =
            !preceding.is_sentence_boundary() && following != Following::CapitalizedWord;
        // Alone in its paragraph, a markup opener is more likely a heading than a call.
        if tag.role == TagRole::Markup && following == Following::LineEnd {
            let mut rest = input;
            score += i32::from(rest.read_while(char::is_whitespace)?.matches('\n').count() > 1);
        }
        Ok(if score >= MENTION_SCORE && !interrupts {
            Verdict::Mention
        } else if tag.needs_call {
            let is_empty_call =
                placeholder_end.is_some() || (following == Following::RoundEnd && score <= 0);
            if is_empty_call { Verdict::Real } else { Verdict::Text }
        } else if following != Following::RoundEnd && (score > 0 || is_mid_sentence) {
            Verdict::Tentative
        } else {
            Verdict::Real
        })
    }

    /// Whether a call stays on its line for all of `input`, or up to its closer or the end of its arguments.
    fn is_inline_example(
        &self,
        opener: &CompiledTag,
        mut input: Lookahead<'_>,
    ) -> Result<bool, Incomplete> {
        while input.peek_char()?.is_some_and(|c| !is_line_end(c)) {
            let is_closer = self.skip_closer(opener, input)?.is_some();
            if is_closer || (input.read_char()? == Some('}') && opener.closer.is_none()) {
                return Ok(true);
            }
        }
        Ok(input.is_at_limit())
    }

    /// Whether only a conjunction of an unspaced script separates `opener` from its closer.
    fn is_conjoined_pair(
        &self,
        opener: &CompiledTag,
        mut input: Lookahead<'_>,
    ) -> Result<bool, Incomplete> {
        Ok(opener.closer.is_some()
            && input
                .read_char_if(|c| {
                    matches!(c, '和' | '与' | '與' | '及' | '或' | '跟' | '、' | 'と')
                })?
                .is_some()
            && self.skip_closer(opener, input)?.is_some())
    }

    /// The position after the closer, if only a placeholder such as `...`, `{…}` or `[\s\S]*?` precedes it.
    fn skip_placeholder<'t>(
        &self,
        opener: &CompiledTag,
        mut input: Lookahead<'t>,
    ) -> Result<Option<Lookahead<'t>>, Incomplete> {
        input.read_while(|c| {
            matches!(c, ' ' | '.' | '…' | '*' | '?' | '+' | '/' | '(' | ')' | '[' | ']' | '{' | '}')
        })?;
        while input.skip_char('\\')? {
            input.read_char()?;
            input.read_while(|c| " .*?+()[]".contains(c))?;
        }
        self.skip_closer(opener, input)
    }

    /// The position after the closer of `opener`, if `input` starts with it.
    fn skip_closer<'t>(
        &self,
        opener: &CompiledTag,
        input: Lookahead<'t>,
    ) -> Result<Option<Lookahead<'t>>, Incomplete> {
        let next = self.matcher.match_tag(input, false)?;
        Ok(next.filter(|next| Some(next.tag.id) == opener.closer).map(|next| next.end))
    }

    /// Classifies a wrapper, a token or a closer without a block.
    fn classify_single_tag(
        &self,
        tag: &CompiledTag,
        preceding: Preceding,
        input: Lookahead<'_>,
    ) -> Result<Verdict, Incomplete> {
        let follows_markup =
            self.history.last_removed_role == Some(TagRole::Markup) && self.recent.is_whitespace();
        let closes_wrapper = self.history.wrapper_closer == Some(tag.id);
        if (tag.role == TagRole::Markup && follows_markup) || (closes_wrapper && tag.is_inline) {
            return Ok(Verdict::Real);
        } else if tag.needs_call || self.history.text_closers.contains(&tag.id) {
            return Ok(Verdict::Text);
        } else if preceding.kind == PrecedingKind::ExampleIntroduction
            || follows_topic_colon(self.recent)
        {
            return Ok(Verdict::Example);
        } else if tag.position == TagPosition::End && !self.is_at_round_end(input)? {
            return Ok(Verdict::Text);
        }
        let following = preceding
            .classify_following_text(self.skip_placeholder(tag, input)?.unwrap_or(input))?;
        let preceding_score = if tag.is_inline && tag.is_opener && !self.is_about_tags() {
            0
        } else {
            self.compute_preceding_score(preceding)
        };
        let adjustment = match (preceding.kind, following) {
            _ if closes_wrapper => -MENTION_SCORE,
            // A leaked tag ends or starts a text; it is no value after a colon and no subject.
            (PrecedingKind::Colon, _) if !tag.is_opener => 1,
            (PrecedingKind::LineStart | PrecedingKind::SentenceEnd, Following::SpacedWord) => 1,
            (PrecedingKind::LineStart, Following::AttachedPredicate)
                if tag.role == TagRole::Token =>
            {
                1
            }
            (PrecedingKind::Word, _) if preceding.is_spaced && tag.role == TagRole::Token => {
                i32::from(!self.is_at_round_end(input)?)
            }
            (PrecedingKind::ObjectTaker, _) => 0,
            (_, Following::RoundEnd) if !preceding.is_spaced => -1,
            _ => 0,
        };
        let is_mention = preceding_score + following.compute_score() + adjustment >= MENTION_SCORE;
        Ok(if is_mention { Verdict::Mention } else { Verdict::Real })
    }

    /// Whether only whitespace and tokens follow.
    fn is_at_round_end(&self, mut input: Lookahead<'_>) -> Result<bool, Incomplete> {
        loop {
            input.read_while(char::is_whitespace)?;
            match self.matcher.match_tag(input, false)? {
                Some(next) if next.tag.role == TagRole::Token => input = next.end,
                _ => return Ok(input.peek_char()?.is_none() && !input.is_at_limit()),
            }
        }
    }
}
