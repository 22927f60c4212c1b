//! Resolves a path that need not exist yet.

use std::io;
use std::path::{Component, Path, PathBuf};

/// The limit that Linux applies to one path lookup.
const MAX_SYMLINK_COUNT: usize = 40;

/// Returns the absolute path of the file that writing to `path` would affect. Unlike
/// [`Path::canonicalize`], it accepts missing directories and follows dangling symbolic links.
pub fn resolve_path(path: &Path) -> io::Result<PathBuf> {
    let mut resolved = PathBuf::new();
    append_components(&mut resolved, &std::path::absolute(path)?, &mut 0)?;
    Ok(resolved)
}

fn append_components(
    resolved: &mut PathBuf,
    path: &Path,
    symlink_count: &mut usize,
) -> io::Result<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
        if let Ok(target) = resolved.read_link() {
            *symlink_count += 1;
            if *symlink_count > MAX_SYMLINK_COUNT {
                return Err(io::Error::other("too many levels of symbolic links"));
            }
            resolved.pop();
            append_components(resolved, &target, symlink_count)?;
        }
    }
    Ok(())
}
