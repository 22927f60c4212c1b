"""Runs the examples of the package's README and of the repository's."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from provider import DONE_EVENT, Provider, encode_delta
from samples import CHAIN, FIRST_COMMENT

README = (Path(__file__).parents[1] / "README.md").read_text(encoding="utf-8")
GUARD_EXAMPLE, OPENAI_EXAMPLE, PYTEST_EXAMPLE = re.findall(r"(?s)```python\n(.*?)```", README)


def run_example(code: str) -> str:
    return subprocess.check_output([sys.executable, "-c", code], text=True)


def test_guard_example() -> None:
    assert run_example(GUARD_EXAMPLE) == f"cut {[FIRST_COMMENT]}\n"


def test_repository_example(monkeypatch: pytest.MonkeyPatch) -> None:
    repository = Path(__file__).parents[3]
    readme = (repository / "README.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"(?s)```python\n(.*?)```", readme)
    monkeypatch.chdir(repository)
    assert "assert " in example
    assert run_example(example) == ""


def test_openai_example(provider: Provider, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("OPENAI_BASE_URL", provider.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    provider.set_stream([encode_delta(CHAIN), encode_delta(None, "stop"), DONE_EVENT])
    assert run_example(OPENAI_EXAMPLE).startswith(f"{FIRST_COMMENT}[Finding({{'rule': 'chain'")


def test_pytest_example_passes_the_whole_spec(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(PYTEST_EXAMPLE)
    result = pytester.runpytest("-v")
    assert result.ret == pytest.ExitCode.OK
    for rule in ("chain.pair", "view.report", "quote.index", "context.images", "law.split"):
        result.stdout.fnmatch_lines([f"*test_spec[[]{rule}[]] PASSED*"])
