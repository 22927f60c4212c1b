"""The `echoguard` command of the wheel behaves as the binary does."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import echoguard
import pytest
from samples import CLEANED_CHAIN, SNAPSHOT_DIRECTORY, create_history

requires_posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture(autouse=True)
def enable_interrupt() -> Iterator[None]:
    """Keep the command from inheriting the `SIG_IGN` of a test run in a shell's background."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)


def run_echoguard(*arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
    command = ["echoguard", *arguments]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=120, check=False
    )


def test_version_is_that_of_the_package() -> None:
    assert run_echoguard("--version").stdout == f"echoguard {echoguard.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        (["check", "--only", "chain.pair"], 0),
        (["check", "--only", "chain.pair", "--", "echoguard", "serve"], 0),
        (["check", "--only", "chain.pair", "--", sys.executable, "-m", "echoguard", "serve"], 0),
        (["audit", SNAPSHOT_DIRECTORY / "recordings"], 1),
        (["view", "missing.json"], 2),
        (["--unknown"], 2),
    ],
)
def test_exit_code(arguments: list[object], exit_code: int) -> None:
    result = run_echoguard(*arguments)
    assert result.returncode == exit_code
    assert "Traceback" not in result.stderr


def test_standard_input_is_read() -> None:
    result = run_echoguard("view", "-", stdin=json.dumps(create_history(seed=10**30)))
    assert json.loads(result.stdout) == create_history(CLEANED_CHAIN, seed=10**30)


@requires_posix
def test_interrupt_ends_a_blocked_command() -> None:
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(["echoguard", "serve"], **pipes) as process:
        process.stdin.write(b'{"id":0,"op":"hello","protocol":1}\n')
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["name"] == "echoguard"
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT
        assert process.stderr.read() == b""


@requires_posix
def test_interrupt_kills_the_adapter(tmp_path: Path) -> None:
    fifo_path = tmp_path / "fifo"
    os.mkfifo(fifo_path)
    adapter = ["sh", "-c", 'exec sleep 60 > "$0"', fifo_path]
    command = ["echoguard", "check", "--jobs", "1", "--", *adapter]
    with subprocess.Popen(command) as process:
        # `open` returns once the adapter has started, and `read` once it has exited.
        with fifo_path.open() as fifo:
            process.send_signal(signal.SIGINT)
            assert fifo.read() == ""
        assert process.wait(10) == 130
