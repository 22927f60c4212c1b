//! `context.images`: replaces older images with captions or a marker.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::summary::is_acceptable_text;
use crate::guard::draft::Draft;
use crate::guard::error::Error;
use crate::guard::finding::{Finding, Rule};
use crate::guard::handle::Guard;
use crate::guard::message::{self, Message};

const IMAGE_MARKER: &str = "[An image was here. It is no longer shown and has no caption.]";

/// When older images are replaced with text. Messages with images are counted from the newest, which is 1
/// and always stays.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "spec", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Images {
    /// From this count on, a caption replaces the image.
    pub depth: usize,
    /// An image without a caption stays until the count `depth + grace`.
    pub grace: usize,
    /// By message index; `None` for a caption that failed.
    pub captions: BTreeMap<usize, Option<String>>,
}

impl Default for Images {
    fn default() -> Self {
        Self { depth: 3, grace: 3, captions: BTreeMap::new() }
    }
}

impl Images {
    /// Returns a note for each caption that its own message cannot hold.
    pub(super) fn replace_old_images(
        &self,
        guard: &Guard,
        history: &[Message<'_>],
        drafts: &mut [Draft<'_>],
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<String>, Error> {
        if let Some(&index) = self
            .captions
            .keys()
            .find(|&&index| history.get(index).is_none_or(|message| message.count_images() == 0))
        {
            return Err(Error::Caption(index));
        }
        let mut notes = Vec::new();
        let with_images = drafts.iter_mut().enumerate().rev();
        let with_images = with_images
            .filter(|(_, draft)| draft.is_sent() && Message::new(&draft.value).count_images() > 0);
        for (count, (index, draft)) in (1..).zip(with_images).skip(self.depth.max(2) - 1) {
            let text = match self.captions.get(&index) {
                None if count < self.depth.saturating_add(self.grace) => continue,
                Some(Some(caption)) if is_acceptable_text(guard, caption) => {
                    format!("[An image was here: {caption}]")
                }
                Some(Some(_)) => {
                    findings.push(Finding::from_message(Rule::CaptionRefused, index));
                    IMAGE_MARKER.to_owned()
                }
                None | Some(None) => IMAGE_MARKER.to_owned(),
            };
            if !message::replace_images(draft.value.to_mut(), &text) {
                notes.push(format_tool_image_note(&history[index], &text));
            }
            findings.push(Finding::from_message(Rule::ImageReplaced, index));
        }
        notes.reverse();
        Ok(notes)
    }
}

fn format_tool_image_note(message: &Message<'_>, caption: &str) -> String {
    let result_ids = message.get_tool_results().into_iter().map(|result| result.id.or(result.name));
    let call_ids = message.get_tool_calls().into_iter().map(|call| call.id);
    match result_ids.chain(call_ids).flatten().next() {
        Some(id) => format!("In the result of tool call {id}: {caption}"),
        None => format!("In an earlier tool result: {caption}"),
    }
}
