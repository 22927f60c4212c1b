//! Generates view requests with context options, together with their expected result.

use serde_json::{Value, json};

use super::target::ContextRule;
use super::text_generator::TextGenerator;
use crate::guard::{Images, Summary, Switched};
use crate::spec::case::Expect;
use crate::spec::messages::{
    build_assistant_message, build_image_part, build_system_message, build_text_part,
    build_tool_exchange, build_user_message,
};
use crate::spec::protocol::ViewRequest;

const PROBE_TOOL_NAME: &str = "kite_status";

/// The texts of one round of a generated history.
struct Round {
    user_text: String,
    tool_result: Option<String>,
    assistant_text: String,
    first_message_index: usize,
}

impl Round {
    fn iter_texts(&self) -> impl Iterator<Item = &String> {
        [&self.user_text, &self.assistant_text].into_iter().chain(&self.tool_result)
    }
}

/// A view request under construction, with its assertions.
struct ContextBuilder {
    rounds: Vec<Round>,
    request: ViewRequest,
    expect: Expect,
}

pub fn generate_request(
    generator: &mut TextGenerator<'_>,
    rule: ContextRule,
) -> (ViewRequest, Expect) {
    let mut builder = ContextBuilder::generate_history(generator, rule);
    match rule {
        ContextRule::Budget => {
            let boundary = builder.choose_round_boundary(generator);
            builder.set_budget(generator, boundary);
        }
        ContextRule::Checkpoint => {
            // A checkpoint is due when the history exceeds 2/5 of the budget.
            let boundary = (builder.count_characters_from(0) * 5).div_ceil(2);
            builder.set_budget(generator, boundary);
        }
        ContextRule::Summary => {
            let boundary = builder.choose_round_boundary(generator);
            builder.set_budget(generator, boundary);
            builder.set_summary(generator);
        }
        ContextRule::Images => builder.set_images(generator),
        ContextRule::Switched => builder.set_switched(generator),
    }
    (builder.request, builder.expect)
}

/// Wraps `text` in separators, as when a model echoes its prompt. The guard must discard a summary
/// or a caption of this form.
fn format_separator_echo(text: &str) -> String {
    format!("--- [2] {text} ---")
}

impl ContextBuilder {
    fn generate_history(generator: &mut TextGenerator<'_>, rule: ContextRule) -> Self {
        let mut messages = vec![build_system_message(&generator.generate_prose())];
        let mut rounds = Vec::new();
        for index in 0..1 + generator.draw_integer(8) {
            let calls_tool =
                generator.draw_chance(3) || (rule == ContextRule::Switched && index == 0);
            let round = Round {
                tool_result: calls_tool.then(|| generator.generate_prose()),
                user_text: generator.generate_words(9),
                assistant_text: generator.generate_prose(),
                first_message_index: messages.len(),
            };
            messages.push(if rule == ContextRule::Images {
                let content = [build_text_part(&round.user_text), build_image_part()];
                json!({"role": "user", "content": content})
            } else {
                build_user_message(&round.user_text)
            });
            if let Some(result) = &round.tool_result {
                messages.extend(build_tool_exchange(index, Value::Null, result));
            }
            messages.push(build_assistant_message(&round.assistant_text));
            rounds.push(round);
        }
        messages.push(build_user_message("👍"));
        Self { rounds, request: ViewRequest::from_messages(messages), expect: Expect::default() }
    }

    /// Counts the characters of the rounds from index `first_round` to the end.
    fn count_characters_from(&self, first_round: usize) -> usize {
        let texts = self.rounds[first_round..].iter().flat_map(Round::iter_texts);
        texts.map(|text| text.chars().count()).sum()
    }

    /// Chooses a budget that some number of the latest rounds fill exactly.
    fn choose_round_boundary(&self, generator: &mut TextGenerator<'_>) -> usize {
        self.count_characters_from(generator.draw_integer(self.rounds.len()))
    }

    /// Sets `budget` to `boundary` or to `boundary - 1`.
    fn set_budget(&mut self, generator: &mut TextGenerator<'_>, boundary: usize) {
        let budget = boundary - generator.draw_integer(2);
        let dropped_count = (0..self.rounds.len())
            .take_while(|&first_round| self.count_characters_from(first_round) > budget)
            .count();
        let (dropped_rounds, kept_rounds) = self.rounds.split_at(dropped_count);
        self.request.budget = Some(budget);
        self.expect.lacks = dropped_rounds.iter().flat_map(Round::iter_texts).cloned().collect();
        self.expect.has = kept_rounds.iter().flat_map(Round::iter_texts).cloned().collect();
        self.expect.dropped_rounds = Some(dropped_count);
        self.expect.checkpoint_due = Some(self.count_characters_from(0) > budget * 2 / 5);
    }

    /// Sets `summary` if the budget drops at least one round.
    fn set_summary(&mut self, generator: &mut TextGenerator<'_>) {
        let Some(dropped_count @ 1..) = self.expect.dropped_rounds else { return };
        let text = generator.generate_prose();
        let covered_count = 1 + generator.draw_integer(self.rounds.len());
        let is_separator_echo = generator.draw_chance(4);
        let summary_text = if is_separator_echo {
            self.expect.lacks.push(text.clone());
            self.expect.summarised_rounds = Some(0);
            format_separator_echo(&text)
        } else {
            self.expect.has.push(text.clone());
            self.expect.summarised_rounds = Some(covered_count.min(dropped_count));
            text
        };
        self.request.summary = Some(Summary { text: summary_text, rounds: covered_count });
    }

    fn set_images(&mut self, generator: &mut TextGenerator<'_>) {
        let depth = 1 + generator.draw_integer(4);
        let grace = generator.draw_integer(3);
        let mut images = Images { depth, grace, ..Images::default() };
        let mut kept_image_count = 0;
        // `rank` is 1 for the newest image, which is always kept.
        for (rank, round) in (1..).zip(self.rounds.iter().rev()) {
            let text = generator.generate_prose();
            let caption = generator.choose_item(&[
                Caption::Valid,
                Caption::Pending,
                Caption::Failed,
                Caption::SeparatorEcho,
            ]);
            let is_expired = rank >= depth && rank > 1;
            let is_in_grace_period = caption == Caption::Pending && rank < depth + grace;
            kept_image_count += usize::from(!is_expired || is_in_grace_period);
            if let Some(entry) = caption.to_entry(&text) {
                images.captions.insert(round.first_message_index, entry);
            }
            if is_expired && caption == Caption::Valid {
                self.expect.has.push(text);
            } else {
                self.expect.lacks.push(text);
            }
        }
        self.request.images = Some(images);
        self.expect.images = Some(kept_image_count);
    }

    fn set_switched(&mut self, generator: &mut TextGenerator<'_>) {
        // Text beside a call stays, so removing the result alone would leave a request that ends in a
        // reply, or has two replies in a row.
        if generator.draw_chance(2) {
            let (text, result) = (generator.generate_prose(), generator.generate_prose());
            let messages = &mut self.request.messages;
            messages.extend(build_tool_exchange(self.rounds.len(), text.clone().into(), &result));
            if generator.draw_chance(2) {
                messages.extend([build_assistant_message("👌"), build_user_message("👍")]);
            }
            self.expect.has.push(text);
            self.expect.lacks.push(result);
        }
        self.request.switched = Some(Switched { probes: vec![PROBE_TOOL_NAME.to_owned()] });
        for round in &self.rounds {
            self.expect.has.extend([round.user_text.clone(), round.assistant_text.clone()]);
            self.expect.lacks.extend(round.tool_result.clone());
        }
        self.expect.has.push(PROBE_TOOL_NAME.to_owned());
    }
}

/// The state of an image's caption.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caption {
    Valid,
    Pending,
    Failed,
    SeparatorEcho,
}

impl Caption {
    /// Returns the value for `Images::captions`, or `None` if the image has no entry there.
    fn to_entry(self, text: &str) -> Option<Option<String>> {
        match self {
            Self::Valid => Some(Some(text.to_owned())),
            Self::Pending => None,
            Self::Failed => Some(None),
            Self::SeparatorEcho => Some(Some(format_separator_echo(text))),
        }
    }
}
