"""The `echoguard` command."""

import signal
import sys

from ._native import run_command_line


def run_command() -> int:
    """Run the command line of this process, and return its exit code."""
    # Python's handler only sets a flag, which nothing reads until the native code returns.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command_line(["echoguard", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(run_command())
