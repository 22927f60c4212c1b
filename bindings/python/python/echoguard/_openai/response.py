"""Replaces an HTTP response with one whose body is filtered.

The SDK parses the new body, so its parsed, raw and streaming responses all have the same text.
"""

import functools
import importlib
import inspect
import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

from openai._streaming import SSEDecoder

from .._native import Finding
from .completion import CompletionFilter
from .events import EventFilter

# A response of httpx or httpx2, depending on the version of the SDK and on its `http_client`.
Response: TypeAlias = Any
FindingsCallback: TypeAlias = Callable[[list[Finding]], object]

_UPSTREAM_BODY_HEADERS = ("content-encoding", "content-length")


class FilteredBody:
    """The filtered body of one response, with the sync and async methods of an httpx stream."""

    def __init__(
        self,
        upstream: Response,
        completion_filter: CompletionFilter,
        on_findings: FindingsCallback | None,
    ) -> None:
        self._upstream = upstream
        self._completion_filter = completion_filter
        self._event_filter = EventFilter(completion_filter)
        self._on_findings = on_findings
        self._is_closed = False
        self._response: Response = None
        self._async_events: AsyncIterator[bytes] | None = None

    def _iter_callback_results(self) -> Iterator[object]:
        pending_findings = self._completion_filter.pending_findings
        while self._on_findings and pending_findings:
            yield self._on_findings(pending_findings.pop(0))

    def _iter_until_closed(self, events: list[bytes]) -> Iterator[bytes]:
        return (event for event in events if not self._is_closed)

    def _cancel_turns(self) -> None:
        self._is_closed = True
        self._completion_filter.finish_turns("cancel")

    def _is_event_stream(self, is_stream_requested: bool) -> bool:
        content_type = self._upstream.headers.get("content-type", "")
        return is_stream_requested or "event-stream" in content_type.lower()

    def _create_response(self, **body: object) -> Response:
        upstream = self._upstream
        headers = [
            (name, value)
            for name, value in upstream.headers.raw
            if name.decode("latin-1").lower() not in _UPSTREAM_BODY_HEADERS
        ]
        self._response = type(upstream)(
            upstream.status_code,
            headers=headers,
            request=upstream.request,
            extensions=upstream.extensions,
            history=upstream.history,
            **body,
        )
        self._copy_elapsed_time()
        return self._response

    def _copy_elapsed_time(self) -> None:
        # A response has none until it is closed.
        with suppress(RuntimeError):
            self._response.elapsed = self._upstream.elapsed

    def _filter_whole_response(self) -> Response:
        try:
            body = self._upstream.json()
        except ValueError:
            # It is no completion, and the SDK reports that.
            return self._upstream
        self._completion_filter.filter_body(body)
        return self._create_response(content=json.dumps(body).encode())

    def filter_response(self, is_stream_requested: bool) -> Response:
        """Return the response to use in place of the upstream one."""
        if self._is_event_stream(is_stream_requested):
            return self._create_response(stream=self)
        self._upstream.read()
        response = self._filter_whole_response()
        self._report_findings()
        return response

    async def filter_async_response(self, is_stream_requested: bool) -> Response:
        """See `filter_response`."""
        if self._is_event_stream(is_stream_requested):
            return self._create_response(stream=self)
        await self._upstream.aread()
        response = self._filter_whole_response()
        await self._report_async_findings()
        return response

    def _report_findings(self) -> None:
        for _ in self._iter_callback_results():
            pass

    async def _report_async_findings(self) -> None:
        for result in self._iter_callback_results():
            if inspect.isawaitable(result):
                await result

    def __iter__(self) -> Iterator[bytes]:
        try:
            for event in SSEDecoder().iter_bytes(self._upstream.iter_bytes()):
                if self._is_closed:
                    return
                events = self._event_filter.filter_event(event)
                if self._event_filter.is_stopped:
                    self._upstream.close()
                self._report_findings()
                yield from self._iter_until_closed(events)
                if self._event_filter.is_stopped:
                    return
            yield from self._event_filter.finish_stream()
        finally:
            # Older versions of the SDK do not close a response after an error.
            self.close()

    def __aiter__(self) -> AsyncIterator[bytes]:
        # After `[DONE]` the SDK iterates again, to drain the connection for reuse.
        self._async_events = self._async_events or self._iter_async_events()
        return self._async_events

    async def _iter_async_events(self) -> AsyncIterator[bytes]:
        try:
            async for event in SSEDecoder().aiter_bytes(self._upstream.aiter_bytes()):
                if self._is_closed:
                    return
                events = self._event_filter.filter_event(event)
                if self._event_filter.is_stopped:
                    await self._upstream.aclose()
                await self._report_async_findings()
                for encoded_event in self._iter_until_closed(events):
                    yield encoded_event
                if self._event_filter.is_stopped:
                    return
            for encoded_event in self._event_filter.finish_stream():
                yield encoded_event
        finally:
            await self.aclose()

    def close(self) -> None:
        """Close the upstream response. Held text is discarded."""
        self._cancel_turns()
        self._upstream.close()
        self._copy_elapsed_time()
        self._report_findings()

    async def aclose(self) -> None:
        """See `close`."""
        self._cancel_turns()
        await self._upstream.aclose()
        self._copy_elapsed_time()
        await self._report_async_findings()


@functools.cache
def derive_body_class(library_name: str) -> type[FilteredBody]:
    """Return `FilteredBody` with the base classes that httpx or httpx2 requires of a stream."""
    library = importlib.import_module(library_name)
    return type("FilteredBody", (FilteredBody, library.SyncByteStream, library.AsyncByteStream), {})
