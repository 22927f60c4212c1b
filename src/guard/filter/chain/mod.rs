//! The chain filter. One [`ChainDetector`] decides which comments form a chain; [`ChainFilter`] applies
//! its decisions to a stream, and [`find_deletions`] to a whole text.

mod buffer;
mod deletions;
mod detector;
mod fence_tail;
mod residue;
mod scan;
mod stream;

pub use deletions::find_deletions;
pub use detector::ChainDetector;
pub use residue::{KeptChar, find_residual_labels};
pub use scan::{LabelScanner, Scan, ScannedLabel};
pub use stream::ChainFilter;
