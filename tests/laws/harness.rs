//! The proptest configuration and strategies that the property tests share.

use proptest::prelude::*;
use proptest::test_runner::{FileFailurePersistence, RngSeed, TestRunner};

fn read_integer_variable(name: &str, default: u64) -> u64 {
    let Ok(value) = std::env::var(name) else { return default };
    value.parse().unwrap_or_else(|_| panic!("{name} must be a non-negative integer, not {value:?}"))
}

pub fn create_runner(default_case_count: u64) -> TestRunner {
    TestRunner::new(ProptestConfig {
        cases: read_integer_variable("ECHOGUARD_CASES", default_case_count) as u32,
        rng_seed: RngSeed::Fixed(read_integer_variable("ECHOGUARD_SEED", 1)),
        // Failures are saved as corpus cases instead, which stay valid when the generators change.
        failure_persistence: Some(Box::new(FileFailurePersistence::Off)),
        ..ProptestConfig::default()
    })
}

/// Calls `assert_property` on values from `strategy`, and reports the smallest for which it panics.
pub fn check_property<S: Strategy>(
    default_case_count: u64,
    strategy: S,
    assert_property: impl Fn(S::Value),
) {
    let result = create_runner(default_case_count).run(&strategy, |value| {
        assert_property(value);
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
}

/// Generates input bytes for the spec's case generators.
pub fn generate_bytes() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 0..256)
}
