//! [`Corpus`]: the built-in cases and those loaded from a user's files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::definition::Case;
use super::file::{locate_case_error, parse_cases};
use super::validate::ValidationError;
use crate::files::batch;
use crate::files::{self, FileError};

static BUILT_IN_DIRECTORY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/corpus");

/// A list of cases with unique ids.
#[derive(Debug, Clone, Default)]
pub struct Corpus {
    cases: Vec<Case>,
    /// The number of built-in cases, which come first in `cases` and assume the default profile.
    built_in_count: usize,
    locations_by_id: HashMap<String, CaseLocation>,
}

#[derive(Debug, Clone)]
struct CaseLocation {
    /// The index in `Corpus::cases`.
    index: usize,
    /// The file that defines the case.
    path: PathBuf,
}

impl Corpus {
    /// Loads the case files that are compiled into this crate.
    pub(in crate::spec) fn load_built_in_files() -> Result<Self, FileError> {
        let mut corpus = Self::default();
        let mut pending_directories = vec![&BUILT_IN_DIRECTORY];
        while let Some(directory) = pending_directories.pop() {
            pending_directories.extend(directory.dirs());
            for file in directory.files().filter(|file| is_case_file(file.path())) {
                let path = Path::new("corpus").join(file.path());
                let text =
                    files::decode_text(file.contents()).map_err(|error| error.in_file(&path))?;
                corpus.add_file_text(&text, &path)?;
            }
        }
        corpus.built_in_count = corpus.cases.len();
        Ok(corpus)
    }

    /// Appends the built-in `cases` that the code at `path` generates. No user's file is loaded yet.
    pub(in crate::spec) fn add_built_in_cases(&mut self, cases: Vec<Case>, path: &Path) {
        for case in cases {
            let location = CaseLocation { index: self.cases.len(), path: path.to_owned() };
            self.locations_by_id.insert(case.id.clone(), location);
            self.cases.push(case);
        }
        self.built_in_count = self.cases.len();
    }

    /// Loads the case file at `path`, or every case file below it if it is a directory.
    /// Returns the number of files loaded.
    pub fn load_path(&mut self, path: &Path) -> Result<usize, FileError> {
        let (mut entries, errors) = batch::list_files(&[path.to_owned()], &["json"]);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        entries.retain(|entry| entry.named || is_case_file(&entry.path));
        for entry in &entries {
            self.add_file_text(&files::read_text(&entry.path)?, &entry.path)?;
        }
        Ok(entries.len())
    }

    fn add_file_text(&mut self, text: &str, path: &Path) -> Result<(), FileError> {
        for case in parse_cases(text).map_err(|error| error.in_file(path))? {
            match self.locations_by_id.get(&case.id) {
                // An identical copy of a built-in case is ignored, so that `--corpus` can name
                // this project's own `corpus` directory.
                Some(&CaseLocation { index, .. })
                    if self.is_built_in(index) && self.cases[index] == case => {}
                Some(location) => {
                    let error = ValidationError::DuplicateId {
                        id: case.id.clone(),
                        path: location.path.clone(),
                    };
                    return Err(locate_case_error(text, &case, error).in_file(path));
                }
                None => {
                    let location = CaseLocation { index: self.cases.len(), path: path.to_owned() };
                    self.locations_by_id.insert(case.id.clone(), location);
                    self.cases.push(case);
                }
            }
        }
        Ok(())
    }

    /// Returns all cases, in the order in which they were loaded.
    pub fn get_cases(&self) -> &[Case] {
        &self.cases
    }

    /// Returns the path of the file that defines `case_id`.
    pub fn get_case_path(&self, case_id: &str) -> Option<&Path> {
        self.locations_by_id.get(case_id).map(|location| location.path.as_path())
    }

    pub(in crate::spec) fn is_built_in(&self, case_index: usize) -> bool {
        case_index < self.built_in_count
    }
}

impl From<Case> for Corpus {
    fn from(case: Case) -> Self {
        Self { cases: vec![case], ..Self::default() }
    }
}

fn is_case_file(path: &Path) -> bool {
    let lowercase_path = path.to_string_lossy().to_ascii_lowercase();
    lowercase_path.ends_with(".json") && !lowercase_path.ends_with(".schema.json")
}
