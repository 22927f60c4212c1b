//! Builds the profile that removes what an audit found.

use foldhash::HashSet;
use serde_json::{Map, Value, json};

use super::finding::Rule;
use super::recurrence::Recurrence;
use crate::guard::{Pattern, PatternAction, Profile, ProfileError, Repetition};

/// A valid profile.
pub struct SuggestedProfile {
    pub json: String,
    /// How many of the suggested patterns it has. The rest exceeded the limits of a profile.
    pub added_pattern_count: usize,
}

/// Returns a pattern for each of `recurrences`, with a name that `profile` does not use. The names
/// have no chat text, because reports and findings show them.
pub fn suggest_patterns(recurrences: &[Recurrence], profile: &Profile) -> Vec<Pattern> {
    let used_names: HashSet<_> =
        profile.get_patterns().iter().map(|pattern| &pattern.name).collect();
    let mut numbers = foldhash::HashMap::<_, usize>::default();
    let build_pattern = |recurrence: &Recurrence| {
        let stem = match (recurrence.action, recurrence.rule) {
            (PatternAction::Stop, _) => "user-turn",
            (_, Rule::RecurringSentence) => "sentence",
            _ => "marker",
        };
        loop {
            let number = numbers.entry(stem).and_modify(|number| *number += 1).or_insert(1);
            let name = format!("{stem}-{number}");
            if !used_names.contains(&name) {
                break Pattern { name, regex: recurrence.regex.clone(), action: recurrence.action };
            }
        }
    };
    recurrences.iter().map(build_pattern).collect()
}

/// Extends the profile in `base_json` with as many of `patterns` as fit, and with the settings that
/// are true in `repetition`.
pub fn build_profile(
    base_json: Option<&str>,
    patterns: &[Pattern],
    repetition: Repetition,
) -> Result<SuggestedProfile, ProfileError> {
    let base_json = base_json.unwrap_or(r#"{"format": 1, "name": "suggested"}"#);
    let mut base: Map<String, Value> =
        serde_json::from_str(base_json.trim_start_matches('\u{feff}'))?;
    for (key, is_set) in [("loops", repetition.loops), ("replays", repetition.replays)] {
        if is_set {
            let section = base.entry("repetition").or_insert_with(|| json!({}));
            *section = Value::Object(section.as_object().cloned().unwrap_or_default());
            section[key] = true.into();
        }
    }
    let format_profile = |count: usize| {
        let mut profile = base.clone();
        if let Value::Array(list) = profile.entry("patterns").or_insert_with(|| json!([])) {
            list.extend(patterns[..count].iter().map(|pattern| json!(pattern)));
        }
        format!("{:#}\n", Value::Object(profile))
    };
    let is_valid = |count: &usize| Profile::from_json(&format_profile(*count)).is_ok();
    let added_pattern_count = if is_valid(&patterns.len()) {
        patterns.len()
    } else {
        Vec::from_iter(1..patterns.len()).partition_point(is_valid)
    };
    let json = format_profile(added_pattern_count);
    Profile::from_json(&json)?;
    Ok(SuggestedProfile { json, added_pattern_count })
}
