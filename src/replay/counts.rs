//! The totals of a replay.

use std::fmt;

use strum::{EnumCount, IntoEnumIterator};

use super::result::Category;

/// The number of choices in each category.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct CategoryCounts([usize; Category::COUNT]);

impl CategoryCounts {
    /// Counts one choice in `category`.
    pub fn increment_count(&mut self, category: Category) {
        self.0[category as usize] += 1;
    }

    /// Returns the number of choices in `category`.
    pub fn get_count(&self, category: Category) -> usize {
        self.0[category as usize]
    }

    /// Returns the number of choices in all categories.
    pub fn get_total(&self) -> usize {
        self.0.iter().sum()
    }
}

impl fmt::Display for CategoryCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts: Vec<_> = Category::iter()
            .map(|category| format!("{} {category}", self.get_count(category)))
            .collect();
        write!(formatter, "{} checked: {}", self.get_total(), counts.join(", "))
    }
}
