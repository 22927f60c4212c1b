//! Line-based I/O with a running adapter. Each pipe has its own thread, so an adapter that stops
//! reading or writing cannot block the runner.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::error::{ProtocolError, SpawnError};
use super::process_tree::{Pipes, ProcessTree, lock_mutex};
use crate::files::{self, MAX_INPUT_BYTES};

/// The number of trailing bytes of standard error that are kept for error messages.
const MAX_STDERR_BYTES: usize = 1_500;
/// The capacity of the reply queue. An adapter that writes more unread lines blocks.
const MAX_QUEUED_REPLIES: usize = 256;
/// How long a terminating adapter may take to flush its output and exit.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(1);
const STDOUT_BUFFER_BYTES: usize = 1 << 16;

/// A running adapter. Dropping it closes the adapter's standard input, waits up to
/// [`SHUTDOWN_TIMEOUT`], and kills the process tree.
pub struct Connection {
    process_tree: ProcessTree,
    /// `None` only during `drop`.
    request_sender: Option<Sender<Vec<u8>>>,
    reply_receiver: Receiver<Vec<u8>>,
    stderr_tail: Arc<Mutex<VecDeque<u8>>>,
    stderr_thread: JoinHandle<()>,
}

impl Connection {
    /// Spawns `command_line`, a program followed by its arguments.
    pub fn spawn_adapter(command_line: &[OsString]) -> Result<Self, SpawnError> {
        let (program, arguments) = command_line.split_first().ok_or(SpawnError::EmptyCommand)?;
        let mut command = Command::new(program);
        // An inherited `ECHOGUARD=off` would disable the guard under test.
        command.args(arguments).env_remove("ECHOGUARD");
        let (process_tree, Pipes { stdin, stdout, stderr }) = ProcessTree::spawn_command(command)?;

        let (request_sender, request_receiver) = mpsc::channel();
        thread::spawn(move || write_requests(&request_receiver, stdin));
        let (reply_sender, reply_receiver) = mpsc::sync_channel(MAX_QUEUED_REPLIES);
        thread::spawn(move || read_replies(stdout, &reply_sender));
        let stderr_tail = Arc::new(Mutex::new(VecDeque::new()));
        let stderr_thread = thread::spawn({
            let stderr_tail = Arc::clone(&stderr_tail);
            move || capture_stderr_tail(stderr, &stderr_tail)
        });
        Ok(Self {
            process_tree,
            request_sender: Some(request_sender),
            reply_receiver,
            stderr_tail,
            stderr_thread,
        })
    }

    /// Queues `lines` for the adapter's standard input. If the adapter has exited, the next
    /// [`Self::receive_line`] reports that.
    pub fn send_lines(&self, lines: Vec<u8>) {
        if let Some(sender) = &self.request_sender {
            let _ = sender.send(lines);
        }
    }

    /// Waits up to `timeout` for the next line of the adapter's standard output.
    pub fn receive_line(&self, timeout: Duration) -> Result<Vec<u8>, ProtocolError> {
        self.reply_receiver.recv_timeout(timeout).map_err(|error| match error {
            RecvTimeoutError::Timeout => ProtocolError::Timeout { timeout },
            RecvTimeoutError::Disconnected => {
                wait_until(|| self.process_tree.poll_exit_status().is_some());
                match self.process_tree.poll_exit_status() {
                    Some(status) => ProtocolError::Exited { status },
                    None => ProtocolError::StdoutClosed,
                }
            }
        })
    }

    /// Kills the adapter and returns the last [`MAX_STDERR_BYTES`] of its standard error, trimmed.
    pub fn kill_and_read_stderr(&self) -> String {
        self.process_tree.kill_processes();
        wait_until(|| self.stderr_thread.is_finished());
        String::from_utf8_lossy(lock_mutex(&self.stderr_tail).make_contiguous()).trim().to_owned()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Ends the writer thread, which closes the adapter's standard input.
        self.request_sender = None;
        wait_until(|| self.stderr_thread.is_finished());
    }
}

fn write_requests(receiver: &Receiver<Vec<u8>>, mut stdin: ChildStdin) -> io::Result<()> {
    receiver.iter().try_for_each(|lines| stdin.write_all(&lines))
}

/// Forwards each line of `stdout` to `sender`, until either is closed.
fn read_replies(stdout: ChildStdout, sender: &SyncSender<Vec<u8>>) {
    let mut reader = BufReader::with_capacity(STDOUT_BUFFER_BYTES, files::create_decoder(stdout));
    let mut line = Vec::new();
    while let Ok(1..) = reader.by_ref().take(MAX_INPUT_BYTES).read_until(b'\n', &mut line) {
        if sender.send(std::mem::take(&mut line)).is_err() {
            return;
        }
    }
}

/// Reads `stderr` to its end, keeping the last [`MAX_STDERR_BYTES`] in `tail`.
fn capture_stderr_tail(mut stderr: ChildStderr, tail: &Mutex<VecDeque<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(byte_count @ 1..) = stderr.read(&mut buffer) {
        let mut tail = lock_mutex(tail);
        tail.extend(&buffer[..byte_count]);
        let excess_byte_count = tail.len().saturating_sub(MAX_STDERR_BYTES);
        tail.drain(..excess_byte_count);
    }
}

/// Polls `condition` until it is true or [`SHUTDOWN_TIMEOUT`] has elapsed.
fn wait_until(condition: impl Fn() -> bool) {
    let start_time = Instant::now();
    while !condition() && start_time.elapsed() < SHUTDOWN_TIMEOUT {
        thread::sleep(POLL_INTERVAL);
    }
}
