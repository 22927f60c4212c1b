//! Detects sentences that a reply repeats from an earlier reply.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;
use foldhash::fast::RandomState;

/// Shorter sentences, such as `1.`, `OK.` and `好的。`, repeat by chance.
const MIN_SENTENCE_BYTES: usize = 10;
/// An estimate for the initial capacity.
const BYTES_PER_SENTENCE: usize = 48;
const MAX_INITIAL_CAPACITY: usize = 1 << 16;

/// The sentences that a reply shares with one earlier reply.
pub struct Replay {
    pub sentence_count: usize,
    /// From the first to the last of them, in bytes.
    pub span: Range<usize>,
}

/// The indexes of the messages that contain a sentence.
struct Occurrences {
    first: u32,
    latest: u32,
}

pub struct ReplayDetector {
    hasher: RandomState,
    by_sentence_hash: HashMap<u64, Occurrences>,
    /// For each repeated sentence of the current reply, an earlier message's index and the span.
    repeats: Vec<(u32, Range<usize>)>,
}

impl ReplayDetector {
    /// A detector for replies with a total of about `byte_count` bytes.
    pub fn new(byte_count: usize) -> Self {
        let capacity = (byte_count / BYTES_PER_SENTENCE).min(MAX_INITIAL_CAPACITY);
        Self {
            hasher: RandomState::default(),
            by_sentence_hash: HashMap::with_capacity_and_hasher(capacity, RandomState::default()),
            repeats: Vec::new(),
        }
    }

    #[inline]
    pub fn add_sentence(&mut self, message_index: usize, sentence: &str, span: &Range<usize>) {
        if sentence.len() < MIN_SENTENCE_BYTES {
            return;
        }
        let index = message_index as u32;
        let entry = self.by_sentence_hash.entry(self.hasher.hash_one(sentence));
        let Occurrences { first, latest } =
            entry.or_insert(Occurrences { first: index, latest: index });
        if *latest != index {
            self.repeats.extend((*first != *latest).then(|| (*first, span.clone())));
            self.repeats.push((std::mem::replace(latest, index), span.clone()));
        }
    }

    /// Returns the replay from the earlier reply that the current one shares most sentences with.
    pub fn end_reply(&mut self) -> Option<Replay> {
        self.repeats.first()?;
        self.repeats.sort_by_key(|(index, _)| *index);
        let group = self.repeats.chunk_by(|a, b| a.0 == b.0).max_by_key(|group| group.len())?;
        let ((_, first), (_, last)) = (&group[0], &group[group.len() - 1]);
        let replay = Replay { sentence_count: group.len(), span: first.start..last.end };
        self.repeats.clear();
        Some(replay)
    }
}
