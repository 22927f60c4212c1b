//! Runs the `echoguard` binary in a temporary directory, and builds its input files.
#![allow(dead_code, reason = "each test crate uses a subset of these helpers")]

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// The prefix of [`CHAIN`] that the guard releases.
pub const FIRST_COMMENT: &str = "Hi! Screen comment: The kite is over the dunes.";
/// A reply with two labelled comments.
pub const CHAIN: &str = "Hi! Screen comment: The kite is over the dunes. Screen comment: A gull just took your sandwich.";
/// A profile with a `remove` pattern, a `stop` pattern and both repetition settings.
pub const COPY_PROFILE: &str = r#"{"format": 1, "name": "copies", "patterns": [
    {"name": "time", "regex": "\\[\\d{2}:\\d{2}\\] ?", "action": "remove"},
    {"name": "user-turn", "regex": "(?m)^User:", "action": "stop"}],
    "repetition": {"loops": true, "replays": true}}"#;
/// A JSON array of numbers, most of which a `Value` would reject or print differently.
pub const NUMBERS: &str =
    "[1e999,-1E-999,123456789012345678901234567890,0.10,-0,1.0E+2,18446744073709551615,0.7,7]";

/// A temporary working directory, deleted on drop.
pub struct TestDirectory(TempDir);

/// The exit code, standard output and standard error of a finished process.
#[derive(Debug, PartialEq)]
pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn get_path(&self, file_name: &str) -> PathBuf {
        self.0.path().join(file_name)
    }

    pub fn write_file(&self, file_name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.get_path(file_name), content).unwrap();
        self
    }

    pub fn read_file(&self, file_name: &str) -> String {
        std::fs::read_to_string(self.get_path(file_name)).unwrap()
    }

    /// Builds an `echoguard` command from space-separated `arguments`.
    pub fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_echoguard"));
        command.args(arguments.split(' ')).current_dir(&self.0);
        command.env_remove("ECHOGUARD").env_remove("ECHOGUARD_API_KEY");
        command
    }

    pub fn run_command(&self, arguments: &str) -> CommandOutput {
        CommandOutput::from_command(&mut self.build_command(arguments))
    }
}

impl CommandOutput {
    /// Runs `command` to completion and captures its output.
    pub fn from_command(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { exit_code: output.status.code().unwrap(), stdout, stderr }
    }

    /// Parses standard output as JSON Lines, and returns the values of `keys` for each line.
    pub fn get_json_fields(&self, keys: &[&str]) -> Value {
        let lines = self.stdout.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        lines.map(|line| keys.iter().map(|key| line[key].clone()).collect::<Value>()).collect()
    }
}

/// Builds a history from `texts`, alternating between the user and assistant roles.
pub fn build_history(texts: &[&str]) -> Value {
    let roles = ["user", "assistant"].into_iter().cycle();
    roles.zip(texts).map(|(role, text)| json!({"role": role, "content": text})).collect()
}

/// Builds an OpenAI chat SSE stream from `chunks`, with a final event if `finish_reason` is set.
pub fn build_sse_stream(chunks: &[&str], finish_reason: Option<&str>) -> String {
    let deltas = chunks.iter().map(|text| json!({"delta": {"content": text}}));
    let choices = deltas.chain(finish_reason.map(|reason| json!({"finish_reason": reason})));
    choices.map(|choice| format!("data: {}\n\n", json!({"choices": [choice]}))).collect()
}

/// Encodes `text` as editors may save it: with CRLF, with extra blank lines, and as UTF-16LE,
/// UTF-16BE and UTF-8 with a byte order mark.
pub fn encode_variants(text: &str) -> [Vec<u8>; 5] {
    let with_bom = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.replace('\n', "\r\n").into(),
        format!("\n \n{}\n", text.replace('\n', "\n\n")).into(),
        with_bom.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        with_bom.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        with_bom.into(),
    ]
}
