//! The one-sentence description of each rule that reports display.

use crate::spec::rule::RuleId;

/// Each line has a rule id, or an area for all of its rules, followed by the description.
const RULE_SUMMARIES: &str = include_str!("rule_summaries.txt");

pub fn get_rule_summary(rule: RuleId) -> &'static str {
    let mut entries = RULE_SUMMARIES.lines().filter_map(|line| line.split_once(' '));
    let entry = entries.find(|&(name, _)| name == rule.get_name() || name == rule.get_area());
    entry.map_or("", |(_, summary)| summary.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn describes_every_rule() {
        let missing_rules: Vec<_> =
            RuleId::iter_all().filter(|&rule| get_rule_summary(rule).is_empty()).collect();
        assert_eq!(missing_rules, []);
    }
}
