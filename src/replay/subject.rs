//! The guard that recordings are replayed through: the built-in one or an adapter.

use std::sync::{Mutex, PoisonError};

use crate::guard::Guard;
use crate::spec::{AdapterProcess, Capability, NoReply, Subject, SubjectDriver};

/// Why a guard cannot be used for a replay.
#[derive(Debug, thiserror::Error)]
pub enum SubjectError {
    #[error(transparent)]
    NoReply(#[from] NoReply),
    #[error(
        "the adapter's `capabilities` list neither \"view\" nor a capability of `turn`, such as \"chain\""
    )]
    NoOperation,
}

/// A guard under test that all worker threads share.
pub struct SharedSubject<'a> {
    reference: &'a Guard,
    /// One process handles all requests, so that its consecutive timeouts are counted together.
    adapter: Option<Mutex<AdapterProcess>>,
    capabilities: Vec<Capability>,
}

impl<'a> SharedSubject<'a> {
    /// Sends `hello` to `adapter` or, if that is `None`, to `reference`.
    pub fn new(
        mut reference: &'a Guard,
        mut adapter: Option<AdapterProcess>,
    ) -> Result<Self, SubjectError> {
        let hello = adapter.as_mut().map_or_else(|| reference.hello(), Subject::hello)?;
        let adapter = adapter.map(Mutex::new);
        let subject = Self { reference, adapter, capabilities: hello.capabilities };
        let has_operation =
            subject.with_driver(|driver| driver.supports_turn() || driver.supports_view());
        if has_operation { Ok(subject) } else { Err(SubjectError::NoOperation) }
    }

    pub fn is_adapter(&self) -> bool {
        self.adapter.is_some()
    }

    /// Calls `run` with exclusive access to the guard.
    pub fn with_driver<T>(&self, run: impl FnOnce(&mut SubjectDriver<'_>) -> T) -> T {
        let mut reference = self.reference;
        let lock = self.adapter.as_ref().map(Mutex::lock);
        let mut adapter = lock.map(|result| result.unwrap_or_else(PoisonError::into_inner));
        let subject: &mut dyn Subject = match &mut adapter {
            Some(adapter) => &mut **adapter,
            None => &mut reference,
        };
        run(&mut SubjectDriver::new(subject, &self.capabilities, self.reference))
    }
}
