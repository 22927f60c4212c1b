//! Cleans a history, one run of assistant messages at a time.

use std::ops::Range;

use super::observer::Observer;
use super::parts::apply_deletions;
use super::repetition::RepetitionCleaner;
use crate::guard::draft::Draft;
use crate::guard::filter::chain::{LabelScanner, Scan, find_deletions};
use crate::guard::filter::{Deletion, KeptText};
use crate::guard::finding::{Finding, Rule};
use crate::guard::handle::Guard;
use crate::guard::message::{Message, Role};
use crate::guard::stored_markers::StoredMarkers;
use crate::guard::text::to_char_spans;

/// The start of a tool result that an app sends as plain text.
const TEXT_RESULT_PREFIX: &str = "<tool_response>";

/// Cleans the drafts of the assistant messages, and returns the findings for all messages.
pub fn clean_history(
    guard: &Guard,
    history: &[Message<'_>],
    drafts: &mut [Draft<'_>],
) -> Vec<Finding> {
    let mut cleaner = HistoryCleaner {
        guard,
        scanner: guard.get_label_scanner(),
        history,
        observer: guard
            .includes_observations()
            .then(|| Observer::new(history, guard.get_profile().get_thresholds().repeats)),
        repetition: RepetitionCleaner::new(guard, history),
        replies: Vec::new(),
        findings: Vec::new(),
    };
    let mut start = 0;
    while let Some(message) = history.get(start) {
        let mut end = start + 1;
        if message.role() == Role::Assistant {
            end = find_run_end(history, start);
            if !cleaner.is_clean_run(start..end) {
                cleaner.clean_run(start..end, drafts);
            }
        } else if guard.includes_observations() {
            cleaner.report_memory_chain(start);
        }
        start = end;
    }
    cleaner.findings
}

/// The end of the run at `start`. A message that is in no run is processed alone.
fn find_run_end(history: &[Message<'_>], start: usize) -> usize {
    let follows_user = start > 0 && history[start - 1].role() == Role::User;
    let run = history[start..].iter().take_while(|message| follows_user && message.can_join_run());
    start + run.count().max(1)
}

struct HistoryCleaner<'a, 'm> {
    guard: &'a Guard,
    scanner: &'a LabelScanner,
    history: &'a [Message<'m>],
    observer: Option<Observer>,
    repetition: RepetitionCleaner<'a, 'm>,
    /// The replies of the current run.
    replies: Vec<ScannedReply<'m>>,
    findings: Vec<Finding>,
}

struct ScannedReply<'m> {
    markers: StoredMarkers,
    /// The text without the deletions of `markers`.
    kept: KeptText<'m>,
    /// The labels of `kept`.
    scan: Option<Scan>,
}

impl<'m> HistoryCleaner<'_, 'm> {
    /// Reports a chain in a message that the view must not change.
    fn report_memory_chain(&mut self, index: usize) {
        let mut detector = self.scanner.create_detector();
        self.scanner.scan_text(&self.history[index].text(), &mut detector);
        let comments = detector.get_comments();
        if let Some((first_dropped, last)) = detector.get_first_dropped_index().zip(comments.last())
        {
            self.findings.push(Finding::new(
                Rule::MemoryChain,
                Some(index),
                comments[first_dropped].start..last.end,
            ));
        }
    }

    /// The fast path: whether vectorised searches show that no rule applies to the replies of `run`.
    #[inline]
    fn is_clean_run(&self, run: Range<usize>) -> bool {
        let is_clean = |text: &str| {
            !self.scanner.may_contain_name(text)
                && !self.guard.may_contain_markers(text)
                && !self.repetition.may_change_text(text)
        };
        self.observer.is_none() && self.history[run].iter().all(|reply| is_clean(&reply.text()))
    }

    fn clean_run(&mut self, run: Range<usize>, drafts: &mut [Draft<'_>]) {
        let mut detector = self.scanner.create_detector();
        let mut replies = std::mem::take(&mut self.replies);
        for index in run.clone() {
            let text = self.history[index].text();
            let markers = self.guard.find_markers(&text, || self.has_text_call_result(index));
            let kept = KeptText::new(text, markers.iter_deleted_spans());
            let scan = self.scanner.scan_text(&kept.text, &mut detector);
            if scan.is_none() && !kept.text.trim_start().is_empty() {
                detector.skip_unlabelled_text();
            }
            if let Some(observer) = &mut self.observer
                && let Some(span) =
                    observer.find_replay(index, &kept.text, scan.as_ref(), &detector)
            {
                self.add_findings(index, &[Deletion::new(Rule::Replay, kept.to_stored_span(span))]);
            }
            replies.push(ScannedReply { markers, kept, scan });
        }
        let get_kept = |index: usize| &replies[index - run.start].kept;
        let prefixes = self.observer.as_mut().map_or_else(Vec::new, |observer| {
            observer.take_unknown_prefixes(|index| &get_kept(index).text)
        });
        for group in prefixes.chunk_by(|a, b| a.message_index == b.message_index) {
            let index = group[0].message_index;
            let spans =
                group.iter().map(|prefix| get_kept(index).to_stored_span(prefix.span.clone()));
            let entries = spans.map(|span| Deletion::new(Rule::UnknownPrefix, span));
            self.add_findings(index, &entries.collect::<Vec<_>>());
        }
        for (index, ScannedReply { mut markers, kept, scan }) in run.zip(replies.drain(..)) {
            for deletion in scan.iter().flat_map(|scan| find_deletions(&kept.text, scan, &detector))
            {
                let span = kept.to_stored_span(deletion.span);
                markers.deletions.push(Deletion { span, ..deletion });
            }
            self.repetition.clean_reply(index, &mut markers);
            if !markers.deletions.is_empty() {
                self.edit_draft(index, markers.deletions, &mut drafts[index]);
            }
        }
        self.replies = replies;
    }

    /// Whether the next message is a tool result that answers no structured call of message `index`.
    fn has_text_call_result(&self, index: usize) -> bool {
        let is_result = |next: &Message<'_>| {
            next.role() == Role::Tool || next.text().trim_start().starts_with(TEXT_RESULT_PREFIX)
        };
        self.history.get(index + 1).is_some_and(is_result)
            && self.history[index].get_tool_calls().is_empty()
    }

    fn edit_draft(&mut self, index: usize, mut deletions: Vec<Deletion>, draft: &mut Draft<'_>) {
        let (stored, text) = (&self.history[index], self.history[index].text());
        deletions.sort_by_key(|deletion| deletion.span.start);
        // An overlong candidate is reported with an empty span, which must not cause an edit.
        let is_emptied = deletions.iter().any(|deletion| !deletion.span.is_empty())
            && draft.replace_texts(apply_deletions(self.scanner, stored, &text, &mut deletions));
        self.add_findings(index, &deletions);
        if is_emptied {
            self.findings.push(Finding::from_message(Rule::Emptied, index));
        }
    }

    /// Adds a finding in message `index` for each of `entries`.
    fn add_findings(&mut self, index: usize, entries: &[Deletion]) {
        let byte_spans = entries.iter().map(|entry| entry.span.clone());
        let char_spans = to_char_spans(&self.history[index].text(), byte_spans);
        self.findings.extend(entries.iter().zip(char_spans).map(|(entry, span)| Finding {
            name: entry.name.clone(),
            ..Finding::new(entry.rule, Some(index), span)
        }));
    }
}
