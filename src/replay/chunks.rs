//! The chunks of a choice as a guard receives them.

use crate::wire::Choice;

/// The recorded chunks of a choice, with a line feed between its messages, as a view joins them.
pub struct SeparatedChunks<'a> {
    pub chunks: Vec<&'a str>,
    /// The character index of each inserted line feed in the concatenation of `chunks`.
    separator_indices: Vec<usize>,
}

impl<'a> SeparatedChunks<'a> {
    pub fn from_choice(choice: &'a Choice) -> Self {
        let mut chunks = Vec::with_capacity(choice.chunks.len());
        let mut message_offsets = choice.message_offsets.iter().peekable();
        let mut separator_indices = Vec::new();
        let (mut byte_count, mut character_count) = (0, 0);
        for chunk in &choice.chunks {
            if message_offsets.next_if(|&&offset| offset <= byte_count).is_some() {
                chunks.push("\n");
                separator_indices.push(character_count + separator_indices.len());
            }
            chunks.push(chunk);
            byte_count += chunk.len();
            character_count += chunk.chars().count();
        }
        Self { chunks, separator_indices }
    }

    /// Converts `span` from indices in `chunks` to indices in the raw text, which has no separators.
    pub fn convert_span(&self, span: &mut [usize; 2]) {
        for index in span {
            *index -= self.separator_indices.partition_point(|separator| separator < index);
        }
    }
}
