//! The formats in which generated labels are written.

use super::text_generator::{TextGenerator, is_unspaced_marker};

/// A name and a template for labels with that name.
#[derive(Debug, Clone)]
pub struct LabelFormat {
    /// `@` is the placeholder for the name, and `#` for the label's number.
    template: &'static str,
    name: String,
    /// The label is valid only at the start of a line.
    pub requires_line_start: bool,
}

type FormatChooser = fn(&mut TextGenerator<'_>) -> Option<LabelFormat>;

impl LabelFormat {
    pub fn format_label(&self, number: usize) -> String {
        self.template.replace('#', &number.to_string()).replace('@', &self.name)
    }

    /// Chooses a marker in one of its basic formats.
    pub fn choose_marker(generator: &mut TextGenerator<'_>) -> Option<Self> {
        let name = generator.choose_marker()?;
        let mut templates = vec!["@: ", "@：", "@/", "/@ ", "／@／"];
        if is_unspaced_marker(&name) {
            templates.push("@ ");
        }
        Some(Self::choose_template(generator, &templates, name))
    }

    /// Chooses a marker with brackets, emphasis, a number, upper case or a zero-width space.
    pub fn choose_variant(generator: &mut TextGenerator<'_>) -> Option<Self> {
        let mut name = generator.choose_marker()?;
        match generator.draw_integer(4) {
            1 => name.make_ascii_uppercase(),
            2 => {
                if let Some((offset, _)) = name.char_indices().nth(1) {
                    name.insert(offset, '\u{200b}');
                }
            }
            _ => {}
        }
        let templates = [
            "@: ", "【@】", "[@] ", "(@) ", "（@）", "{@} ", "**@**：", "**@:** ", "@#：", "@ #: ",
            "@ : ",
        ];
        Some(Self::choose_template(generator, &templates, name))
    }

    /// Chooses a marker after a list bullet or a list number.
    pub fn choose_list_item(generator: &mut TextGenerator<'_>) -> Option<Self> {
        let name = generator.choose_marker()?;
        let templates = ["- @: ", "#. @：", "* **@**: ", "#) [@] ", "• @: "];
        Some(Self {
            requires_line_start: true,
            ..Self::choose_template(generator, &templates, name)
        })
    }

    /// Chooses a format for the profile's description at `index`.
    pub fn choose_description_at(generator: &mut TextGenerator<'_>, index: usize) -> Option<Self> {
        let description = generator.profile.get_descriptions().get(index)?;
        let prefix = if generator.draw_chance(3) {
            generator.try_choose_item(generator.profile.get_description_prefixes())
        } else {
            None
        };
        let name = generator.try_choose_item(&description.names)?;
        // The rules do not decide a label whose prefix and name are in different languages.
        let prefix = prefix
            .filter(|prefix| is_unspaced_marker(prefix.trim_end()) == is_unspaced_marker(&name));
        let name = prefix.unwrap_or_default() + &name;
        let mut templates = vec!["/@/", "／@／ "];
        if description.brackets {
            templates.extend(["[@] ", "【@】"]);
        }
        Some(Self::choose_template(generator, &templates, name))
    }

    /// Chooses a format for any of the profile's descriptions.
    pub fn choose_description(generator: &mut TextGenerator<'_>) -> Option<Self> {
        let index = generator.draw_integer(generator.profile.get_descriptions().len());
        Self::choose_description_at(generator, index)
    }

    /// Chooses any format that is valid in the middle of a line.
    pub fn choose_inline_format(generator: &mut TextGenerator<'_>) -> Option<Self> {
        let choosers: [FormatChooser; 3] =
            [Self::choose_marker, Self::choose_variant, Self::choose_description];
        let choose_format = generator.choose_item(&choosers);
        choose_format(generator)
            .or_else(|| Self::choose_marker(generator))
            .or_else(|| Self::choose_description(generator))
    }

    fn choose_template(
        generator: &mut TextGenerator<'_>,
        templates: &[&'static str],
        name: String,
    ) -> Self {
        Self { template: generator.choose_item(templates), name, requires_line_start: false }
    }
}
