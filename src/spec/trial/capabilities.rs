//! Derives the capabilities that a case requires from its rule and input, so that no case has to list them.

use serde_json::Value;

use crate::guard::{Grant, Profile, Rule, TagRole, ViewOptions};
use crate::spec::case::{Case, Input};
use crate::spec::law::LawChecker;
use crate::spec::literal_matches::{LiteralMatches, TagMatch, is_basic_tag, list_partial_tags};
use crate::spec::messages::list_reply_texts;
use crate::spec::oracle::Effects;
use crate::spec::protocol::Capability::{
    self, Chain, Context, Dialects, Markup, Patterns, Quote, Reasoning, Repetition, View,
};
use crate::spec::protocol::{Subject, TurnRequest};

/// A guard accepts turn requests if it declares at least one of these.
pub const TURN_CAPABILITIES: [Capability; 5] = [Chain, Markup, Reasoning, Patterns, Repetition];

/// Whether the guard under test declares every capability that `case` requires.
pub fn supports_case(checker: &LawChecker<'_>, case: &Case) -> bool {
    let has_capability = |capability| checker.has_capability(capability);
    if Capability::ALL.into_iter().all(has_capability) {
        return true;
    }
    let input = case.to_input();
    if matches!(input, Input::Turn(_)) && !TURN_CAPABILITIES.into_iter().any(has_capability) {
        return false;
    }
    list_required_capabilities(checker, case, &input).into_iter().all(has_capability)
        && can_hold_partial_tags(checker, case)
}

/// Whether the guard knows a tag that can complete each partial tag whose hold `case` observes.
fn can_hold_partial_tags(checker: &LawChecker<'_>, case: &Case) -> bool {
    let is_known = |found: &TagMatch<'_>| {
        list_tag_capabilities(found)
            .into_iter()
            .all(|capability| checker.has_capability(capability))
    };
    case.list_observed_positions().into_iter().all(|(text, positions)| {
        let chars = Vec::from_iter(text.chars());
        positions.into_iter().all(|position| {
            let mut tags = list_partial_tags(checker.reference.get_profile(), &chars[..position]);
            tags.retain(|found| found.tag.role != TagRole::Argument);
            tags.is_empty() || tags.iter().any(is_known)
        })
    })
}

fn list_required_capabilities(
    checker: &LawChecker<'_>,
    case: &Case,
    input: &Input,
) -> Vec<Capability> {
    let rule = case.rule;
    let profile = checker.reference.get_profile();
    let uses_grant = |messages: &[Value], quote: &Option<Vec<usize>>| {
        quote.is_some()
            || rule.get_area() == "quote"
            || checker.reference.grant(messages, None).is_ok_and(|grant| grant != Grant::default())
    };
    let mut required = match rule.get_area() {
        "pattern" => vec![Patterns],
        "loop" | "replay" => vec![Repetition],
        _ => Vec::new(),
    };
    match input {
        Input::Turn(request) => {
            let history = request.messages.as_deref().unwrap_or_default();
            required.extend(list_text_capabilities(profile, &request.join_chunks()));
            required.extend(list_filter_capabilities(checker, case, request));
            required.extend(request.is_implicit().then_some(Reasoning));
            required.extend(uses_grant(history, &request.quote).then_some(Quote));
        }
        Input::View(request) => {
            required.push(View);
            required.extend(list_history_capabilities(checker, &request.messages));
            required.extend(uses_grant(&request.messages, &request.quote).then_some(Quote));
            required.extend(request.has_context().then_some(Context));
        }
        Input::Pair(pair) => {
            required.extend([View, Chain, Quote]);
            required.extend(list_text_capabilities(profile, &input.collect_text()));
            required.extend(list_history_capabilities(checker, &pair.history));
        }
        Input::Chat(conversation) => {
            let has_quote = conversation.steps.iter().any(|step| step.quote.is_some());
            required.extend([View, Chain]);
            required.extend(list_text_capabilities(profile, &input.collect_text()));
            required.extend(list_history_capabilities(checker, &conversation.messages));
            required.extend(has_quote.then_some(Quote));
        }
        Input::Audit(_) | Input::Bytes(_) => {}
    }
    required
}

/// Lists the capabilities that the tags and names in `text` require.
fn list_text_capabilities(profile: &Profile, text: &str) -> Vec<Capability> {
    let matches = LiteralMatches::new(profile, text);
    let chain = (!matches.names.is_empty()).then_some(Chain);
    let dialects = has_text_after_unclosed_call(&matches).then_some(Dialects);
    matches.tags.iter().flat_map(list_tag_capabilities).chain(chain).chain(dialects).collect()
}

/// Whether text follows the JSON arguments of markup with no closer. Only a dialect's markup ends there.
fn has_text_after_unclosed_call(matches: &LiteralMatches<'_>) -> bool {
    let last_markup = matches.tags.iter().rfind(|found| found.tag.role == TagRole::Markup);
    last_markup.filter(|found| found.tag.is_opener && found.tag.is_built_in).is_some_and(|opener| {
        let rest = &matches.chars[opener.span.end..];
        let json_end = rest.iter().rposition(|&c| c == '}');
        json_end.is_some_and(|index| rest[index..].iter().any(|c| c.is_alphanumeric()))
    })
}

fn list_tag_capabilities(found: &TagMatch<'_>) -> Vec<Capability> {
    let role_capability = match found.tag.role {
        TagRole::Reasoning => Some(Reasoning),
        TagRole::Markup => Some(Markup),
        // Outside markup an argument tag is text, and inside it needs nothing more.
        TagRole::Argument => return Vec::new(),
        TagRole::Wrapper | TagRole::Token => None,
    };
    let needs_dialects = !found.is_exact || !is_basic_tag(found.tag);
    role_capability.into_iter().chain(needs_dialects.then_some(Dialects)).collect()
}

/// Lists the capabilities, other than `view`, that the view of `messages` requires.
fn list_history_capabilities(checker: &LawChecker<'_>, messages: &[Value]) -> Vec<Capability> {
    let options = ViewOptions { quote: Some(Vec::new()), ..ViewOptions::default() };
    let findings =
        checker.reference.view(messages, &options).map(|view| view.findings).unwrap_or_default();
    let mut required: Vec<_> =
        findings.iter().filter_map(|finding| get_filter_capability(finding.rule)).collect();
    let removes_tag = findings.iter().any(|finding| finding.rule.is_tag_leak());
    if removes_tag {
        required.extend([Markup, Dialects]);
    }
    for text in list_reply_texts(messages) {
        // A tag that the view keeps still protects the labels and tags after it.
        let matches = LiteralMatches::new(checker.reference.get_profile(), &text);
        if removes_tag
            || !matches.names.is_empty()
            || matches.tags.iter().any(|found| found.tag.role != TagRole::Reasoning)
        {
            required.extend(matches.tags.iter().flat_map(list_tag_capabilities));
        }
    }
    required
}

/// Lists the capabilities of the pattern and repetition filters that affect the result of a turn.
fn list_filter_capabilities(
    checker: &LawChecker<'_>,
    case: &Case,
    request: &TurnRequest,
) -> Vec<Capability> {
    let effects = Effects::from_case(checker.reference.get_profile(), case);
    if effects.is_empty() {
        return Vec::new();
    }
    let reply = Subject::turn(&mut { checker.reference }, request).unwrap_or_default();
    let has_finding = |name| reply.findings.iter().flatten().any(|finding| finding.rule == name);
    let has_repetition = effects.replays || has_finding("loop");
    [effects.patterns.then_some(Patterns), has_repetition.then_some(Repetition)]
        .into_iter()
        .flatten()
        .collect()
}

fn get_filter_capability(rule: Rule) -> Option<Capability> {
    match rule {
        Rule::Pattern | Rule::OverlongMatch => Some(Patterns),
        Rule::Loop | Rule::ReplayedSentence => Some(Repetition),
        _ => None,
    }
}
