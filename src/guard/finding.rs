//! Changes and observations, in a form that is safe to log.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

/// The reason for a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// Comments of a chain were dropped.
    Chain,
    /// The kept comment was truncated at its last sentence end.
    Fragment,
    /// A label was removed.
    Label,
    /// A message was left with no text.
    Emptied,
    /// `dialog_source` was removed.
    DialogSource,
    /// A message that the guard may not change contains a chain.
    MemoryChain,
    /// A reply repeats sentences of an earlier one.
    Replay,
    /// An unknown prefix or a weak marker opens several comments.
    UnknownPrefix,
    /// A message was restored unchanged.
    Granted,
    /// The user asked for an older reply or the whole chat; offer a picker.
    QuoteNeedsPicker,
    /// A block of reasoning was dropped.
    Reasoning,
    /// A block of tool markup was dropped.
    Markup,
    /// A tag around the answer was dropped.
    Wrapper,
    /// A special token was dropped.
    SpecialToken,
    /// A block that was never closed was dropped.
    UnclosedBlock,
    /// A block that might have been text exceeded `thresholds.block` and was dropped.
    OverlongBlock,
    /// A closing tag with no opener was dropped.
    StrayCloser,
    /// A match of one of the profile's patterns was dropped.
    Pattern,
    /// A candidate for a pattern exceeded the hold limit and was kept.
    OverlongMatch,
    /// A passage repeats many times in a row. The span covers the copies that were dropped.
    Loop,
    /// A sentence of an earlier reply was dropped.
    ReplayedSentence,
    /// Held text was not released, because of a retry, a cancel or an error.
    Withheld,
    /// The round that starts with this message did not fit the budget.
    RoundDropped,
    /// The summary was empty, an echo or a chain.
    SummaryRefused,
    /// A caption was empty, an echo or a chain.
    CaptionRefused,
    /// Images were replaced with a caption or a marker.
    ImageReplaced,
    /// A tool call or result from before a change of model was left out.
    ToolStateDropped,
}

impl Rule {
    /// Whether the rule removes tool markup, a wrapper or a special token.
    pub fn is_tag_leak(self) -> bool {
        matches!(self, Self::Markup | Self::Wrapper | Self::SpecialToken)
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One change or observation. It never contains chat text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The reason.
    pub rule: Rule,
    /// In a view, the index in the history that was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<usize>,
    /// Half-open, in characters: of a turn's chunks joined, or of a message's text with its parts
    /// joined by line feeds.
    pub span: [usize; 2],
    /// The name of the pattern, for [`Rule::Pattern`] and [`Rule::OverlongMatch`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// Whether this is a later part of a finding that an earlier filter's finding has split.
    #[serde(skip)]
    pub(crate) is_continuation: bool,
}

impl Finding {
    pub(crate) fn new(rule: Rule, message: Option<usize>, span: Range<usize>) -> Self {
        Self { rule, message, span: [span.start, span.end], name: None, is_continuation: false }
    }

    /// The length of the span, in characters.
    pub(crate) fn get_length(&self) -> usize {
        self.span[1] - self.span[0]
    }

    /// A finding about a message as a whole.
    pub(crate) fn from_message(rule: Rule, message: usize) -> Self {
        Self::new(rule, Some(message), 0..0)
    }
}
