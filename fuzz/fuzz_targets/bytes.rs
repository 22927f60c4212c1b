//! Passes raw bytes to the protocol server, every file reader and the audit.
#![no_main]

use echoguard::spec::CaseKind;
use echoguard_fuzz::check_input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_input(CaseKind::Bytes, bytes));
