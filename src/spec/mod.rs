//! The executable spec: cases, laws, generators, and the runner that checks any guard against them.
//!
//! A guard in Rust implements [`Subject`] and is checked from a test:
//!
//! ```
//! use echoguard::spec::{Capability, Check, Corpus, Hello, NoReply, Subject, TurnReply, TurnRequest};
//!
//! /// Releases every chunk unchanged.
//! struct PassthroughGuard;
//!
//! impl Subject for PassthroughGuard {
//!     fn hello(&mut self) -> Result<Hello, NoReply> {
//!         Ok(Hello { name: "mine".into(), capabilities: vec![Capability::Chain] })
//!     }
//!
//!     fn turn(&mut self, request: &TurnRequest) -> Result<TurnReply, NoReply> {
//!         let chunks = request.events.iter().map(|event| event.text().unwrap_or_default());
//!         Ok(TurnReply { released: chunks.chain([""]).map(String::from).collect(), ..TurnReply::default() })
//!     }
//! }
//!
//! let reference = echoguard::Guard::default();
//! let mut check = Check::new(&reference, Corpus::built_in()?);
//! check.selection.only = Some("chain.pair".into());
//! let report = check.run(|| PassthroughGuard, || ())?;
//! // A real test would use: assert!(report.passed(), "{report}");
//! assert!(report.to_string().contains("FAILED chain.pair"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod check;
mod chunking;
#[cfg(feature = "cli")]
mod driver;
mod generate;
mod known;
mod label_syntax;
mod law;
mod literal_matches;
mod messages;
mod oracle;
mod protocol;
mod report;
mod rule;
mod shrink;
mod trial;
mod verdict;

pub use case::{
    AuditInput, Case, CaseFileError, CaseProfile, Conversation, Corpus, Expect, ExpectedFinding,
    Input, Level, MessageLocation, Pair, PairRequest, Step, ValidationError, generate_case_schema,
    parse_cases, save_generated_case, serialize_case_file,
};
#[cfg(feature = "cli")]
pub(crate) use case::{build_case_path, save_case};
pub use check::{Check, RunObserver, Selection};
pub use chunking::ChunkingCoverage;
pub use generate::{CaseKind, build_fuzzer_dictionary, generate_seeded_bytes, iter_quote_grid};
pub use known::{CheckId, KnownFailures, KnownFailuresError};
pub use law::RequestFormat;
pub use protocol::{
    AdapterProcess, Boundary, Capability, Event, Hello, NoReply, Reported, Subject, TurnReply,
    TurnRequest, ViewReply, ViewRequest, kill_adapters_and_exit, serve_requests,
};
pub use report::{CheckCounts, Failure, Report, StopReason};
#[cfg(feature = "cli")]
pub(crate) use report::{DisplayOptions, Language, Verbosity};
pub use rule::{RuleId, UnknownRuleError};
pub use shrink::{ShrunkFailure, shrink_case};
pub use trial::{AuditCheck, Trial};
pub use verdict::{CheckResult, Fault, Verdict};
#[cfg(feature = "cli")]
pub(crate) use {
    driver::SubjectDriver,
    messages::{build_assistant_message, build_user_message},
};
