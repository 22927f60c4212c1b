//! Writes new case files. An existing file is never overwritten.

use std::path::{Path, PathBuf};

use super::corpus::Corpus;
use super::definition::Case;
use super::error::CaseFileError;
use super::file::serialize_case_file;
use super::input::Input;
use super::profile::CaseProfile;
use super::validate::ValidationError;
use crate::files::{self, FileError};
use crate::spec::rule::RuleId;
use crate::spec::verdict::Fault;

/// Validates a user-defined `case`, writes it to `output_directory`, and returns the file's path.
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the binary uses it"))]
pub fn save_case(output_directory: &Path, case: &Case) -> Result<PathBuf, FileError> {
    let path = build_case_path(output_directory, &case.id);
    let to_file_error = |error| FileError::new(&path, CaseFileError::NotWritten(error));
    case.validate_fields().map_err(to_file_error)?;
    validate_substring_assertions(case).map_err(to_file_error)?;
    let mut corpus = Corpus::load_built_in_files()?;
    if output_directory.exists() {
        corpus.load_path(output_directory)?;
    }
    if let Some(existing_path) = corpus.get_case_path(&case.id) {
        let error =
            ValidationError::DuplicateId { id: case.id.clone(), path: existing_path.to_owned() };
        return Err(to_file_error(error));
    }
    files::create_file(&path, serialize_case_file(case).as_bytes())?;
    Ok(path)
}

/// Writes a generated `case` that failed `rule` to `output_directory`, and returns the file's path.
/// The id contains a hash of the case's content, so the same failure is written only once.
pub fn save_generated_case(
    output_directory: &Path,
    mut case: Case,
    rule: RuleId,
    fault: &Fault,
) -> Result<PathBuf, FileError> {
    case.id = format!("found/{rule}-{:08x}", hash_case_content(&case));
    let message_first_line = fault.message.lines().next().unwrap_or_default();
    case.why = format!("Generated input found this: {message_first_line}.");
    let path = build_case_path(output_directory, &case.id);
    if !path.exists() {
        files::create_file(&path, serialize_case_file(&case).as_bytes())?;
    }
    Ok(path)
}

/// Returns the path of the file in `directory` for a new case with `case_id`.
pub fn build_case_path(directory: &Path, case_id: &str) -> PathBuf {
    // Without `/` and `.`, the name cannot escape `directory` or end in `.schema.json`.
    directory.join(format!("{}.json", case_id.replace(['/', '.'], "-")))
}

/// Unlike `DefaultHasher`, this hash is stable across Rust versions, as case ids must be.
fn hash_case_content(case: &Case) -> u32 {
    let mut content = serde_json::json!([case.to_input(), case.expect]).to_string();
    if let Some(CaseProfile::Definition(fields)) = &case.profile {
        content += &serde_json::json!(fields).to_string();
    }
    content.bytes().fold(0, |hash: u32, byte| hash.wrapping_mul(31).wrapping_add(byte.into()))
}

/// Rejects typos in `has` and `lacks`, which would make an assertion always pass or always fail.
fn validate_substring_assertions(case: &Case) -> Result<(), ValidationError> {
    let input_text = match case.to_input() {
        Input::Turn(turn) => turn.join_chunks(),
        input => input.collect_text(),
    };
    let (required, forbidden) = (&case.expect.has, &case.expect.lacks);
    if let Some(text) = required.iter().chain(forbidden).find(|text| !input_text.contains(*text)) {
        return Err(ValidationError::SubstringNotInInput { text: text.clone() });
    }
    let is_required = |text: &&String| required.iter().any(|required| required.contains(*text));
    match forbidden.iter().find(is_required) {
        Some(text) => Err(ValidationError::ContradictorySubstring { text: text.clone() }),
        None => Ok(()),
    }
}
