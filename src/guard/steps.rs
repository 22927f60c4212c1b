//! A step counter for the tests of linear cost. Outside `cfg(test)` it compiles to nothing.

#[cfg(test)]
thread_local! {
    pub static STEP_COUNT: std::cell::Cell<u64> = const { std::cell::Cell::new(0) };
}

/// Records that `step_count` characters or bytes were read.
#[inline(always)]
pub fn count_steps(#[cfg_attr(not(test), allow(unused_variables))] step_count: usize) {
    #[cfg(test)]
    STEP_COUNT.set(STEP_COUNT.get() + step_count as u64);
}
