//! An adapter process and its descendants, which are killed together: a process group on Unix,
//! a job object on Windows.

use std::io;
use std::path::PathBuf;
use std::process::{self, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::error::SpawnError;

type SharedChild = Arc<Mutex<Box<dyn ChildWrapper>>>;

/// The child of every live [`ProcessTree`], for the signal handler.
static RUNNING_CHILDREN: Mutex<Vec<SharedChild>> = Mutex::new(Vec::new());

/// Locks `mutex`, ignoring poisoning: cleanup must also run after a panic.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Kills every running adapter with its descendants, then exits with `exit_code`.
///
/// Call it from a Ctrl-C handler: each adapter has its own process group, which the terminal's
/// SIGINT does not reach.
pub fn kill_adapters_and_exit(exit_code: i32) -> ! {
    // The lock is held until the exit, so that no thread can spawn a replacement adapter.
    let running_children = lock_mutex(&RUNNING_CHILDREN);
    running_children.iter().for_each(kill_child);
    process::exit(exit_code)
}

fn kill_child(child: &SharedChild) {
    // An error means that every process has already exited.
    let _ = lock_mutex(child).start_kill();
}

/// The standard streams of a spawned process.
pub struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

/// A process and its descendants. Dropping it kills them all.
pub struct ProcessTree {
    child: SharedChild,
}

impl ProcessTree {
    /// Spawns `command` with all three standard streams piped.
    pub fn spawn_command(mut command: Command) -> Result<(Self, Pipes), SpawnError> {
        let program = PathBuf::from(command.get_program());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let tree = Self::spawn_and_register(command).map_err(|source| {
            if program.is_dir() {
                SpawnError::IsDirectory { program }
            } else {
                SpawnError::Io { program, source }
            }
        })?;
        let pipes = tree.take_pipes().ok_or(SpawnError::MissingPipes)?;
        Ok((tree, pipes))
    }

    fn spawn_and_register(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        // Locked before the spawn, so that the signal handler cannot miss the new process.
        let mut running_children = lock_mutex(&RUNNING_CHILDREN);
        let child = Arc::new(Mutex::new(command.spawn()?));
        running_children.push(Arc::clone(&child));
        Ok(Self { child })
    }

    fn take_pipes(&self) -> Option<Pipes> {
        let mut child = lock_mutex(&self.child);
        Some(Pipes {
            stdin: child.stdin().take()?,
            stdout: child.stdout().take()?,
            stderr: child.stderr().take()?,
        })
    }

    /// Returns the exit status of the root process, or `None` while it is running.
    pub fn poll_exit_status(&self) -> Option<ExitStatus> {
        // The wrapper's own `try_wait` polls the whole group, and can lose the root's status.
        lock_mutex(&self.child).inner_mut().try_wait().ok().flatten()
    }

    /// Kills the root process and its descendants without waiting for them.
    pub fn kill_processes(&self) {
        kill_child(&self.child);
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        self.kill_processes();
        // Unregistered first, so that the signal handler never blocks on the `wait` below.
        lock_mutex(&RUNNING_CHILDREN).retain(|child| !Arc::ptr_eq(child, &self.child));
        let _ = lock_mutex(&self.child).wait();
    }
}
