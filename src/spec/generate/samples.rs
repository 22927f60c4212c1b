//! Characters and strings that the standard libraries of Rust, Python and JavaScript treat
//! differently, or that an implementation may use as a sentinel.

use std::sync::LazyLock;

pub static SAMPLE_CLASSES: LazyLock<Vec<SampleClass>> = LazyLock::new(list_sample_classes);

/// The characters that end a line, and CRLF.
pub const LINE_BREAKS: [&str; 8] =
    ["\n", "\r\n", "\r", "\u{b}", "\u{c}", "\u{85}", "\u{2028}", "\u{2029}"];

/// A named class of samples.
pub struct SampleClass {
    pub name: &'static str,
    /// Each has at most 12 characters, no line break, no sentence end and no unclosed pair.
    pub samples: Vec<String>,
}

/// Lists the horizontal characters with the Unicode property `White_Space`.
pub fn list_spaces() -> Vec<String> {
    let spaces = ('\0'..='\u{3000}').filter(|character| character.is_whitespace());
    spaces.map(String::from).filter(|space| !LINE_BREAKS.contains(&space.as_str())).collect()
}

fn list_sample_classes() -> Vec<SampleClass> {
    let controls = ('\0'..='\u{9f}').filter(|c| c.is_control() && !c.is_whitespace());
    let invisibles = ('\u{200b}'..='\u{200f}')
        .chain('\u{202a}'..='\u{202e}')
        .chain('\u{2060}'..='\u{2069}')
        .chain("\u{ad}\u{34f}\u{61c}\u{180e}\u{3164}\u{fe00}\u{fe0f}\u{feff}\u{e0041}".chars());
    let split_samples = |text: &str| text.split('|').map(String::from).collect();
    let classes: [(_, Vec<String>); 10] = [
        ("control", controls.map(String::from).collect()),
        ("invisible", invisibles.map(String::from).collect()),
        ("space", [list_spaces(), split_samples("  |     | \t ")].concat()),
        (
            "sentinel",
            split_samples(
                "\u{d7ff}|\u{e000}|\u{e001}|\u{f8ff}|\u{fdd0}|\u{fffc}|\u{fffd}|\u{fffe}|\u{ffff}|\u{f0000}|\u{10ffff}|\u{0}0\u{0}|§|¶|␞",
            ),
        ),
        ("astral", split_samples("\u{10000}|𠮷𠀋|𝒜𝟘|😀😀😀|👩‍👩‍👧‍👦|🇳🇴|👍🏽|𐐀𐐨")),
        ("case-mapping", split_samples("İİİİ|ıI|ßßßß|ẞ|ﬃﬁ|ŉǰ|ΟΔΟΣ|ǅ|ſ|\u{212a}|Ⱥ|MiXeD")),
        (
            "normalisation",
            split_samples(
                "e\u{301}e\u{301}|éñ|\u{212b}\u{2126}|a\u{323}\u{307}|a\u{307}\u{323}|\u{1112}\u{1161}\u{11ab}|한|\u{f900}|Ａ１，|ｶﾞ|½²™|\u{fdfa}|٣४|it’s|a–b—c",
            ),
        ),
        (
            "replacement",
            split_samples(
                r"$&|$$|$1|$0|$` $`|$' $'|${name}|$<name>|\1|\0|\g<0>|\\|\q|%s|%d%%|%(name)s|{}|{0}|{{name}}|{text}|^a+$|[a-z]",
            ),
        ),
        (
            "escape",
            split_samples(
                r"\n|\r\n|\t|\u0041|\x41|\ud83d|&amp;|&lt;|&#65;|a&b|a < b|a > b|<b>|%20|%|a+b",
            ),
        ),
        (
            "literal",
            split_samples(
                "0|-1|007|1e3|false|null|None|undefined|NaN|[]|__proto__|constructor|toString|length|[DONE]|tool|retry",
            ),
        ),
    ];
    classes.into_iter().map(|(name, samples)| SampleClass { name, samples }).collect()
}
