"""Presents one run of the spec as a pytest test for each rule."""

import functools
import os
import warnings
from collections.abc import Callable, Iterable
from typing import Any, Literal

from .._native import Guard, list_rules, run_check
from .._types import FilePath, ProfileSource
from ._adapter import Adapter

_MAX_SHOWN_FAILURES = 5


def _describe_failures(report: dict[str, Any], rule: str) -> list[str]:
    failures = [failure["text"] for failure in report["failures"] if failure["rule"] == rule]
    descriptions = failures[:_MAX_SHOWN_FAILURES]
    if len(failures) > _MAX_SHOWN_FAILURES:
        descriptions.append(f"  and {len(failures) - _MAX_SHOWN_FAILURES} more")
    descriptions += [
        f"STALE {entry['case']} {rule}: listed as known, but it does not fail"
        for entry in report["stale"]
        if entry["rule"] == rule
    ]
    if report["empty"] and not descriptions:
        descriptions.append("nothing was checked; each case was skipped or got no reply")
    return descriptions


def create_spec_test(
    guard: object,
    *,
    capabilities: Iterable[str] | None = None,
    profile: ProfileSource = None,
    corpus: FilePath | Iterable[FilePath] = (),
    known: FilePath | None = None,
    level: Literal["core", "hardened", "reference"] | None = None,
    generate: int | None = None,
    seed: int | None = None,
) -> Callable[[str], None]:
    """Return a pytest function with one test for each rule. Assign it to a name like `test_spec`.

    The spec runs once, in the first test that is selected. The options after `capabilities` are
    those of `echoguard check`.
    """
    import pytest

    adapter = Adapter(guard, capabilities)
    reference = Guard(profile)
    corpus_paths = [corpus] if isinstance(corpus, str | os.PathLike) else list(corpus)

    @functools.cache
    def run_spec() -> dict[str, Any]:
        report = run_check(
            adapter.handle_request,
            reference,
            corpus=corpus_paths,
            known=known,
            level=level,
            generate=generate,
            seed=seed,
        )
        for warning in report["warnings"]:
            warnings.warn(warning, stacklevel=1)
        return report

    @pytest.mark.parametrize("rule", list_rules())
    def test_spec(rule: str) -> None:
        report = run_spec()
        if descriptions := _describe_failures(report, rule):
            pytest.fail("\n".join([f"FAILED {rule}\n", *descriptions]), pytrace=False)
        counts = report["rules"].get(rule, {})
        if counts.get("known"):
            pytest.xfail(f"{counts['known']} known failures")
        if not counts.get("passed"):
            pytest.skip("no case applies to the guard's capabilities, result fields and profile")

    return test_spec
