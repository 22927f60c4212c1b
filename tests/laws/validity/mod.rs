//! `law.valid` in every message shape.

mod conversation;
mod edits;
mod encoding;
mod properties;
mod rules;
mod unread;
