//! Messages of a request body that need no [`Value`] of their own: a shared template stands for each.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::guard::handle::Guard;
use crate::guard::message::{Message, Role};

pub enum ParsedMessage<'j> {
    Compact(CompactMessage<'j>),
    Full(Box<Value>),
}

/// It is deserialized from the most common shape, a role and a string. One that stands for any other
/// shape is never edited.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompactMessage<'j> {
    #[serde(rename = "role")]
    template: Template,
    #[serde(borrow)]
    content: Cow<'j, str>,
}

/// An index into [`TEMPLATES`].
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Template {
    System,
    User,
    Assistant,
    Tool,
    #[serde(skip)]
    AssistantWithCall,
    #[serde(skip)]
    UserWithResult,
}

static TEMPLATE_VALUES: LazyLock<[Value; 6]> = LazyLock::new(|| {
    let create_plain = |role| json!({"role": role, "content": ""});
    let [system, user, assistant, tool] = ["system", "user", "assistant", "tool"].map(create_plain);
    let call = json!({"role": "assistant", "content": "", "tool_calls": [{"id": ""}]});
    let result = json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": ""}]});
    [system, user, assistant, tool, call, result]
});
static TEMPLATES: LazyLock<[Message<'static>; 6]> =
    LazyLock::new(|| TEMPLATE_VALUES.each_ref().map(Message::new));

impl ParsedMessage<'_> {
    /// Keeps `value` only if `guard` may edit it, or if no template stands for it.
    pub fn from_value(guard: &Guard, value: Value) -> Self {
        let message = Message::new(&value);
        let is_ordinary =
            message.is_valid() && message.get_source().is_none() && !message.is_reasoning_item();
        let text = message.text();
        let template = match message.role() {
            Role::System => Some(Template::System),
            Role::User => Some(Template::User),
            Role::Tool if message.get_wire_role() == Role::User => Some(Template::UserWithResult),
            Role::Tool => Some(Template::Tool),
            Role::Assistant if guard.may_change_reply(&text) => None,
            Role::Assistant if message.get_tool_calls().is_empty() => Some(Template::Assistant),
            Role::Assistant => Some(Template::AssistantWithCall),
            Role::Other => None,
        };
        match template.filter(|_| is_ordinary) {
            Some(template) => {
                Self::Compact(CompactMessage { template, content: text.into_owned().into() })
            }
            None => Self::Full(Box::new(value)),
        }
    }

    pub fn to_message(&self) -> Message<'_> {
        match self {
            Self::Compact(compact) => {
                TEMPLATES[compact.template as usize].replace_string(&compact.content)
            }
            Self::Full(value) => Message::new(value),
        }
    }
}
