//! Checks generated conversations with grants, and pairs of quote requests.
#![no_main]

use echoguard::spec::CaseKind;
use echoguard_fuzz::check_input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check_input(CaseKind::Chat, bytes));
