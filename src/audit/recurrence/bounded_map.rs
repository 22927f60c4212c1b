//! A map of bounded size that discards the entries that were used least recently.

use foldhash::HashMap;

pub struct BoundedMap<V> {
    current: HashMap<u64, V>,
    older: HashMap<u64, V>,
    /// The maximum number of entries in each of the two generations.
    generation_size: usize,
}

impl<V> BoundedMap<V> {
    pub fn new(generation_size: usize) -> Self {
        Self { current: HashMap::default(), older: HashMap::default(), generation_size }
    }

    pub fn get_or_insert(&mut self, key: u64, default: V) -> &mut V {
        if self.current.len() >= self.generation_size {
            std::mem::swap(&mut self.current, &mut self.older);
            self.current.clear();
        }
        self.current.entry(key).or_insert_with(|| self.older.remove(&key).unwrap_or(default))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_used_entry_and_discards_unused_entry() {
        let mut map = BoundedMap::new(4);
        *map.get_or_insert(1000, 0) = 7;
        for key in 0..100 {
            *map.get_or_insert(key, 0) += 1;
            assert_eq!(*map.get_or_insert(1000, 0), 7);
        }
        assert!(map.current.len() + map.older.len() <= 8);
        assert_eq!(*map.get_or_insert(0, 0), 0);
    }
}
