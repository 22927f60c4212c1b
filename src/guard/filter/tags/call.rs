//! The structure of a tool call: whether one starts, and where its arguments end.

use super::lookahead::{Incomplete, Lookahead};
use super::matcher::{CompiledTag, TagId, TagMatcher};
use super::pattern::is_name_char;
use crate::guard::char_class::is_line_end;
use crate::guard::profile::TagRole;

/// Whether `input`, which follows `opener`, starts with a tool's name or arguments.
pub fn starts_call(
    matcher: &TagMatcher,
    opener: &CompiledTag,
    mut input: Lookahead<'_>,
) -> Result<bool, Incomplete> {
    let is_on_same_line =
        |whitespace: &str| !whitespace.is_empty() && !whitespace.contains(is_line_end);
    let mut is_spaced = is_on_same_line(input.read_while(char::is_whitespace)?);
    let has_name = input.peek_char()?.is_some_and(|c| c.is_ascii_alphabetic());
    if has_name {
        input.read_while(|c| c.is_ascii() && is_name_char(c))?;
        if input.skip_char('(')? {
            return Ok(true);
        }
        is_spaced = is_on_same_line(input.read_while(char::is_whitespace)?);
    }
    if let Some(next) = matcher.match_tag(input, false)? {
        return Ok(match next.tag.role {
            TagRole::Markup if next.tag.is_opener => {
                !has_name
                    && (starts_call(matcher, next.tag, next.end)?
                        || (!is_spaced && next.tag.id != opener.id))
            }
            TagRole::Argument => next.tag.is_opener && !(is_spaced && has_name),
            // The rest of a header, such as `<|constrain|>json<|message|>`.
            TagRole::Token => starts_call(matcher, opener, next.end)?,
            _ => false,
        });
    }
    Ok(match input.read_char()? {
        _ if has_name && is_spaced => false,
        Some('{') => !matches!(input.peek_char()?, Some('.' | '…')),
        Some('[') if !has_name => starts_call(matcher, opener, input)?,
        Some('`') => input.skip_char('`')? && input.skip_char('`')? && !opener.needs_call,
        Some('<') => !is_spaced && !opener.needs_call,
        // A tag that the limit truncates.
        None => input.is_at_limit() && !is_spaced && !opener.needs_call,
        Some(_) => false,
    })
}

/// Whether a call whose arguments ended before `input` has more parts or a closer.
pub fn continues_call(
    matcher: &TagMatcher,
    opener: &CompiledTag,
    mut input: Lookahead<'_>,
) -> Result<bool, Incomplete> {
    // A profile's own markup can enclose anything, so only its closer ends it.
    if !opener.is_built_in {
        return Ok(true);
    }
    input.read_while(|c| c.is_whitespace() || matches!(c, ',' | ';'))?;
    if matches!(input.peek_char()?, Some('{' | '}'))
        || (input.peek_char()?.is_none() && !input.is_at_limit())
    {
        return Ok(true);
    }
    let mut is_adjacent = true;
    while opener.closer.is_some() && input.peek_char()?.is_some() {
        if let Some(next) = matcher.match_tag(input, false)? {
            let is_call_part = matches!(next.tag.role, TagRole::Markup | TagRole::Argument);
            if Some(next.tag.id) == opener.closer
                || (is_call_part && (is_adjacent || !next.tag.is_opener))
            {
                return Ok(true);
            } else if is_call_part {
                break;
            }
        }
        input.read_char()?;
        is_adjacent = false;
    }
    Ok(false)
}

/// The position inside tool markup.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallState {
    /// Before the arguments: the tool's name, separators and a fence.
    Header,
    Json(JsonState),
    /// In arguments that are not JSON. They end at the tag `closer`, if one is known.
    Text {
        closer: Option<TagId>,
    },
    /// The call may end here.
    AfterArguments,
    /// [`continues_call`] has found more.
    BetweenParts,
}

/// A bracketed value. It is not validated, since models also write Python and malformed JSON.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JsonState {
    /// The number of open brackets besides the first.
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    has_word: bool,
    /// It has a string, a key or a function call, which words in brackets do not.
    has_data: bool,
}

impl JsonState {
    fn consume_char(mut self, c: char) -> CallState {
        match c {
            _ if self.is_escaped => self.is_escaped = false,
            '"' => (self.is_in_string, self.has_data) = (!self.is_in_string, true),
            _ if self.is_in_string => self.is_escaped = c == '\\',
            '{' | '[' => self.depth += 1,
            '}' | ']' if self.depth > 0 => self.depth -= 1,
            '}' | ']' if self.has_word && !self.has_data => {
                return CallState::Text { closer: None };
            }
            '}' | ']' => return CallState::AfterArguments,
            ':' | '(' => self.has_data = true,
            _ => self.has_word |= c.is_alphabetic(),
        }
        CallState::Json(self)
    }
}

impl CallState {
    pub fn is_in_string(self) -> bool {
        matches!(self, Self::Json(json) if json.is_in_string)
    }

    pub fn consume_char(&mut self, c: char) {
        *self = match (*self, c) {
            (Self::Header | Self::BetweenParts, '{' | '[') => Self::Json(JsonState::default()),
            (Self::Header, _) if is_name_char(c) || c.is_whitespace() || c == '`' => Self::Header,
            (Self::Header, _) => Self::Text { closer: None },
            (Self::BetweenParts, '}') => Self::AfterArguments,
            (Self::Json(json), _) => json.consume_char(c),
            (unchanged, _) => unchanged,
        };
    }

    /// Consumes a tag that does not close the block.
    pub fn consume_tag(&mut self, tag: &CompiledTag, text: &str) {
        *self = match *self {
            Self::Json(_) => return text.chars().for_each(|c| self.consume_char(c)),
            Self::Text { closer } if closer == Some(tag.id) => Self::AfterArguments,
            Self::Text { closer: Some(_) } => return,
            _ if tag.opens_role(TagRole::Argument) && tag.closer.is_some() => {
                Self::Text { closer: tag.closer }
            }
            Self::Text { closer: None } => return,
            _ if !tag.is_opener && tag.role != TagRole::Token => Self::AfterArguments,
            _ => Self::Header,
        };
    }
}
