//! The spellings that one tag matches.

use super::lookahead::{Incomplete, Lookahead};
use crate::guard::profile::Tag;

/// The maximum length of a tag's attributes, or of the name that `*` stands for.
pub const MAX_ATTRIBUTE_LENGTH: usize = 256;

#[derive(Debug)]
pub struct TagPattern {
    /// The literal text that every match starts with.
    pub head: String,
    tail: Tail,
    /// An XML-style tag, which matches in any letter case.
    ignores_case: bool,
}

#[derive(Debug)]
enum Tail {
    None,
    /// A name, then this text.
    Name(String),
    /// Optional attributes, then `>`.
    Attributes,
}

impl TagPattern {
    pub fn new(tag: &Tag) -> Self {
        let element = tag.text.strip_prefix('<').and_then(|text| text.strip_suffix('>'));
        let is_xml_char = |c: char| is_name_char(c) || (tag.is_built_in && matches!(c, '*' | '='));
        let ignores_case = element.is_some_and(|name| name.chars().all(is_xml_char));
        let (head, tail) = match tag.text.split_once('*').filter(|_| tag.is_built_in) {
            Some((head, end)) => (head, Tail::Name(end.to_owned())),
            None if ignores_case && tag.is_opener => {
                (&tag.text[..tag.text.len() - 1], Tail::Attributes)
            }
            None => (tag.text.as_str(), Tail::None),
        };
        Self { head: head.to_owned(), tail, ignores_case }
    }

    /// Whether `text`, which equals the head in lower case, has an accepted letter case.
    pub fn matches_head(&self, text: &str) -> bool {
        self.ignores_case || text == self.head
    }

    /// The end of the tag whose head ends at `input`.
    pub fn match_tail<'t>(
        &self,
        mut input: Lookahead<'t>,
    ) -> Result<Option<Lookahead<'t>>, Incomplete> {
        let mut inner = input.limit_to(MAX_ATTRIBUTE_LENGTH);
        let end = match &self.tail {
            Tail::None => return Ok(Some(input)),
            Tail::Name(end) if !inner.read_while(is_name_char)?.is_empty() => end,
            Tail::Attributes if skip_attributes(&mut inner)? => ">",
            Tail::Name(_) | Tail::Attributes => return Ok(None),
        };
        input.advance_to(inner);
        for expected in end.chars() {
            if !input.skip_char(expected)? {
                return Ok(None);
            }
        }
        Ok(Some(input))
    }
}

/// A character of a tool's, an element's or an attribute's name.
pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | ':' | '/')
}

/// Consumes `name=value` attributes and the whitespace around them. Returns false if one is malformed.
fn skip_attributes(input: &mut Lookahead<'_>) -> Result<bool, Incomplete> {
    while !input.read_while(|c| c.is_ascii_whitespace())?.is_empty() {
        if input.read_while(|c| c.is_ascii() && is_name_char(c))?.is_empty() {
            break;
        }
        input.read_while(|c| c == ' ')?;
        if !input.skip_char('=')? {
            return Ok(false);
        }
        input.read_while(|c| c == ' ')?;
        let is_valid = match input.read_char_if(|c| matches!(c, '"' | '\''))? {
            Some(quote) => input.read_while(|c| c != quote).and_then(|_| input.skip_char(quote))?,
            None => !input.read_while(is_name_char)?.is_empty(),
        };
        if !is_valid {
            return Ok(false);
        }
    }
    Ok(true)
}
