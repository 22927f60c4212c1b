//! Decides whether an action with a reply reference as its object is requested.

use std::ops::Range;

use super::attachment::{Attachment, find_attachment};
use super::clause::{get_clause, get_first_phrase};
use super::reply_reference::ReplyReference;
use super::request_context::{
    PrefixPolicy, SuffixPolicy, applies_to_current_turn, find_request_end, find_request_start,
};
use crate::guard::profile::WordCategory::{self, *};

/// Whether the action at `action_index` is requested with `reference` as its object.
pub fn is_action_requested(
    tokens: &[WordCategory],
    action_index: usize,
    reference: &ReplyReference,
) -> bool {
    RequestCandidate::new(tokens, action_index, reference).is_some_and(|candidate| {
        candidate.find_span().is_some_and(|span| candidate.has_request_mood(span))
            && applies_to_current_turn(&candidate.tokens, action_index)
    })
}

/// An action and the reply reference that attaches to it.
struct RequestCandidate<'a> {
    /// The tokens of the message, with the reference replaced by `Padding`, because its words
    /// ("you said") do not affect the mood.
    tokens: Vec<WordCategory>,
    action_index: usize,
    reference: &'a ReplyReference,
    /// The span of the action, including the reference if the attachment is direct.
    core: Range<usize>,
    /// The request has no verb ("Your last reply in French, please"), so an unknown word may be one.
    is_verbless: bool,
    /// The attachment is direct and `core` contains no separator.
    is_contiguous: bool,
}

impl<'a> RequestCandidate<'a> {
    /// Returns `None` if `reference` cannot be the object of the action at `action_index`.
    fn new(
        tokens: &[WordCategory],
        action_index: usize,
        reference: &'a ReplyReference,
    ) -> Option<Self> {
        let is_direct = find_attachment(tokens, action_index, reference)? == Attachment::Direct;
        let is_verbless = matches!(tokens[action_index], Language | Again);
        let is_compatible = if is_verbless {
            is_direct && reference.is_recent && !reference.is_unattributed_speech
        } else {
            !(reference.is_unattributed_speech && tokens[action_index] == Rework)
        };
        let Range { start, end } = reference.span;
        let core = if is_direct {
            start.min(action_index)..end.max(action_index + 1)
        } else {
            action_index..action_index + 1
        };
        let is_contiguous =
            is_direct && !tokens[core.clone()].iter().any(|token| token.is_separator());
        let mut tokens = tokens.to_vec();
        tokens[start..end].fill(Padding);
        let candidate = Self { tokens, action_index, reference, core, is_verbless, is_contiguous };
        is_compatible.then_some(candidate)
    }

    /// Returns the span of the request, or `None` if the tokens around `core` rule out a request.
    fn find_span(&self) -> Option<Range<usize>> {
        let start = find_request_start(&self.tokens, self.core.start, self.select_prefix_policy())?;
        let end = find_request_end(&self.tokens, self.core.end, self.select_suffix_policy(start))?;
        Some(start..end)
    }

    fn select_prefix_policy(&self) -> PrefixPolicy {
        let Self { tokens, action_index, reference, core, .. } = self;
        // After a topic, a pronoun also occurs in statements: "你的回答，很多人引用它".
        let is_topic = !core.contains(&reference.span.start);
        let has_marker = get_clause(tokens, *action_index).iter().any(|&token| {
            token.is_request_marker() || token == Language || (token == Pronoun && !is_topic)
        });
        let is_from_assistant = reference.is_owned || reference.is_unattributed_speech;
        if is_from_assistant && has_marker && !self.is_verbless {
            PrefixPolicy::SkipUnknownWords
        } else {
            PrefixPolicy::Strict
        }
    }

    /// The less ambiguous the request that starts at `request_start` is, the more may follow it.
    fn select_suffix_policy(&self, request_start: usize) -> SuffixPolicy {
        let Self { tokens, action_index, reference, core, .. } = self;
        let is_explicit =
            tokens[request_start..core.end].iter().any(|token| matches!(token, Opener | Softener));
        let is_object_first = reference.precedes_index(*action_index);
        // "The last line" may be followed by its source, unless "again" has ended the phrase.
        let is_phrase_ended = is_object_first || tokens.get(reference.span.end) == Some(&Again);
        let is_from_assistant =
            reference.is_owned || (reference.is_unattributed_speech && is_phrase_ended);
        let has_embedded_question = tokens[*action_index] == Rework
            && tokens[action_index + 1..].iter().find(|token| !token.is_filler()) == Some(&Doubt);
        let has_modifier_phrase = reference.has_head_noun
            && matches!(tokens[core.end..], [Manner | Topic | Padding | Softener, ..]);
        match (is_object_first, is_from_assistant) {
            (false, _) if !reference.is_recent && self.may_name_other_occasion() => {
                SuffixPolicy::NewClause
            }
            _ if self.is_verbless => SuffixPolicy::MannerPhrase,
            // "Summarise your answer in a way that is easy to read", "… your advice about diets".
            (false, true) if reference.is_owned && has_modifier_phrase => SuffixPolicy::AnyWords,
            (false, true) if is_explicit && reference.has_head_noun => SuffixPolicy::AnyWords,
            (false, false) => SuffixPolicy::NewClause,
            (true, true) if is_explicit && reference.is_recent && has_embedded_question => {
                SuffixPolicy::AnyWords
            }
            (_, true) if self.is_contiguous && (is_object_first || reference.has_head_noun) => {
                SuffixPolicy::WordsAfterMarker
            }
            _ => SuffixPolicy::MannerPhrase,
        }
    }

    /// Whether the words after the reference may state where, when or to whom the reply was given:
    /// "your answer in the taxi", "the reply you gave me in the taxi", "what you said to her".
    fn may_name_other_occasion(&self) -> bool {
        let phrase = get_first_phrase(&self.tokens[self.core.end..]);
        match phrase {
            _ if !self.reference.has_head_noun => true,
            [Manner, This, Unknown] => self.tokens[self.action_index] == Repeat,
            [Manner, This, Unknown, ..] | [Manner, Person, ..] => self.reference.ends_with_verb,
            [Doubt | Person, ..] => true,
            _ => false,
        }
    }

    /// Whether the tokens in `span` form a request and not a statement.
    fn has_request_mood(&self, span: Range<usize>) -> bool {
        let Self { tokens, action_index, reference, core, .. } = self;
        if self.is_verbless {
            let request = &tokens[span];
            // "再详细一点" requests more detail, not a repetition.
            let requests_change = tokens[*action_index] == Again && request.contains(&Manner);
            return !requests_change
                && request.iter().any(|token| matches!(token, Opener | Modal | Softener));
        }
        // In "上一条，翻译，俄文" the manner phrase belongs to the request despite the separator.
        let manner_token_count = tokens[span.end..]
            .iter()
            .take_while(|token| token.is_separator() || matches!(token, Manner | Language))
            .count();
        let request = &tokens[span.start..span.end + manner_token_count];
        // After its object or after "你", an action without a marker is a statement.
        let is_imperative = !reference.precedes_index(*action_index)
            && !tokens[span.start..core.start].contains(&Your);
        let has_reduplicated_verb = request.windows(2).any(|pair| pair == [Rework; 2]);
        let has_marker = request
            .iter()
            .any(|token| token.is_request_marker() || matches!(token, Manner | Pronoun | Language));
        is_imperative || has_reduplicated_verb || has_marker
    }
}
