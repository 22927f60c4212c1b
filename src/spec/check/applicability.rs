//! Adapts a case to a profile other than its own.

use crate::guard::Profile;
use crate::spec::case::{Case, Input, rewrite_case};
use crate::spec::literal_matches::LiteralMatches;
use crate::spec::oracle::Effects;

/// Returns `case`, written for `case_profile`, in the names and tags of `profile`. Returns `None`
/// if its expected result may not hold under `profile`.
pub fn adapt_to_profile(case: &Case, case_profile: &Profile, profile: &Profile) -> Option<Case> {
    if profile == case_profile {
        return Some(case.clone());
    }
    let depends_on_wording = case.rule.get_area() == "quote";
    let depends_on_emoticons =
        || !LiteralMatches::new(case_profile, &case.to_input().collect_text()).names.is_empty();
    if case.is_for_tools()
        || (depends_on_wording && profile.get_wording() != case_profile.get_wording())
        || (profile.get_emoticons() != case_profile.get_emoticons() && depends_on_emoticons())
    {
        return None;
    }
    let adapted = rewrite_case(case, case_profile, profile)?;
    has_same_effects([case, &adapted], case_profile, profile).then_some(adapted)
}

/// Whether patterns and repetition have the same effect on `case` and on `adapted`.
fn has_same_effects(
    [case, adapted]: [&Case; 2],
    case_profile: &Profile,
    profile: &Profile,
) -> bool {
    let effects =
        Effects::from_case(case_profile, case).merge_effects(Effects::from_case(profile, adapted));
    if case != adapted && !effects.is_empty() {
        // Matches, loops and replayed sentences depend on the characters that were replaced.
        return false;
    }
    let (case_repetition, repetition) = (case_profile.get_repetition(), profile.get_repetition());
    let depends_on_patterns = effects.patterns || case.rule.get_area() == "pattern";
    let depends_on_loops = effects.loops && !matches!(case.to_input(), Input::View(_));
    (!depends_on_patterns || profile.get_patterns() == case_profile.get_patterns())
        && (!depends_on_loops || repetition.loops == case_repetition.loops)
        && (!effects.replays || repetition.replays == case_repetition.replays)
}
