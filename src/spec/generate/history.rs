//! Generates histories together with their expected view.

use serde_json::{Value, json};

use super::label_format::LabelFormat;
use super::paragraph::{
    generate_reply, generate_rule_reply, write_inline_chain, write_single_comment,
};
use super::reply_builder::ReplyBuilder;
use super::tags;
use super::target::{TextRule, ViewRule};
use super::text_generator::TextGenerator;
use crate::guard::Message;
use crate::spec::case::Expect;
use crate::spec::messages::{
    add_source, build_assistant_message, build_image_part, build_system_message,
    build_tool_exchange, build_user_message, strip_source,
};
use crate::spec::protocol::ViewRequest;

const LONG_HISTORY_ROUND_COUNT: usize = 30;

/// A history under construction, with its expected view.
#[derive(Default)]
struct HistoryBuilder {
    messages: Vec<Value>,
    expected_view: Vec<Value>,
    expect: Expect,
    /// The rules do not specify the whitespace around a cut, so `expected_view` is incomplete.
    has_unspecified_whitespace: bool,
}

/// How consecutive single-comment replies are placed in a history.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ReplyLayout {
    /// After a user message, where they form a run and only the first is kept.
    AfterUserMessage,
    BeforeFirstUserMessage,
    Proactive,
    WithToolCalls,
}

/// A marker label and two complete comment bodies.
struct CommentPair {
    label: String,
    first_body: String,
    second_body: String,
}

pub fn generate_text_rule_request(
    generator: &mut TextGenerator<'_>,
    rule: TextRule,
) -> (ViewRequest, Expect) {
    let mut history = HistoryBuilder::start_history(generator);
    history.push_preceding_messages(generator);
    history.push_reply(&generate_rule_reply(generator, rule));
    history.push_following_messages(generator);
    history.into_text_assertion()
}

pub fn generate_view_rule_request(
    generator: &mut TextGenerator<'_>,
    rule: ViewRule,
) -> (ViewRequest, Expect) {
    let mut history = HistoryBuilder::start_history(generator);
    // Consecutive replies add their own preceding messages, which depend on the layout.
    let has_replies =
        rule == ViewRule::Run && history.push_consecutive_replies(generator).is_some();
    if !has_replies {
        history.push_preceding_messages(generator);
        if history.push_rule_messages(generator, rule).is_none() {
            history.push_reply(&generate_reply(generator, write_inline_chain));
        }
    }
    history.push_following_messages(generator);
    let tests_other_fields = matches!(rule, ViewRule::Passthrough | ViewRule::Source);
    if tests_other_fields && history.expect.has.is_empty() {
        history.into_message_assertion()
    } else {
        history.into_text_assertion()
    }
}

impl HistoryBuilder {
    /// Starts a history, in half of the cases with a system message.
    fn start_history(generator: &mut TextGenerator<'_>) -> Self {
        let mut history = Self::default();
        if generator.draw_chance(2) {
            history.push_kept_message(build_system_message(&generator.generate_prose()));
        }
        history
    }

    /// Asserts every field of every message in the view.
    fn into_message_assertion(self) -> (ViewRequest, Expect) {
        let expect = Expect { messages: Some(self.expected_view), ..self.expect };
        (ViewRequest::from_messages(self.messages), expect)
    }

    /// Asserts the exact text of each message if the rules determine it, and substrings otherwise.
    fn into_text_assertion(self) -> (ViewRequest, Expect) {
        let request = ViewRequest::from_messages(self.messages);
        if self.has_unspecified_whitespace {
            return (request, self.expect);
        }
        let messages = self.expected_view.iter().map(Message::new);
        let texts = Some(messages.map(|message| message.text().into_owned()).collect());
        (request, Expect { texts, reported: self.expect.reported, ..Expect::default() })
    }

    /// Appends a message that the view keeps, apart from its `dialog_source`.
    fn push_kept_message(&mut self, message: Value) {
        self.expected_view.push(strip_source(&message));
        self.messages.push(message);
    }

    /// Appends a message that the view replaces with `expected`, or removes if that is `None`.
    fn push_changed_message(&mut self, message: Value, expected: Option<Value>) {
        self.messages.push(message);
        self.expected_view.extend(expected);
    }

    fn push_reply(&mut self, reply: &ReplyBuilder) {
        reply.expected_in_view.add_substring_assertions(&mut self.expect);
        let expected_text = reply.expected_in_view.get_exact_text();
        self.has_unspecified_whitespace = expected_text.is_none();
        self.push_changed_message(
            build_assistant_message(&reply.text),
            expected_text.as_deref().map(build_assistant_message),
        );
    }

    /// Appends rounds without labels. One call in 10 appends many, to test the other messages far
    /// from the start or the end of the history.
    fn push_filler_rounds(&mut self, generator: &mut TextGenerator<'_>) {
        // Both values are always drawn, so that shrinking one does not shift the later draws.
        let is_long = generator.draw_chance(10);
        let drawn_count = generator.draw_integer(3);
        let round_count = if is_long { LONG_HISTORY_ROUND_COUNT } else { drawn_count };
        for _ in 0..round_count {
            self.push_kept_message(build_user_message(&generator.generate_words(8)));
            self.push_kept_message(build_assistant_message(&(generator.generate_words(12) + "!")));
        }
    }

    fn push_preceding_messages(&mut self, generator: &mut TextGenerator<'_>) {
        self.push_filler_rounds(generator);
        self.push_kept_message(build_user_message(&generator.generate_words(8)));
    }

    fn push_following_messages(&mut self, generator: &mut TextGenerator<'_>) {
        self.push_filler_rounds(generator);
        self.push_kept_message(build_user_message("👍"));
    }

    /// Appends the messages that test `rule`. Returns `None`, having appended nothing, if the
    /// profile cannot express them.
    fn push_rule_messages(
        &mut self,
        generator: &mut TextGenerator<'_>,
        rule: ViewRule,
    ) -> Option<()> {
        match rule {
            ViewRule::Cut => {
                self.push_reply(&generate_rule_reply(generator, TextRule::CommentSentenceEnd));
            }
            ViewRule::Unlabel => self.push_reply(&generate_reply(generator, write_single_comment)),
            // `Run` gets here only if `push_consecutive_replies` returned `None`.
            ViewRule::Passthrough | ViewRule::Run => {
                self.push_passthrough_messages(&CommentPair::generate_pair(generator)?);
            }
            ViewRule::Empty => {
                let label = CommentPair::generate_pair(generator)?.label;
                let message = build_assistant_message(&label);
                self.push_changed_message(message.clone(), Some(build_assistant_message("…")));
                if generator.draw_chance(2) {
                    self.push_changed_message(message, None);
                }
            }
            ViewRule::Source => {
                let text = CommentPair::generate_pair(generator)?.first_body;
                self.push_kept_message(generator.choose_item(&build_proactive_messages(&text)));
            }
            ViewRule::Markup => {
                let writers = [tags::write_call, tags::write_wrapper, tags::write_token];
                let write_leak = generator.choose_item(&writers);
                self.push_reply(&generate_reply(generator, write_leak));
            }
            ViewRule::Report => {
                let comments = CommentPair::generate_pair(generator)?;
                self.push_kept_message(build_assistant_message(&comments.first_body));
                self.push_kept_message(build_system_message(&comments.format_chain()));
                self.expect.reported = Some(true);
            }
        }
        Some(())
    }

    /// Appends three replies of one comment each. Returns `None`, having appended nothing, if the
    /// profile cannot express a comment.
    fn push_consecutive_replies(&mut self, generator: &mut TextGenerator<'_>) -> Option<()> {
        let format = LabelFormat::choose_inline_format(generator)?;
        let bodies: Vec<_> =
            (0..3).map(|_| generator.generate_complete_body()).collect::<Option<_>>()?;
        let layout = generator.choose_item(&[
            ReplyLayout::AfterUserMessage,
            ReplyLayout::BeforeFirstUserMessage,
            ReplyLayout::Proactive,
            ReplyLayout::WithToolCalls,
        ]);
        if layout != ReplyLayout::BeforeFirstUserMessage {
            self.push_preceding_messages(generator);
        }
        for (number, body) in (1..).zip(bodies) {
            let comment = format.format_label(number) + &body;
            let labelled = build_assistant_message(&comment);
            let unlabelled = build_assistant_message(&body);
            match layout {
                ReplyLayout::AfterUserMessage => {
                    self.push_changed_message(labelled, (number == 1).then_some(unlabelled));
                }
                ReplyLayout::BeforeFirstUserMessage => {
                    self.push_changed_message(labelled, Some(unlabelled));
                }
                ReplyLayout::Proactive => {
                    self.push_changed_message(add_source(labelled, "proactive"), Some(unlabelled));
                }
                ReplyLayout::WithToolCalls => {
                    let [call, result] = build_tool_exchange(number, comment.into(), "ok");
                    let [expected_call, _] = build_tool_exchange(number, body.into(), "ok");
                    self.push_changed_message(call, Some(expected_call));
                    self.push_kept_message(result);
                }
            }
        }
        Some(())
    }

    /// Appends a chain in assistant text, which is cut, and in other fields and roles, which are not.
    fn push_passthrough_messages(&mut self, comments: &CommentPair) {
        let CommentPair { label, first_body, second_body } = comments;
        let chain = comments.format_chain();
        let build_message = |texts: &[&str]| {
            let text_parts = texts
                .iter()
                .map(|text| json!({"type": "text", "text": text, "cache_control": {"ttl": 1.5}}));
            let content: Value = text_parts.chain([build_image_part()]).collect();
            json!({"role": "assistant", "content": content, "reasoning_content": chain})
        };
        self.push_changed_message(
            build_message(&[&format!("{label}{first_body}"), &format!("{label}{second_body}")]),
            Some(build_message(&[first_body])),
        );
        self.push_kept_message(build_user_message(&chain));
        for message in build_tool_exchange(1, Value::Null, &chain) {
            self.push_kept_message(message);
        }
    }
}

impl CommentPair {
    fn generate_pair(generator: &mut TextGenerator<'_>) -> Option<Self> {
        Some(Self {
            label: format!("{}: ", generator.choose_marker()?),
            first_body: generator.generate_complete_body()?,
            second_body: generator.generate_complete_body()?,
        })
    }

    fn format_chain(&self) -> String {
        let Self { label, first_body, second_body } = self;
        format!("{label}{first_body} {label}{second_body}")
    }
}

/// Builds a proactive message for each location that `dialog_source` can have.
fn build_proactive_messages(text: &str) -> [Value; 3] {
    let build_with_kwargs =
        |kwargs: Value| json!({"role": "assistant", "content": text, "additional_kwargs": kwargs});
    [
        add_source(build_assistant_message(text), "proactive"),
        build_with_kwargs(json!({"dialog_source": "proactive"})),
        build_with_kwargs(json!({"dialog_source": "proactive", "id": 7})),
    ]
}
