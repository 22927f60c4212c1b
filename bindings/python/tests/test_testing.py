"""`echoguard.testing`, on guards with known results."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
from echoguard import Guard
from echoguard.testing import create_spec_test
from samples import STOP_PROFILE


class PassthroughGuard:
    """Has only the required methods, and filters nothing."""

    capabilities = ("view", "chain")

    def view(self, messages: list[Any]) -> list[Any]:
        return messages

    def turn(self) -> "PassthroughGuard":
        return self

    def push(self, chunk: str) -> str:
        return chunk

    def finish(self, ending: str) -> str:
        return ""


def write_case(directory: Path, **fields: Any) -> Path:
    case = {"id": "mine/case", "rule": "review", "level": "core", "why": "A test.", **fields}
    path = directory / "cases.json"
    path.write_text(json.dumps({"format": 1, "cases": [case]}), encoding="utf-8-sig")
    return path


def test_each_rule_is_a_test_that_fails_with_the_diff(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(
        """
        from echoguard.testing import create_spec_test
        from test_testing import PassthroughGuard

        test_spec = create_spec_test(PassthroughGuard(), generate=0, level="core")
        """
    )
    result = pytester.runpytest("-v")
    for line in [
        "*test_spec[[]chain.pair[]] FAILED*",
        "*test_spec[[]law.split[]] PASSED*",
        "*test_spec[[]context.budget[]] SKIPPED*",
        "*diff*{+extra: *",
    ]:
        result.stdout.fnmatch_lines([line])


def test_corpus_and_known_list_apply(tmp_path: Path) -> None:
    write_case(
        tmp_path, turn={"events": ["A secret."], "end": "stop"}, expect={"lacks": ["secret"]}
    )
    options = {"corpus": tmp_path, "generate": 0, "level": "core"}
    with pytest.raises(pytest.fail.Exception, match="mine/case"):
        create_spec_test(PassthroughGuard(), **options)("review")

    known_path = tmp_path / "known.txt"
    known_path.write_text("mine/case review\nmine/case law.split\n", "utf-8-sig", newline="\r\n")
    run_test = create_spec_test(PassthroughGuard(), known=known_path, **options)
    with pytest.raises(pytest.xfail.Exception):
        run_test("review")
    with pytest.raises(pytest.fail.Exception, match="STALE mine/case"):
        run_test("law.split")


def test_profile_applies(tmp_path: Path) -> None:
    turn = {"events": ["Yes.\nUser: no"], "end": "stop"}
    write_case(tmp_path, profile="stop", turn=turn, expect={"lacks": ["User"]})
    options = {"profile": STOP_PROFILE, "corpus": [tmp_path], "generate": 0, "level": "core"}
    expected_failure = pytest.raises(pytest.fail.Exception, match="mine/case")
    with pytest.warns(UserWarning, match="generates no input"), expected_failure:
        create_spec_test(Guard(), **options)("review")
    with pytest.warns(UserWarning, match="generates no input"):
        create_spec_test(Guard(STOP_PROFILE), **options)("review")


def test_guard_may_start_turns_from_its_view() -> None:
    class ViewOnlyGuard:
        view = Guard(include_observations=True).view

    run_test = create_spec_test(ViewOnlyGuard(), capabilities=["chain", "quote"], generate=0)
    try:
        for rule in ("law.answers", "quote.allowance", "turn.tool"):
            run_test(rule)
    except pytest.skip.Exception:
        pytest.fail(f"{rule} was skipped")


def test_exception_fails_with_its_traceback() -> None:
    class CrashingGuard(PassthroughGuard):
        def push(self, chunk: str) -> str:
            raise KeyError("buffer")

    run_test = create_spec_test(CrashingGuard(), capabilities=["chain"], generate=0)
    with pytest.raises(pytest.fail.Exception, match=r"(?s)in push.*KeyError: 'buffer'"):
        run_test("law.answers")
    with pytest.raises(pytest.fail.Exception, match="nothing was checked"):
        run_test("chain.pair")


def test_interrupt_ends_the_run() -> None:
    class InterruptedGuard(PassthroughGuard):
        call_count = 0

        def push(self, chunk: str) -> str:
            self.call_count += 1
            raise KeyboardInterrupt

    guard = InterruptedGuard()
    with pytest.raises(KeyboardInterrupt):
        create_spec_test(guard, generate=0)("chain.pair")
    assert guard.call_count == 1


def test_invalid_options_raise(tmp_path: Path) -> None:
    with pytest.raises(TypeError, match="capabilities"):
        create_spec_test(object())
    with pytest.raises(ValueError, match="chains"):
        create_spec_test(PassthroughGuard(), capabilities=["chains"])
    with pytest.raises(ValueError, match="no case files"):
        create_spec_test(PassthroughGuard(), corpus=tmp_path)("chain.pair")
    with pytest.raises(FileNotFoundError, match=r"known\.txt"):
        create_spec_test(PassthroughGuard(), known=tmp_path / "known.txt")("chain.pair")


def test_adapter_keeps_prints_out_of_its_replies() -> None:
    code = """
from echoguard.testing import serve_adapter
class LoggingGuard:
    def view(self, messages):
        print("viewing")
        return messages
serve_adapter(LoggingGuard(), capabilities=["view"])
"""
    messages = [{"role": "user", "content": "文\ud800", "seed": 10**30}]
    request = json.dumps({"id": 1, "op": "view", "messages": messages}).encode()
    result = subprocess.run(
        [sys.executable, "-c", code], input=request, capture_output=True, check=True
    )
    assert json.loads(result.stdout) == {"id": 1, "messages": messages}
    assert result.stderr.strip() == b"viewing"
