//! The `--profile` option, and the guard that every command builds from it.

use std::path::{Path, PathBuf};

use super::stderr::print_warning;
use crate::audit::AuditVocabulary;
use crate::files::{self, FileError, ParseError};
use crate::guard::{Guard, Profile, ProfileError};

#[derive(Debug, Clone, clap::Args)]
pub struct ProfileArgs {
    /// Use this profile's patterns, labels, tags and thresholds
    #[arg(long, value_name = "FILE")]
    pub profile: Option<PathBuf>,
}

impl ProfileArgs {
    /// Builds the guard for a command that checks or analyses text. `ECHOGUARD=off` has no effect.
    pub fn build_guard(&self) -> Result<Guard, FileError> {
        Ok(self.build_guard_with_source()?.0)
    }

    /// Like `build_guard`, and returns the text of the profile, since a pipe can be read only once.
    pub fn build_guard_with_source(&self) -> Result<(Guard, Option<String>), FileError> {
        let Some(path) = &self.profile else { return Ok((Guard::default(), None)) };
        let json = files::read_text(path)?;
        Ok((Guard::new(parse_profile(path, &json)?), Some(json)))
    }

    /// Builds the guard for a command that filters an application's traffic. `ECHOGUARD=off`
    /// disables it.
    pub fn build_live_guard(&self) -> Result<Guard, FileError> {
        let is_disabled =
            std::env::var("ECHOGUARD").is_ok_and(|value| value.trim().eq_ignore_ascii_case("off"));
        if is_disabled {
            print_warning("the guard is switched off (ECHOGUARD=off); text passes unchanged");
        }
        Ok(self.build_guard()?.enabled(!is_disabled))
    }
}

/// Reads the profile at `path` and validates all of its sections.
pub fn load_profile(path: &Path) -> Result<Profile, FileError> {
    parse_profile(path, &files::read_text(path)?)
}

/// Parses `json`, the profile at `path`, and validates all of its sections.
fn parse_profile(path: &Path, json: &str) -> Result<Profile, FileError> {
    let to_file_error = |error| ParseError::from_json_error(&error, 1).in_file(path);
    let profile = Profile::from_json(json).map_err(|error| match error {
        ProfileError::Json(error) => to_file_error(error),
        other => FileError::new(path, other),
    })?;
    // The guard does not parse the `audit` section, but every command must reject an invalid one.
    AuditVocabulary::from_profile_json(json).map_err(to_file_error)?;
    Ok(profile)
}
