//! The adapter protocol: one JSON request per line, each answered by one JSON reply line.
//! `docs/protocol.md` specifies it.

mod adapter;
mod ascii;
mod connection;
mod error;
mod operation;
mod process_tree;
mod reference;
mod reply;
mod request;
mod serve;
mod split_pairs;
mod subject;

pub use crate::capability::Capability;
pub use adapter::AdapterProcess;
pub use process_tree::kill_adapters_and_exit;
pub use reply::{Hello, Reported, TurnReply, ViewReply};
pub use request::{Boundary, Event, TurnRequest, ViewRequest};
pub use serve::serve_requests;
pub use subject::{MAX_CONSECUTIVE_TIMEOUTS, NoReply, Subject};
