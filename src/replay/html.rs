//! The HTML report of a replay, with raw and shown text side by side.

use maud::{Markup, html};
use strum::IntoEnumIterator;

use super::copy_totals::CopyTotals;
use super::counts::CategoryCounts;
use super::result::{Category, ReplayResult};
use crate::files::escape_controls;
use crate::page::render_page;
use crate::spec::Reported;

// These limits keep the report usable in a browser, and memory independent of the file count.
const MAX_PROBLEM_SECTIONS: usize = 500;
const MAX_CLEAN_SECTIONS: usize = 100;

/// Collects the sections of the HTML report.
#[derive(Default)]
pub struct HtmlReport {
    /// Unreadable files, and choices that are not clean.
    problem_sections: Vec<Markup>,
    clean_sections: Vec<Markup>,
}

impl HtmlReport {
    /// Adds a section for `result`, unless the section limit is reached.
    pub fn add_result(&mut self, file_name: &str, result: &ReplayResult<Reported>) {
        let (sections, limit) = match result.get_category() {
            Category::Clean => (&mut self.clean_sections, MAX_CLEAN_SECTIONS),
            _ => (&mut self.problem_sections, MAX_PROBLEM_SECTIONS),
        };
        if sections.len() < limit {
            sections.push(render_section(file_name, result));
        }
    }

    /// Adds a section for an unreadable file or a failure of the guard, unless the section limit is reached.
    pub fn add_error(&mut self, message: &str) {
        if self.problem_sections.len() < MAX_PROBLEM_SECTIONS {
            let message = escape_controls(message);
            self.problem_sections.push(html! { section { p.bad { (message) } } });
        }
    }

    /// Renders the document: the totals, then the problems, then the clean choices.
    pub fn render_document(
        self,
        counts: &CategoryCounts,
        copy_totals: &CopyTotals,
        unreadable_count: usize,
    ) -> String {
        let section_count = self.problem_sections.len() + self.clean_sections.len();
        let omitted_count = (counts.get_total() + unreadable_count).saturating_sub(section_count);
        let body = html! {
            table {
                tr {
                    @for category in Category::iter() { th { (category) } }
                    th { "unreadable" }
                }
                tr {
                    @for category in Category::iter() { td { (counts.get_count(category)) } }
                    td { (unreadable_count) }
                }
            }
            @if copy_totals.iter_rows().next().is_some() {
                table {
                    tr { th { "found" } th { "occurrences" } th { "replies" } }
                    @for row in copy_totals.iter_rows() {
                        tr { td { (row.kind) } td { (row.occurrence_count) } td { (row.reply_count) } }
                    }
                }
            }
            @if omitted_count > 0 {
                p.note {
                    (omitted_count) " more are counted but not shown; "
                    code { "--json" } " lists all."
                }
            }
            @for section in self.problem_sections.iter().chain(&self.clean_sections) { (section) }
        };
        render_page("echoguard replay", &body)
    }
}

fn render_section(file_name: &str, result: &ReplayResult<Reported>) -> Markup {
    let category = result.get_category();
    let is_clean = category == Category::Clean;
    let status = format!("{:?}", result.status).to_lowercase();
    let diagnostics = result.format_diagnostics();
    html! {
        section {
            h3 {
                (escape_controls(file_name))
                @if result.choice_index > 0 { ", choice " (result.choice_index) }
            }
            p {
                span.good[is_clean].bad[!is_clean] { (category) }
                span.note { " · execution " (result.execution) " · status " (status) }
            }
            @if !diagnostics.is_empty() { p { (escape_controls(&diagnostics.join("; "))) } }
            div.columns {
                div { p.note { "Raw" } pre { (render_raw_text(result)) } }
                div { p.note { "Shown" } pre { (escape_controls(&result.shown_text)) } }
            }
        }
    }
}

/// Renders the raw text, with each dropped span in a `<del>` element.
fn render_raw_text(result: &ReplayResult<Reported>) -> Markup {
    let mut spans: Vec<_> = result.findings.iter().filter_map(|finding| finding.span).collect();
    spans.retain(|[start, end]| start < end);
    spans.sort_unstable();
    let mut characters = result.raw_text.chars();
    let mut consumed_count = 0;
    let mut take_until = |end: usize| {
        let text: String = characters.by_ref().take(end.saturating_sub(consumed_count)).collect();
        consumed_count = consumed_count.max(end);
        escape_controls(&text)
    };
    html! {
        @for [start, end] in spans { (take_until(start)) del { (take_until(end)) } }
        (take_until(usize::MAX))
    }
}
