//! Finds the logs under given paths, and applies a function to each of their records.

use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::chat_text::contains_sentence;
use super::collector::ReadMode;
use super::framing::{DETECTION_BYTES, Framing, detect_framing, sse};
use super::reader::RecordReader;
use super::record::Record;
use crate::files::batch::{self, InputFile};
use crate::files::{self, FileError};

/// A file with one of these extensions is read whatever its content, so that damage is reported.
const LOG_EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "sse", "http", "har"];
const MEDIA_EXTENSIONS: [&str; 14] = [
    "png", "jpg", "jpeg", "gif", "webp", "ico", "svg", "mp3", "wav", "ogg", "mp4", "webm", "pyc",
    "lock",
];
/// Prose in these files is documentation, source code or configuration, unless it names speakers.
const PROJECT_EXTENSIONS: [&str; 16] = [
    "md", "rst", "html", "css", "py", "rs", "js", "mjs", "ts", "sh", "toml", "ini", "cfg", "yaml",
    "yml", "snap",
];
const PROJECT_FILE_PREFIXES: [&str; 3] = ["readme", "license", "changelog"];
/// Lowercase text that introduces a reply at the start of a line of a transcript.
const SPEAKER_MARKERS: [&str; 5] = ["assistant:", "assistant,", "role: assistant", "ai:", "bot:"];
/// The start of a file that `replay --snapshots` has written. The format version follows it.
pub(crate) const SNAPSHOT_SIGNATURE: &str = "echoguard snapshot ";
/// The extension that is appended to the file name of a recording to name its snapshot.
pub(crate) const SNAPSHOT_EXTENSION: &str = "snapshot";
/// Smaller files are read on all cores, with their results held in memory.
const MAX_PARALLEL_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error(
    "not in a supported format, but may contain chat text; convert it, or move it out of the directory"
)]
struct UnsupportedFileError;

/// The result of searching paths for logs.
#[derive(Default)]
pub(crate) struct LogListing {
    pub inputs: Vec<InputFile>,
    /// Hidden entries, and files that plainly contain no chat.
    pub skipped_paths: Vec<PathBuf>,
    /// Traversal errors, and files that may contain a chat in an unsupported format.
    pub errors: Vec<FileError>,
}

/// Expands `paths` to files. A directory is searched recursively, in name order.
pub(crate) fn list_logs(paths: &[PathBuf]) -> LogListing {
    let mut listing = LogListing::default();
    for root in paths {
        if !root.is_dir() {
            listing.inputs.push(InputFile { path: root.clone(), named: true });
            continue;
        }
        let mut entries =
            WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(root).to_owned();
                    listing.errors.push(FileError::new(&path, error));
                    continue;
                }
            };
            let (file_type, path) = (entry.file_type(), entry.into_path());
            if file_type.is_dir() {
                if get_lowercase_name(&path).starts_with('.') {
                    entries.skip_current_dir();
                    listing.skipped_paths.push(path);
                }
                continue;
            }
            match if file_type.is_file() { detect_log(&path) } else { Ok(false) } {
                Ok(true) => listing.inputs.push(InputFile { path, named: false }),
                Ok(false) => listing.skipped_paths.push(path),
                Err(error) => listing.errors.push(error),
            }
        }
    }
    listing
}

fn get_lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Returns true if the file at `path` is a log, and false if it plainly contains no chat.
fn detect_log(path: &Path) -> Result<bool, FileError> {
    let name = get_lowercase_name(path);
    let extension = name.trim_end_matches(".gz").rsplit('.').next().unwrap_or_default();
    // macOS stores the attributes of `x.json` in `._x.json`.
    if MEDIA_EXTENSIONS.contains(&extension) || name.starts_with("._") {
        return Ok(false);
    }
    if LOG_EXTENSIONS.contains(&extension) {
        return Ok(true);
    }
    let prefix = read_prefix(path)?;
    let text = String::from_utf8_lossy(&prefix);
    // A snapshot is derived from a log, so skipping it omits no chat.
    if has_snapshot_signature(&text) {
        return Ok(false);
    }
    let is_project_file = PROJECT_EXTENSIONS.contains(&extension)
        || PROJECT_FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || name.starts_with('.');
    match detect_framing(&text) {
        Some(Framing::Cassette) => return Ok(true),
        Some(Framing::Sse) if !sse::has_json_event(&text) => {}
        Some(_) if !is_project_file => return Ok(true),
        _ => {}
    }
    let lowercase_text = text.to_lowercase();
    let has_speaker = lowercase_text.lines().any(|line| {
        let line = line.trim_start_matches(|character: char| !character.is_alphabetic());
        SPEAKER_MARKERS.iter().any(|marker| line.replace('*', "").starts_with(marker))
    });
    let may_hide_text = prefix.contains(&0) || prefix.len() as u64 == DETECTION_BYTES;
    let has_chat_text = lowercase_text.contains("assistant") || contains_sentence(&text);
    if (has_speaker && extension != "html")
        || (!is_project_file && (may_hide_text || has_chat_text))
    {
        return Err(FileError::new(path, UnsupportedFileError));
    }
    Ok(false)
}

/// Reads the first [`DETECTION_BYTES`] of the decoded file at `path`.
fn read_prefix(path: &Path) -> Result<Vec<u8>, FileError> {
    let mut prefix = Vec::new();
    let mut reader = files::create_decoder(files::open_input(path)?).take(DETECTION_BYTES);
    reader.read_to_end(&mut prefix).map_err(|error| FileError::new(path, error))?;
    Ok(prefix)
}

fn has_snapshot_signature(text: &str) -> bool {
    text.trim_start().starts_with(SNAPSHOT_SIGNATURE)
}

/// Whether `path` is a regular file that `replay --snapshots` has written.
pub(crate) fn is_snapshot_file(path: &Path) -> bool {
    path.extension() == Some(SNAPSHOT_EXTENSION.as_ref())
        && path.is_file()
        && read_prefix(path)
            .is_ok_and(|prefix| has_snapshot_signature(&String::from_utf8_lossy(&prefix)))
}

/// Opens the log at `path`, or standard input if `path` is `-`.
pub(crate) fn open_log(path: &Path) -> Result<RecordReader<'static>, FileError> {
    Ok(RecordReader::new(files::create_decoder(files::open_input(path)?), ReadMode::Log))
}

/// The results for the records of one file.
pub(crate) type RecordResults<'a, T> = Result<Box<dyn Iterator<Item = T> + 'a>, FileError>;

/// Applies `process` to each record of each of `inputs`, and yields the results in order. Small
/// files are processed in parallel. Others are streamed while the caller iterates.
pub(crate) fn map_records<'a, T: Send + 'a>(
    inputs: &'a [InputFile],
    process: &'a (impl Fn(&InputFile, Record) -> T + Sync),
) -> impl Iterator<Item = (&'a InputFile, RecordResults<'a, T>)> {
    let process_small_file = move |input: &InputFile| {
        let metadata = input.path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() > MAX_PARALLEL_FILE_BYTES {
            return None;
        }
        // The size on disk does not bound that of a compressed file.
        let mut bytes = Vec::new();
        let mut reader = files::open_input(&input.path).ok()?.take(MAX_PARALLEL_FILE_BYTES + 1);
        reader
            .read_to_end(&mut bytes)
            .ok()
            .filter(|&count| count as u64 <= MAX_PARALLEL_FILE_BYTES)?;
        let records = RecordReader::new(files::create_decoder(&*bytes), ReadMode::Log);
        Some(records.map(|record| process(input, record)).collect::<Vec<_>>())
    };
    batch::map_in_parallel(inputs, process_small_file).map(move |(input, results)| {
        let results: RecordResults<T> = match results {
            Some(results) => Ok(Box::new(results.into_iter())),
            None => open_log(&input.path)
                .map(|records| Box::new(records.map(move |record| process(input, record))) as _),
        };
        (input, results)
    })
}
