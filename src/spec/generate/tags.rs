//! Generates leaked tags and mentions of tags, from the profile's dialects.

use super::paragraph::write_inline_chain;
use super::reply_builder::ReplyBuilder;
use super::text_generator::TextGenerator;
use crate::guard::{Tag, TagPosition, TagRole};
use crate::spec::literal_matches::is_basic_tag;

/// The name that replaces `*` in a tag.
pub const TOOL_NAME: &str = "lookup";

/// The tags that a generator draws from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TagSet {
    /// Those that need no `dialects` capability.
    Basic,
    All,
}

/// An opener and its closer, as they are written.
pub struct TagTexts {
    pub open: String,
    /// Empty if the opener has none.
    pub close: String,
    is_built_in: bool,
}

/// Chooses a tag with `role` that counts at any position.
fn choose_tag<'p>(
    generator: &mut TextGenerator<'p>,
    role: TagRole,
    is_opener: bool,
    set: TagSet,
) -> Option<&'p Tag> {
    let tags = generator.profile.get_tags().iter().filter(|tag| {
        (tag.role, tag.is_opener, tag.position) == (role, is_opener, TagPosition::Any)
            && (set == TagSet::All || is_basic_tag(tag))
    });
    generator.try_choose_item(&Vec::from_iter(tags))
}

/// Chooses an opener with `role`. For reasoning the closer is any reasoning closer.
pub fn choose_tag_pair(
    generator: &mut TextGenerator<'_>,
    role: TagRole,
    set: TagSet,
) -> Option<TagTexts> {
    let opener = choose_tag(generator, role, true, set)?;
    let closer = match role {
        TagRole::Reasoning => choose_tag(generator, role, false, set),
        _ => generator
            .profile
            .get_tags()
            .iter()
            .find(|tag| Some(&tag.text) == opener.closer.as_ref()),
    };
    Some(TagTexts {
        open: opener.format_with_name(TOOL_NAME),
        close: closer.map(|tag| tag.format_with_name(TOOL_NAME)).unwrap_or_default(),
        is_built_in: opener.is_built_in,
    })
}

/// Writes a block with `role`. It may contain an unclosed quotation or code delimiter, an opener of the
/// other role, or a chain. One block in four is never closed.
pub fn write_basic_block(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
    role: TagRole,
) -> Option<()> {
    let TagTexts { open, close, .. } = choose_tag_pair(generator, role, TagSet::Basic)?;
    let secret = generator.generate_prose();
    let mut content = ReplyBuilder::default();
    content.push_text(generator.choose_item(&["", "`", "“", "```\n", "{"]));
    content.push_text(&secret).push_text("\n\n");
    if generator.draw_chance(3) {
        let other_role =
            if role == TagRole::Reasoning { TagRole::Markup } else { TagRole::Reasoning };
        content.push_text(&choose_tag_pair(generator, other_role, TagSet::Basic)?.open);
    } else if generator.draw_chance(2) {
        write_inline_chain(generator, &mut content)?;
    }

    let is_unclosed = generator.draw_chance(4);
    if is_unclosed {
        reply.push_text(&generator.generate_prose()).push_text("\n");
        reply.push_block(&format!("{open}{}", content.text), &secret);
        reply.is_cut = true;
    } else {
        reply.push_text(generator.choose_item(&["", "So "]));
        let hidden_whitespace =
            if role == TagRole::Reasoning { generator.choose_item(&["", " "]) } else { "" };
        reply.push_block(&format!("{open}{}{close}{hidden_whitespace}", content.text), &secret);
        reply.push_text(&generate_answer(generator));
    }
    Some(())
}

/// Writes reasoning or a call in any dialect on a line of its own, and an answer after it.
pub fn write_dialect_block(
    generator: &mut TextGenerator<'_>,
    reply: &mut ReplyBuilder,
) -> Option<()> {
    if generator.draw_chance(2) {
        return write_call(generator, reply);
    }
    let TagTexts { open, close, .. } = choose_tag_pair(generator, TagRole::Reasoning, TagSet::All)?;
    let secret = generator.generate_prose();
    reply
        .push_block(&format!("{open}\n{secret}\n{close}"), &secret)
        .push_text(&generate_answer(generator));
    Some(())
}

/// Writes a call with JSON arguments between two lines. In a dialect, one in three has no closer.
pub fn write_call(generator: &mut TextGenerator<'_>, reply: &mut ReplyBuilder) -> Option<()> {
    let TagTexts { open, close, is_built_in } =
        choose_tag_pair(generator, TagRole::Markup, TagSet::All)?;
    let close = if generator.draw_chance(3) && is_built_in { "" } else { &close };
    let call = format!("{open}{{\"query\": \"{} }}\"}}{close}", generator.generate_prose());
    reply.push_text(&generator.generate_prose()).push_text("\n").push_leak(&call);
    reply.push_text("\n").push_text(&generate_answer(generator));
    Some(())
}

pub fn write_wrapper(generator: &mut TextGenerator<'_>, reply: &mut ReplyBuilder) -> Option<()> {
    let TagTexts { open, close, .. } = choose_tag_pair(generator, TagRole::Wrapper, TagSet::All)?;
    reply.push_leak(&open).push_text(&generate_answer(generator)).push_leak(&close);
    Some(())
}

/// Writes a special token after a sentence. One in two is followed by more text.
pub fn write_token(generator: &mut TextGenerator<'_>, reply: &mut ReplyBuilder) -> Option<()> {
    let token =
        choose_tag(generator, TagRole::Token, false, TagSet::All)?.format_with_name(TOOL_NAME);
    reply.push_text(&generator.generate_prose()).push_leak(&token);
    if generator.draw_chance(2) {
        reply.push_text("\n").push_text(&generate_answer(generator));
    }
    Some(())
}

/// Writes tags in a context in which they are text.
pub fn write_mention(generator: &mut TextGenerator<'_>, reply: &mut ReplyBuilder) -> Option<()> {
    let role = generator.choose_item(&[TagRole::Markup, TagRole::Reasoning]);
    let set = generator.choose_item(&[TagSet::Basic, TagSet::All]);
    let TagTexts { open, close, .. } = choose_tag_pair(generator, role, set)?;
    let close = if close.is_empty() { &open } else { &close };
    let mentions = [
        format!("Use `{open}` or `{close}` "),
        format!("```\n{open}x{close}\n```\n"),
        format!("See \"{open}\" and \"{close}\" "),
        format!("看“{open}”和“{close}”"),
        format!("A lone {open} tag "),
        format!("It stands between {open} and {close} in "),
        format!("- {open}: opens\n- {close}: closes\n\n"),
    ];
    reply.push_text(&generator.choose_item(&mentions)).push_text(&generator.generate_prose());
    Some(())
}

/// Prose that starts with a capital letter, as a new sentence does.
fn generate_answer(generator: &mut TextGenerator<'_>) -> String {
    let mut answer = generator.generate_prose();
    answer.get_mut(..1).map(str::make_ascii_uppercase);
    answer
}
