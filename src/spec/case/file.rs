//! The JSON format of a case file: parsing, serialization and the schema.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Case;
use super::error::CaseFileError;
use super::validate::ValidationError;
use crate::files::{self, ParseError, numbers};

const FORMAT_VERSION: u32 = 1;

/// A file of echoguard cases.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CaseFile {
    /// The location of the JSON Schema, for editors. echoguard ignores it.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    schema: Option<String>,
    /// The version of the file format.
    #[schemars(extend("const" = FORMAT_VERSION))]
    format: u32,
    /// The cases; at least one is required.
    #[schemars(length(min = 1))]
    cases: Vec<Case>,
}

/// The one field that every version of the format has.
#[derive(Deserialize)]
struct FileHeader {
    format: u32,
}

/// Generates the JSON Schema of a case file.
pub fn generate_case_schema() -> String {
    format!("{:#}\n", schemars::schema_for!(CaseFile).as_value())
}

/// Serializes a case file that contains only `case`.
pub fn serialize_case_file(case: &Case) -> String {
    let file = CaseFile { schema: None, format: FORMAT_VERSION, cases: vec![case.clone()] };
    numbers::restore_numbers(format!("{:#}\n", serde_json::json!(file)))
}

/// Parses the text of a case file and validates each case.
pub fn parse_cases(text: &str) -> Result<Vec<Case>, ParseError<CaseFileError>> {
    let parsed_file = files::parse_json::<CaseFile>(text);
    // A newer format may have unknown fields; its version is then the more useful error.
    let version = match &parsed_file {
        Ok(file) => file.format,
        Err(_) => {
            files::parse_json::<FileHeader>(text).map_or(FORMAT_VERSION, |header| header.format)
        }
    };
    if version != FORMAT_VERSION {
        return Err(CaseFileError::UnsupportedFormat {
            actual: version,
            supported: FORMAT_VERSION,
        }
        .into());
    }
    let cases = parsed_file.map_err(|error| error.map_cause(CaseFileError::InvalidJson))?.cases;
    if cases.is_empty() {
        return Err(CaseFileError::NoCases.into());
    }
    for case in &cases {
        case.validate_fields().map_err(|error| locate_case_error(text, case, error))?;
    }
    Ok(cases)
}

/// Adds to `error` the id of `case` and the last line of `file_text` that contains that id.
pub(super) fn locate_case_error(
    file_text: &str,
    case: &Case,
    error: ValidationError,
) -> ParseError<CaseFileError> {
    let id_offset = file_text.rfind(&format!("{:?}", case.id));
    ParseError {
        line: id_offset.map(|offset| file_text[..offset].matches('\n').count() + 1),
        cause: CaseFileError::InvalidCase { id: case.id.clone(), source: error },
    }
}
