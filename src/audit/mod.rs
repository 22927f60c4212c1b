//! Checks histories and logged requests for copied labels and related application faults.
//!
//! An `Auditor` applies the rules that need only one request, and reduces the request to a
//! `RequestDigest`. A `ConversationTracker` then compares consecutive digests, and a
//! `RecurrenceCollector` finds what recurs across their replies.

mod auditor;
mod case;
mod continuity;
mod conversation;
mod digest;
mod error;
mod finding;
#[cfg(feature = "cli")]
pub(crate) mod logs;
mod matcher;
mod message;
mod notes;
mod recurrence;
mod rules;
#[cfg(feature = "cli")]
pub(crate) mod suggestion;
#[cfg(feature = "cli")]
mod summary;
mod vocabulary;

#[cfg(feature = "cli")]
pub(crate) use auditor::Auditor;
pub use auditor::audit_requests;
pub use case::{check_case, check_reference_guard};
#[cfg(feature = "cli")]
pub(crate) use conversation::ConversationTracker;
pub use error::{AuditError, RequestError, VocabularyError};
#[cfg(feature = "cli")]
pub(crate) use finding::TrackedFinding;
pub use finding::{Finding, Rule, Severity};
#[cfg(feature = "cli")]
pub(crate) use recurrence::{Recurrence, RecurrenceCollector, RequestOrigin};
#[cfg(feature = "cli")]
pub(crate) use summary::Summary;
pub use vocabulary::AuditVocabulary;
