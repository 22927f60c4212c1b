//! The WebAssembly exports, which `src/runtime.ts` calls.
//!
//! Arguments are numbers. Text is passed in buffers, and objects are stored in slots whose indexes
//! JavaScript assigns. wasm-bindgen is not used, because it frees objects only by hand or from a
//! `FinalizationRegistry`, which never runs during synchronous code, and it allocates for each string.
//!
//! An export that returns `i32` returns the length of its UTF-8 output, or `UNCHANGED`.

mod request;
mod slots;

use std::cell::RefCell;

use echoguard::{Ending, Reasoning, Turn};
use serde::Serialize;

use request::Store;
use slots::Slots;

/// The output of `push_chunk` equals its input.
const UNCHANGED: i32 = -1;

/// In the order of `ENDINGS` in `src/turn.ts`.
const ENDINGS: [Ending; 4] = [Ending::Stop, Ending::Length, Ending::Cancel, Ending::Error];

#[derive(Default)]
struct State {
    store: Store,
    turns: Slots<Turn>,
    request: Vec<u8>,
    chunk: Vec<u8>,
    output: Vec<u8>,
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

fn write_text(output: &mut Vec<u8>, text: &str) -> i32 {
    output.clear();
    output.extend_from_slice(text.as_bytes());
    output.len() as i32
}

fn write_json(output: &mut Vec<u8>, value: &impl Serialize) -> i32 {
    output.clear();
    serde_json::to_writer(&mut *output, value).expect("every reply has only string keys");
    output.len() as i32
}

/// Resizes the request buffer to `byte_count` and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn reserve_request(byte_count: usize) -> *mut u8 {
    STATE.with_borrow_mut(|state| {
        state.request = vec![0; byte_count];
        state.request.as_mut_ptr()
    })
}

/// Resizes the chunk buffer to `byte_count` and returns its address.
#[unsafe(no_mangle)]
pub extern "C" fn reserve_chunk(byte_count: usize) -> *mut u8 {
    STATE.with_borrow_mut(|state| {
        state.chunk.resize(byte_count, 0);
        state.chunk.as_mut_ptr()
    })
}

/// The address of the last output.
#[unsafe(no_mangle)]
pub extern "C" fn get_output() -> *const u8 {
    STATE.with_borrow(|state| state.output.as_ptr())
}

/// Outputs `{"Ok": reply}` or `{"Err": message}` for the request buffer, and frees that.
#[unsafe(no_mangle)]
pub extern "C" fn handle_request() -> i32 {
    STATE.with_borrow_mut(|state| {
        let request = std::mem::take(&mut state.request);
        let reply = state.store.handle_request(&request);
        write_json(&mut state.output, &reply.map_err(|error| error.to_string()))
    })
}

/// Replaces the turn in `turn_slot` with a new one that has the grant in `grant_slot`.
#[unsafe(no_mangle)]
pub extern "C" fn start_turn(turn_slot: usize, grant_slot: usize, is_implicit: bool) {
    let reasoning = if is_implicit { Reasoning::Implicit } else { Reasoning::Tagged };
    STATE.with_borrow_mut(|state| {
        state.turns.insert(turn_slot, state.store.start_turn(grant_slot, reasoning));
    });
}

/// Outputs the text that the first `byte_count` bytes of the chunk buffer release.
///
/// # Safety
///
/// These bytes must be valid UTF-8. Validating them again would be a second pass over each chunk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn push_chunk(turn_slot: usize, byte_count: usize) -> i32 {
    STATE.with_borrow_mut(|state| {
        // SAFETY: the caller guarantees valid UTF-8.
        let chunk = unsafe { str::from_utf8_unchecked(&state.chunk[..byte_count]) };
        match state.turns.get_mut(turn_slot).push(chunk) {
            "" => 0,
            released if std::ptr::eq(released, chunk) || released == chunk => UNCHANGED,
            released => write_text(&mut state.output, released),
        }
    })
}

/// Outputs the text that a tool boundary releases.
#[unsafe(no_mangle)]
pub extern "C" fn end_round_at_tool(turn_slot: usize) -> i32 {
    STATE.with_borrow_mut(|state| {
        write_text(&mut state.output, &state.turns.get_mut(turn_slot).tool())
    })
}

/// Discards the current round.
#[unsafe(no_mangle)]
pub extern "C" fn retry_round(turn_slot: usize) {
    STATE.with_borrow_mut(|state| state.turns.get_mut(turn_slot).retry());
}

/// See `Turn::should_cancel`.
#[unsafe(no_mangle)]
pub extern "C" fn should_cancel(turn_slot: usize) -> bool {
    STATE.with_borrow(|state| state.turns.get(turn_slot).should_cancel())
}

/// See `Turn::is_stopped`.
#[unsafe(no_mangle)]
pub extern "C" fn is_stopped(turn_slot: usize) -> bool {
    STATE.with_borrow(|state| state.turns.get(turn_slot).is_stopped())
}

/// Empties `turn_slot` and outputs the outcome as JSON.
#[unsafe(no_mangle)]
pub extern "C" fn finish_turn(turn_slot: usize, ending_index: usize) -> i32 {
    STATE.with_borrow_mut(|state| {
        let outcome = state.turns.remove(turn_slot).finish(ENDINGS[ending_index]);
        write_json(&mut state.output, &outcome)
    })
}
