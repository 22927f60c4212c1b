//! The trait that every guard under test implements.

use std::num::NonZero;

use super::reply::{Hello, TurnReply, ViewReply};
use super::request::{TurnRequest, ViewRequest};
use crate::guard::Error;

/// Why a request produced no reply.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoReply {
    /// The guard returned this error message, which is the correct result for an invalid request.
    #[error("{0}")]
    Refused(String),
    /// The guard crashed or violated the protocol.
    #[error("{0}")]
    Broken(String),
    /// The guard did not reply before the timeout.
    #[error("{0}")]
    TimedOut(String),
    /// The adapter command could not be spawned, or could not be restarted for this request.
    #[error("{0}")]
    NotStarted(String),
    /// The request was not sent, because the guard had timed out on this many consecutive cases.
    #[error("not run, because the guard timed out on {0} consecutive cases")]
    NotTried(usize),
}

const DEFAULT_BATCH_SIZE: NonZero<usize> = NonZero::new(64).unwrap();

/// After this many consecutive timeouts, no further request is sent.
pub const MAX_CONSECUTIVE_TIMEOUTS: usize = 10;

impl From<Error> for NoReply {
    fn from(error: Error) -> Self {
        Self::Refused(error.to_string())
    }
}

/// A guard under test. Requests are independent of each other.
pub trait Subject {
    /// Returns the guard's name and capabilities.
    fn hello(&mut self) -> Result<Hello, NoReply>;

    /// Filters one streamed model reply.
    fn turn(&mut self, _request: &TurnRequest) -> Result<TurnReply, NoReply> {
        Err(NoReply::Refused("this guard does not implement `turn`".to_owned()))
    }

    /// Filters several model replies. Override it only if batching is faster than calling `turn`.
    fn turns(&mut self, requests: &[TurnRequest]) -> Result<Vec<TurnReply>, NoReply> {
        requests.iter().map(|request| self.turn(request)).collect()
    }

    /// Returns the maximum number of requests in one call of `turns`.
    fn get_batch_size(&self) -> NonZero<usize> {
        DEFAULT_BATCH_SIZE
    }

    /// Builds the request view of a history.
    fn view(&mut self, _request: &ViewRequest) -> Result<ViewReply, NoReply> {
        Err(NoReply::Refused("this guard does not implement `view`".to_owned()))
    }
}
