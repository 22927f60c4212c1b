//! A directory of snapshots: compares, writes and deletes them, and finds the stale ones.

use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::format::{HeaderError, SnapshotBuilder, normalize_text, parse_header};
use super::location::{build_snapshot_name, compute_relative_path};
use crate::files::{self, FileError, MAX_INPUT_BYTES, ReadError};
use crate::wire::log_files::is_snapshot_file;

#[derive(Debug, thiserror::Error)]
enum StoreError {
    #[error(
        "this is the snapshot of both {0:?} and {1:?}; rename one, or use another snapshot directory"
    )]
    NameCollision(String, String),
    #[error("the snapshot has no valid `recording` line; restore or delete it")]
    MissingRecording,
}

/// The stored and the current state of a snapshot file.
pub struct Comparison {
    /// The path, with the user's argument as its prefix.
    pub path: PathBuf,
    /// The normalized content of the file, or `None` if it is missing.
    pub stored_text: Option<String>,
    /// The content that the file should have, or `None` if it is stale.
    current_text: Option<String>,
}

impl Comparison {
    /// Returns the content that the file should have, normalized like `stored_text`.
    pub fn normalize_current_text(&self) -> Option<String> {
        self.current_text.as_deref().map(normalize_text)
    }

    /// Writes the file, or deletes it if it is stale.
    pub fn update_file(&self) -> Result<(), FileError> {
        match (&self.current_text, &self.stored_text) {
            (Some(text), Some(_)) => files::write_file(&self.path, text.as_bytes()),
            (Some(text), None) => files::create_file(&self.path, text.as_bytes()),
            (None, _) => {
                std::fs::remove_file(&self.path).map_err(|error| FileError::new(&self.path, error))
            }
        }
    }
}

/// The snapshot directory, and the recordings that one run has visited.
pub struct SnapshotStore {
    /// The path as the user gave it.
    directory: PathBuf,
    resolved_directory: PathBuf,
    /// The relative path of each compared recording, by the path of its snapshot.
    compared_recordings: HashMap<PathBuf, String>,
    /// The relative paths of the files that were read and contain no response.
    files_without_response: HashSet<String>,
}

impl SnapshotStore {
    /// Opens `directory`, which need not exist.
    pub fn new(directory: &Path) -> Result<Self, FileError> {
        let resolved_directory =
            files::resolve_path(directory).map_err(|error| FileError::new(directory, error))?;
        Ok(Self {
            directory: directory.to_owned(),
            resolved_directory,
            compared_recordings: HashMap::new(),
            files_without_response: HashSet::new(),
        })
    }

    /// Records that the file at `path` has no response, so that a snapshot of it is stale.
    pub fn add_file_without_response(&mut self, path: &Path) {
        let relative_path = compute_relative_path(&self.resolved_directory, path);
        self.files_without_response.extend(relative_path.ok());
    }

    /// Pairs `snapshot` with the stored one of the file `recording`. Returns `None` if this run has
    /// already compared that recording, and an error if the snapshot's path is taken by another file.
    pub fn compare_snapshot(
        &mut self,
        recording: &Path,
        snapshot: &SnapshotBuilder,
    ) -> Result<Option<Comparison>, FileError> {
        let relative_path = compute_relative_path(&self.resolved_directory, recording)
            .map_err(|error| FileError::new(recording, error))?;
        let path = self.directory.join(build_snapshot_name(&relative_path));
        let previous_recording = self.compared_recordings.get(&path).cloned();
        if previous_recording.as_ref() == Some(&relative_path) {
            return Ok(None);
        }
        self.compared_recordings.entry(path.clone()).or_insert_with(|| relative_path.clone());
        let (stored_text, stored_recording) =
            (!is_absent(&path)).then(|| read_snapshot(&path)).transpose()?.unzip();
        let is_other_recording = |other: &String| {
            *other != relative_path && self.has_recording(other) && path == self.build_path(other)
        };
        let stored_recording = stored_recording.flatten().filter(is_other_recording);
        if let Some(other) = previous_recording.or(stored_recording) {
            return Err(FileError::new(&path, StoreError::NameCollision(other, relative_path)));
        }
        let current_text = snapshot.build_text(&relative_path);
        if current_text.len() as u64 > MAX_INPUT_BYTES {
            return Err(FileError::new(&path, ReadError::TooLarge));
        }
        Ok(Some(Comparison { path, stored_text, current_text: Some(current_text) }))
    }

    /// Iterates over the snapshot files in the directory, in name order. Links are not followed.
    pub fn iter_snapshot_files(&self) -> impl Iterator<Item = Result<PathBuf, FileError>> {
        let entries = self.directory.exists().then(|| WalkDir::new(&self.directory));
        entries.into_iter().flat_map(WalkDir::sort_by_file_name).filter_map(|entry| match entry {
            Ok(entry) => {
                let is_snapshot = entry.file_type().is_file() && is_snapshot_file(entry.path());
                is_snapshot.then(|| Ok(entry.into_path()))
            }
            Err(error) => {
                let path = error.path().unwrap_or(&self.directory).to_owned();
                Some(Err(FileError::new(&path, error)))
            }
        })
    }

    /// Lists the snapshots that belong to no recording. Call it after all recordings are compared.
    pub fn list_stale_snapshots(&self) -> Vec<Result<Comparison, FileError>> {
        let results = self.iter_snapshot_files().map(|path| self.check_staleness(path?));
        results.filter_map(Result::transpose).collect()
    }

    fn check_staleness(&self, path: PathBuf) -> Result<Option<Comparison>, FileError> {
        if self.compared_recordings.contains_key(&path) {
            return Ok(None);
        }
        let (text, recording) = read_snapshot(&path)?;
        let recording =
            recording.ok_or_else(|| FileError::new(&path, StoreError::MissingRecording))?;
        let is_stale = if path == self.build_path(&recording) {
            !self.has_recording(&recording)
        } else {
            // A snapshot of a nested or enclosing snapshot directory has its own name as a suffix.
            // Any other one was renamed or copied.
            let name = path.strip_prefix(&self.directory).unwrap_or(&path);
            !self.resolved_directory.join(name).ends_with(build_snapshot_name(&recording))
        };
        Ok(is_stale.then_some(Comparison { path, stored_text: Some(text), current_text: None }))
    }

    fn build_path(&self, relative_path: &str) -> PathBuf {
        self.directory.join(build_snapshot_name(relative_path))
    }

    /// Whether the file at `relative_path` may contain a response. An unreadable file may.
    fn has_recording(&self, relative_path: &str) -> bool {
        !self.files_without_response.contains(relative_path)
            && !is_absent(&self.resolved_directory.join(relative_path))
    }
}

/// Whether `path` certainly names nothing, not even a dangling link.
fn is_absent(path: &Path) -> bool {
    path.symlink_metadata()
        .is_err_and(|error| matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory))
}

/// Returns the normalized text of the snapshot at `path`, and the relative path of its recording.
fn read_snapshot(path: &Path) -> Result<(String, Option<String>), FileError> {
    // Reading a pipe would block.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(FileError::new(path, HeaderError::MissingSignature));
    }
    let text = normalize_text(&files::read_text(path)?);
    let recording = parse_header(&text).map_err(|error| FileError::new(path, error))?;
    Ok((text, recording))
}
