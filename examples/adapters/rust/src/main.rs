//! Connects the crate `reasoning-parser` to `echoguard check`.

use std::error::Error;
use std::io::{self, Write};

use reasoning_parser::{Qwen3Parser, ReasoningParser};
use serde_json::{Value, json};

/// Creates a parser for one round: the text of one model call.
fn create_parser(is_implicit: bool) -> impl ReasoningParser {
    let mut parser = Qwen3Parser::new();
    if is_implicit {
        parser.mark_reasoning_started();
        parser.mark_think_start_stripped();
    }
    parser
}

/// Returns the text released by each event, followed by the text released by the ending.
fn run_turn(request: &Value) -> Result<Vec<String>, Box<dyn Error>> {
    let is_implicit = request["reasoning"] == "implicit";
    let mut parser = create_parser(is_implicit);
    let mut released = Vec::new();
    for event in request["events"].as_array().ok_or("`events` is not an array")? {
        if let Some(text) = event.as_str() {
            released.push(parser.parse_reasoning_streaming_incremental(text)?.normal_text);
        } else {
            // A tool boundary ends the round; a retry discards it.
            let should_flush = event["event"] == "tool";
            released.push(if should_flush { parser.flush()?.normal_text } else { String::new() });
            parser = create_parser(is_implicit);
        }
    }
    let should_flush = request["end"] == "stop" || request["end"] == "length";
    released.push(if should_flush { parser.flush()?.normal_text } else { String::new() });
    Ok(released)
}

fn handle_request(request: &Value) -> Value {
    let id = &request["id"];
    match request["op"].as_str() {
        Some("hello") => json!({
            "id": id, "protocol": 1, "name": "reasoning-parser", "capabilities": ["reasoning"],
        }),
        Some("turn") => match run_turn(request) {
            Ok(released) => json!({ "id": id, "released": released }),
            Err(error) => json!({ "id": id, "error": error.to_string() }),
        },
        _ => json!({ "id": id, "error": format!("unsupported op {}", request["op"]) }),
    }
}

fn main() -> io::Result<()> {
    // Standard output is line-buffered, so each reply is flushed immediately.
    let mut output = io::stdout().lock();
    for line in io::stdin().lines() {
        writeln!(output, "{}", handle_request(&serde_json::from_str(&line?)?))?;
    }
    Ok(())
}
