//! Quote requests as the Cartesian product of their grammatical parts. A request is granted if and
//! only if each of its parts is a granting option.

use super::text_generator::{Language, TextGenerator};

/// The options for one part of a request. Option indexes count `granting` first, then `denying`.
struct Axis {
    name: &'static str,
    granting: &'static [&'static str],
    denying: &'static [&'static str],
}

impl Axis {
    const fn new(
        name: &'static str,
        granting: &'static [&'static str],
        denying: &'static [&'static str],
    ) -> Self {
        Self { name, granting, denying }
    }

    fn count_options(&self) -> usize {
        self.granting.len() + self.denying.len()
    }

    fn get_option(&self, index: usize) -> &'static str {
        self.granting.get(index).unwrap_or_else(|| &self.denying[index - self.granting.len()])
    }
}

const AXIS_COUNT: usize = 6;

/// The action, the four parts of the object in word order, and the mood. A mood is a template in
/// which `A` is the placeholder for the action and `O` for the object.
type Grammar = [Axis; AXIS_COUNT];

const CHINESE_GRAMMAR: Grammar = [
    Axis::new("action", &["复述", "引用", "翻译", "总结", "分析"], &["删除"]),
    Axis::new("outer source", &[""], &["截图里", "老板"]),
    Axis::new("time word", &["刚才", "刚刚", "最后", "上面"], &["昨天"]),
    Axis::new("determiner", &["那条", "的那段", "的", "这个"], &[]),
    Axis::new("object", &["回复", "回答", "消息"], &["比赛", "菜单"]),
    Axis::new(
        "mood",
        &["请AO", "能帮我A一下O吗", "把OA一下", "O，麻烦A一下"],
        &["不要AO", "别再AO了", "你怎么又AO"],
    ),
];

const ENGLISH_GRAMMAR: Grammar = [
    Axis::new("action", &["repeat", "quote", "translate", "summarise", "analyze"], &["delete"]),
    Axis::new("determiner", &["your ", "the ", "that "], &["my ", "her "]),
    Axis::new("time word", &["last ", "previous ", "latest "], &["first "]),
    Axis::new("object", &["reply", "answer", "message"], &["match", "menu"]),
    Axis::new("outer source", &[""], &[" in the screenshot", " from my boss"]),
    Axis::new(
        "mood",
        &["A O", "Please A O.", "could you A O pls"],
        &["Don't A O", "never A O again", "Why do you A O?"],
    ),
];

/// One option on each axis of a grammar.
#[derive(Clone, Copy)]
pub struct QuoteRequest {
    grammar: &'static Grammar,
    option_indexes: [usize; AXIS_COUNT],
}

impl QuoteRequest {
    pub fn choose_granted_request(generator: &mut TextGenerator<'_>) -> Self {
        let grammar = match generator.language {
            Language::Chinese => &CHINESE_GRAMMAR,
            Language::English => &ENGLISH_GRAMMAR,
        };
        let option_indexes =
            grammar.each_ref().map(|axis| generator.draw_integer(axis.granting.len()));
        Self { grammar, option_indexes }
    }

    /// Switches one axis to a denying option. Returns the new request and the name of that axis.
    pub fn derive_denied_request(
        mut self,
        generator: &mut TextGenerator<'_>,
    ) -> (Self, &'static str) {
        let deniable_axes: Vec<_> =
            (0..AXIS_COUNT).filter(|&index| !self.grammar[index].denying.is_empty()).collect();
        let axis_index = generator.choose_item(&deniable_axes);
        let axis = &self.grammar[axis_index];
        self.option_indexes[axis_index] =
            axis.granting.len() + generator.draw_integer(axis.denying.len());
        (self, axis.name)
    }

    pub fn to_text(self) -> String {
        let [action, object_parts @ .., mood]: [&str; AXIS_COUNT] =
            std::array::from_fn(|axis| self.grammar[axis].get_option(self.option_indexes[axis]));
        mood.replace('O', &object_parts.concat()).replace('A', action)
    }

    fn is_granted(self) -> bool {
        let mut options = self.grammar.iter().zip(self.option_indexes);
        options.all(|(axis, option_index)| option_index < axis.granting.len())
    }
}

fn iter_requests(grammar: &'static Grammar) -> impl Iterator<Item = QuoteRequest> {
    let option_counts = grammar.each_ref().map(Axis::count_options);
    (0..option_counts.iter().product()).map(move |mut request_index: usize| {
        // `request_index` is a mixed-radix number with one digit for each axis.
        let option_indexes = option_counts.map(|option_count| {
            let option_index = request_index % option_count;
            request_index /= option_count;
            option_index
        });
        QuoteRequest { grammar, option_indexes }
    })
}

/// Yields the text of every Chinese and English request in the grid, and whether it must be granted.
pub fn iter_quote_grid() -> impl Iterator<Item = (String, bool)> {
    let requests = [&CHINESE_GRAMMAR, &ENGLISH_GRAMMAR].into_iter().flat_map(iter_requests);
    requests.map(|request| (request.to_text(), request.is_granted()))
}
