//! The plain-text report, for a terminal or a test's failure message.

use std::collections::HashSet;
use std::fmt;

use super::counts::CheckCounts;
use super::diff::elide_middle;
use super::display::{DisplayOptions, FailureGroup, Verbosity};
use super::failure::{Failure, TextLimits};
use super::results::Report;
use super::rule_summary::get_rule_summary;
use crate::files::escape_controls;
use crate::spec::law::ANSWERS;

/// The limits of [`Verbosity::Brief`].
const MAX_BRIEF_LINES: usize = 60;
const MAX_BRIEF_CRASHES: usize = 2;
const MAX_BRIEF_NOTICES: usize = 5;
const MAX_OMITTED_RULE_NAMES: usize = 6;
/// The line that names the rules without an example, and the blank line after it.
const OMITTED_RULES_LINE_COUNT: usize = 2;

impl Report {
    /// Formats the failures, a summary and the next commands.
    pub(crate) fn format_text(&self, options: &DisplayOptions<'_>) -> String {
        let groups = self.group_failures(options.language);
        let summary = self.format_summary(options);
        let mut text = if options.verbosity == Verbosity::Brief {
            let max_lines = MAX_BRIEF_LINES.saturating_sub(summary.lines().count());
            format_worst_groups(&groups, max_lines, options)
        } else {
            let format_whole_group =
                |group| format_group(group, &group.failures, TextLimits::FULL, options);
            groups.iter().map(format_whole_group).collect()
        };
        if options.verbosity == Verbosity::Full {
            text += &self.format_counts_table();
        }
        escape_controls(&(text + &summary))
    }

    fn format_counts_table(&self) -> String {
        let format_row = |rule: &str, [passed, failed, known, skipped]: [String; 4]| {
            format!("{rule:<30}{passed:>8}{failed:>8}{known:>8}{skipped:>8}\n")
        };
        let mut table =
            format_row("rule", ["passed", "failed", "known", "skipped"].map(String::from));
        for (rule, CheckCounts { passed, failed, known, skipped }) in self.iter_rule_counts() {
            let cells = [passed, failed, known, skipped]
                .map(|count| if count == 0 { "-".to_owned() } else { count.to_string() });
            table += &format_row(rule.get_name(), cells);
        }
        table + "\n"
    }

    fn format_summary(&self, options: &DisplayOptions<'_>) -> String {
        let max_notices =
            if options.verbosity == Verbosity::Brief { MAX_BRIEF_NOTICES } else { usize::MAX };
        let stale_notices: Vec<_> =
            self.stale_entries.iter().map(|entry| self.describe_stale_entry(entry)).collect();
        let mut lines = Vec::new();
        for (prefix, notices) in [("STALE", &stale_notices), ("WARNING:", &self.warnings)] {
            lines.extend(notices.iter().take(max_notices).map(|text| format!("{prefix} {text}")));
            if notices.len() > max_notices {
                let omitted_count = notices.len() - max_notices;
                lines.push(format!("{prefix} and {omitted_count} more; `--verbose` lists them"));
            }
        }
        lines.extend(self.describe_run_error().map(|error| format!("FAILED: {error}")));
        let total_counts = self.sum_counts();
        if total_counts.skipped > 0 {
            lines.push(
                "A skipped check needs another capability, reply field or profile, or matches `--skip`."
                    .to_owned(),
            );
        }
        lines.push(format!(
            "{}: {}; a check is one rule or law on one case",
            elide_middle(&self.guard_name, 60, 0),
            self.format_case_counts()
        ));
        lines.push(total_counts.to_string());
        for (purpose, command) in &options.next_steps {
            lines.extend([format!("To {purpose}:"), format!("  {command}")]);
        }
        lines.iter().map(|line| line.replace('\n', "\\n") + "\n").collect()
    }
}

/// Formats an example for as many of `groups` as fit in `max_lines`, and names the other rules.
fn format_worst_groups(
    groups: &[FailureGroup<'_>],
    max_lines: usize,
    options: &DisplayOptions<'_>,
) -> String {
    let mut text = String::new();
    for (index, group) in groups.iter().enumerate() {
        let max_examples = if group.rule == ANSWERS { MAX_BRIEF_CRASHES } else { 1 };
        let mut signatures = HashSet::new();
        let examples: Vec<_> = (group.failures.iter().copied())
            .filter(|failure| signatures.insert(failure.fault.compute_signature()))
            .take(max_examples)
            .collect();
        let group_text = format_group(group, &examples, TextLimits::BRIEF, options);
        let line_count = text.lines().count() + group_text.lines().count();
        if line_count + OMITTED_RULES_LINE_COUNT > max_lines {
            return text + &format_omitted_groups(&groups[index..]);
        }
        text += &group_text;
    }
    text
}

fn format_omitted_groups(groups: &[FailureGroup<'_>]) -> String {
    let format_name =
        |group: &FailureGroup<'_>| format!("{} ({})", group.rule, group.counts.failed);
    let names: Vec<_> = groups.iter().take(MAX_OMITTED_RULE_NAMES).map(format_name).collect();
    let suffix = match groups.len() - names.len() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    format!("ALSO FAILED {}{suffix}; `--verbose` lists all\n\n", names.join(", "))
}

fn format_group(
    group: &FailureGroup<'_>,
    examples: &[&Failure],
    limits: TextLimits,
    options: &DisplayOptions<'_>,
) -> String {
    let summary = get_rule_summary(group.rule);
    let mut text = format!("FAILED {} in {}. {summary}\n", group.rule, group.format_counts());
    for failure in examples {
        text += &failure.format_text(limits);
        if let Some(command) = (options.format_repeat_command)(failure) {
            text += &format!("    repeat  {command}\n");
        }
        text.push('\n');
    }
    text
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.format_text(&DisplayOptions::default()))
    }
}
