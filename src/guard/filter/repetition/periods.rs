//! Finds the periodic runs of a text that are long enough to be loops. Offsets are in bytes.
//!
//! Most text is never examined. At each multiple of [`SAMPLE_INTERVAL`], the last [`SAMPLE_LENGTH`] bytes
//! are searched for in the text before them, and each occurrence gives a period to follow. A longer period
//! needs a longer run, so it is searched for at fewer offsets: every run is sampled before it is confirmed.

use std::ops::Range;

use wide::u8x16;

use crate::guard::steps::count_steps;

const MIN_COPY_COUNT: usize = 5;
pub const MIN_LOOP_CHARS: usize = 200;
const MAX_UNIT_CHARS: usize = 1000;
pub const MAX_PERIOD: usize = 4 * MAX_UNIT_CHARS;

const LANE_COUNT: usize = 16;
const SAMPLE_LENGTH: usize = 32;
/// At least four fifths of a loop repeat the text one period earlier, and a sample must fit in that part.
const SAMPLE_INTERVAL: usize = MIN_LOOP_CHARS - MIN_LOOP_CHARS / MIN_COPY_COUNT - SAMPLE_LENGTH;
const _: () = assert!(SAMPLE_INTERVAL.is_power_of_two());
/// The detector reads no further back than this from the end of the text that it has seen.
pub const MAX_LOOKBACK: usize = (MIN_COPY_COUNT + 1) * MAX_PERIOD;

/// The part of a text from the offset `start` on.
#[derive(Clone, Copy)]
pub struct Window<'t> {
    pub text: &'t str,
    pub start: usize,
}

impl<'t> Window<'t> {
    pub fn get_end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn get_text(self, span: Range<usize>) -> &'t str {
        &self.text[span.start - self.start..span.end - self.start]
    }

    pub fn ceil_char_boundary(self, offset: usize) -> usize {
        self.start + self.text.ceil_char_boundary(offset - self.start)
    }

    fn get_bytes(self, span: Range<usize>) -> &'t [u8] {
        &self.text.as_bytes()[span.start - self.start..span.end - self.start]
    }

    /// For each offset in `span`, whether its byte equals the one `period` earlier.
    pub fn iter_repeats(
        self,
        span: Range<usize>,
        period: usize,
    ) -> impl DoubleEndedIterator<Item = bool> {
        let earlier = self.get_bytes(span.start - period..span.end - period);
        std::iter::zip(earlier, self.get_bytes(span)).map(|(a, b)| {
            count_steps(1);
            a == b
        })
    }
}

/// The number of whole copies of a unit of `char_count` characters that make a loop.
pub fn count_required_copies(char_count: usize) -> usize {
    MIN_LOOP_CHARS.div_ceil(char_count).max(MIN_COPY_COUNT)
}

/// A span in which each byte after the first `period` equals the one `period` earlier.
#[derive(Debug, Clone, Copy)]
pub struct PeriodicRun {
    pub start: usize,
    pub period: usize,
    /// The offset at which the run has enough copies; `usize::MAX` if that is passed or impossible.
    pub confirmed_end: usize,
}

pub struct PeriodDetector {
    /// No run starts before this offset.
    min_start: usize,
    /// All `runs` reach this offset.
    verified_end: usize,
    next_sample_end: usize,
    max_period: usize,
    runs: Vec<PeriodicRun>,
}

impl PeriodDetector {
    /// A detector for the text from the offset `start` on.
    pub fn new(start: usize) -> Self {
        let next_sample_end = (start + 1).next_multiple_of(SAMPLE_INTERVAL);
        Self {
            min_start: start,
            verified_end: start,
            next_sample_end,
            max_period: MAX_PERIOD,
            runs: Vec::new(),
        }
    }

    /// Skips the periods that a text of `length` bytes is too short for.
    pub fn limit_length(self, length: usize) -> Self {
        Self { max_period: MAX_PERIOD.min(length / MIN_COPY_COUNT), ..self }
    }

    /// The detector has nothing to do before the text reaches this offset.
    pub fn get_next_event(&self) -> usize {
        self.runs.iter().map(|run| run.confirmed_end).fold(self.next_sample_end, usize::min)
    }

    /// Returns the next run that is confirmed within `window`. Each run is returned once.
    #[inline]
    pub fn find_next_run(&mut self, window: Window<'_>) -> Option<PeriodicRun> {
        loop {
            let end = Some(self.get_next_event()).filter(|&end| end <= window.get_end())?;
            let start = std::mem::replace(&mut self.verified_end, end);
            self.runs.retain(|PeriodicRun { period, .. }| {
                window.get_bytes(start..end) == window.get_bytes(start - period..end - period)
            });
            if end == self.next_sample_end {
                self.next_sample_end += SAMPLE_INTERVAL;
                self.sample_periods(window, end);
            }
            let confirmed = self.runs.iter_mut().filter(|run| run.confirmed_end == end);
            if let Some(run) = confirmed.min_by_key(|run| run.period) {
                let confirmed_end = std::mem::replace(&mut run.confirmed_end, usize::MAX);
                return Some(PeriodicRun { confirmed_end, ..*run });
            }
        }
    }

    /// Adds the runs that contain the sample before `end`.
    fn sample_periods(&mut self, window: Window<'_>, end: usize) {
        // A longer period leaves room for a sample at a multiple of twice this alignment.
        let alignment = 1usize << end.trailing_zeros();
        let max_period = (2 * alignment + SAMPLE_LENGTH) / (MIN_COPY_COUNT - 1);
        let sample_start = end - SAMPLE_LENGTH;
        let start =
            sample_start.saturating_sub(max_period.min(self.max_period)).max(self.min_start);
        if start >= sample_start {
            return;
        }
        find_recurrences(window.get_bytes(start..end), |period| {
            // The unit of a run is the shortest one, so multiples of a period add nothing.
            let is_known =
                |run: &PeriodicRun| period % run.period == 0 && run.start + period <= end;
            if !self.runs.iter().any(is_known) {
                self.runs.push(self.measure_run(window, period, end));
            }
        });
    }

    #[cold]
    fn measure_run(&self, window: Window<'_>, period: usize, end: usize) -> PeriodicRun {
        let min_start = self.min_start.max(window.start);
        let repeats = window.iter_repeats(min_start + period..end, period).rev();
        let start = end - period - repeats.take_while(|&is_equal| is_equal).count();
        let start = window.ceil_char_boundary(start);
        let char_count = window.get_text(start..start + period).chars().count();
        let confirmed_end = match char_count {
            ..=MAX_UNIT_CHARS => start + period * count_required_copies(char_count),
            _ => usize::MAX,
        };
        PeriodicRun { start, period, confirmed_end }
    }
}

/// Calls `on_distance` with the distance to each earlier occurrence of the sample at the end of `bytes`, in
/// ascending order. `memmem` takes longer to prepare a search than these short ones take.
#[inline]
fn find_recurrences(bytes: &[u8], mut on_distance: impl FnMut(usize)) {
    // Consecutive characters of a script share their first bytes, but these offsets differ modulo 2 and 3.
    const PROBES: [usize; 3] = [0, 7, 14];
    count_steps(bytes.len());
    let sample_start = bytes.len() - SAMPLE_LENGTH;
    let sample = &bytes[sample_start..];
    let probes = PROBES.map(|offset| u8x16::splat(sample[offset]));
    let mut end = sample_start;
    while end > 0 {
        let start = end.saturating_sub(LANE_COUNT);
        let block = &bytes[start..start + SAMPLE_LENGTH];
        let matches =
            std::iter::zip(PROBES, probes).fold(u8x16::MAX, |matches, (offset, probe)| {
                let lanes = block[offset..].first_chunk().copied().unwrap_or_default();
                matches & u8x16::from_array(lanes).simd_eq(probe)
            });
        let mut mask = matches.to_bitmask();
        while let Some(lane) = mask.checked_ilog2() {
            mask ^= 1 << lane;
            let offset = start + lane as usize;
            if offset < end && bytes[offset..].starts_with(sample) {
                on_distance(sample_start - offset);
            }
        }
        end = start;
    }
}
