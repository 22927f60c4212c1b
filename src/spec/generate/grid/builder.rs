//! Collects the cases of the grid, and derives their assertions from [`ReplyBuilder`]s.

use serde_json::Value;

use crate::guard::Profile;
use crate::spec::case::{Case, Expect, Input};
use crate::spec::generate::reply_builder::ReplyBuilder;
use crate::spec::generate::text_generator::{Language, TextGenerator};
use crate::spec::messages::{build_assistant_message, build_dialogue, build_user_message};
use crate::spec::protocol::{Event, TurnRequest, ViewRequest};
use crate::spec::rule::RuleId;

pub const ID_PREFIX: &str = "grid/";
/// The text of a user message that asks for no quote.
pub const USER_TEXT: &str = "👍";
/// The length of a generated sentence, which makes it a complete comment.
const SENTENCE_LENGTH: usize = 20;

pub struct GridBuilder<'p> {
    pub generator: TextGenerator<'p>,
    /// The start of the id of the next cases.
    group: String,
    /// The `why` of the next cases.
    reason: &'static str,
    cases: Vec<Case>,
}

impl<'p> GridBuilder<'p> {
    pub fn new(profile: &'p Profile) -> Self {
        let generator = TextGenerator::new(profile, &[]);
        Self { generator, group: String::new(), reason: "", cases: Vec::new() }
    }

    pub fn into_cases(self) -> Vec<Case> {
        self.cases
    }

    /// Sets the id prefix and the `why` of the cases that are added next.
    pub fn start_group(&mut self, group: &str, reason: &'static str) {
        (self.group, self.reason) = (group.to_owned(), reason);
    }

    pub fn get_label(&self) -> &'static str {
        match self.generator.language {
            Language::English => "Screen comment: ",
            Language::Chinese => "屏幕搭话：",
        }
    }

    /// Generates a unique sentence that is long enough to be a complete comment.
    pub fn generate_sentence(&mut self) -> String {
        self.generator.generate_sentence(SENTENCE_LENGTH)
    }

    /// Generates a unique sentence with `infix` between two letters.
    pub fn generate_sentence_with(&mut self, infix: &str) -> String {
        self.generator.generate_words(4) + infix + &self.generate_sentence()
    }

    /// Builds a reply with no label.
    pub fn build_plain_reply(text: &str) -> ReplyBuilder {
        let mut reply = ReplyBuilder::default();
        reply.push_text(text);
        reply
    }

    /// Builds a reply of `prefix` and a chain with the bodies `first` and `second`.
    pub fn build_chain(&self, prefix: &str, first: &str, second: &str) -> ReplyBuilder {
        let (label, separator) = (self.get_label(), self.generator.get_separator());
        let mut reply = Self::build_plain_reply(prefix);
        reply.push_comment(label, first).push_text(separator).push_dropped_comment(label, second);
        reply
    }

    /// Generates a reply of `prefix` and a chain of two comments.
    pub fn generate_chain(&mut self, prefix: &str) -> ReplyBuilder {
        let (first, second) = (self.generate_sentence(), self.generate_sentence());
        self.build_chain(prefix, &first, &second)
    }

    pub fn add_case(&mut self, name: &str, rule: &'static str, input: Input, expect: Expect) {
        let language = match self.generator.language {
            Language::English => "en",
            Language::Chinese => "zh",
        };
        let input_kind: &str = (&input).into();
        let mut case = Case::new(RuleId(rule), input, expect);
        case.id = format!("{ID_PREFIX}{}/{name}-{input_kind}-{language}", self.group);
        case.why = self.reason.to_owned();
        self.cases.push(case);
    }

    /// Adds a turn and a view of `replies`.
    pub fn add_replies(&mut self, name: &str, rule: &'static str, replies: &[ReplyBuilder]) {
        self.add_turn(name, rule, replies);
        self.add_view(name, rule, replies);
    }

    /// Adds a turn with one round for each of `replies`.
    pub fn add_turn(&mut self, name: &str, rule: &'static str, replies: &[ReplyBuilder]) {
        let request = build_turn_request(replies, &Event::TOOL);
        self.add_case(name, rule, Input::Turn(request), build_turn_assertions(replies));
    }

    /// Adds a history with one exchange for each of `replies`.
    pub fn add_view(&mut self, name: &str, rule: &'static str, replies: &[ReplyBuilder]) {
        let texts = insert_user_texts(replies.iter().map(|reply| reply.text.clone()));
        let exact_texts: Option<Vec<_>> =
            replies.iter().map(|reply| reply.expected_in_view.get_exact_text()).collect();
        let mut expect = Expect::default();
        if replies.iter().all(|reply| reply.expected_in_view.is_equal_to(&reply.text)) {
            expect.same = true;
        } else if let Some(exact_texts) = exact_texts {
            expect.texts = Some(insert_user_texts(exact_texts));
        } else {
            for reply in replies {
                reply.expected_in_view.add_substring_assertions(&mut expect);
            }
        }
        let request = ViewRequest::from_messages(build_dialogue(&texts));
        self.add_case(name, rule, Input::View(request), expect);
    }

    /// Adds a view of `messages` between two user messages, in which they must become `expected`.
    pub fn add_messages(
        &mut self,
        name: &str,
        rule: &'static str,
        messages: &[Value],
        expected: &[Value],
    ) {
        let user_message = [build_user_message(USER_TEXT)];
        let [messages, expected] =
            [messages, expected].map(|list| [&user_message[..], list, &user_message].concat());
        let expect = Expect { messages: Some(expected), ..Expect::default() };
        self.add_case(name, rule, Input::View(ViewRequest::from_messages(messages)), expect);
    }

    /// Adds a view and a turn that must keep `text` whole, because `quote` grants it.
    pub fn add_granted_text(&mut self, name: &str, text: &str) {
        let user_message = build_user_message(USER_TEXT);
        let messages = vec![user_message.clone(), build_assistant_message(text), user_message];
        let (quote, expect) = (Some(vec![1]), Expect { same: true, ..Expect::default() });
        let view = ViewRequest { quote: quote.clone(), ..ViewRequest::from_messages(messages) };
        let messages = Some(view.messages.clone());
        let turn = TurnRequest { messages, quote, ..TurnRequest::from_text(text) };
        self.add_case(name, "quote.index", Input::View(view), expect.clone());
        self.add_case(name, "quote.allowance", Input::Turn(turn), expect);
    }
}

/// Returns the texts of a dialogue that has a user message before and after each of `reply_texts`.
pub fn insert_user_texts(reply_texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let texts = reply_texts.into_iter().flat_map(|text| [USER_TEXT.to_owned(), text]);
    texts.chain([USER_TEXT.to_owned()]).collect()
}

/// Builds a turn with `boundary` between each two of `rounds`.
pub fn build_turn_request(rounds: &[ReplyBuilder], boundary: &Event) -> TurnRequest {
    let events =
        rounds.iter().flat_map(|round| [boundary.clone(), Event::Text(round.text.clone())]);
    TurnRequest { events: events.skip(1).collect(), ..TurnRequest::from_text("") }
}

/// Asserts the exact shown text if the rules determine it, and substrings otherwise.
pub fn build_turn_assertions(rounds: &[ReplyBuilder]) -> Expect {
    let mut expect = Expect::default();
    if rounds.iter().all(|round| round.expected_in_turn.is_equal_to(&round.text)) {
        expect.same = true;
    } else if let [round] = rounds
        && let Some(text) = round.expected_in_turn.get_exact_text()
    {
        expect.shown = Some(text);
    } else {
        for round in rounds {
            round.expected_in_turn.add_substring_assertions(&mut expect);
        }
    }
    expect
}
