//! Writes files. Symbolic links are followed, and a regular file is written atomically, by renaming
//! a temporary file.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use super::error::FileError;
use super::resolve::resolve_path;

/// Writes `bytes` to `path`. A regular file is replaced and keeps its permissions. A pipe, a device
/// or an inherited file descriptor is appended to.
#[cfg(feature = "cli")]
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write_bytes = || {
        if let Some(mut stream) = open_stream(path)? {
            return stream.write_all(bytes).and_then(|()| stream.flush());
        }
        let target = resolve_path(path)?;
        let file = write_temporary_file(&target, bytes)?;
        Ok(file.persist(target).map(drop)?)
    };
    write_bytes().map_err(|error| FileError::new(path, error))
}

/// Writes `bytes` to `path` atomically. Fails if the file exists.
pub fn create_file(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    resolve_path(path)
        .and_then(|target| Ok(write_temporary_file(&target, bytes)?.persist_noclobber(&target)?))
        .map(drop)
        .map_err(|error| FileError::new(path, error))
}

/// Opens `path` for appending if it must not be replaced. Returns `None` otherwise.
#[cfg(feature = "cli")]
fn open_stream(path: &Path) -> io::Result<Option<Box<dyn Write>>> {
    let is_same_file = |path: &Path, other: &str| {
        file_id::get_file_id(path).is_ok_and(|id| file_id::get_file_id(other).ok() == Some(id))
    };
    // If a standard stream is redirected to a file, a second descriptor would have its own offset.
    if is_same_file(path, "/dev/stdout") {
        return Ok(Some(Box::new(io::stdout())));
    }
    if is_same_file(path, "/dev/stderr") {
        return Ok(Some(Box::new(io::stderr())));
    }
    let target = resolve_path(path)?;
    let is_descriptor = path.parent().is_some_and(|parent| is_same_file(parent, "/dev/fd"));
    // The link to an anonymous pipe has no resolvable target, so `path` is tried first.
    for candidate in [path, &target] {
        if candidate.metadata().is_ok_and(|metadata| is_descriptor || !metadata.is_file()) {
            return Ok(Some(Box::new(File::options().append(true).open(candidate)?)));
        }
    }
    Ok(None)
}

/// Writes `bytes` to a temporary file in the directory of the absolute path `target`, creating that
/// directory. The file has the permissions of `target`, if that exists.
fn write_temporary_file(target: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let directory = target.parent().unwrap_or(target);
    std::fs::create_dir_all(directory)?;
    // `File::create_new` applies the default permissions; tempfile's own would be owner-only.
    let mut file = tempfile::Builder::new().make_in(directory, |path| File::create_new(path))?;
    if let Ok(metadata) = target.metadata() {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}
