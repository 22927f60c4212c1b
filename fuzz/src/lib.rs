//! The body of every fuzz target: generates a case from the input bytes, and checks the reference
//! guard against its assertions and the laws.

use std::sync::LazyLock;

use echoguard::Guard;
use echoguard::audit::check_reference_guard;
use echoguard::spec::{CaseKind, ChunkingCoverage, serialize_case_file};

static GUARD: LazyLock<Guard> = LazyLock::new(Guard::default);

/// Panics if a check fails. The panic message contains the case in the corpus file format.
pub fn check_input(kind: CaseKind, bytes: &[u8]) {
    let case = kind.generate_case(GUARD.get_profile(), bytes);
    if let Some((rule, fault)) =
        check_reference_guard(&GUARD, &case, ChunkingCoverage::Quick).iter_faults().next()
    {
        panic!("{rule}: {}\n{}", fault.message, serialize_case_file(&case));
    }
}
