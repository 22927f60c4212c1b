//! The first stages of a round, which remove markers: tags, then patterns, then the chain rule.

use std::sync::Arc;

use super::findings::merge_findings;
use crate::guard::ending::{Ending, Reasoning};
use crate::guard::filter::chain::ChainFilter;
use crate::guard::filter::patterns::{PatternFilter, PatternSink};
use crate::guard::filter::tags::{Removal, TagFilter, TagSink};
use crate::guard::finding::{Finding, Rule};
use crate::guard::handle::Guard;
use crate::guard::text::{Cursor, TagContext};

pub struct MarkerFilters {
    tags: TagFilter,
    downstream: Downstream,
}

/// The stages after the tag filter.
struct Downstream {
    patterns: Option<Box<PatternStage>>,
    chain: ChainFilter,
    tag_findings: Vec<Finding>,
    /// The total length of `tag_findings`.
    removed_count: usize,
}

/// The pattern filter holds and removes text, so the tag filter cannot take its context from the chain
/// filter, as it does without patterns.
struct PatternStage {
    filter: PatternFilter,
    /// After the text that the tag filter has kept.
    cursor: Cursor,
    /// The length of that text, in characters.
    position: usize,
}

impl MarkerFilters {
    #[inline]
    pub fn new(guard: &Guard, allowance: usize, reasoning: Reasoning) -> Self {
        let patterns = guard.get_pattern_matcher().map(|matcher| {
            let filter = PatternFilter::new(Arc::clone(matcher));
            Box::new(PatternStage { filter, cursor: guard.get_lexer().start_stream(), position: 0 })
        });
        let chain = guard.create_chain_filter(allowance);
        Self {
            tags: TagFilter::new(Arc::clone(guard.get_tag_matcher()), reasoning),
            downstream: Downstream { patterns, chain, tag_findings: Vec::new(), removed_count: 0 },
        }
    }

    /// Returns the text that `chunk` releases, and whether the filters are idle after it: they then hold
    /// nothing, and release all text up to the next name, tag or candidate for a pattern.
    #[inline(always)]
    pub fn push_chunk<'a>(&'a mut self, chunk: &'a str) -> (&'a str, bool) {
        match self.tags.bypass_plain_text(chunk, &mut self.downstream) {
            (bypassed, "") => (bypassed, self.is_idle()),
            (bypassed, rest) => self.filter_rest(bypassed, rest),
        }
    }

    #[inline(never)]
    fn filter_rest(&mut self, bypassed: &str, rest: &str) -> (&str, bool) {
        bypassed.clone_into(self.downstream.chain.get_output());
        self.tags.push_text(rest, &mut self.downstream);
        let is_idle = self.is_idle();
        (self.downstream.chain.get_output(), is_idle)
    }

    #[inline(always)]
    fn is_idle(&self) -> bool {
        let Downstream { patterns, chain, .. } = &self.downstream;
        self.tags.is_idle()
            && chain.is_idle()
            && patterns.as_ref().is_none_or(|stage| stage.filter.is_idle())
    }

    /// Consumes `text`, which the caller has released because it had no marker.
    #[inline(never)]
    pub fn skip_unmarked_text(&mut self, text: &str) {
        let (released, _) = self.push_chunk(text);
        debug_assert_eq!(released, text);
    }

    /// Returns the text that `ending` releases.
    pub fn finish_text(&mut self, ending: Ending) -> &str {
        self.downstream.chain.get_output().clear();
        self.tags.finish_text(ending, &mut self.downstream);
        let Downstream { patterns, chain, .. } = &mut self.downstream;
        if let Some(stage) = patterns {
            stage.filter.finish_text(ending, chain);
        }
        if ending.is_abort() {
            chain.abort_text();
        } else {
            chain.finish_text(ending == Ending::Length);
        }
        chain.get_output()
    }

    /// Whether a `stop` pattern has matched.
    pub fn is_stopped(&self) -> bool {
        self.downstream.patterns.as_ref().is_some_and(|stage| stage.filter.is_stopped())
    }

    /// Whether a `stop` pattern has matched, or a comment or an unclosed block was dropped.
    pub fn is_cut(&self) -> bool {
        let mut dropped_spans = self.downstream.chain.get_dropped_spans().iter();
        self.is_stopped()
            || self.tags.has_dropped_unclosed_block()
            || dropped_spans.any(|(rule, _)| *rule == Rule::Chain)
    }

    /// The length of the input, in characters, after [`Self::finish_text`].
    pub fn count_input_chars(&self) -> usize {
        self.downstream.get_position()
    }

    /// The findings in order, with spans in characters of the input.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        let Downstream { patterns, chain, tag_findings, .. } = &mut self.downstream;
        let dropped_spans = chain.get_dropped_spans().iter().cloned();
        let mut findings =
            dropped_spans.map(|(rule, span)| Finding::new(rule, None, span)).collect();
        if let Some(stage) = patterns {
            findings = merge_findings(stage.filter.take_findings(), findings);
        }
        merge_findings(std::mem::take(tag_findings), findings)
    }
}

impl Downstream {
    /// The number of characters that the tag filter has kept or removed.
    fn get_position(&self) -> usize {
        let kept_count = self.patterns.as_ref().map(|stage| stage.position);
        self.removed_count + kept_count.unwrap_or_else(|| self.chain.get_position())
    }
}

impl TagSink for Downstream {
    fn get_tag_context(&self) -> TagContext {
        match &self.patterns {
            Some(stage) => stage.cursor.get_state().get_tag_context(),
            None => self.chain.get_tag_context(),
        }
    }

    fn keep_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        let Some(stage) = &mut self.patterns else {
            return self.chain.push_plain_text(text, on_char);
        };
        let (char_count, rest) = stage.cursor.skip_plain_text(text, on_char);
        stage.position += char_count;
        stage.filter.push_text(&text[..text.len() - rest.len()], &mut self.chain);
        (char_count, rest)
    }

    #[inline(always)]
    fn bypass_plain_text<'t>(
        &mut self,
        text: &'t str,
        on_char: impl FnMut(usize, char),
    ) -> (usize, &'t str) {
        match self.patterns {
            Some(_) => (0, text),
            None => self.chain.bypass_plain_text(text, on_char),
        }
    }

    fn keep_char(&mut self, c: char) {
        let Some(stage) = &mut self.patterns else { return self.chain.push_char(c) };
        stage.cursor.consume_char(c);
        stage.position += 1;
        stage.filter.push_text(c.encode_utf8(&mut [0; 4]), &mut self.chain);
    }

    fn remove_text(&mut self, removal: Removal) {
        let span = self.get_position()..self.get_position() + removal.length;
        self.removed_count += removal.length;
        self.tag_findings
            .extend((!span.is_empty()).then(|| Finding::new(removal.rule, None, span)));
    }

    fn remove_whitespace(&mut self) {
        if let Some(finding) = self.tag_findings.last_mut() {
            finding.span[1] += 1;
            self.removed_count += 1;
        }
    }
}

impl PatternSink for ChainFilter {
    fn is_in_delimited_code(&self) -> bool {
        self.get_tag_context().is_in_delimited_code()
    }

    fn keep_text(&mut self, mut text: &str) {
        while let (_, rest) = self.push_plain_text(text, |_, _| {})
            && let Some(c) = rest.chars().next()
        {
            self.push_char(c);
            text = &rest[c.len_utf8()..];
        }
    }
}
