"""Intercepts the two methods of an OpenAI client that every request and response passes."""

import copy
import functools
import inspect
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any, TypeVar
from urllib.parse import urlsplit

from openai import AsyncOpenAI, OpenAI

from .._native import Finding, Guard
from .._types import Reasoning, ViewOptions
from .completion import CompletionFilter
from .response import FilteredBody, FindingsCallback, Response, derive_body_class

Client = TypeVar("Client", bound=OpenAI | AsyncOpenAI)

_CHAT_PATH = "/chat/completions/"


class Interceptor:
    """Applies one guard and its options to clients."""

    def __init__(
        self,
        guard: Guard,
        on_findings: FindingsCallback | None,
        reasoning: Reasoning | None,
        view_options: ViewOptions,
    ) -> None:
        if not isinstance(guard, Guard):
            raise TypeError(f"guard must be a Guard, not {type(guard).__name__}")
        if on_findings is not None and not callable(on_findings):
            raise TypeError(f"on_findings must be callable, not {type(on_findings).__name__}")
        # Reject a misspelt name now, and not after a request has been paid for.
        guard.turn(reasoning=reasoning)
        guard.view([], **dict.fromkeys(view_options))
        self._guard = guard
        self._on_findings = on_findings
        self._reasoning = reasoning
        self._view_options = view_options
        # Links a response to its request; `None` for a request to another endpoint.
        self._active_filter: ContextVar[CompletionFilter | None] = ContextVar("echoguard_filter")

    def wrap_client(self, client: Client) -> Client:
        """Return a guarded copy of `client`, which shares its connection pool."""
        if not isinstance(client, OpenAI | AsyncOpenAI):
            raise TypeError(f"client must be OpenAI or AsyncOpenAI, not {type(client).__name__}")
        if isinstance(client, OpenAI) and inspect.iscoroutinefunction(self._on_findings):
            raise TypeError("on_findings is a coroutine function, which requires AsyncOpenAI")
        return self._patch_client(client.copy())  # type: ignore[no-any-return]

    def _patch_client(self, client: Any) -> Any:
        copy_client = client.copy

        @functools.wraps(copy_client)
        def copy_guarded_client(**options: Any) -> Any:
            return self._patch_client(copy_client(**options))

        client.copy = client.with_options = copy_guarded_client
        if isinstance(client, AsyncOpenAI):
            self._patch_async_methods(client)
        else:
            self._patch_sync_methods(client)
        return client

    def _patch_sync_methods(self, client: Any) -> None:
        send_request, process_response = client.request, client._process_response

        def send_guarded_request(cast_to: Any, options: Any, **arguments: Any) -> Any:
            options, completion_filter, findings = self._prepare_request(options)
            if findings and self._on_findings:
                self._on_findings(findings)
            token = self._active_filter.set(completion_filter)
            try:
                return send_request(cast_to, options, **arguments)
            finally:
                self._active_filter.reset(token)

        def process_guarded_response(*, response: Response, **arguments: Any) -> Any:
            if body := self._create_body(response):
                response = body.filter_response(arguments["stream"])
            return process_response(response=response, **arguments)

        client.request, client._process_response = send_guarded_request, process_guarded_response

    def _patch_async_methods(self, client: Any) -> None:
        send_request, process_response = client.request, client._process_response

        async def send_guarded_request(cast_to: Any, options: Any, **arguments: Any) -> Any:
            options, completion_filter, findings = self._prepare_request(options)
            if findings and self._on_findings:
                result = self._on_findings(findings)
                if inspect.isawaitable(result):
                    await result
            token = self._active_filter.set(completion_filter)
            try:
                return await send_request(cast_to, options, **arguments)
            finally:
                self._active_filter.reset(token)

        async def process_guarded_response(*, response: Response, **arguments: Any) -> Any:
            if body := self._create_body(response):
                response = await body.filter_async_response(arguments["stream"])
            return await process_response(response=response, **arguments)

        client.request, client._process_response = send_guarded_request, process_guarded_response

    def _prepare_request(self, options: Any) -> tuple[Any, CompletionFilter | None, list[Finding]]:
        """Return the SDK's `options` with the view, the response's filter and the findings."""
        path = f"/{urlsplit(options.url).path.strip('/')}/"
        if _CHAT_PATH not in path:
            return options, None, []
        if options.method.lower() != "post" or not path.endswith(_CHAT_PATH):
            # The request is for stored completions, and has no history.
            start_turn = functools.partial(self._guard.turn, reasoning=self._reasoning)
            return options, CompletionFilter(start_turn, 1), []
        if not isinstance(options.json_data, Mapping):
            raise TypeError("a guarded chat completion request requires `body` to be a mapping")
        options = copy.copy(options)
        # `extra_body` overrides the other arguments.
        body = {**options.json_data, **(options.extra_json or {})}
        view = self._guard.view(body.get("messages"), **self._view_options)  # type: ignore[arg-type]
        options.json_data = {**options.json_data, "messages": view.messages}
        if options.extra_json and "messages" in options.extra_json:
            options.extra_json = {**options.extra_json, "messages": view.messages}
        choice_count = body["n"] if isinstance(body.get("n"), int) else 1
        start_turn = functools.partial(view.start_turn, self._reasoning)
        return options, CompletionFilter(start_turn, choice_count), view.findings

    def _create_body(self, response: Response) -> FilteredBody | None:
        completion_filter = self._active_filter.get()
        if completion_filter is None:
            return None
        body_class = derive_body_class(type(response).__module__.partition(".")[0])
        return body_class(response, completion_filter, self._on_findings)
