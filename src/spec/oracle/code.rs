//! `pattern.code`: recognises inline and fenced code in plain Markdown.

use unicode_properties::{GeneralCategoryGroup, UnicodeGeneralCategory};

const FENCE: &str = "```";
/// A backtick after one of these may be escaped, quoted or part of an emoticon.
const AMBIGUOUS_CHARS: &str = "\\\"'“”‘’「」『』´";

/// Whether a match that follows `kept_text` and starts with `first_char` starts in code. Returns
/// `None` if that depends on Markdown other than single backticks and unindented backtick fences.
pub fn is_in_code(kept_text: &str, first_char: char) -> Option<bool> {
    if kept_text.contains("~~~") {
        return None;
    }
    if !kept_text.contains('`') {
        return Some(false);
    }
    let text = kept_text.replace("\r\n", "\n");
    if first_char == '`' || text.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}']) {
        return None;
    }
    // A guard may skip such a character, and join the backticks around it into one delimiter.
    if text.split('`').skip(1).any(|after_backtick| after_backtick.starts_with(may_be_invisible)) {
        return None;
    }
    let (mut is_fenced, mut is_inline, mut is_ambiguous) = (false, false, false);
    for line in text.split_inclusive('\n') {
        let content = line.trim_end_matches('\n');
        if line.contains("``") {
            let language = line.strip_suffix('\n')?.strip_prefix(FENCE)?;
            let is_delimiter = language.chars().all(|c| !is_fenced && c.is_ascii_alphabetic());
            if is_inline || !is_delimiter {
                return None;
            }
            is_fenced = !is_fenced;
        } else if line == "\n" {
            (is_inline, is_ambiguous) = (false, false);
        } else if !is_fenced {
            // Any other line may be indented code, a heading, a list item or a block quote.
            let is_paragraph_line = content.starts_with(|c: char| c.is_alphabetic() || c == '`');
            is_ambiguous |= content.starts_with('>');
            if !is_paragraph_line && (is_inline || content.contains('`')) {
                return None;
            }
            let mut has_open_bracket = false;
            for character in content.chars() {
                match character {
                    '`' if is_ambiguous || has_open_bracket => return None,
                    '`' => is_inline = !is_inline,
                    '(' | '（' => has_open_bracket = true,
                    ')' | '）' => has_open_bracket = false,
                    _ => is_ambiguous |= AMBIGUOUS_CHARS.contains(character),
                }
            }
        }
    }
    // The match itself may start the line that ends the paragraph.
    let may_end_paragraph = is_inline && text.ends_with('\n') && !first_char.is_alphabetic();
    (!may_end_paragraph).then_some(is_fenced || is_inline)
}

fn may_be_invisible(character: char) -> bool {
    use GeneralCategoryGroup::{Mark, Other};
    !character.is_ascii() && matches!(character.general_category_group(), Mark | Other)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("Plain ", Some(false))]
    #[case("Use `", Some(true))]
    #[case("Use `a` ", Some(false))]
    #[case("Use `a\nb ", Some(true))]
    #[case("Use `a\r\n\r\n", Some(false))]
    #[case("```text\n\n", Some(true))]
    #[case("```\na\n```\n", Some(false))]
    #[case("Use ``", None)]
    #[case("Use \\`", None)]
    #[case("    `", None)]
    #[case("`\u{a3e}`", None)]
    #[case("~~~\n", None)]
    fn classifies_kept_text(#[case] kept_text: &str, #[case] expected: Option<bool>) {
        assert_eq!(super::is_in_code(kept_text, 'x'), expected);
    }
}
