//! The findings of `view.report` that change nothing: replayed sentences and unknown prefixes.

use std::ops::Range;

use serde_json::Value;

use super::prefixes::{PrefixDetector, UnknownPrefix};
use super::replays::{Replay, ReplayDetector};
use crate::guard::filter::chain::{ChainDetector, Scan, ScannedLabel};
use crate::guard::handle::Guard;
use crate::guard::message::{Message, Role};
use crate::guard::text::{OffsetMapper, Sentence, split_sentences};

/// Passes the sentences of a history's replies, in order, to both detectors.
pub struct Observer {
    replays: ReplayDetector,
    prefixes: PrefixDetector,
    /// The number of replayed sentences, or of comments with one prefix, that is reported.
    min_repeat_count: usize,
}

impl Observer {
    pub fn new(history: &[Message<'_>], min_repeat_count: usize) -> Self {
        let replies = history.iter().filter(|message| message.get_wire_role() == Role::Assistant);
        let byte_count = replies.flat_map(Message::iter_texts).map(str::len).sum();
        Self {
            replays: ReplayDetector::new(byte_count),
            prefixes: PrefixDetector::default(),
            min_repeat_count,
        }
    }

    /// Adds the reply at `index`, and returns the byte span that it replays from an earlier reply.
    pub fn find_replay(
        &mut self,
        index: usize,
        text: &str,
        scan: Option<&Scan>,
        detector: &ChainDetector,
    ) -> Option<Range<usize>> {
        let replay = self.add_reply(index, text, scan, detector)?;
        (replay.sentence_count >= self.min_repeat_count).then_some(replay.span)
    }

    /// Ends a run, and returns its unknown prefixes, ordered by message.
    pub fn take_unknown_prefixes<'t>(
        &mut self,
        get_text: impl Fn(usize) -> &'t str,
    ) -> Vec<UnknownPrefix> {
        self.prefixes.end_run(self.min_repeat_count, get_text)
    }

    fn add_reply(
        &mut self,
        index: usize,
        text: &str,
        scan: Option<&Scan>,
        detector: &ChainDetector,
    ) -> Option<Replay> {
        let mut offsets = OffsetMapper::new(text);
        let mut label_spans = Vec::new();
        for ScannedLabel { label, comment_index } in scan.iter().flat_map(|scan| &scan.labels) {
            let span = offsets.get_byte_span(label.start..label.end);
            let comment = comment_index.map(|index| &detector.get_comments()[index]);
            match comment.filter(|comment| !comment.is_counted) {
                Some(weak) if weak.body_start.is_some() => {
                    self.prefixes.add_weak_marker(index, span)
                }
                Some(_) => {}
                None => label_spans.push(span),
            }
        }
        let mut start = 0;
        for label_span in label_spans.iter().chain([&(text.len()..text.len())]) {
            let segment = &text[start..label_span.start.max(start)];
            split_sentences(segment, |Sentence { span, is_terminated }| {
                let (sentence, span) =
                    (&segment[span.clone()], start + span.start..start + span.end);
                if is_terminated {
                    self.replays.add_sentence(index, sentence, &span);
                }
                // The sentence directly after a label has a known prefix.
                if start == 0 || span.start > start + 1 {
                    self.prefixes.add_sentence(index, sentence, span, is_terminated);
                }
            });
            start = label_span.end.max(start);
        }
        self.replays.end_reply()
    }
}

impl Guard {
    /// The largest number of sentences that `reply` repeats verbatim from one reply in `messages`.
    pub fn count_replayed_sentences(&self, messages: &[Value], reply: &str) -> usize {
        let (scanner, mut observer) = (self.get_label_scanner(), Observer::new(&[], 0));
        let mut add_reply = |index: usize, text: &str| {
            let mut detector = scanner.create_detector();
            let scan = scanner.scan_text(text, &mut detector);
            observer.add_reply(index, text, scan.as_ref(), &detector)
        };
        for (index, message) in messages.iter().map(Message::new).enumerate() {
            if message.role() == Role::Assistant {
                add_reply(index, &message.text());
            }
        }
        add_reply(messages.len(), reply).map_or(0, |replay| replay.sentence_count)
    }
}
