//! The chain rule: groups the lexer's tokens into comments and decides whether they form a chain.

use crate::guard::text::{Label, Token};

/// A set of label families, one bit each.
type Families = u64;

/// A label and the text that it introduces. Positions are character offsets.
#[derive(Debug, Clone)]
pub struct Comment {
    pub start: usize,
    /// The end of the label while the comment is open or empty; otherwise the end of its text.
    pub end: usize,
    pub body_start: Option<usize>,
    pub last_sentence_end: Option<usize>,
    /// It counts toward a chain. False for a weak marker until the next label on its line confirms it.
    pub is_counted: bool,
    /// It follows a complete comment or two labels, so it is dropped if the chain is confirmed.
    pub is_suspect: bool,
    /// The families of its labels; stacked labels share one comment.
    families: Families,
    /// `families`, or none if a grant covers the comment.
    ungranted_families: Families,
    is_complete: bool,
    /// Only whitespace separates it from the previous comment.
    is_adjacent: bool,
    /// The one line break that may follow the label has been consumed.
    has_skipped_line_break: bool,
}

/// The comments of one round of a turn, or of one run of messages.
#[derive(Debug, Clone, Default)]
pub struct ChainDetector {
    comments: Vec<Comment>,
    first_dropped_index: Option<usize>,
    unlabelled_text_start: Option<usize>,
    min_complete_length: usize,
    /// The comments that the grant still covers before the one that counts as the first.
    remaining_allowance: usize,
    is_comment_open: bool,
    /// A line of other text has followed the last comment.
    has_intervening_text: bool,
    seen_once: Families,
    seen_twice: Families,
    completed: Families,
}

impl ChainDetector {
    /// A detector that lets `allowance` comments pass.
    pub fn new(min_complete_length: usize, allowance: usize) -> Self {
        Self {
            min_complete_length,
            remaining_allowance: allowance.saturating_sub(1),
            ..Self::default()
        }
    }

    pub fn get_comments(&self) -> &[Comment] {
        &self.comments
    }

    pub fn get_open_comment(&self) -> Option<&Comment> {
        self.comments.last().filter(|_| self.is_comment_open)
    }

    /// The index of the first comment to drop, once the chain is confirmed.
    pub fn get_first_dropped_index(&self) -> Option<usize> {
        self.first_dropped_index
    }

    pub fn is_confirmed(&self) -> bool {
        self.first_dropped_index.is_some()
    }

    /// The start of the current line's text, if that is outside a comment.
    pub fn get_unlabelled_text_start(&self) -> Option<usize> {
        self.unlabelled_text_start
    }

    /// Whether a label at `start` could be held or dropped.
    pub fn may_buffer_label(&self, start: usize) -> bool {
        let makes_next_suspect = |comment: &Comment| {
            comment.is_complete
                || self.is_complete_without_terminator(comment, start)
                || (!comment.is_counted && self.seen_once != 0)
        };
        self.completed | self.seen_twice != 0
            || (self.remaining_allowance == 0
                && self.get_open_comment().is_some_and(makes_next_suspect))
    }

    /// Records a message that has text and no label.
    pub fn skip_unlabelled_text(&mut self) {
        self.has_intervening_text = true;
    }

    /// Ends a message; a label at its end introduces no text of the next.
    pub fn end_message(&mut self) {
        self.is_comment_open = false;
    }

    pub fn consume_token(&mut self, token: Token) {
        let open_comment = self.comments.last_mut().filter(|_| self.is_comment_open);
        match (token, open_comment) {
            (Token::Label(label), _) if label.properties.is_protected => {}
            (Token::Label(label), _) => self.consume_label(label),
            (Token::TextStart { position, may_open_fence }, Some(comment))
                if !(may_open_fence && comment.has_skipped_line_break) =>
            {
                comment.body_start.get_or_insert(position);
            }
            (Token::TextStart { position, .. }, _) => {
                self.is_comment_open = false;
                self.unlabelled_text_start = Some(position);
            }
            (Token::SentenceEnd { terminator, end }, Some(comment)) => {
                comment.last_sentence_end = Some(end);
                if comment
                    .body_start
                    .is_some_and(|start| terminator + 1 >= start + self.min_complete_length)
                {
                    self.complete_last_comment();
                }
            }
            (Token::SentenceEnd { .. }, None) => {}
            (Token::LineEnd { .. }, Some(comment)) if comment.body_start.is_none() => {
                self.is_comment_open = comment.is_counted
                    && !std::mem::replace(&mut comment.has_skipped_line_break, true);
            }
            (Token::LineEnd { position, text_end }, Some(_)) => {
                self.close_comment(text_end, position)
            }
            (Token::LineEnd { .. }, None) => {
                self.has_intervening_text |= self.unlabelled_text_start.take().is_some();
            }
        }
    }

    fn consume_label(&mut self, label: Label) {
        let family: Families = 1 << label.properties.family;
        let mut is_counted = !label.properties.is_weak;
        if let Some(comment) = self.comments.last_mut().filter(|_| self.is_comment_open) {
            comment.body_start = comment.body_start.filter(|&start| start < label.start);
            // Labels with no text between them are one label.
            if comment.body_start.is_none() && comment.is_counted {
                let is_new_family = comment.families & family == 0;
                comment.end = label.end;
                comment.body_start = label.body_start;
                comment.has_skipped_line_break = false;
                comment.families |= family;
                if is_new_family && comment.ungranted_families != 0 {
                    self.count_families(family);
                }
                return;
            }
            is_counted |= comment.is_counted;
            if is_counted && !comment.is_counted {
                self.count_last_comment();
            }
            self.close_comment(label.previous_text_end, label.start);
        }
        let follows_text =
            self.unlabelled_text_start.take().is_some_and(|start| start < label.start);
        let is_adjacent = !std::mem::take(&mut self.has_intervening_text) && !follows_text;
        self.comments.push(Comment {
            start: label.start,
            end: label.end,
            body_start: label.body_start,
            last_sentence_end: None,
            is_counted: false,
            is_suspect: self.remaining_allowance == 0 && self.is_suspect(family),
            families: family,
            ungranted_families: 0,
            is_complete: false,
            is_adjacent,
            has_skipped_line_break: false,
        });
        self.is_comment_open = true;
        if is_counted {
            self.count_last_comment();
        }
    }

    fn is_suspect(&self, families: Families) -> bool {
        self.is_confirmed() || (self.completed | self.seen_twice) & families != 0
    }

    fn count_last_comment(&mut self) {
        let Some(comment) = self.comments.last_mut() else { return };
        comment.is_counted = true;
        let (families, is_complete) = (comment.families, comment.is_complete);
        if self.remaining_allowance > 0 {
            self.remaining_allowance -= 1;
            return;
        }
        self.count_families(families);
        if is_complete {
            self.complete_last_comment();
        }
    }

    /// Counts the last comment for `families`. The third of a family confirms the chain.
    fn count_families(&mut self, families: Families) {
        let is_suspect = self.is_suspect(families);
        if let Some(comment) = self.comments.last_mut() {
            comment.ungranted_families |= families;
            comment.is_suspect |= is_suspect;
        }
        self.confirm_chain(self.seen_twice & families);
        self.seen_twice |= self.seen_once & families;
        self.seen_once |= families;
    }

    /// Two adjacent complete comments of one family confirm the chain.
    fn complete_last_comment(&mut self) {
        let [earlier @ .., comment] = self.comments.as_mut_slice() else { return };
        comment.is_complete = true;
        self.completed |= comment.ungranted_families;
        let previous =
            earlier.last().filter(|previous| previous.is_complete && comment.is_adjacent);
        let shared =
            previous.map_or(0, |previous| previous.ungranted_families & comment.ungranted_families);
        self.confirm_chain(shared);
    }

    fn confirm_chain(&mut self, families: Families) {
        if families != 0 && !self.is_confirmed() {
            self.first_dropped_index = self.comments.iter().position(|comment| {
                comment.is_suspect && comment.ungranted_families & families != 0
            });
        }
    }

    fn is_complete_without_terminator(&self, comment: &Comment, text_end: usize) -> bool {
        comment.last_sentence_end.is_none()
            && comment.body_start.is_some_and(|start| text_end >= start + self.min_complete_length)
    }

    /// Closes the open comment at `end`. `text_end` excludes its trailing spaces.
    fn close_comment(&mut self, text_end: usize, end: usize) {
        if self
            .get_open_comment()
            .is_some_and(|comment| self.is_complete_without_terminator(comment, text_end))
        {
            self.complete_last_comment();
        }
        self.is_comment_open = false;
        if let Some(comment) = self.comments.last_mut() {
            if comment.body_start.is_some() {
                comment.end = end;
            }
            comment.last_sentence_end = comment.last_sentence_end.map(|position| position.min(end));
        }
    }
}
