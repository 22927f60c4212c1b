//! A vectorised search for the characters that can start a tag.

use memchr::memchr3_iter;
use memchr::memmem::Finder;

#[derive(Debug)]
pub struct StartFinder {
    /// ASCII characters, in groups of the size that one search takes.
    ascii_groups: Vec<[u8; 3]>,
    others: Vec<Finder<'static>>,
}

impl StartFinder {
    pub fn new(mut chars: Vec<char>) -> Self {
        chars.sort_unstable();
        chars.dedup();
        let (ascii, others) = chars.split_at(chars.partition_point(char::is_ascii));
        let to_group =
            |group: &[char]| std::array::from_fn(|index| group[index % group.len()] as u8);
        Self {
            ascii_groups: ascii.chunks(3).map(to_group).collect(),
            others: others.iter().map(|c| Finder::new(&c.to_string()).into_owned()).collect(),
        }
    }

    /// Whether `predicate` holds for the byte offset of any of the characters in `text`.
    pub fn has_start(&self, text: &str, predicate: impl Fn(usize) -> bool) -> bool {
        let bytes = text.as_bytes();
        self.ascii_groups.iter().any(|&[a, b, c]| memchr3_iter(a, b, c, bytes).any(&predicate))
            || self.others.iter().any(|finder| finder.find_iter(bytes).any(&predicate))
    }
}
