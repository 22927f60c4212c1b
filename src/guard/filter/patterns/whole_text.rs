//! Drives the pattern filter over a whole text.

use std::sync::Arc;

use super::matcher::PatternMatcher;
use super::stream::{PatternFilter, PatternSink};
use crate::guard::ending::Ending;
use crate::guard::filter::deletion::Deletion;
use crate::guard::text::{Cursor, Lexer};

/// What a turn would remove from `text`, in order. The deletion for an overlong candidate is empty.
pub fn find_pattern_matches(
    matcher: &Arc<PatternMatcher>,
    lexer: &Arc<Lexer>,
    text: &str,
) -> Vec<Deletion> {
    if matcher.find_start(None, text).is_none() {
        return Vec::new();
    }
    let (mut filter, mut cursor) = (PatternFilter::new(Arc::clone(matcher)), lexer.start_stream());
    filter.push_text(text, &mut cursor);
    filter.finish_text(Ending::Stop, &mut cursor);
    Deletion::from_findings(filter.take_findings(), text)
}

impl PatternSink for Cursor {
    fn is_in_delimited_code(&self) -> bool {
        self.get_state().get_tag_context().is_in_delimited_code()
    }

    fn keep_text(&mut self, text: &str) {
        self.consume_text(text);
    }
}
