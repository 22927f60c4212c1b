//! Aligns the samples of a marker, and generalises the tokens that vary.

use regex_syntax::is_meta_character;

use super::token::{FIELD_SEPARATORS, TERMINATORS, Token, TokenKind, is_key_separator, tokenize};

const EMOJI_REGEX: &str = r"[\p{Emoji}\p{Emoji_Component}▀-◿★☆♡--\p{ASCII}]+";

/// The regexes for the tokens that all samples start and end with, and the text between them.
pub struct Alignment<'a> {
    pub prefix: String,
    /// The free text of each sample. It is empty if the samples have none.
    pub gaps: Vec<&'a str>,
    pub suffix: String,
    /// Whether the prefix has a constant word.
    pub has_name: bool,
    /// Whether the prefix has a key, such as `mood:`.
    pub has_key: bool,
}

/// Escapes `text` for a regex. `regex_syntax::escape` also escapes what only a class treats specially.
pub fn escape_text(text: &str) -> String {
    let escape_char = |c: char| match c {
        _ if c.is_control() => c.escape_default().to_string(),
        _ if is_meta_character(c) && !"-#&~".contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape_char).collect()
}

/// Aligns `texts`. If `frees_values`, words after a key are free text even if no sample differs.
pub fn align_texts<'a>(texts: &[&'a str], frees_values: bool) -> Alignment<'a> {
    let rows: Vec<Vec<_>> = texts.iter().map(|text| tokenize(text).collect()).collect();
    let (first, min_length) = (&rows[0], rows.iter().map(Vec::len).min().unwrap_or(0));
    let ends_key =
        |index: usize| is_key_separator(first, index) || first[index].is_symbol_in("]】");
    let key_index = (0..first.len()).find(|&index| ends_key(index));
    let is_free = |index: usize| {
        let is_text = first[index].kind == TokenKind::Word || !first[index].text.is_ascii();
        frees_values
            && is_text
            && !first[index].is_value()
            && key_index.is_some_and(|key| index > key)
    };
    let mut prefix: Vec<_> = (0..min_length)
        .map_while(|index| generalize_column(&rows, |_| index).filter(|_| !is_free(index)))
        .collect();
    let has_gap = rows.iter().any(|row| row.len() > prefix.len());
    let follows_key = key_index.is_some_and(|key| key < prefix.len());
    // The `a` of `[Image of a cat]` belongs to the free text.
    while let [_, .., _, word, space] = &first[..prefix.len()]
        && has_gap
        && (word.kind, space.kind) == (TokenKind::Word, TokenKind::Space)
        && word.text.len() <= 3
    {
        prefix.truncate(prefix.len() - 2);
    }
    let is_suffix = |distance: usize| {
        let token = first[first.len() - distance];
        (!follows_key && !token.is_symbol_in(TERMINATORS))
            || token.is_symbol_in(FIELD_SEPARATORS)
            || token.is_symbol_in(":：*")
    };
    let suffix: Vec<_> = (1..=min_length - prefix.len())
        .map_while(|distance| {
            generalize_column(&rows, |length| length - distance).filter(|_| is_suffix(distance))
        })
        .collect();
    let get_gap = |(text, row): (&&'a str, &Vec<Token>)| {
        let get_offset = |count: usize| row[..count].last().map_or(0, |token| token.end);
        &text[get_offset(prefix.len())..get_offset(row.len() - suffix.len())]
    };
    Alignment {
        gaps: texts.iter().zip(&rows).filter(|_| has_gap).map(get_gap).collect(),
        has_name: first[..prefix.len()].iter().any(|token| token.kind == TokenKind::Word),
        has_key: follows_key,
        prefix: prefix.concat(),
        suffix: suffix.into_iter().rev().collect(),
    }
}

/// Returns a regex for one token of each row, or `None` if they have nothing in common.
/// `get_index` maps the length of a row to the index of its token.
fn generalize_column(rows: &[Vec<Token>], get_index: impl Fn(usize) -> usize) -> Option<String> {
    let column: Vec<_> = rows.iter().map(|row| row[get_index(row.len())]).collect();
    let are_all = |is_member: &dyn Fn(&Token) -> bool| column.iter().all(is_member);
    let has_kind = |kind: TokenKind| column.iter().any(|token| token.kind == kind);
    let is_kind = |kind: TokenKind| are_all(&|token| token.kind == kind);
    let index = get_index(rows[0].len());
    let links_numbers = |tokens: &[Token]| matches!(tokens, [a, link, b] if a.is_value() && link.is_symbol_in(":-/") && b.is_value());
    let regex = if is_kind(TokenKind::Number) {
        let is_date_part = rows[0][index.saturating_sub(2)..].windows(3).take(3).any(links_numbers);
        let is_integer = is_date_part && are_all(&|token| !token.text.contains(['.', ',']));
        if is_integer { r"\d+" } else { r"\d+(?:[.,]\d+)*" }
    } else if has_kind(TokenKind::Identifier)
        && are_all(&|token| token.text.bytes().all(|byte| byte.is_ascii_alphanumeric()))
    {
        let is_hex = are_all(&|token| token.text.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let class = if is_hex { "[0-9a-fA-F]" } else { "[0-9a-zA-Z]" };
        return Some(format!("{class}{{{},}}", column.iter().map(|token| token.text.len()).min()?));
    } else if has_kind(TokenKind::Calendar)
        && are_all(&|token| token.text.starts_with(char::is_alphabetic))
    {
        r"\p{L}+"
    } else if are_all(&|token| token.text == column[0].text) {
        return Some(escape_text(column[0].text));
    } else if is_kind(TokenKind::Emoji) {
        EMOJI_REGEX
    } else if is_kind(TokenKind::Space) {
        r"\s+"
    } else if are_all(&|token| token.is_symbol_in("+-")) {
        "[+-]"
    } else {
        return None;
    };
    Some(regex.to_owned())
}
