//! A [`Stream`] that also collects the text to save.

use super::outcome::Outcome;
use super::stream::Stream;
use crate::guard::ending::{Ending, Reasoning};
use crate::guard::grant::Grant;
use crate::guard::handle::Guard;

/// Filters one reply as it arrives, and collects the text to save. It borrows nothing, so it can
/// outlive its [`Guard`] and move to another thread.
#[derive(Debug)]
pub struct Turn {
    stream: Stream,
    saved: Vec<String>,
    /// The text that the current round has released; `None` if `stream` keeps it anyway.
    shown: Option<String>,
}

impl Guard {
    /// Starts a turn. After a view, [`View::start_turn`](crate::View::start_turn) supplies the grant.
    #[inline]
    pub fn turn(&self, grant: &Grant, reasoning: Reasoning) -> Turn {
        let stream = Stream::new(self, grant, reasoning, true);
        Turn { shown: (!stream.has_shown_text()).then(String::new), stream, saved: Vec::new() }
    }
}

impl Turn {
    /// Consumes `chunk` and returns the text to show now.
    #[inline(always)]
    #[must_use = "the returned text must be shown"]
    pub fn push<'a>(&'a mut self, chunk: &'a str) -> &'a str {
        let released = self.stream.push(chunk);
        if let Some(shown) = &mut self.shown {
            shown.push_str(released);
        }
        released
    }

    /// See [`Stream::should_cancel`].
    pub fn should_cancel(&self) -> bool {
        self.stream.should_cancel()
    }

    /// See [`Stream::is_stopped`].
    pub fn is_stopped(&self) -> bool {
        self.stream.is_stopped()
    }

    /// Ends the round at a tool call, and returns the text that this releases.
    #[must_use = "the returned text must be shown"]
    pub fn tool(&mut self) -> String {
        let (released, shown) = self.stream.restart_round(Ending::Stop);
        let shown = shown.unwrap_or_else(|| self.take_shown_text() + &released);
        self.saved.push(shown);
        released
    }

    /// Discards the current round, both held and shown. Earlier rounds and the grant remain.
    pub fn retry(&mut self) {
        self.stream.retry();
        self.take_shown_text();
    }

    /// Ends the turn.
    #[inline]
    pub fn finish(mut self, ending: Ending) -> Outcome {
        let (released, shown) = self.stream.end_round(ending, true);
        let shown = shown.unwrap_or_else(|| self.take_shown_text() + &released);
        self.saved.extend(Some(shown).filter(|shown| !shown.is_empty()));
        Outcome { saved: self.saved, ..self.stream.into_outcome(ending, released) }
    }

    fn take_shown_text(&mut self) -> String {
        self.shown.as_mut().map(std::mem::take).unwrap_or_default()
    }
}
