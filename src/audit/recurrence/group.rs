//! Finds delimited text: brackets, symmetric symbols, elements and comments.

use std::ops::Range;

use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};

use super::token::is_emoji;

/// A longer match would exceed what a turn holds.
const MAX_GROUP_BYTES: usize = 4096;
/// Each opener without a closer costs a search, so their number is limited to keep the time linear.
const MAX_UNCLOSED_COUNT: usize = 256;
/// Openers that ordinary prose and Markdown use.
const PROSE_OPENERS: [&str; 12] =
    ["(", "（", "「", "*", "**", "***", "_", "__", "《", "~", "~~", "$$"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    pub span: Range<usize>,
    /// The text between the opener and the closer.
    pub body: Range<usize>,
    /// The name in the opening tag, if the group is an element.
    pub name: Option<Range<usize>>,
}

impl Group {
    /// Returns the opener; for an element, up to the end of its name.
    pub fn get_opener<'a>(&self, text: &'a str) -> &'a str {
        &text[self.span.start..self.name.as_ref().map_or(self.body.start, |name| name.end)]
    }

    pub fn is_prose(&self, text: &str) -> bool {
        PROSE_OPENERS.contains(&self.get_opener(text))
    }
}

/// Returns the outermost groups of `text`, in order.
pub fn find_groups(text: &str) -> Vec<Group> {
    let (mut groups, mut offset, mut unclosed_count) = (Vec::new(), 0, 0);
    while let Some(distance) = text[offset..].find(may_open_group)
        && unclosed_count < MAX_UNCLOSED_COUNT
    {
        let start = offset + distance;
        let window = &text[..text.floor_char_boundary(start + MAX_GROUP_BYTES)];
        offset = text.ceil_char_boundary(start + 1);
        if text[..start].ends_with('\\') {
            continue;
        }
        match parse_group(window, start) {
            Some(group) => {
                offset = group.span.end;
                groups.push(group);
            }
            None => unclosed_count += 1,
        }
    }
    groups
}

fn may_open_group(c: char) -> bool {
    if c.is_ascii() {
        matches!(
            c,
            '(' | '[' | '{' | '<' | '*' | '_' | '~' | '%' | '@' | ':' | '|' | '=' | '$' | '+' | '^'
        )
    } else {
        !c.is_alphanumeric() && (find_closer(c).is_some() || is_ornament(c))
    }
}

/// Whether `c` is a symbol such as `§` or `★`, which can stand on both sides of a marker.
fn is_ornament(c: char) -> bool {
    "§※†¦".contains(c)
        || (!c.is_ascii() && !is_emoji(c) && c.general_category() == GeneralCategory::OtherSymbol)
}

pub fn find_closer(opener: char) -> Option<char> {
    let distance = match opener {
        '„' | '‚' => return None,
        '«' => return Some('»'),
        '‹' => return Some('›'),
        '[' | '{' | '<' | '［' | '｛' | '＜' => 2,
        '≪' => 1,
        _ if opener.general_category() == GeneralCategory::OpenPunctuation => 1,
        _ => return None,
    };
    char::from_u32(u32::from(opener) + distance)
}

/// Parses the group that starts at `start`.
pub fn parse_group(text: &str, start: usize) -> Option<Group> {
    let rest = &text[start..];
    let opener = rest.chars().next()?;
    if let Some(comment) = rest.strip_prefix("<!--") {
        let body = start + 4..start + 4 + comment.find("-->")?;
        return Some(Group { span: start..body.end + 3, body, name: None });
    }
    let Some(closer) = find_closer(opener) else { return parse_symmetric(text, start, opener) };
    let mut depth = 0;
    let is_end = |c| {
        depth += i32::from(c == opener) - i32::from(c == closer);
        depth == 0
    };
    let inner = &rest[opener.len_utf8()..rest.find(is_end)?];
    let end = start + opener.len_utf8() + inner.len() + closer.len_utf8();
    let is_speech = opener == '「' && !inner.contains([':', '：']);
    if is_speech || (opener == '<' && inner.starts_with([' ', '=', '3'])) {
        return None;
    }
    let is_doubled = inner.starts_with(opener) && inner.ends_with(closer);
    let count = 1 + usize::from(is_doubled);
    let body = start + count * opener.len_utf8()..end - count * closer.len_utf8();
    let group = Group { span: start..end, body, name: None };
    Some(extend_to_element(text, &group, opener, closer).unwrap_or(group))
}

/// Extends `tag`, such as `<mood>` or `[mood]`, to its closing tag.
fn extend_to_element(text: &str, tag: &Group, opener: char, closer: char) -> Option<Group> {
    let inner = &text[tag.body.clone()];
    let name =
        inner.split([' ', '=']).next().filter(|name| name.starts_with(char::is_alphabetic))?;
    let rest = &text[tag.span.end..];
    memchr::memchr(b'/', rest.as_bytes())?;
    let closing_tag = format!("{opener}/{name}{closer}");
    let body = tag.span.end..tag.span.end + rest.find(&closing_tag)?;
    let name = Some(tag.body.start..tag.body.start + name.len());
    Some(Group { span: tag.span.start..body.end + closing_tag.len(), body, name })
}

/// Parses text between two equal runs of `symbol` on one line, as in `*smiles*` or `%%id%%`.
fn parse_symmetric(text: &str, start: usize, symbol: char) -> Option<Group> {
    let rest = text[start..].trim_start_matches(symbol);
    let delimiter = &text[start..text.len() - rest.len()];
    let is_emphasis = "*_~".contains(symbol);
    let follows_word = text[..start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == symbol);
    let is_single = delimiter.len() == 1;
    let after_name = rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
    let is_shortcode = symbol == ':' && after_name.starts_with(':');
    if follows_word || (is_single && !is_shortcode && (!is_emphasis || rest.starts_with(' '))) {
        return None;
    }
    let body_start = start + delimiter.len();
    let body = body_start..body_start + rest.lines().next()?.find(delimiter)?;
    Some(Group { span: start..body.end + delimiter.len(), body, name: None })
}
