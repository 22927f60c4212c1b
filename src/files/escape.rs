//! Escapes untrusted text for terminals and reports.

/// Escapes the characters of `text` that a terminal would interpret or an XML parser would reject.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

fn needs_escape(character: char) -> bool {
    let is_bidi_control = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_noncharacter = matches!(character, '\u{fffe}' | '\u{ffff}');
    let is_control = character.is_control() && !matches!(character, '\n' | '\t');
    is_bidi_control || is_noncharacter || is_control
}
