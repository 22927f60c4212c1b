//! The time in a log record or in the name of a log file.

use std::fmt;
#[cfg(feature = "cli")]
use std::path::Path;

use chrono::{DateTime, NaiveDate, NaiveDateTime};
use serde::Serialize;
use serde_json::Value;

use crate::files::numbers;

/// The keys that may hold the time of a record, in order of preference.
const TIMESTAMP_KEYS: [&str; 14] = [
    "timestamp",
    "created_at",
    "createdAt",
    "startTime",
    "start_time",
    "startedDateTime",
    "startTimeUnixNano",
    "timeUnixNano",
    "recorded_at",
    "create_time",
    "send_date",
    "created",
    "@timestamp",
    "time",
];
/// The Unix times from 2001 to 2286. A smaller number is a duration or a counter.
const UNIX_SECONDS: std::ops::Range<f64> = 1e9..1e10;

/// A date and time. It is in UTC if the source has an offset or is a Unix time.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "String")]
pub struct Timestamp(NaiveDateTime);

impl Timestamp {
    /// Returns the first date in the file name of `path`, with the time that follows it.
    #[cfg(feature = "cli")]
    pub fn from_file_name(path: &Path) -> Option<Self> {
        let name = path.file_name()?.as_encoded_bytes();
        let mut starts =
            (0..name.len()).filter(|&start| start == 0 || !name[start - 1].is_ascii_digit());
        starts.find_map(|start| parse_digit_groups(&name[start..])).map(Self)
    }

    /// Returns the time in a field of `object`.
    pub fn from_fields(object: &Value) -> Option<Self> {
        TIMESTAMP_KEYS.iter().find_map(|key| parse_value(object.get(key)?)).map(Self)
    }
}

fn parse_value(value: &Value) -> Option<NaiveDateTime> {
    let text = numbers::get_literal(value).or(value.as_str().map(Into::into))?;
    if let Ok(number) = text.parse::<f64>() {
        let mut scaled = [1.0, 1e3, 1e6, 1e9].into_iter().map(|unit| number / unit);
        let seconds = scaled.find(|seconds| UNIX_SECONDS.contains(seconds))?;
        return Some(DateTime::from_timestamp_micros((seconds * 1e6).round() as i64)?.naive_utc());
    }
    let with_offset = text.parse().or_else(|_| DateTime::parse_from_rfc2822(&text));
    let without_offset = || text.replacen(' ', "T", 1).parse().ok();
    (with_offset.ok().map(|time| time.naive_utc()))
        .or_else(without_offset)
        .or_else(|| parse_digit_groups(text.as_bytes()))
}

/// Parses a date and an optional time at the start of `bytes`. Any one byte may separate two
/// groups of digits, as in `20260301_120000` and `2026-03-01T12-00-00`.
fn parse_digit_groups(mut bytes: &[u8]) -> Option<NaiveDateTime> {
    let mut read_group = |digit_count: usize, allows_separator: bool| {
        let start = usize::from(allows_separator && !bytes.first()?.is_ascii_digit());
        let digits = bytes.get(start..start + digit_count)?;
        let number = digits
            .iter()
            .try_fold(0, |number, &digit| Some(number * 10 + char::from(digit).to_digit(10)?))?;
        bytes = &bytes[start + digit_count..];
        Some(number)
    };
    let year = read_group(4, false).filter(|year| (2000..2100).contains(year))?;
    let date = NaiveDate::from_ymd_opt(year as i32, read_group(2, true)?, read_group(2, true)?)?;
    let mut read_time = || {
        let (hour, minute) = (read_group(2, true)?, read_group(2, true)?);
        date.and_hms_opt(hour, minute, read_group(2, true).unwrap_or(0))
    };
    read_time().or(date.and_hms_opt(0, 0, 0))
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.format("%Y-%m-%d %H:%M:%S").fmt(formatter)
    }
}

impl From<Timestamp> for String {
    fn from(timestamp: Timestamp) -> Self {
        timestamp.to_string()
    }
}
