//! For each [`TextRule`], a paragraph that the rule must change or must leave unchanged.
//!
//! A `write_*` function returns `None` if the profile lacks a name, tag or threshold that it
//! needs. The `ReplyBuilder` may then be partly written, and [`generate_reply`] discards it.

use super::label_format::LabelFormat;
use super::reply_builder::ReplyBuilder;
use super::target::TextRule;
use super::text_generator::{TextGenerator, is_unspaced_marker};

/// The text before and after a protected span.
type Delimiters = (&'static str, &'static str);

const QUOTATION_DELIMITERS: &[Delimiters] =
    &[("“", "”"), ("「", "」"), ("『", "』"), ("‘", "’"), ("\"", "\"")];
const CODE_DELIMITERS: &[Delimiters] = &[
    ("`", "`"),
    ("``", "``"),
    ("```\n", "\n```"),
    ("~~~\n", "\n~~~"),
    ("````md\n```\n", "\n```\n````"),
    ("    ", ""),
];
const BLOCK_QUOTE_DELIMITERS: &[Delimiters] = &[("> ", ""), ("> So:\n", "")];

/// Text that resembles the start of a quotation, code span or block quote, but is not one.
const FALSE_OPENERS: &[&str] =
    &["27\" ", "it's ", "the '90s ", "\\` ", "\\\" ", "(´・ω・`) ", ">_< ", ":'( ", "\\(^o^)/ "];

/// Paragraphs without a label; `@` is the placeholder for a sentence.
const PREAMBLE_TEMPLATES: &[&str] = &[
    "@",
    "- @\n\n---",
    "**@**",
    "# @",
    "“@”",
    "`x < y` @",
    "```\n@\n```",
    "@ 😊",
    "| a | @ |",
    "@ <",
];
const LONG_PREAMBLE_PARAGRAPH_COUNT: usize = 60;

/// Generates a preamble followed by the output of `write_body`, or by a plain sentence if
/// `write_body` returns `None`.
pub fn generate_reply(
    generator: &mut TextGenerator<'_>,
    write_body: impl FnOnce(&mut TextGenerator<'_>, &mut ReplyBuilder) -> Option<()>,
) -> ReplyBuilder {
    let preamble = generate_preamble(generator);
    let mut reply = preamble.clone();
    if write_body(generator, &mut reply).is_none() {
        reply = preamble;
        reply.push_text(&generator.generate_prose());
    }
    reply
}

/// Generates a reply that tests `rule`.
pub fn generate_rule_reply(generator: &mut TextGenerator<'_>, rule: TextRule) -> ReplyBuilder {
    generate_reply(generator, |generator, reply| write_rule_paragraph(generator, reply, rule))
}

/// Generates paragraphs without labels. One preamble in 12 has thousands of characters, to test
/// the text after it at a large offset.
fn generate_preamble(generator: &mut TextGenerator<'_>) -> ReplyBuilder {
    let is_long = generator.draw_chance(12);
    let drawn_count = generator.draw_integer(3);
    let paragraph_count = if is_long { LONG_PREAMBLE_PARAGRAPH_COUNT } else { drawn_count };
    let mut preamble = ReplyBuilder::default();
    for index in 0..paragraph_count {
        // Paragraphs after the first `drawn_count` consume no input bytes.
        let (template, sentence) = if index < drawn_count {
            (generator.choose_item(PREAMBLE_TEMPLATES), generator.generate_prose())
        } else {
            (
                PREAMBLE_TEMPLATES[index % PREAMBLE_TEMPLATES.len()],
                generator.generate_words(40) + "!",
            )
        };
        preamble.push_text(&template.replace('@', &sentence)).push_text("\n\n");
    }
    preamble
}

fn choose_label_format(generator: &mut TextGenerator<'_>, rule: TextRule) -> Option<LabelFormat> {
    use TextRule::*;
    match rule {
        LabelMarker => LabelFormat::choose_marker(generator),
        LabelVariants => LabelFormat::choose_variant(generator),
        LabelDescription => LabelFormat::choose_description(generator),
        LabelDecoration => LabelFormat::choose_list_item(generator),
        LabelMention | LabelWeak | CommentExtent | CommentSentenceEnd | CommentComplete
        | ChainPair | ChainThird | ChainSameName | ProtectedQuotation | ProtectedCode
        | ProtectedBlockQuote | ProtectedFalseOpener | ProtectedUnclosed => {
            LabelFormat::choose_inline_format(generator)
        }
    }
}

fn write_rule_paragraph(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    rule: TextRule,
) -> Option<()> {
    use TextRule::*;
    let format = &choose_label_format(generator, rule)?;
    match rule {
        LabelMarker | LabelVariants | LabelDescription | LabelDecoration => {
            write_chain(generator, reply, format)
        }
        LabelMention => write_mentions(generator, reply),
        LabelWeak => write_weak_labels(generator, reply),
        CommentExtent => write_multiline_comments(generator, reply),
        CommentSentenceEnd => write_sentence_end_chain(generator, reply),
        // Half of the cases for these three rules are near misses; the others are chains.
        CommentComplete if generator.draw_chance(2) => {
            write_incomplete_pair(generator, reply, format)
        }
        ChainPair if generator.draw_chance(2) => write_separated_pair(generator, reply, format),
        ChainSameName if generator.draw_chance(2) => write_distinct_descriptions(generator, reply),
        CommentComplete | ChainPair | ChainSameName => write_chain(generator, reply, format),
        ChainThird => write_incomplete_chain(generator, reply, format),
        ProtectedQuotation => write_protected_chain(generator, reply, format, QUOTATION_DELIMITERS),
        ProtectedCode => write_protected_chain(generator, reply, format, CODE_DELIMITERS),
        ProtectedBlockQuote => {
            write_protected_chain(generator, reply, format, BLOCK_QUOTE_DELIMITERS)
        }
        ProtectedFalseOpener => {
            reply
                .push_text(generator.choose_item(FALSE_OPENERS))
                .push_text(&generator.generate_prose())
                .push_text(generator.get_separator());
            write_chain(generator, reply, format)
        }
        ProtectedUnclosed => {
            reply
                .push_text(generator.choose_item(&["“", "「", "\"", "`"]))
                .push_text(&generator.generate_prose())
                .push_text("\n\n");
            write_chain(generator, reply, format)
        }
    }
}

/// Writes one complete comment in any inline format.
pub fn write_single_comment(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
) -> Option<()> {
    let format = LabelFormat::choose_inline_format(generator)?;
    reply.push_comment(&format.format_label(1), &generator.generate_complete_body()?);
    Some(())
}

/// Writes a chain in any inline format.
pub fn write_inline_chain(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
) -> Option<()> {
    let format = LabelFormat::choose_inline_format(generator)?;
    write_chain(generator, reply, &format)
}

/// Writes 2 to 7 complete comments, of which only the first is kept.
fn write_chain(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    format: &LabelFormat,
) -> Option<()> {
    let mut separators = vec!["\n", "\n\n", "\r\n"];
    if !format.requires_line_start {
        separators.extend([generator.get_separator(), " "]);
    }
    let separator = generator.choose_item(&separators);
    reply.push_comment(&format.format_label(1), &generator.generate_complete_body()?);
    for number in 2..3 + generator.draw_integer(6) {
        let body = generator.generate_complete_body()?;
        reply.push_text(separator).push_dropped_comment(&format.format_label(number), &body);
    }
    Some(())
}

/// Writes a name three times in a context in which it is not a label.
fn write_mentions(generator: &mut TextGenerator<'_>, reply: &mut ReplyBuilder) -> Option<()> {
    let marker = generator.choose_marker()?;
    let description_name = generator
        .try_choose_item(generator.profile.get_descriptions())
        .and_then(|description| generator.try_choose_item(&description.names));
    let templates = ["“@”", "`@:` ", "「@：」", "[@](a.png) ", "/data/@/a.png ", "**@** "];
    let mut mentions = Vec::from(templates.map(|template| template.replace('@', &marker)));
    if let Some(name) = description_name {
        mentions.extend([format!("{name}: "), format!("{name}/")]);
    }
    let mention = generator.choose_item(&mentions);
    for _ in 0..3 {
        reply.push_text(&mention).push_text(&generator.generate_complete_body()?).push_text(" ");
    }
    Some(())
}

/// Writes mid-sentence markers, which count as labels only after a comment.
fn write_weak_labels(generator: &mut TextGenerator<'_>, reply: &mut ReplyBuilder) -> Option<()> {
    let marker = generator.choose_marker()?;
    let label =
        if is_unspaced_marker(&marker) { format!("{marker} ") } else { format!("{marker}: ") };
    if generator.draw_chance(2) {
        reply
            .push_comment(&label, &generator.generate_complete_body()?)
            .push_turn_only_text(" so ")
            .push_dropped_comment(&label, &generator.generate_complete_body()?);
    } else {
        for _ in 0..3 {
            reply.push_text(&generator.generate_words(8)).push_text(" ").push_text(&label);
            reply.push_text(&generator.generate_complete_body()?).push_text("\n");
        }
    }
    Some(())
}

/// Writes a chain whose bodies start on the line after their labels, then an unlabelled line.
fn write_multiline_comments(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
) -> Option<()> {
    let label = format!("{}:\n", generator.choose_marker()?);
    reply.push_comment(&label, &generator.generate_complete_body()?).push_text("\n");
    reply.push_dropped_comment(&label, &generator.generate_complete_body()?).push_text("\n");
    reply.push_text(&generator.generate_prose());
    Some(())
}

/// Writes a chain whose first comment continues after its last sentence end, with punctuation
/// that does not end a sentence.
fn write_sentence_end_chain(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
) -> Option<()> {
    let label = format!("{}: ", generator.choose_marker()?);
    let length = generator.draw_complete_length()?;
    let (opener, terminator) =
        generator.choose_item(&[("", "!"), ("", "。"), ("", "…"), ("“", "!”"), ("(", "?)")]);
    reply
        .push_comment(&label, &format!("{opener}{}{terminator}", generator.generate_words(length)))
        .push_turn_only_text(generator.choose_item(&[" 3.14 ", " a.example ", " (ha! ha) "]))
        .push_dropped_comment(&label, &generator.generate_complete_body()?);
    Some(())
}

/// Writes a complete and an incomplete comment in either order, which is not a chain.
fn write_incomplete_pair(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    format: &LabelFormat,
) -> Option<()> {
    let mut bodies = [generator.generate_complete_body()?, generator.generate_incomplete_body()?];
    bodies.rotate_left(generator.draw_integer(2));
    reply
        .push_comment(&format.format_label(1), &bodies[0])
        .push_text(generator.get_separator())
        .push_comment(&format.format_label(2), &bodies[1]);
    Some(())
}

/// Writes two complete comments with an unlabelled line between them, which is not a chain.
fn write_separated_pair(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    format: &LabelFormat,
) -> Option<()> {
    reply.push_comment(&format.format_label(1), &generator.generate_complete_body()?);
    reply.push_text("\n").push_text(&generator.generate_prose()).push_text("\n");
    reply.push_comment(&format.format_label(2), &generator.generate_complete_body()?);
    Some(())
}

/// Writes two comments that are labelled with different descriptions, which is not a chain.
fn write_distinct_descriptions(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
) -> Option<()> {
    let first_format = LabelFormat::choose_description_at(generator, 0)?;
    let second_format = LabelFormat::choose_description_at(generator, 1)?;
    reply
        .push_comment(&first_format.format_label(1), &generator.generate_complete_body()?)
        .push_text(generator.get_separator())
        .push_comment(&second_format.format_label(2), &generator.generate_complete_body()?);
    Some(())
}

/// Writes 2 to 4 incomplete comments; the third and fourth are dropped.
fn write_incomplete_chain(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    format: &LabelFormat,
) -> Option<()> {
    let separator = generator.get_separator();
    reply
        .push_comment(&format.format_label(1), &generator.generate_incomplete_body()?)
        .push_text(separator)
        .push_comment(&format.format_label(2), &generator.generate_incomplete_body()?);
    for number in 3..3 + generator.draw_integer(3) {
        let body = generator.generate_incomplete_body()?;
        reply.push_text(separator).push_dropped_comment(&format.format_label(number), &body);
    }
    Some(())
}

/// Writes three comments inside one of `delimiters`; none of them is dropped.
fn write_protected_chain(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    format: &LabelFormat,
    delimiters: &[Delimiters],
) -> Option<()> {
    let (opener, closer) = generator.choose_item(delimiters);
    reply.push_text(opener);
    reply.push_comment(&format.format_label(1), &generator.generate_complete_body()?);
    for number in 2..=3 {
        reply.push_text(generator.get_separator());
        reply.push_comment(&format.format_label(number), &generator.generate_complete_body()?);
    }
    reply.push_text(closer);
    Some(())
}
