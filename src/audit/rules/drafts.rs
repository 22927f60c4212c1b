//! Separates a reply's own words from the letters that it drafts for the user.

use crate::audit::error::VocabularyError;
use crate::audit::matcher::PhraseMatcher;
use crate::audit::vocabulary::DraftPhrases;

/// A longer line is a sentence, not a salutation or a closing.
const MAX_FORMULA_CHARS: usize = 48;

/// The compiled form of [`DraftPhrases`].
pub(super) struct DraftDetector {
    headers: PhraseMatcher,
    salutations: PhraseMatcher,
    closings: PhraseMatcher,
}

impl DraftDetector {
    pub fn new(phrases: &DraftPhrases) -> Result<Self, VocabularyError> {
        Ok(Self {
            headers: PhraseMatcher::new(&phrases.headers)?,
            salutations: PhraseMatcher::new(&phrases.salutations)?,
            closings: PhraseMatcher::new(&phrases.closings)?,
        })
    }

    /// Returns `text` without its block quotes and drafts.
    pub fn remove_drafts(&self, text: &str) -> String {
        let lines: Vec<_> = text
            .lines()
            .map(|line| (line, line.trim_matches([' ', '\t', '*', '#', '"', '“'])))
            .collect();
        let is_short = |line: &str| line.chars().nth(MAX_FORMULA_CHARS).is_none();
        let is_closing = |line: &str| is_short(line) && starts_with_phrase(&self.closings, line);
        let last_closing_index = lines.iter().rposition(|(_, line)| is_closing(line));
        let (mut kept, mut is_in_draft, mut is_introduced) = (String::new(), false, false);
        for (index, &(stored, line)) in lines.iter().enumerate() {
            let is_salutation = is_short(line)
                && line.ends_with([',', '，', ':', '：', '!', '！'])
                && starts_with_phrase(&self.salutations, line);
            // A greeting alone may as well address the user.
            let is_letter = is_salutation
                && (is_introduced || line.contains('[') || last_closing_index > Some(index));
            let is_header = starts_with_phrase(&self.headers, line);
            is_in_draft |= is_letter || is_header;
            if !is_in_draft && !line.starts_with('>') {
                kept.push_str(stored);
            }
            kept.push('\n');
            let is_rule = line.starts_with("---");
            is_in_draft &= !(is_rule || is_closing(line));
            if !line.is_empty() && !is_rule {
                is_introduced = line.ends_with([':', '：']);
            }
        }
        kept
    }
}

fn starts_with_phrase(phrases: &PhraseMatcher, line: &str) -> bool {
    phrases.find_offsets(line).any(|offset| offset == 0)
}
