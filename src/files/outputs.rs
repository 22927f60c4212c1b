//! Rejects an output path that would overwrite an input or another output of the same run.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf, is_separator};

use file_id::{FileId, get_file_id};

use super::error::FileError;
use super::resolve::resolve_path;

/// A path that a command writes to.
pub struct Output<'a> {
    /// The command-line option that determines `path`.
    option: &'static str,
    path: &'a Path,
    is_directory: bool,
}

#[derive(Debug, thiserror::Error)]
enum OutputError {
    #[error("{option} would overwrite the input file {}; specify another path", input.display())]
    OverwritesInput { option: &'static str, input: PathBuf },
    #[error("{option} would overwrite the file of {other_option}; specify another path")]
    OverwritesOutput { option: &'static str, other_option: &'static str },
    #[error("{option} needs a file, but this is a directory")]
    IsDirectory { option: &'static str },
    #[error("{option} needs a directory at {}, but that is a file", file.display())]
    NotDirectory { option: &'static str, file: PathBuf },
}

impl<'a> Output<'a> {
    /// Describes a file that is created or replaced.
    pub fn from_file(option: &'static str, path: &'a Path) -> Self {
        Self { option, path, is_directory: false }
    }

    /// Describes a directory in which files are created, but never replaced.
    pub fn from_directory(option: &'static str, path: &'a Path) -> Self {
        Self { option, path, is_directory: true }
    }

    /// Fails if the output, or one of its parents, exists with the wrong file type.
    fn validate_file_type(&self, resolved_path: &Path) -> Result<(), OutputError> {
        let option = self.option;
        let has_trailing_separator = self.path.to_string_lossy().ends_with(is_separator);
        if !self.is_directory && (has_trailing_separator || resolved_path.is_dir()) {
            return Err(OutputError::IsDirectory { option });
        }
        let mut directories = resolved_path.ancestors().skip(usize::from(!self.is_directory));
        match directories.find(|path| path.exists()).filter(|path| !path.is_dir()) {
            Some(file) => Err(OutputError::NotDirectory { option, file: file.to_owned() }),
            None => Ok(()),
        }
    }
}

/// Identifies a file, independent of links and of the spelling of its path.
struct FileIdentity {
    resolved_path: PathBuf,
    /// `None` if the file does not exist yet.
    id: Option<FileId>,
}

impl FileIdentity {
    fn from_path(path: &Path) -> io::Result<Self> {
        let resolved_path = resolve_path(path)?;
        let id = get_file_id(path).or_else(|_| get_file_id(&resolved_path)).ok();
        Ok(Self { resolved_path, id })
    }

    fn is_same_file(&self, other: &Self) -> bool {
        self.resolved_path == other.resolved_path || (self.id.is_some() && self.id == other.id)
    }
}

/// Fails if one of `outputs` is the same file as one of `inputs` or as another output, or has the
/// wrong file type. The input `-` is standard input. No file is opened, so a pipe does not block.
pub fn validate_outputs<'a>(
    outputs: impl IntoIterator<Item = Output<'a>>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), FileError> {
    let mut identified = Vec::new();
    for output in outputs {
        // A terminal or `/dev/null` has no content to overwrite.
        if output.is_directory || !output.path.metadata().is_ok_and(is_character_device) {
            let identity = FileIdentity::from_path(output.path);
            let identity = identity.map_err(|error| FileError::new(output.path, error))?;
            identified.push((output, identity));
        }
    }
    for input in inputs {
        validate_against_input(&identified, input.as_ref())?;
    }
    for (index, (output, identity)) in identified.iter().enumerate() {
        let to_file_error = |error| FileError::new(output.path, error);
        output.validate_file_type(&identity.resolved_path).map_err(to_file_error)?;
        for (other_index, (other, other_identity)) in identified.iter().enumerate() {
            let is_parent = other_identity.resolved_path.starts_with(&identity.resolved_path);
            let is_conflict = is_parent || identity.is_same_file(other_identity);
            if is_conflict && index != other_index && !output.is_directory {
                let (option, other_option) = (other.option, output.option);
                return Err(to_file_error(OutputError::OverwritesOutput { option, other_option }));
            }
        }
    }
    Ok(())
}

fn validate_against_input(
    outputs: &[(Output<'_>, FileIdentity)],
    input: &Path,
) -> Result<(), FileError> {
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    // The reader reports an input that cannot be resolved.
    let Ok(input_identity) = FileIdentity::from_path(input) else { return Ok(()) };
    match outputs.iter().find(|(_, identity)| identity.is_same_file(&input_identity)) {
        Some((Output { option, path, .. }, _)) => {
            let error = OutputError::OverwritesInput { option, input: input.to_owned() };
            Err(FileError::new(path, error))
        }
        None => Ok(()),
    }
}

#[cfg(unix)]
fn is_character_device(metadata: Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_char_device(&metadata.file_type())
}

#[cfg(not(unix))]
fn is_character_device(_: Metadata) -> bool {
    false
}
