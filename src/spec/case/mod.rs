//! Test cases as plain data that any language can read. `docs/cases.md` describes the format.

mod corpus;
mod definition;
mod error;
mod expect;
mod file;
mod input;
mod profile;
mod rewrite;
mod save;
mod validate;

pub use corpus::Corpus;
pub use definition::{Case, Level};
pub use error::CaseFileError;
pub use expect::{Expect, ExpectedFinding, MessageLocation};
pub use file::{generate_case_schema, parse_cases, serialize_case_file};
pub use input::{AuditInput, Conversation, Input, Pair, PairRequest, Step};
pub use profile::CaseProfile;
pub use rewrite::rewrite_case;
pub use save::save_generated_case;
#[cfg(feature = "cli")]
pub use save::{build_case_path, save_case};
pub use validate::ValidationError;
