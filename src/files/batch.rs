//! Lists the input files under given paths, and processes them in parallel in a fixed order.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::error::FileError;

/// A file to read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputFile {
    /// The path, with the user's argument as its prefix.
    pub path: PathBuf,
    /// Whether the user gave this path explicitly. A file that was found by a directory search may
    /// have an unrelated format without being an error.
    pub named: bool,
}

/// Expands `paths` to files, and returns them with the errors from traversing directories.
///
/// A directory is searched recursively, in name order, for files with one of `extensions`. Hidden
/// files and directories are skipped. Any other path is returned as it is.
pub fn list_files(paths: &[PathBuf], extensions: &[&str]) -> (Vec<InputFile>, Vec<FileError>) {
    let mut inputs = Vec::new();
    let mut errors = Vec::new();
    for root in paths {
        if !root.is_dir() {
            inputs.push(InputFile { path: root.clone(), named: true });
            continue;
        }
        for entry in WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_visible) {
            match entry.map(DirEntry::into_path) {
                Ok(path) if has_extension(&path, extensions) && path.is_file() => {
                    inputs.push(InputFile { path, named: false });
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    errors.push(FileError::new(&path, error));
                }
            }
        }
    }
    (inputs, errors)
}

fn is_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let actual = path.extension().unwrap_or_default();
    extensions.iter().any(|expected| actual.eq_ignore_ascii_case(expected))
}

/// Applies `process` to `inputs` on all cores, and yields the results in input order.
///
/// Only one batch of results is in memory at a time, so memory does not grow with the file count.
#[cfg(feature = "cli")]
pub fn map_in_parallel<'a, T: Send + 'a>(
    inputs: &'a [InputFile],
    process: impl Fn(&InputFile) -> T + Sync + 'a,
) -> impl Iterator<Item = (&'a InputFile, T)> {
    use rayon::prelude::*;

    const FILES_PER_THREAD: usize = 32;
    inputs.chunks(FILES_PER_THREAD * rayon::current_num_threads()).flat_map(move |batch| {
        let results: Vec<T> = batch.par_iter().with_max_len(1).map(&process).collect();
        batch.iter().zip(results)
    })
}
