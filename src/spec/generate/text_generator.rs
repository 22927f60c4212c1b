//! Converts input bytes into choices, words and sentences.

use arbitrary::Unstructured;

use crate::guard::{CharClass, Profile};

/// The number of digits in the serial number that starts each generated text.
const SERIAL_DIGIT_COUNT: u32 = 4;
/// The difference between the numbers within one text. It exceeds the serial numbers of most cases.
const FILLER_NUMBER_STEP: usize = 1_009;
/// A sentence needs its serial number and a terminator.
const MIN_SENTENCE_LENGTH: usize = SERIAL_DIGIT_COUNT as usize + 1;
/// Text is not generated for a profile threshold above this, to keep cases small.
const MAX_TESTED_THRESHOLD: usize = 2_000;
/// An upper bound on the characters that a label format adds to a name.
const MAX_LABEL_DECORATION_LENGTH: usize = 12;

/// The language of generated text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Language {
    English,
    Chinese,
}

/// The characters that text in one language is generated from.
struct Alphabet {
    filler: &'static str,
    /// Ten letters that stand for the digits of a serial number.
    serial_digits: &'static str,
    terminators: &'static [char],
    separator: &'static str,
}

const ENGLISH_ALPHABET: Alphabet = Alphabet {
    filler: "the kite drifts over warm dunes while a gull waits by the pier and ",
    serial_digits: "bdfgjklmnp",
    terminators: &['.', '!', '?'],
    separator: " ",
};

const CHINESE_ALPHABET: Alphabet = Alphabet {
    filler: "风筝飘过暖暖的沙丘，海鸥还在码头边等着，",
    serial_digits: "甲乙丙丁戊己庚辛壬癸",
    terminators: &['。', '！', '？', '…', '～'],
    separator: "",
};

/// Draws choices from input bytes. Once the bytes are exhausted, every draw returns the first
/// option, which callers make the simplest one. All lengths are in characters.
pub struct TextGenerator<'p> {
    bytes: Unstructured<'p>,
    pub profile: &'p Profile,
    pub language: Language,
    /// The serial number of the most recently generated text.
    serial_number: usize,
}

impl<'p> TextGenerator<'p> {
    pub fn new(profile: &'p Profile, bytes: &'p [u8]) -> Self {
        let bytes = Unstructured::new(bytes);
        let mut generator = Self { bytes, profile, language: Language::English, serial_number: 0 };
        generator.language = generator.choose_item(&[Language::English, Language::Chinese]);
        generator
    }

    /// Returns the bytes that no draw has consumed.
    pub fn into_remaining_bytes(self) -> &'p [u8] {
        self.bytes.take_rest()
    }

    /// Draws an integer in `0..end`, or 0 if `end` is 0.
    pub fn draw_integer(&mut self, end: usize) -> usize {
        self.bytes.int_in_range(0..=end.saturating_sub(1) as u32).unwrap_or(0) as usize
    }

    /// Returns `true` with probability `1 / denominator`.
    pub fn draw_chance(&mut self, denominator: usize) -> bool {
        self.draw_integer(denominator) + 1 == denominator
    }

    /// Chooses one of `items`, which must not be empty.
    pub fn choose_item<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.draw_integer(items.len())].clone()
    }

    /// Chooses one of `items`, or returns `None` if it is empty.
    pub fn try_choose_item<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.draw_integer(items.len())).cloned()
    }

    pub fn choose_marker(&mut self) -> Option<String> {
        self.try_choose_item(self.profile.get_markers())
    }

    /// Generates exactly `length` characters with no sentence terminator. The text starts with a
    /// unique serial number, so that a substring assertion cannot match another generated text.
    pub fn generate_words(&mut self, length: usize) -> String {
        self.serial_number += 1;
        let alphabet = self.get_alphabet();
        // Each copy of the filler follows another number, so that the copies form no loop.
        let numbers = (self.serial_number..).step_by(FILLER_NUMBER_STEP);
        let copies = numbers.flat_map(|number| {
            let serial = (0..SERIAL_DIGIT_COUNT).filter_map(move |exponent| {
                alphabet.serial_digits.chars().nth(number / 10usize.pow(exponent) % 10)
            });
            serial.chain(alphabet.separator.chars()).chain(alphabet.filler.chars())
        });
        let mut text: String = copies.take(length).collect();
        // Trailing whitespace could be trimmed, which would change the length.
        if text.ends_with(' ') {
            text.pop();
            text.push('a');
        }
        text
    }

    /// Generates a sentence that is not meant to be a comment.
    pub fn generate_prose(&mut self) -> String {
        let length = 12 + self.draw_integer(30);
        self.generate_sentence(length)
    }

    /// Draws a comment length that reaches `thresholds.complete` and, with its label, fits in
    /// `thresholds.hold`. Returns `None` if the profile allows no such length.
    pub fn draw_complete_length(&mut self) -> Option<usize> {
        let thresholds = self.profile.get_thresholds();
        let min_length = thresholds.complete.max(MIN_SENTENCE_LENGTH);
        if min_length > MAX_TESTED_THRESHOLD {
            return None;
        }
        let slack = thresholds.hold.checked_sub(min_length + self.compute_max_label_length())?;
        Some(min_length + self.draw_integer(slack.min(20)))
    }

    /// Generates the body of a complete comment.
    pub fn generate_complete_body(&mut self) -> Option<String> {
        self.draw_complete_length().map(|length| self.generate_sentence(length))
    }

    /// Generates a comment body that is 1 to 9 characters shorter than `thresholds.complete`.
    pub fn generate_incomplete_body(&mut self) -> Option<String> {
        self.draw_complete_length()?;
        let max_length = self.profile.get_thresholds().complete - 1;
        let max_reduction = max_length.checked_sub(MIN_SENTENCE_LENGTH)?.min(8);
        let length = max_length - self.draw_integer(max_reduction + 1);
        Some(self.generate_sentence(length))
    }

    /// Returns `thresholds.hold` if it is small enough to test and a complete comment fits in it.
    /// Consumes one draw.
    pub fn get_testable_hold_limit(&mut self) -> Option<usize> {
        self.draw_complete_length()?;
        let hold_limit = self.profile.get_thresholds().hold;
        (hold_limit <= MAX_TESTED_THRESHOLD).then_some(hold_limit)
    }

    /// Returns the separator between two sentences on one line.
    pub fn get_separator(&self) -> &'static str {
        self.get_alphabet().separator
    }

    fn get_alphabet(&self) -> &'static Alphabet {
        match self.language {
            Language::English => &ENGLISH_ALPHABET,
            Language::Chinese => &CHINESE_ALPHABET,
        }
    }

    /// Generates exactly `length` characters, including the terminator.
    pub fn generate_sentence(&mut self, length: usize) -> String {
        let mut sentence = self.generate_words(length - 1);
        sentence.push(self.choose_item(self.get_alphabet().terminators));
        sentence
    }

    fn compute_max_label_length(&self) -> usize {
        let name_lengths = self.profile.iter_names().map(|name| name.chars().count());
        let prefixes = self.profile.get_description_prefixes();
        let prefix_lengths = prefixes.iter().map(|prefix| prefix.chars().count());
        name_lengths.max().unwrap_or(0)
            + prefix_lengths.max().unwrap_or(0)
            + MAX_LABEL_DECORATION_LENGTH
    }
}

/// Whether `marker` ends in a script without word spacing, where a following space makes it a label.
pub fn is_unspaced_marker(marker: &str) -> bool {
    !marker.ends_with(|character| CharClass::from_char(character).is_spaced_word())
}
