//! Filters the cases and checks of a run by `--only`, `--skip` and `--level`.

use wildmatch::WildMatch;

use crate::spec::case::{Case, Level};
use crate::spec::law::STABLE;
use crate::spec::rule::RuleId;

/// The filters of a run. The default selects the whole contract.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// A substring of a case id or rule name. If it contains `*` or `?`, it is a wildcard pattern
    /// that must match the whole id or name.
    pub only: Option<String>,
    /// The level of the cases to run. `None` selects core and hardened cases, and also a reference
    /// case whose id equals `only`.
    pub level: Option<Level>,
}

impl Selection {
    pub(super) fn has_filter(&self) -> bool {
        self.only.is_some() || self.level.is_some()
    }

    /// Whether any check of `case` can be selected. A law's name selects that law in every case.
    pub(super) fn includes_case(&self, case: &Case) -> bool {
        let is_level_selected = match self.level {
            Some(level) => case.level == level,
            None => case.level != Level::Reference || self.only.as_ref() == Some(&case.id),
        };
        let laws = RuleId::iter_all().filter(|rule| rule.get_area() == "law");
        is_level_selected
            && [case.rule].into_iter().chain(laws).any(|rule| self.includes_check(case, rule))
    }

    /// Whether the result of `rule` on `case` belongs in the report.
    pub(super) fn includes_check(&self, case: &Case, rule: RuleId) -> bool {
        let exceeds_level = rule == STABLE && self.level == Some(Level::Core);
        !exceeds_level
            && self.only.as_ref().is_none_or(|pattern| matches_check(pattern, case, rule))
    }
}

/// Whether `pattern` matches the id of `case`, its rule, or `rule`.
pub(super) fn matches_check(pattern: &str, case: &Case, rule: RuleId) -> bool {
    let names = [&case.id, case.rule.get_name(), rule.get_name()];
    names.into_iter().any(|name| matches_name(pattern, name))
}

/// Whether `name` contains `pattern` or, if `pattern` has a wildcard, matches it as a whole.
pub(super) fn matches_name(pattern: &str, name: &str) -> bool {
    if pattern.contains(['*', '?']) {
        WildMatch::new(pattern).matches(name)
    } else {
        name.contains(pattern)
    }
}
