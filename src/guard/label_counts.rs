//! Counts the labels of a text without changing it.

use serde::Serialize;

use super::handle::Guard;

/// The labels and comments of one text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct LabelCounts {
    /// The number of labels, protected or not. A weak marker is included only if it counts toward a chain.
    pub labels: usize,
    /// The number of comments outside protected text.
    pub comments: usize,
    /// The number of comments inside protected text.
    pub protected: usize,
    /// Whether a chain is confirmed.
    pub chain: bool,
}

impl Guard {
    /// Counts the labels and comments of `text`.
    pub fn count_labels(&self, text: &str) -> LabelCounts {
        let scanner = self.get_label_scanner();
        let mut detector = scanner.create_detector();
        let Some(scan) = scanner.scan_text(text, &mut detector) else {
            return LabelCounts::default();
        };
        let comments = detector.get_comments();
        let (mut unprotected_count, mut protected_count) = (0, 0);
        for scanned in &scan.labels {
            match scanned.comment_index {
                Some(index) => unprotected_count += usize::from(comments[index].is_counted),
                None => protected_count += usize::from(!scanned.label.properties.is_weak),
            }
        }
        LabelCounts {
            labels: unprotected_count + protected_count,
            comments: comments.iter().filter(|comment| comment.is_counted).count(),
            protected: protected_count,
            chain: detector.is_confirmed(),
        }
    }
}
