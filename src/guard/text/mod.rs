//! Lexical analysis: Markdown and quotation context, sentence boundaries and labels.

mod block;
mod emoticon;
mod emphasis;
mod inline;
mod label;
mod lexer;
mod lexicon;
mod name_prefilter;
mod offsets;
mod path;
mod prose;
mod sentence;
mod sentence_splitter;
mod state;
mod symbol_columns;
mod title;
mod token;
mod transition_table;
mod word_matcher;

pub use block::MIN_FENCE_LENGTH;
pub use lexer::{Cursor, Lexer};
pub use name_prefilter::NamePrefilter;
pub use offsets::{OffsetMapper, Position, to_char_spans};
pub use prose::ProseCursor;
pub use sentence_splitter::{Sentence, split_sentences};
pub use state::{CodeKind, LexerState, Mode, TagContext};
pub use token::{Label, StepOutput, Token};
pub use word_matcher::{MatchState, WordMatcher};
