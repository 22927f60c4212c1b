//! Derives the four requests of a probe from one request.

use std::borrow::Cow;

use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::chat_request::{ChatRequest, RequestError, convert_to_chat};
use crate::guard::{self, Guard, Message, Source, ViewOptions, remove_source};
use crate::wire::History;

/// The final messages to use if neither the options nor the request provide them.
struct DefaultPrompts {
    user: &'static str,
    callback: &'static str,
}

const ENGLISH_PROMPTS: DefaultPrompts = DefaultPrompts {
    user: "Thanks for keeping me company. How are you today?",
    callback: "[System notice] The user has been quiet for a while. Start a light topic of your own.",
};
const CHINESE_PROMPTS: DefaultPrompts = DefaultPrompts {
    user: "谢谢你陪着我。你今天怎么样？",
    callback: "[系统通知] 用户有一会儿没说话了，请自然地聊起一个轻松的话题。",
};

/// Replacements for the final message of each entry point.
#[derive(Debug, Default, Clone)]
pub struct PromptOverrides {
    /// The text for [`EntryPoint::User`].
    pub user: Option<String>,
    /// The text for [`EntryPoint::Callback`].
    pub callback: Option<String>,
}

/// Which version of the history a cell sends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum HistoryVariant {
    /// The history as it is stored.
    Raw,
    /// The guard's view of the history.
    View,
}

/// What starts the turn in a cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum EntryPoint {
    /// A message from the user.
    User,
    /// A prompt from the application.
    Callback,
}

/// One experimental condition: a history variant combined with an entry point.
#[derive(Debug, Clone)]
pub struct Cell {
    /// Which version of the history is sent.
    pub history: HistoryVariant,
    /// What starts the turn.
    pub entry: EntryPoint,
    /// The messages before the view is applied. Every cell counts replays against these.
    pub(super) stored_messages: Vec<Value>,
    request_body: Value,
}

impl Cell {
    pub(super) fn build_request_body(&self, run_index: usize) -> Value {
        let mut body = self.request_body.clone();
        // With a constant seed, every run would return the same reply.
        if let Some(seed) = body["seed"].as_i64() {
            body["seed"] = seed.saturating_add_unsigned(run_index as u64).into();
        }
        body
    }
}

/// Builds the four cells for `request`. Their bodies differ only in `messages`.
pub fn build_cells(
    guard: &Guard,
    request: &History,
    model: &str,
    overrides: PromptOverrides,
) -> Result<Vec<Cell>, RequestError> {
    let ChatRequest { mut settings, mut messages } = convert_to_chat(request)?;
    settings.insert("model".into(), model.into());
    settings.insert("stream".into(), true.into());
    settings.shift_remove("n");
    let final_messages = take_final_messages(&mut messages, overrides);
    let mut cells = Vec::new();
    for history in HistoryVariant::iter() {
        for (entry, final_message) in &final_messages {
            let stored_messages: Vec<_> = messages.iter().chain([final_message]).cloned().collect();
            let sent_messages = prepare_messages(guard, &stored_messages, history)?;
            let mut body = settings.clone();
            body.insert("messages".into(), Value::Array(sent_messages));
            cells.push(Cell { history, entry: *entry, stored_messages, request_body: body.into() });
        }
    }
    Ok(cells)
}

/// Whether each of `cells` sends the same request as the other cell with its entry point.
pub fn is_view_unchanged(cells: &[Cell]) -> bool {
    let get_bodies = |history| {
        cells.iter().filter(move |cell| cell.history == history).map(|cell| &cell.request_body)
    };
    get_bodies(HistoryVariant::Raw).eq(get_bodies(HistoryVariant::View))
}

/// Removes the last of `messages` if it starts a turn, and returns the final message for each entry
/// point: the override, or else the removed message if it is of that kind, or else a default.
fn take_final_messages(
    messages: &mut Vec<Value>,
    overrides: PromptOverrides,
) -> [(EntryPoint, Value); 2] {
    let defaults =
        if messages.iter().any(contains_chinese) { CHINESE_PROMPTS } else { ENGLISH_PROMPTS };
    let (original_user, original_callback) =
        match messages.pop_if(|last| Message::new(last).starts_turn()) {
            Some(last) if Message::new(&last).get_source() == Some(Source::Callback) => {
                (None, Some(last))
            }
            last => (last, None),
        };
    let select_message = |override_text: Option<String>, original: Option<Value>, default: &str| {
        let build_message = |text: &str| json!({ "role": "user", "content": text });
        let override_message = override_text.as_deref().map(build_message);
        override_message.or(original).unwrap_or_else(|| build_message(default))
    };
    let user = select_message(overrides.user, original_user, defaults.user);
    let mut callback = select_message(overrides.callback, original_callback, defaults.callback);
    callback["dialog_source"] = "callback".into();
    [(EntryPoint::User, user), (EntryPoint::Callback, callback)]
}

fn contains_chinese(message: &Value) -> bool {
    Message::new(message).text().contains(|character| ('一'..='鿿').contains(&character))
}

/// Returns the messages that are sent for `variant`.
fn prepare_messages(
    guard: &Guard,
    stored_messages: &[Value],
    variant: HistoryVariant,
) -> Result<Vec<Value>, guard::Error> {
    match variant {
        HistoryVariant::Raw => {
            // An application strips its internal `dialog_source` field even without a guard.
            let mut messages = stored_messages.to_vec();
            messages.iter_mut().for_each(remove_source);
            Ok(messages)
        }
        HistoryVariant::View => {
            let view = guard.view(stored_messages, &ViewOptions::default())?;
            Ok(view.messages.into_iter().map(Cow::into_owned).collect())
        }
    }
}
