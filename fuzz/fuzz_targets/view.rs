//! Checks generated histories against their expected view and the laws.
#![no_main]

use echoguard::spec::CaseKind;
use echoguard_fuzz::check_input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_input(CaseKind::View, bytes));
