//! Converts the top-level JSON values of a file to records. A value may be a record, a container
//! of records, one message of a history or one event of a response.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::assembler::{AssembledResponse, EventSource, ResponseAssembler};
use super::builder::ResponseBuilder;
use super::containers::{Entries, find_entries, sillytavern};
use super::error::FormatError;
use super::framing::Frame;
use super::history::{History, Syntax};
use super::json::{get_elements, iter_fields};
use super::logged_response::{is_batch_result, is_response_key};
use super::provider::EventKind;
use super::providers::detect_provider;
use super::record::{ConversationKey, Record, find_conversation_id};
use super::timestamp::Timestamp;
use super::transcript::EVENT_WRAPPER_KEYS;
use crate::files::ParseError;
use crate::guard::{Message, is_message};

/// In a log with one message per line, the first turn after this many bytes starts a new record.
const HISTORY_PART_BYTES: usize = 4 << 20;

/// Keys that a log record has for its request, and that no provider's event has.
const REQUEST_KEYS: [&str; 5] = ["messages", "contents", "input", "request", "llm_request"];

/// What the caller expects a file to contain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReadMode {
    /// Any number of requests and responses, which are only analysed.
    Log,
    /// Requests that may be written back, so nothing in them is repaired or regrouped.
    History,
    /// One response.
    Response,
}

/// The messages of one conversation in a file that has one message per line.
struct MessageGroup {
    line: usize,
    id: Option<String>,
    messages: Vec<Value>,
}

pub(super) struct RecordCollector {
    mode: ReadMode,
    records: VecDeque<Record>,
    assembler: ResponseAssembler,
    groups: Vec<MessageGroup>,
    group_indices: HashMap<Option<String>, usize>,
    header: Option<Value>,
    /// The number of input bytes since the first message in `groups`.
    message_byte_count: usize,
    /// The number of messages that earlier parts had of each conversation in the previous part.
    message_offsets: HashMap<Option<String>, usize>,
}

impl RecordCollector {
    pub fn new(mode: ReadMode) -> Self {
        Self {
            mode,
            records: VecDeque::new(),
            assembler: ResponseAssembler::default(),
            groups: Vec::new(),
            group_indices: HashMap::new(),
            header: None,
            message_byte_count: 0,
            message_offsets: HashMap::new(),
        }
    }

    /// Removes and returns the oldest complete record.
    pub fn pop_record(&mut self) -> Option<Record> {
        self.records.pop_front()
    }

    /// Counts `byte_count` bytes of input towards [`HISTORY_PART_BYTES`].
    pub fn count_bytes(&mut self, byte_count: usize) {
        if !self.groups.is_empty() {
            self.message_byte_count += byte_count;
        }
    }

    pub fn push_frame(&mut self, frame: Frame) {
        let source = self.get_line_source();
        match frame {
            Frame::Value { line, value } => self.push_value(line, value, source),
            Frame::PartialArray { line, elements } => {
                for event in elements.iter().filter(|event| is_event(event)) {
                    self.assembler.push_event(line, event, EventSource::Sequence);
                }
            }
            Frame::Done => self.assembler.close_stream(),
            Frame::Damaged { error, is_interruption } => {
                if !self.assembler.absorb_damage(is_interruption, source)
                    || self.mode == ReadMode::History
                {
                    self.push_error(error);
                }
            }
        }
        self.collect_responses();
    }

    pub fn push_error(&mut self, error: ParseError<FormatError>) {
        self.push_record(Record::from_error(error));
    }

    pub fn push_response(&mut self, assembled: AssembledResponse) {
        let AssembledResponse { line, timestamp, response } = assembled;
        let record =
            Record { response: Ok(Some(response)), timestamp, ..Record::create_empty(line) };
        self.records.push_back(record);
    }

    /// Adds the records in `document`. `syntax` is how it is written back.
    pub fn push_document(&mut self, line: usize, mut document: Value, syntax: Syntax) {
        match find_entries(&document) {
            None => self.push_record(Record::from_value(line, document)),
            Some(Entries::Converted(entries)) => {
                self.push_entries(line, entries.into(), "", Syntax::ReadOnly);
            }
            Some(Entries::InPlace(pointer)) => {
                // A Langfuse trace has an input and an output besides those of its observations.
                if REQUEST_KEYS.iter().any(|key| document.get(key).is_some()) {
                    let entries =
                        document.pointer_mut(pointer).map(Value::take).unwrap_or_default();
                    self.push_record(Record::from_value(line, document));
                    self.push_entries(line, entries, "", Syntax::ReadOnly);
                } else {
                    self.push_entries(line, document, pointer, syntax);
                }
            }
        }
    }

    /// Completes the pending responses and histories at the end of the input.
    pub fn finish_input(&mut self) {
        self.assembler.flush_streams(true);
        self.collect_responses();
        self.flush_messages();
    }

    fn get_line_source(&self) -> EventSource {
        if self.mode == ReadMode::Response { EventSource::Sequence } else { EventSource::Log }
    }

    fn push_value(&mut self, line: usize, value: Value, source: EventSource) {
        // Anthropic's response body is also a valid message.
        let prefers_message = self.mode == ReadMode::History || !self.groups.is_empty();
        let is_history_message =
            |value: &Value| is_message(value) && (prefers_message || !is_event(value));
        let elements = get_elements(&value);
        if !elements.is_empty() && !elements.iter().any(is_history_message) {
            self.push_entries(line, value, "", Syntax::Json);
        } else if sillytavern::is_chat_header(&value)
            && (self.groups.is_empty() || self.mode != ReadMode::History)
        {
            self.flush_messages();
            self.message_offsets.clear();
            self.header = Some(value);
        } else if is_history_message(&value) && !has_request_key(&value) {
            self.push_message(line, value);
        } else if !self.push_event(line, &value, source) {
            self.push_document(line, value, Syntax::Json);
        }
    }

    /// Adds each element of the array at `pointer` in `container`.
    fn push_entries(&mut self, line: usize, mut container: Value, pointer: &str, syntax: Syntax) {
        if self.mode != ReadMode::History {
            let entries = container.pointer_mut(pointer).and_then(Value::as_array_mut);
            for entry in entries.map(std::mem::take).unwrap_or_default() {
                self.push_value(line, entry, EventSource::Sequence);
                self.collect_responses();
            }
            return;
        }
        let container = Arc::new(container);
        let entries = container.pointer(pointer).map_or(&[][..], get_elements);
        for (index, entry) in entries.iter().enumerate() {
            let mut nested = Self::new(self.mode);
            nested.push_value(line, entry.clone(), EventSource::Sequence);
            // An entry that is not a request stays in the container, so it is not lost.
            for mut record in nested.records {
                match &mut record.request {
                    Ok(Some(history)) => {
                        history.add_container(
                            container.clone(),
                            format!("{pointer}/{index}"),
                            syntax.clone(),
                        );
                    }
                    Err(error) if error.cause != FormatError::UnknownRecord => {}
                    _ => continue,
                }
                self.records.push_back(record);
            }
        }
        if self.records.is_empty() {
            self.records.push_back(Record::create_empty(line));
        }
    }

    /// Passes `value`, or the event that it wraps, to the assembler. Returns false if it is not an
    /// event.
    fn push_event(&mut self, line: usize, value: &Value, source: EventSource) -> bool {
        if self.mode == ReadMode::History || has_request_key(value) || is_batch_result(value) {
            return false;
        }
        if detect_provider(value).is_some() {
            return self.assembler.push_event(line, value, source);
        }
        let mut wrapped_values = EVENT_WRAPPER_KEYS.iter().filter_map(|key| value.get(key));
        if let Some(event) = wrapped_values.find(|event| self.is_part_of_stream(event)) {
            return self.assembler.push_event(line, event, source);
        }
        let is_envelope = iter_fields(value).any(|(key, _)| is_response_key(key) || key == "body");
        !is_envelope && self.assembler.push_event(line, value, source)
    }

    /// Whether `event` starts or continues a stream, as opposed to being a whole response.
    fn is_part_of_stream(&self, event: &Value) -> bool {
        let Some(provider) = detect_provider(event) else { return false };
        let is_finished = || {
            let mut builder = ResponseBuilder::default();
            provider.parse_event(event, &mut builder);
            builder.is_finished()
        };
        provider.classify_event(event) != EventKind::Body
            && (self.assembler.has_unfinished_stream() || !is_finished())
    }

    fn push_message(&mut self, line: usize, message: Value) {
        let max_bytes = if Message::new(&message).starts_turn() {
            HISTORY_PART_BYTES
        } else {
            2 * HISTORY_PART_BYTES
        };
        if self.mode != ReadMode::History && self.message_byte_count > max_bytes {
            self.flush_messages();
        }
        let id = find_conversation_id(&message).filter(|_| self.mode == ReadMode::Log);
        let index = *self.group_indices.entry(id.clone()).or_insert(self.groups.len());
        if index == self.groups.len() {
            self.groups.push(MessageGroup { line, id, messages: Vec::new() });
        }
        self.groups[index].messages.push(message);
    }

    fn flush_messages(&mut self) {
        let mut header = self.header.take();
        (self.message_byte_count, self.group_indices) = (0, HashMap::new());
        let previous_offsets = std::mem::take(&mut self.message_offsets);
        for MessageGroup { line, id, messages } in std::mem::take(&mut self.groups) {
            let message_offset = previous_offsets.get(&id).copied().unwrap_or(0);
            self.message_offsets.insert(id.clone(), message_offset + messages.len());
            let conversation = match id {
                _ if header.is_some() || message_offset > 0 => ConversationKey::Standalone,
                id => id.map_or(ConversationKey::Unknown, ConversationKey::Id),
            };
            let timestamp = messages.last().and_then(Timestamp::from_fields);
            let request = Ok(Some(History::from_lines(messages, header.take())));
            self.records.push_back(Record {
                request,
                conversation,
                timestamp,
                message_offset,
                ..Record::create_empty(line)
            });
        }
        if header.is_some() {
            let request = Ok(Some(History::from_lines(Vec::new(), header)));
            self.records.push_back(Record { request, ..Record::create_empty(1) });
        }
    }

    /// Adds `record` after the responses that ended before it.
    fn push_record(&mut self, record: Record) {
        self.assembler.flush_streams(false);
        self.collect_responses();
        self.records.push_back(record);
    }

    fn collect_responses(&mut self) {
        for assembled in self.assembler.take_responses() {
            self.push_response(assembled);
        }
    }
}

fn is_event(value: &Value) -> bool {
    detect_provider(value).is_some() && !has_request_key(value)
}

/// Whether `value` holds a request. A tool call has an `input` too, but is a message.
fn has_request_key(value: &Value) -> bool {
    let is_call = is_message(value) && !value["input"].is_array();
    REQUEST_KEYS.iter().any(|key| !value[key].is_null() && !(is_call && *key == "input"))
}
