//! The entry point of the generators: selects the kind of input and the rule to test.

use strum::VariantArray;

use super::target::{QuoteRule, TurnTarget, ViewTarget};
use super::text_generator::TextGenerator;
use super::{context, history, literal, patterns, profile, quote, random, repetition, turn};
use crate::guard::Profile;
use crate::spec::case::{Case, CaseProfile, Expect, Input};
use crate::spec::law::NO_GROWTH;
use crate::spec::oracle::Effects;
use crate::spec::protocol::ViewRequest;

/// The kind of case to generate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum CaseKind {
    /// A turn, a view or a chat case.
    Any,
    /// A turn request.
    Turn,
    /// A view request.
    View,
    /// A pair of quote requests, or a whole conversation with grants.
    Chat,
    /// The unmodified bytes, as input for the protocol and the file readers.
    Bytes,
    /// A turn or a view with matches and near misses of the profile's patterns.
    Patterns,
    /// A turn or a view with loops or replayed sentences.
    Repetition,
    /// A case of another kind that defines its own profile, with generated regexes and repetition
    /// settings.
    Profile,
}

type CaseGenerator = fn(&mut TextGenerator<'_>) -> Case;

/// The generators that [`CaseKind::Any`] selects from; a repeated entry has twice the weight.
const WEIGHTED_GENERATORS: [CaseGenerator; 5] = [
    generate_turn_case,
    generate_view_case,
    generate_turn_case,
    generate_view_case,
    generate_chat_case,
];

/// The kinds that [`CaseKind::Profile`] selects from; a repeated entry has a higher weight.
const WEIGHTED_PROFILE_KINDS: [CaseKind; 5] = [
    CaseKind::Patterns,
    CaseKind::Patterns,
    CaseKind::Patterns,
    CaseKind::Repetition,
    CaseKind::Any,
];

/// One in this many cases has random input and asserts only the laws.
const RANDOM_INPUT_DENOMINATOR: usize = 4;

impl CaseKind {
    /// Generates the case that `bytes` encode. Most cases target one rule and assert the result
    /// that follows from their construction; the others assert only the laws.
    pub fn generate_case(self, profile: &Profile, bytes: &[u8]) -> Case {
        let generator = &mut TextGenerator::new(profile, bytes);
        let mut case = match (self, literal::strip_prefix(bytes)) {
            (Self::Profile, _) => return generate_case_with_profile(profile, bytes),
            (Self::Patterns, _) => patterns::generate_case(generator),
            (Self::Repetition, _) => repetition::generate_case(generator),
            (Self::Any, _) => {
                let generate_case = generator.choose_item(&WEIGHTED_GENERATORS);
                generate_valid_case(generator, generate_case)
            }
            (Self::Turn, None) => generate_valid_case(generator, generate_turn_case),
            (Self::View, None) => generate_valid_case(generator, generate_view_case),
            (Self::Chat, None) => generate_valid_case(generator, generate_chat_case),
            (Self::Turn, Some(text)) => {
                Case::from_law_input(Input::Turn(literal::decode_turn(&text)))
            }
            (Self::View, Some(text)) => Case::from_law_input(Input::View(
                ViewRequest::from_messages(literal::decode_history(&text)),
            )),
            (Self::Chat, Some(text)) => {
                Case::from_law_input(Input::Chat(literal::decode_conversation(&text)))
            }
            (Self::Bytes, _) => Case::from_law_input(Input::Bytes(bytes.to_vec())),
        };
        case.id = "generated".to_owned();
        case.why = "Generated input; what it must give follows from how it was built.".to_owned();
        let profile_name = profile.get_name();
        case.profile = (profile_name != "default").then(|| CaseProfile::Name(profile_name.into()));
        case
    }
}

/// Generates a profile from the start of `bytes`, and a case that defines it from the rest.
fn generate_case_with_profile(base_profile: &Profile, bytes: &[u8]) -> Case {
    let mut generator = TextGenerator::new(base_profile, bytes);
    let kind = generator.choose_item(&WEIGHTED_PROFILE_KINDS);
    let definition = CaseProfile::Definition(profile::generate_profile(&mut generator));
    let profile = definition.parse_definition().and_then(Result::ok);
    let profile = profile.expect("`generate_profile` returns a valid profile");
    let mut case = kind.generate_case(&profile, generator.into_remaining_bytes());
    case.profile = Some(definition);
    case
}

/// Calls `generate_case`, whose expected result ignores patterns and repetition. If those may
/// change the result, returns a case that asserts only the laws.
fn generate_valid_case(generator: &mut TextGenerator<'_>, generate_case: CaseGenerator) -> Case {
    let case = generate_case(generator);
    if Effects::from_case(generator.profile, &case).is_empty() {
        return case;
    }
    match case.to_input() {
        Input::Pair(_) => generate_random_view_case(generator),
        input => Case::from_law_input(input),
    }
}

/// Chooses one of `targets`, or `None` for random input. The index is drawn either way, so that
/// shrinking the first draw does not shift the later ones.
fn choose_target<T: Copy>(generator: &mut TextGenerator<'_>, targets: &[T]) -> Option<T> {
    let is_random = generator.draw_chance(RANDOM_INPUT_DENOMINATOR);
    let target = generator.choose_item(targets);
    (!is_random).then_some(target)
}

fn generate_turn_case(generator: &mut TextGenerator<'_>) -> Case {
    let Some(target) = choose_target(generator, &TurnTarget::list_targets()) else {
        return Case::from_law_input(Input::Turn(random::generate_turn_request(generator)));
    };
    let (request, expect) = turn::generate_request(generator, target);
    Case::new(target.to_rule_id(), Input::Turn(request), expect)
}

fn generate_view_case(generator: &mut TextGenerator<'_>) -> Case {
    let Some(target) = choose_target(generator, &ViewTarget::list_targets()) else {
        return generate_random_view_case(generator);
    };
    let (request, expect) = match target {
        ViewTarget::Text(rule) => history::generate_text_rule_request(generator, rule),
        ViewTarget::View(rule) => history::generate_view_rule_request(generator, rule),
        ViewTarget::Context(rule) => context::generate_request(generator, rule),
    };
    Case::new(target.to_rule_id(), Input::View(request), expect)
}

/// Falls back to a random view request if the profile cannot express a chain.
fn generate_chat_case(generator: &mut TextGenerator<'_>) -> Case {
    let case = match choose_target(generator, QuoteRule::VARIANTS) {
        Some(rule) => quote::generate_pair(generator, rule)
            .map(|(pair, expect)| Case::new(rule.to_rule_id(), Input::Pair(pair), expect)),
        None => quote::generate_conversation(generator).map(|conversation| {
            Case::new(NO_GROWTH, Input::Chat(conversation), Expect::require_only_laws())
        }),
    };
    case.unwrap_or_else(|| generate_random_view_case(generator))
}

fn generate_random_view_case(generator: &mut TextGenerator<'_>) -> Case {
    Case::from_law_input(Input::View(random::generate_view_request(generator)))
}
