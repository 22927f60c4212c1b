//! The profile that a case requires.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::guard::{Profile, ProfileError};

/// The profile that a case was written for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`profile` must be the name of a profile or a profile object")]
pub enum CaseProfile {
    /// The name of the profile. The case is skipped under any other.
    Name(String),
    /// The profile itself. The case runs under any profile that gives it the same result.
    Definition(Map<String, Value>),
}

impl CaseProfile {
    /// Returns the name of the profile.
    pub fn get_name(&self) -> &str {
        match self {
            Self::Name(name) => name,
            Self::Definition(fields) => fields.get("name").and_then(Value::as_str).unwrap_or(""),
        }
    }

    /// Parses the profile, or returns `None` if only its name is known.
    pub fn parse_definition(&self) -> Option<Result<Profile, ProfileError>> {
        let Self::Definition(fields) = self else { return None };
        Some(Profile::from_json(&Value::from(fields.clone()).to_string()))
    }
}
