//! Runs the lexer over a whole text, with backtracking at quotations and inline code that never close.

use std::ops::Range;
use std::sync::Arc;

use super::detector::ChainDetector;
use crate::guard::char_class::{is_line_end, is_padding};
use crate::guard::filter::tags::{TagMatcher, TagSpan, find_tag_spans};
use crate::guard::finding::Rule;
use crate::guard::profile::{Profile, TagRole};
use crate::guard::text::{Cursor, Label, Lexer, LexerState, NamePrefilter, OffsetMapper, Token};

/// The labels and comments of one text. Positions are character offsets.
#[derive(Debug, Default)]
pub struct Scan {
    pub labels: Vec<ScannedLabel>,
    /// Quotations, inline code and blocks, in order.
    pub protected_spans: Vec<Range<usize>>,
    /// The indexes of the detector's comments that are in this text.
    pub comment_indexes: Range<usize>,
}

#[derive(Debug, Clone, Copy)]
pub struct ScannedLabel {
    pub label: Label,
    /// The detector's comment that the label belongs to; `None` if the label is protected.
    pub comment_index: Option<usize>,
}

/// Finds the labels of whole texts.
pub struct LabelScanner {
    lexer: Arc<Lexer>,
    tags: Arc<TagMatcher>,
    prefilter: NamePrefilter,
    min_complete_length: usize,
}

impl LabelScanner {
    pub fn new(profile: &Profile, lexer: Arc<Lexer>, tags: Arc<TagMatcher>) -> Self {
        let min_complete_length = profile.get_thresholds().complete;
        Self { lexer, tags, prefilter: NamePrefilter::new(profile), min_complete_length }
    }

    /// A detector without a grant.
    pub fn create_detector(&self) -> ChainDetector {
        ChainDetector::new(self.min_complete_length, 1)
    }

    pub(super) fn create_cursor(&self) -> Cursor {
        self.lexer.start_whole_text()
    }

    /// Whether `label` is in a fence that names a language, and the rest of its line is too short for
    /// a complete comment.
    pub(super) fn is_code<I: Iterator<Item = char>>(
        &self,
        label: &Label,
        iter_following: impl FnOnce() -> I,
    ) -> bool {
        label.properties.is_in_named_fence && {
            let mut line =
                iter_following().skip_while(|&c| is_padding(c)).take_while(|&c| !is_line_end(c));
            line.nth(self.min_complete_length - 1).is_none()
        }
    }

    /// False only if `text` has no name.
    #[inline]
    pub fn may_contain_name(&self, text: &str) -> bool {
        self.prefilter.may_contain_name(text)
    }

    /// Lexes `text` from the initial state and adds its comments to `detector`. `None` if the
    /// prefilter shows that `text` has no name.
    pub fn scan_text(&self, text: &str, detector: &mut ChainDetector) -> Option<Scan> {
        if !self.prefilter.may_contain_name(text) {
            return None;
        }
        let blocks = find_tag_spans(&self.tags, &self.lexer, text);
        let mut tokenizer = Tokenizer::new(self.create_cursor(), text, 0);
        tokenizer.tokenize_text(&blocks);

        let first_index = detector.get_comments().len();
        let mut labels = Vec::new();
        let mut offsets = OffsetMapper::new(text);
        for token in tokenizer.tokens {
            detector.consume_token(token);
            if let Token::Label(label) = token
                && !self.is_code(&label, || text[offsets.get_byte_offset(label.end)..].chars())
            {
                let comment_index =
                    (!label.properties.is_protected).then(|| detector.get_comments().len() - 1);
                labels.push(ScannedLabel { label, comment_index });
            }
        }
        detector.end_message();
        let comment_indexes = first_index..detector.get_comments().len();
        Some(Scan { labels, protected_spans: tokenizer.protected_spans, comment_indexes })
    }
}

/// The tokenizer before an opening delimiter, to which it returns if the delimiter is never closed.
struct Checkpoint<'t> {
    state: LexerState,
    rest: &'t str,
    position: usize,
    token_count: usize,
    span_count: usize,
    block_index: usize,
}

struct Tokenizer<'t> {
    cursor: Cursor,
    initial_state: LexerState,
    rest: &'t str,
    position: usize,
    tokens: Vec<Token>,
    protected_spans: Vec<Range<usize>>,
}

impl<'t> Tokenizer<'t> {
    fn new(cursor: Cursor, text: &'t str, position: usize) -> Self {
        let initial_state = *cursor.get_state();
        let tokens = Vec::with_capacity(32);
        Self { cursor, initial_state, rest: text, position, tokens, protected_spans: Vec::new() }
    }

    /// Consumes all of `self.rest`, in which `blocks` are protected.
    fn tokenize_text(&mut self, blocks: &[TagSpan]) {
        let mut checkpoint: Option<Checkpoint<'t>> = None;
        let mut block_index = 0;
        loop {
            // A character has at least one byte, so this never skips into the next block.
            let next_block = blocks.get(block_index);
            let max_bytes = next_block.map_or(usize::MAX, |block| block.span.start - self.position);
            let plain_text = &self.rest[..self.rest.floor_char_boundary(max_bytes)];
            let (char_count, unread) = self.cursor.skip_plain_text(plain_text, |_, _| ());
            self.position += char_count;
            self.rest = &self.rest[plain_text.len() - unread.len()..];
            if let Some(block) = next_block.filter(|block| block.span.start == self.position) {
                self.tokenize_block(block);
                block_index += 1;
                continue;
            }
            let (state, next_char) = (*self.cursor.get_state(), self.rest.chars().next());
            let output = match next_char {
                Some(c) => self.cursor.consume_char(c),
                None => self.cursor.peek_end(),
            };
            if (output.span.closed || output.span.became_fence)
                && let Some(start) = checkpoint.take()
            {
                self.protected_spans.truncate(start.span_count);
                self.protected_spans.push(
                    start.position..self.position + 1 + usize::from(output.span.became_fence),
                );
            }
            if output.span.opened && checkpoint.is_none() {
                checkpoint = Some(Checkpoint {
                    state,
                    rest: self.rest,
                    position: self.position,
                    token_count: self.tokens.len(),
                    span_count: self.protected_spans.len(),
                    block_index,
                });
            }
            if output.span.expired
                && let Some(start) = checkpoint.take()
            {
                self.tokens.truncate(start.token_count);
                self.protected_spans.truncate(start.span_count);
                (self.rest, self.position, block_index) =
                    (start.rest, start.position, start.block_index);
                self.cursor.set_state(start.state.escape_next_delimiter());
                continue;
            }
            output.emit_tokens(self.position, |token| self.tokens.push(token));
            let Some(c) = next_char else { return };
            (self.rest, self.position) = (&self.rest[c.len_utf8()..], self.position + 1);
        }
    }

    /// Consumes `block`, which starts at the current position. The labels in it are protected.
    fn tokenize_block(&mut self, block: &TagSpan) {
        // A label cannot continue through a block, since a deletion could not remove half of it.
        let mut output = self.cursor.peek_end();
        output.line_end = output
            .line_end
            .filter(|_| block.rule == Rule::StrayCloser && block.role == TagRole::Reasoning);
        output.emit_tokens(self.position, |token| self.tokens.push(token));

        let (text, outer_state) = (self.rest, *self.cursor.get_state());
        let mut offsets = OffsetMapper::new(text);
        let content = offsets
            .get_byte_span(block.content.start - self.position..block.content.end - self.position);
        let end = offsets.get_byte_offset(block.span.len());
        let (outer_tokens, span_count) =
            (std::mem::take(&mut self.tokens), self.protected_spans.len());
        (self.rest, self.position) = (&text[content], block.content.start);
        self.cursor.set_state(self.initial_state);
        self.tokenize_text(&[]);

        for token in std::mem::replace(&mut self.tokens, outer_tokens) {
            if let Token::Label(mut label) = token {
                label.properties.is_protected = true;
                self.tokens.push(Token::Label(label));
            }
        }
        self.protected_spans.truncate(span_count);
        self.protected_spans.push(block.span.clone());
        (self.rest, self.position) = (&text[end..], block.span.end);
        self.cursor.set_state(outer_state.resume_after_block());
    }
}
