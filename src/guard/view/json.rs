//! [`Guard::view_json`]: the view of a request body, from text to text.

use std::borrow::Cow;
use std::ops::Range;

use super::compact_message::ParsedMessage;
use super::edited_json::{write_edited_field, write_edited_value};
use super::request_body::{MessageList, StoredMessage, read_messages};
use crate::guard::draft::Draft;
use crate::guard::ending::Reasoning;
use crate::guard::error::Error;
use crate::guard::finding::Finding;
use crate::guard::grant::Grant;
use crate::guard::handle::Guard;
use crate::guard::message::validate_history;
use crate::guard::turn::Turn;

/// The copy of a request body to send.
#[derive(Debug, Clone)]
pub struct JsonView<'r> {
    /// The request. Whatever the view does not change is copied byte for byte; an unchanged request is borrowed.
    pub body: Cow<'r, str>,
    /// The indexes, in the history, of the granted messages.
    pub granted: Vec<usize>,
    /// As in [`View::findings`](crate::View::findings).
    pub findings: Vec<Finding>,
    /// The key of the message list, if the request is an object.
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary uses it"))]
    pub(crate) list_key: Option<&'static str>,
    /// The bytes of the request from the end of its first message to the end of its last.
    #[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary uses it"))]
    pub(crate) later_messages: Option<Range<usize>>,
    guard: Guard,
    grant: Grant,
}

impl JsonView<'_> {
    /// Starts the turn that answers this request, with the grant that the view applied.
    pub fn start_turn(&self, reasoning: Reasoning) -> Turn {
        self.guard.turn(&self.grant, reasoning)
    }
}

impl Guard {
    /// Like [`Guard::view`] without context options, for a proxy or an app that has the request as JSON.
    /// `request` is a list of messages, or an object with one under `messages`, `contents` or `input`.
    /// `quote` is as in [`ViewOptions`](crate::ViewOptions).
    pub fn view_json<'r>(
        &self,
        request: &'r str,
        quote: Option<&[usize]>,
    ) -> Result<JsonView<'r>, Error> {
        let request = request.trim_start_matches('\u{feff}');
        let MessageList { key: list_key, messages: stored } = read_messages(self, request)?;
        let history = stored.iter().map(|message| message.parsed.to_message());
        let history = validate_history(history.collect())?;
        let (drafts, grant, mut findings) = self.clean_messages(&history, quote)?;
        findings.sort_by_key(|finding| (finding.message, finding.span));
        let (body, granted) =
            (write_request(request, &stored, &drafts), grant.get_messages().to_vec());
        let later_messages =
            stored.first().zip(stored.last()).map(|(first, last)| first.span.end..last.span.end);
        Ok(JsonView {
            body,
            granted,
            findings,
            list_key,
            later_messages,
            guard: self.clone(),
            grant,
        })
    }
}

/// Copies `request` with each of its `stored` messages replaced by its draft.
fn write_request<'r>(
    request: &'r str,
    stored: &[StoredMessage<'_>],
    drafts: &[Draft<'_>],
) -> Cow<'r, str> {
    if drafts.iter().all(|draft| matches!(draft.value, Cow::Borrowed(_))) {
        return Cow::Borrowed(request);
    }
    let mut body = String::with_capacity(request.len());
    let (mut copied_end, mut has_sent_message) = (0, false);
    for (index, (StoredMessage { span, parsed }, draft)) in stored.iter().zip(drafts).enumerate() {
        if !draft.is_sent() {
            // The message goes with one of the commas beside it.
            let (start, end) = match stored.get(index + 1) {
                _ if has_sent_message => (stored[index - 1].span.end, span.end),
                next => (span.start, next.map_or(span.end, |next| next.span.start)),
            };
            body.push_str(&request[std::mem::replace(&mut copied_end, end)..start]);
        } else if let Cow::Owned(edited) = &draft.value {
            body.push_str(&request[std::mem::replace(&mut copied_end, span.end)..span.start]);
            match parsed {
                ParsedMessage::Compact(_) => {
                    write_edited_field(&request[span.clone()], "content", edited, &mut body)
                }
                ParsedMessage::Full(original) => {
                    write_edited_value(&request[span.clone()], original, edited, &mut body)
                }
            }
        }
        has_sent_message |= draft.is_sent();
    }
    Cow::Owned(body + &request[copied_end..])
}
