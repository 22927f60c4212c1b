//! Reads the messages of a request body in one pass, with their positions. serde_json parses every value;
//! this module only steps over the punctuation of the request and of its list.

use std::ops::Range;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::compact_message::ParsedMessage;
use crate::guard::error::Error;
use crate::guard::handle::Guard;

/// The keys of a request's message list, in order of preference.
const LIST_KEYS: [&str; 3] = ["messages", "contents", "input"];

#[derive(Default)]
pub struct MessageList<'j> {
    /// `None` if the list is the whole request.
    pub key: Option<&'static str>,
    pub messages: Vec<StoredMessage<'j>>,
}

pub struct StoredMessage<'j> {
    /// In bytes of the request.
    pub span: Range<usize>,
    pub parsed: ParsedMessage<'j>,
}

/// The messages of `request`. There are none if it has a single prompt in place of a list.
pub fn read_messages<'j>(guard: &Guard, request: &'j str) -> Result<MessageList<'j>, Error> {
    let mut reader = Reader { guard, text: request, offset: 0 };
    let list = if reader.peek_byte() == Some(b'{') {
        reader.read_request()
    } else {
        reader.read_list(None)
    };
    list.filter(|_| reader.peek_byte().is_none()).ok_or_else(|| {
        Error::Json(match serde_json::from_str::<Value>(request) {
            Err(error) => error.to_string(),
            Ok(_) => format!("expected a list of messages, alone or under one of {LIST_KEYS:?}"),
        })
    })
}

/// Each method returns `None` for invalid input.
struct Reader<'g, 'j> {
    guard: &'g Guard,
    text: &'j str,
    offset: usize,
}

impl<'j> Reader<'_, 'j> {
    /// Skips whitespace.
    fn peek_byte(&mut self) -> Option<u8> {
        let rest = self.text[self.offset..].trim_start_matches([' ', '\t', '\n', '\r']);
        self.offset = self.text.len() - rest.len();
        rest.bytes().next()
    }

    fn skip_byte(&mut self, expected: u8) -> Option<()> {
        (self.peek_byte()? == expected).then(|| self.offset += 1)
    }

    fn read_value<T: Deserialize<'j>>(&mut self) -> Option<T> {
        let mut values = Deserializer::from_str(&self.text[self.offset..]).into_iter();
        let value = values.next()?.ok()?;
        self.offset += values.byte_offset();
        Some(value)
    }

    /// Calls `read_item` at each item between `open` and `close`.
    fn read_items(
        &mut self,
        [open, close]: [u8; 2],
        mut read_item: impl FnMut(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.skip_byte(open)?;
        if self.peek_byte()? != close {
            read_item(self)?;
            while self.skip_byte(b',').is_some() {
                read_item(self)?;
            }
        }
        self.skip_byte(close)
    }

    fn read_request(&mut self) -> Option<MessageList<'j>> {
        // The outer `None` stands for a missing key, and the inner one for a value that is no list.
        let mut lists: [Option<Option<_>>; LIST_KEYS.len()] = Default::default();
        self.read_items(*b"{}", |reader| {
            let key: String = reader.read_value()?;
            reader.skip_byte(b':')?;
            let index = LIST_KEYS.iter().position(|list_key| *list_key == key);
            match (index, reader.peek_byte()?) {
                (Some(index), b'[') => {
                    lists[index] = Some(Some(reader.read_list(Some(LIST_KEYS[index]))?))
                }
                (index, first_byte) => {
                    reader.read_value::<IgnoredAny>()?;
                    let is_prompt = first_byte == b'"' && key != "messages";
                    index.into_iter().for_each(|index| {
                        lists[index] = Some(is_prompt.then(MessageList::default))
                    });
                }
            }
            Some(())
        })?;
        lists.into_iter().flatten().next()?
    }

    fn read_list(&mut self, key: Option<&'static str>) -> Option<MessageList<'j>> {
        let mut messages = Vec::new();
        self.read_items(*b"[]", |reader| {
            // serde would also read a struct from an array.
            let (is_object, start) = (reader.peek_byte()? == b'{', reader.offset);
            let parsed = match is_object.then(|| reader.read_value()).flatten() {
                Some(plain) => ParsedMessage::Compact(plain),
                None => ParsedMessage::from_value(reader.guard, reader.read_value()?),
            };
            messages.push(StoredMessage { span: start..reader.offset, parsed });
            Some(())
        })?;
        Some(MessageList { key, messages })
    }
}
