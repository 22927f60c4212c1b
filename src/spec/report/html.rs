//! The HTML report of `check --html`.

use maud::{Markup, html};

use super::counts::CheckCounts;
use super::diff::{DiffSegment, compute_diff, elide_middle};
use super::display::{DisplayOptions, FailureGroup};
use super::failure::Failure;
use super::results::Report;
use super::rule_summary::get_rule_summary;
use crate::files::escape_controls;
use crate::page::render_page;
use crate::spec::protocol::Event;
use crate::spec::rule::RuleId;

/// The number of characters displayed from each end of a long input.
const INPUT_EXCERPT_CHARS: usize = 2_000;
/// The number of failures per rule that are displayed without a click.
const EXPANDED_FAILURE_COUNT: usize = 2;

impl Report {
    /// Returns the report as one self-contained HTML page.
    pub fn to_html(&self) -> String {
        self.render_html(&DisplayOptions::default())
    }

    pub(crate) fn render_html(&self, options: &DisplayOptions<'_>) -> String {
        let rule_counts: Vec<_> = self.iter_rule_counts().collect();
        let rows_per_column = rule_counts.len().div_ceil(2).max(1);
        let groups = self.group_failures(options.language);
        let body = html! {
            p {
                span class=(if self.passed() { "good" } else { "bad" }) { (self.sum_counts().to_string()) }
                span.note { " · " (self.format_case_counts()) "; a check is one rule or law on one case" }
            }
            @if let Some(error) = self.describe_run_error() { p.bad { "Failed: " (error) } }
            @for check_id in &self.stale_entries {
                p.bad { "Stale: " (escape_controls(&self.describe_stale_entry(check_id))) }
            }
            @for warning in &self.warnings { p { "Warning: " (escape_controls(warning)) } }
            details open[groups.is_empty()] {
                summary { "Counts by rule" }
                div.columns {
                    @for rows in rule_counts.chunks(rows_per_column) { (render_counts_table(rows)) }
                }
            }
            @if !groups.is_empty() {
                // The style sheet hides every article but the target of the link.
                nav {
                    "Filter by rule: " a href="#all" { "all" }
                    @for group in &groups {
                        a href={ "#" (group.rule.get_name()) } { (group.rule.get_name()) " " span.bad { (group.counts.failed) } }
                    }
                }
                p.note { "A " span.boundary {} " blue bar is a chunk boundary. " del { "Red text was wrongly lost" } "; " ins { "yellow text was wrongly kept or added" } "." }
            }
            @for group in &groups { (render_group(group, options)) }
        };
        render_page(&format!("echoguard check: {}", escape_controls(&self.guard_name)), &body)
    }
}

fn render_group(group: &FailureGroup<'_>, options: &DisplayOptions<'_>) -> Markup {
    let (expanded_failures, collapsed_failures) =
        group.failures.split_at(group.failures.len().min(EXPANDED_FAILURE_COUNT));
    html! {
        article id=(group.rule.get_name()) {
            h2 { (group.rule.get_name()) " " span.note { "failed " (group.format_counts()) } }
            p {
                @for (index, text) in get_rule_summary(group.rule).split('`').enumerate() {
                    @if index % 2 == 1 { code { (text) } } @else { (text) }
                }
            }
            @for failure in expanded_failures { (render_failure(failure, options)) }
            @if !collapsed_failures.is_empty() {
                details {
                    summary { (collapsed_failures.len()) " more" }
                    @for failure in collapsed_failures { (render_failure(failure, options)) }
                }
            }
        }
    }
}

fn render_counts_table(rows: &[(RuleId, CheckCounts)]) -> Markup {
    html! {
        table {
            tr { th { "rule" } th { "passed" } th { "failed" } th { "known" } th { "skipped" } }
            @for (rule, counts) in rows {
                tr title=(get_rule_summary(*rule)) {
                    td { @if counts.failed > 0 { a href={ "#" (rule.get_name()) } { (rule.get_name()) } } @else { (rule.get_name()) } }
                    td { (counts.passed) }
                    td.bad[counts.failed > 0] { (counts.failed) }
                    td { (counts.known) }
                    td { (counts.skipped) }
                }
            }
        }
    }
}

fn render_failure(failure: &Failure, options: &DisplayOptions<'_>) -> Markup {
    let Failure { case, fault, .. } = failure;
    html! {
        section {
            h3 { (case.id) }
            dl.fields {
                dt.note { "Failure" } dd.bad.lines { (escape_controls(&fault.message)) }
                dt.note { "Why" } dd { (escape_controls(&case.why)) }
                @if let Some(events) = &fault.events {
                    dt.note { "Input chunks" } dd { (render_events(events)) }
                } @else if let Some(input) = failure.format_input() {
                    dt.note { "Input" }
                    dd { pre { (escape_controls(&elide_middle(&input, INPUT_EXCERPT_CHARS, INPUT_EXCERPT_CHARS))) } }
                }
                @if fault.expected != fault.actual {
                    dt.note { "Output diff" } dd { (render_diff(&fault.expected, &fault.actual)) }
                }
                @if let Some(command) = (options.format_repeat_command)(failure) {
                    dt.note { "Repeat" } dd { pre { (escape_controls(&command)) } }
                }
            }
        }
    }
}

fn render_events(events: &[Event]) -> Markup {
    html! {
        pre {
            @for (index, event) in events.iter().enumerate() {
                @if index > 0 { span.boundary {} }
                @match event {
                    Event::Text(chunk) => (escape_controls(chunk)),
                    Event::Boundary { .. } => span.note { (serde_json::json!(event).to_string()) },
                }
            }
        }
    }
}

fn render_diff(expected: &str, actual: &str) -> Markup {
    html! {
        pre {
            @for segment in compute_diff(expected, actual) {
                @match segment {
                    DiffSegment::Equal(text) => (escape_controls(&text)),
                    DiffSegment::Changed { deleted, inserted } => { del { (escape_controls(&deleted)) } ins { (escape_controls(&inserted)) } }
                }
            }
        }
    }
}
