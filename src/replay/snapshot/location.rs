//! Maps a recording to its snapshot file, independent of the working directory and of whether the
//! recording was named itself or through a directory.

use std::io;
use std::path::{Component, Path, PathBuf};

use crate::files::resolve_path;
use crate::wire::log_files::SNAPSHOT_EXTENSION;

/// Why a recording has no path that a snapshot can store.
#[derive(Debug, thiserror::Error)]
pub enum LocationError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("--snapshots needs a regular file; save the recording first")]
    NotRegularFile,
    #[error("--snapshots needs a path in UTF-8; rename the recording")]
    InvalidEncoding,
    #[error("--snapshots needs a directory on the same drive as the recording")]
    NoCommonAncestor,
}

/// Returns the path from the resolved directory `root` to the file `recording`, separated by `/`.
///
/// Symbolic links below the common ancestor are not resolved, since their targets may differ
/// between checkouts.
pub fn compute_relative_path(root: &Path, recording: &Path) -> Result<String, LocationError> {
    if !recording.is_file() {
        return Err(LocationError::NotRegularFile);
    }
    let mut absolute_path = PathBuf::new();
    for component in std::path::absolute(recording)?.components() {
        absolute_path.push(component);
        if component == Component::ParentDir {
            absolute_path = resolve_path(&absolute_path)?;
        }
    }
    for ancestor in absolute_path.ancestors().skip(1) {
        if let Ok(root_suffix) = root.strip_prefix(resolve_path(ancestor)?) {
            let parents = root_suffix.iter().map(|_| Some(".."));
            let names = absolute_path.iter().skip(ancestor.iter().count());
            let segments: Option<Vec<_>> = parents.chain(names.map(|name| name.to_str())).collect();
            return Ok(segments.ok_or(LocationError::InvalidEncoding)?.join("/"));
        }
    }
    Err(LocationError::NoCommonAncestor)
}

/// Returns the path of a snapshot within its directory, for the `relative_path` of its recording.
pub fn build_snapshot_name(relative_path: &str) -> PathBuf {
    let file_name = format!("{relative_path}.{SNAPSHOT_EXTENSION}");
    let components = Path::new(&file_name).components();
    components.filter(|component| matches!(component, Component::Normal(_))).collect()
}
