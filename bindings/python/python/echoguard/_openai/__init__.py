"""`wrap_openai`. The `openai` package is optional, so it is imported by the first call."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from collections.abc import Callable

    from openai import AsyncOpenAI, OpenAI
    from typing_extensions import Unpack

    from .._native import Finding, Guard
    from .._types import Reasoning, ViewOptions

Client = TypeVar("Client", bound="OpenAI | AsyncOpenAI")


def wrap_openai(
    client: Client,
    guard: Guard,
    *,
    on_findings: Callable[[list[Finding]], object] | None = None,
    reasoning: Reasoning | None = None,
    **view_options: Unpack[ViewOptions],
) -> Client:
    """Return a copy of `client` whose chat completions pass through `guard`.

    Each request is sent as its view with `view_options`, and each choice of the response is
    filtered by a turn. `on_findings` receives the findings of each view and turn that has any; for
    an async client it may be a coroutine function. `client` itself stays unguarded.
    """
    from .client import Interceptor

    return Interceptor(guard, on_findings, reasoning, view_options).wrap_client(client)
