//! A table of objects whose indexes JavaScript assigns.

const EMPTY_SLOT: &str = "JavaScript passes only the index of a filled slot";

pub struct Slots<T>(Vec<Option<T>>);

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Slots<T> {
    /// Drops the previous object at `index`.
    pub fn insert(&mut self, index: usize, object: T) {
        if index >= self.0.len() {
            self.0.resize_with(index + 1, || None);
        }
        self.0[index] = Some(object);
    }

    pub fn get(&self, index: usize) -> &T {
        self.0[index].as_ref().expect(EMPTY_SLOT)
    }

    pub fn get_mut(&mut self, index: usize) -> &mut T {
        self.0[index].as_mut().expect(EMPTY_SLOT)
    }

    pub fn remove(&mut self, index: usize) -> T {
        self.0[index].take().expect(EMPTY_SLOT)
    }
}
