//! Orders log files and their records by time, and audits single records.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;

use super::auditor::Auditor;
use super::digest::{Reply, RequestDigest};
use super::message::find_unread_messages;
use crate::files::batch::{self, InputFile};
use crate::files::{FileError, ParseError};
use crate::wire::{FormatError, Record, Response, Timestamp, log_files};

/// The approximate memory of the records that are sorted by time together.
const MAX_WINDOW_BYTES: usize = 24 << 20;
/// The approximate memory of the replies of those records.
const MAX_WINDOW_REPLY_BYTES: usize = 24 << 20;

/// The result of applying the single-request rules to a record.
pub struct AuditedRecord {
    /// The 1-based number of the line on which the record starts.
    pub line: usize,
    /// The index that the first message of the record has in its history.
    pub message_offset: usize,
    /// `None` if the record has no readable request or response.
    pub digest: Option<RequestDigest>,
    /// The parts of the record that may be chat text and were not checked.
    pub errors: Vec<FileError>,
}

/// Sorts `inputs` oldest first, keeps the newest `limit`, and returns the time of each. A file
/// has the time in its name or else that of its first record. One with neither counts as oldest.
pub fn retain_newest_files(
    inputs: &mut Vec<InputFile>,
    limit: Option<usize>,
) -> Vec<Option<Timestamp>> {
    let find_timestamp = |input: &InputFile| {
        Timestamp::from_file_name(&input.path).or_else(|| {
            // A pipe can be read only once.
            let needs_order = inputs.len() > 1 && input.path.is_file();
            needs_order.then(|| log_files::open_log(&input.path).ok()?.next()?.timestamp)?
        })
    };
    let mut files: Vec<_> = batch::map_in_parallel(inputs, find_timestamp)
        .map(|(input, time)| (time, input.clone()))
        .collect();
    files.sort_by_key(|(timestamp, _)| *timestamp);
    // An application may log each response next to its request; those must not count in `limit`.
    let counted_files = files
        .iter()
        .enumerate()
        .filter(|(_, (_, input))| input.named || !has_name_prefix(&input.path, "llm_response"));
    let first_index =
        limit.and_then(|limit| counted_files.rev().nth(limit - 1)).map_or(0, |(index, _)| index);
    let timestamps;
    (timestamps, *inputs) = files.into_iter().skip(first_index).unzip();
    timestamps
}

/// Audits the request and the response of `record`, which is from `input`.
pub fn audit_record(auditor: &Auditor, input: &InputFile, record: Record) -> AuditedRecord {
    let Record {
        line,
        request,
        mut response,
        conversation,
        timestamp,
        message_offset,
        has_unread_reply,
    } = record;
    let is_unidentified_error = |response: &Response| {
        response.choices.iter().all(|choice| {
            choice.chunks.is_empty()
                && choice.failure.as_ref().is_some_and(|failure| failure.is_unidentified())
        })
    };
    // A `message` or `error` string on its own may as well be chat text.
    if matches!((&request, &response), (Ok(None), Ok(Some(response))) if is_unidentified_error(response))
    {
        response = Err(ParseError::from_line(line, FormatError::UnknownRecord));
    }
    let mut causes: Vec<_> =
        [request.as_ref().err(), response.as_ref().err()].into_iter().flatten().cloned().collect();
    causes.dedup();
    causes.extend(has_unread_reply.then(|| ParseError::from_line(line, FormatError::UnreadReply)));
    let mut errors: Vec<_> = causes.into_iter().map(|error| error.in_file(&input.path)).collect();
    let (history, response) = (request.unwrap_or_default(), response.unwrap_or_default());
    if history.is_none() && response.is_none() {
        errors.truncate(1);
        return AuditedRecord { line, message_offset, digest: None, errors };
    }
    let messages = history.as_ref().map_or(&[][..], |history| history.get_messages());
    errors.extend(
        find_unread_messages(messages, message_offset)
            .map(|error| ParseError::from_line(line, error).in_file(&input.path)),
    );
    let digest = match auditor.audit_exchange(history, response.as_ref()) {
        Ok(digest) => Some(digest.with_origin(conversation, timestamp)),
        Err(error) => {
            errors = vec![ParseError::from_line(line, error).in_file(&input.path)];
            None
        }
    };
    AuditedRecord { line, message_offset, digest, errors }
}

/// Removes the next records, with their indices, from `records`, and sorts them oldest first if
/// they all have a time. Returns an empty list at the end.
pub fn read_sorted_window(
    records: &mut impl Iterator<Item = (usize, AuditedRecord)>,
) -> Vec<(usize, AuditedRecord)> {
    const ERROR_BYTES: usize = 256;
    const TEXT_OVERHEAD_BYTES: usize = 80;
    let mut window = Vec::new();
    let mut byte_count = 0;
    let (mut texts, mut reply_byte_count) = (HashMap::default(), 0);
    while byte_count < MAX_WINDOW_BYTES
        && reply_byte_count < MAX_WINDOW_REPLY_BYTES
        && let Some((index, mut record)) = records.next()
    {
        // The requests that carry a reply along share one copy of its text.
        for reply in record.digest.iter_mut().flat_map(|digest| &mut digest.replies) {
            reply_byte_count += size_of::<Reply>();
            reply.text = Arc::clone(texts.entry(reply.hash).or_insert_with(|| {
                reply_byte_count += TEXT_OVERHEAD_BYTES + reply.text.len();
                Arc::clone(&reply.text)
            }));
        }
        byte_count += size_of::<AuditedRecord>()
            + record.errors.len() * ERROR_BYTES
            + record.digest.as_ref().map_or(0, RequestDigest::estimate_bytes);
        window.push((index, record));
    }
    let get_time = |record: &AuditedRecord| record.digest.as_ref().map(|digest| digest.timestamp);
    if window.iter().all(|(_, record)| get_time(record) != Some(None)) {
        window.sort_by_key(|(_, record)| get_time(record));
    }
    window
}

/// Whether the name of `path` marks the file as a request dump.
pub fn is_request_dump(path: &Path) -> bool {
    has_name_prefix(path, "llm_request")
}

fn has_name_prefix(path: &Path, prefix: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()))
}
