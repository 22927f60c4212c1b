//! Decides which periodic runs are loops, and follows each to its end. Offsets are in bytes.

use std::sync::Arc;

use super::periods::{MAX_PERIOD, PeriodDetector, PeriodicRun, Window};
use super::requested::is_requested;
use crate::guard::text::{Lexer, ProseCursor};

#[derive(Debug, Clone, Copy)]
pub struct Loop {
    pub run: PeriodicRun,
    /// The end of the repetition so far, which can be inside a copy and inside a character.
    pub end: usize,
}

impl Loop {
    pub fn get_last_copy_end(&self) -> usize {
        self.end - (self.end - self.run.start) % self.run.period
    }
}

/// What the detector needs beyond the text, and only once it has found a run.
pub struct LoopContext<'a, T> {
    pub lexer: &'a Arc<Lexer>,
    /// The messages that can ask for a repetition.
    pub preceding_texts: &'a [T],
}

pub struct LoopDetector {
    periods: PeriodDetector,
    /// The loop that reaches the end of the text so far.
    open_loop: Option<Loop>,
    /// Created and advanced on demand, since most texts have no run.
    prose: Option<Box<ProseCursor>>,
    /// The offset that `prose` has reached.
    lexed_end: usize,
    /// The end of the last lexed character that can make a unit a loop.
    significant_end: usize,
}

impl LoopDetector {
    pub fn new() -> Self {
        let periods = PeriodDetector::new(0);
        Self { periods, open_loop: None, prose: None, lexed_end: 0, significant_end: 0 }
    }

    pub fn get_open_loop(&self) -> Option<Loop> {
        self.open_loop
    }

    /// The detector has nothing to do before the text reaches this offset.
    pub fn get_next_event(&self) -> usize {
        self.open_loop.map_or_else(|| self.periods.get_next_event(), |open| open.end)
    }

    /// Returns the next loop that ends before the end of `window`.
    pub fn find_closed_loop(
        &mut self,
        window: Window<'_>,
        context: &LoopContext<'_, impl AsRef<str>>,
    ) -> Option<Loop> {
        while self.open_loop.is_none() {
            let run = self.periods.find_next_run(window)?;
            if self.is_loop(run, window, context) {
                self.open_loop = Some(Loop { run, end: run.confirmed_end });
            }
        }
        let closed = self.open_loop.take_if(|Loop { run, end }| {
            let repeats = window.iter_repeats(*end..window.get_end(), run.period);
            *end += repeats.take_while(|&is_equal| is_equal).count();
            *end < window.get_end()
        })?;
        self.periods = PeriodDetector::new(closed.get_last_copy_end());
        Some(closed)
    }

    /// Lexes the text before `end`, so that the caller can discard it.
    pub fn skip_until(&mut self, end: usize, window: Window<'_>, lexer: &Arc<Lexer>) {
        let prose =
            self.prose.get_or_insert_with(|| Box::new(ProseCursor::new(lexer.start_stream())));
        if self.lexed_end < end {
            prose.consume_text(window.get_text(self.lexed_end..end));
            self.lexed_end = end;
        }
    }

    fn is_loop(
        &mut self,
        run: PeriodicRun,
        window: Window<'_>,
        context: &LoopContext<'_, impl AsRef<str>>,
    ) -> bool {
        let end = run.confirmed_end;
        let unit = window.get_text(end - run.period..end);
        // Removing copies with an odd number of backticks would turn prose into code.
        if !unit.contains(is_significant) || unit.matches('`').count() % 2 == 1 {
            return false;
        }
        // No unit that is confirmed from here on starts earlier.
        let skipped_end = end.saturating_sub(MAX_PERIOD).max(self.lexed_end);
        self.skip_until(window.ceil_char_boundary(skipped_end), window, context.lexer);
        if let Some(prose) = &mut self.prose {
            for c in window.get_text(self.lexed_end..end).chars() {
                prose.consume_char(c);
                self.lexed_end += c.len_utf8();
                if is_significant(c) && !prose.is_in_code() && !prose.is_in_table() {
                    self.significant_end = self.lexed_end;
                }
            }
        }
        self.significant_end > end - run.period
            && !context.preceding_texts.iter().any(|text| is_requested(unit, text.as_ref()))
    }
}

/// False for the characters of grids, rules and boxes, and for the delimiter of code.
fn is_significant(c: char) -> bool {
    let is_box_drawing = ('\u{2500}'..='\u{257f}').contains(&c);
    !(c.is_numeric() || c.is_whitespace() || is_box_drawing || ",.;:|-_=*#`".contains(c))
}
