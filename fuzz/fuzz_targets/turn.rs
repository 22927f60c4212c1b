//! Turns, under the laws and against what was planted in them.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| echoguard_fuzz::judge(
    echoguard::spec::Recipe::Turn,
    bytes
));
