//! Compares the guard with the oracles under generated regexes and repetition settings.
#![no_main]

use echoguard::spec::CaseKind;
use echoguard_fuzz::check_input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_input(CaseKind::Profile, bytes));
