//! Generates loops and replayed sentences, together with the expected result under the profile's
//! repetition settings.

use strum::VariantArray;

use super::target::RepetitionRule;
use super::text_generator::TextGenerator;
use crate::guard::Status;
use crate::spec::case::{Case, Expect, Input};
use crate::spec::literal_matches::LiteralMatches;
use crate::spec::messages::build_dialogue;
use crate::spec::oracle::{Effects, drop_confirmed_copies, may_loop, reduce_loops};
use crate::spec::protocol::{TurnRequest, ViewRequest};

/// Generates a case for one repetition rule. It asserts only the laws if another rule may apply.
pub fn generate_case(generator: &mut TextGenerator<'_>) -> Case {
    use RepetitionRule::*;
    let rule = generator.choose_item(RepetitionRule::VARIANTS);
    let is_view = match rule {
        LoopView | ReplayView => true,
        LoopTurn | ReplayTurn => false,
        LoopDefinition | LoopExempt | LoopRequested | ReplaySentence => generator.draw_chance(2),
    };
    let reply = match rule {
        LoopDefinition | LoopTurn | LoopView => generate_loop(generator, is_view),
        LoopExempt => generate_exempt_loop(generator),
        LoopRequested => generate_requested_loop(generator),
        ReplaySentence | ReplayTurn | ReplayView => generate_replay(generator),
    };
    let (input, expect) = if is_view { reply.build_view() } else { reply.build_turn() };
    let case = Case::new(rule.to_rule_id(), input, expect);
    let input = case.to_input();
    let has_other_rule = LiteralMatches::new(generator.profile, &input.collect_text())
        .has_name_or_tag()
        || Effects::from_case(generator.profile, &case).patterns
        || Effects::from_history(generator.profile, &build_dialogue(&reply.history)).patterns;
    if has_other_rule { Case::from_law_input(input) } else { case }
}

/// A reply and its expected result.
struct Reply {
    /// The texts before the reply, which alternate between the user and the assistant.
    history: Vec<String>,
    text: String,
    kept_text: String,
    /// The expected value of `reported` in a turn.
    is_reported: Option<bool>,
}

impl Reply {
    fn from_kept_text(user_text: String, text: String) -> Self {
        Self { history: vec![user_text], kept_text: text.clone(), text, is_reported: Some(false) }
    }

    fn build_turn(&self) -> (Input, Expect) {
        let messages = Some(build_dialogue(&self.history));
        let expect = Expect {
            shown: Some(self.kept_text.clone()),
            status: Some(if self.kept_text == self.text { Status::Complete } else { Status::Cut }),
            reported: self.is_reported,
            ..Expect::default()
        };
        (Input::Turn(TurnRequest { messages, ..TurnRequest::from_text(&self.text) }), expect)
    }

    fn build_view(&self) -> (Input, Expect) {
        let list_texts = |reply: &str| [&self.history[..], &[reply.into(), "👍".into()]].concat();
        let kept_text = if self.kept_text.trim().is_empty() { "…" } else { &self.kept_text };
        let request = ViewRequest::from_messages(build_dialogue(&list_texts(&self.text)));
        (Input::View(request), Expect { texts: Some(list_texts(kept_text)), ..Expect::default() })
    }
}

/// Generates a sentence, a few characters, or a passage near the length limit of a unit.
fn generate_unit(generator: &mut TextGenerator<'_>) -> String {
    let length = match generator.draw_integer(12) {
        0..=5 => 12 + generator.draw_integer(40),
        6..=10 => 1 + generator.draw_integer(6),
        _ => 997 + generator.draw_integer(4),
    };
    generator.generate_words(length) + generator.choose_item(&[".\n", "! ", "。", "\r\n", "，"])
}

/// Generates up to two repetitions with about as many copies as confirm a loop, or more.
fn generate_loop(generator: &mut TextGenerator<'_>, is_view: bool) -> Reply {
    let mut text = String::new();
    for _ in 0..1 + usize::from(generator.draw_chance(5)) {
        if generator.draw_chance(2) {
            text += &(generator.generate_prose() + "\n");
        }
        let unit: Vec<_> = generate_unit(generator).chars().collect();
        let copy_count =
            200_usize.div_ceil(unit.len()).max(5) - 1 + generator.choose_item(&[3, 0, 1, 2]);
        let partial_length = generator.draw_integer(unit.len());
        text.extend(unit.iter().cycle().take(copy_count * unit.len() + partial_length));
        if generator.draw_chance(2) {
            text += &generator.generate_prose();
        }
    }
    let kept_text = match (is_view, generator.profile.get_repetition().loops) {
        (true, _) => reduce_loops(&text),
        (false, true) => drop_confirmed_copies(&text),
        (false, false) => text.clone(),
    };
    let is_reported = Some(may_loop(&Vec::from_iter(text.chars())));
    Reply { history: vec!["👋".to_owned()], text, kept_text, is_reported }
}

fn generate_exempt_loop(generator: &mut TextGenerator<'_>) -> Reply {
    let words = generator.generate_words(24);
    let (opener, unit, closer) = match generator.draw_integer(4) {
        0 => ("```\n", format!("{words}\n"), "```"),
        1 => ("", format!("| {words} |\n"), ""),
        2 => ("a | b\n--- | ---\n", format!("{words} | a\n"), ""),
        _ => ("", generator.choose_item(&["0, ", "-=", "─", "1.5;\n", "*#"]).repeat(12), ""),
    };
    let copies = unit.repeat(20 + generator.draw_integer(4));
    Reply::from_kept_text("👋".to_owned(), format!("{opener}{copies}{closer}"))
}

fn generate_requested_loop(generator: &mut TextGenerator<'_>) -> Reply {
    let sentence = generator.generate_prose();
    let text = format!("{sentence}{}", generator.choose_item(&["\n", " "])).repeat(20);
    Reply::from_kept_text(format!("20 × “{sentence}”"), text)
}

/// Generates lines of new sentences and of sentences from an earlier reply.
fn generate_replay(generator: &mut TextGenerator<'_>) -> Reply {
    let generate_sentence = |generator: &mut TextGenerator<'_>| {
        let length = 16 + generator.draw_integer(20);
        generator.generate_sentence(length)
    };
    let (separator, drops_replays) =
        (generator.get_separator(), generator.profile.get_repetition().replays);
    let mut earlier_sentences: Vec<_> = (0..4).map(|_| generate_sentence(generator)).collect();
    let history = vec!["👋".to_owned(), earlier_sentences.join(separator), "🤔".to_owned()];
    let (mut text, mut kept_text) = (String::new(), String::new());
    for _ in 0..1 + generator.draw_integer(2) {
        let mut kept_line = String::new();
        for remaining_count in (0..1 + generator.draw_integer(2)).rev() {
            let index = generator.draw_integer(earlier_sentences.len());
            let is_replayed = !generator.draw_chance(2);
            let mut sentence = if is_replayed {
                earlier_sentences.remove(index)
            } else {
                generate_sentence(generator)
            };
            sentence += if remaining_count > 0 { separator } else { "" };
            text += &sentence;
            kept_line += if is_replayed && drops_replays { "" } else { &sentence };
        }
        text.push('\n');
        if !kept_line.is_empty() {
            kept_text += &(kept_line + "\n");
        }
    }
    let is_reported = (kept_text != text).then_some(true);
    Reply { history, text, kept_text, is_reported }
}
