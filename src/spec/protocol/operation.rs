//! The protocol's version and operations, shared by the client and the server.

use serde::Serialize;
use strum::{Display, EnumString};

/// The value of `protocol` in a `hello` request and in its reply.
pub const PROTOCOL_VERSION: u64 = 1;

/// The value of `op` in a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Operation {
    Hello,
    Turn,
    View,
}
