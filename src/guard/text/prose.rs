//! Tells prose from code and tables.

use super::lexer::Cursor;
use super::token::StepOutput;

/// A lexer cursor that also tracks tables.
pub struct ProseCursor {
    cursor: Cursor,
    line: LineSummary,
    /// A delimiter row has occurred in this paragraph.
    follows_delimiter_row: bool,
}

/// The current line, without its whitespace.
#[derive(Default)]
struct LineSummary {
    first_char: Option<char>,
    has_pipe: bool,
    has_dash: bool,
    /// It has a character that a delimiter row cannot have.
    has_text: bool,
}

impl ProseCursor {
    pub fn new(cursor: Cursor) -> Self {
        Self { cursor, line: LineSummary::default(), follows_delimiter_row: false }
    }

    pub fn consume_char(&mut self, c: char) -> StepOutput {
        self.update_table(c);
        self.cursor.consume_char(c)
    }

    pub fn consume_text(&mut self, text: &str) {
        text.chars().for_each(|c| self.update_table(c));
        self.cursor.consume_text(text);
    }

    /// Whether the last character is in code. A closing backtick is; an opening one is not yet.
    pub fn is_in_code(&self) -> bool {
        self.cursor.get_state().is_in_code()
    }

    pub fn is_in_table(&self) -> bool {
        self.follows_delimiter_row || self.line.first_char == Some('|')
    }

    pub fn is_in_heading(&self) -> bool {
        self.line.first_char == Some('#')
    }

    fn update_table(&mut self, c: char) {
        let line = &mut self.line;
        match c {
            '\n' => {
                let is_delimiter_row = line.has_pipe && line.has_dash && !line.has_text;
                self.follows_delimiter_row |= is_delimiter_row;
                self.follows_delimiter_row &= std::mem::take(line).first_char.is_some();
                return;
            }
            _ if line.has_text => {}
            _ if c.is_whitespace() => return,
            '|' => line.has_pipe = true,
            '-' => line.has_dash = true,
            ':' => {}
            _ => line.has_text = true,
        }
        line.first_char.get_or_insert(c);
    }
}
