"""Filters the server-sent events of a streamed chat completion. It does no I/O."""

import json

from openai._streaming import ServerSentEvent

from .completion import CompletionFilter, JsonObject

_DONE_DATA = "[DONE]"


def _encode_event(data: str, name: str | None = None) -> bytes:
    lines = [f"event: {name}\n"] if name else []
    lines += [f"data: {line}\n" for line in data.split("\n")]
    return "".join([*lines, "\n"]).encode()


def _encode_chunks(chunks: list[JsonObject], name: str | None = None) -> list[bytes]:
    return [_encode_event(json.dumps(chunk), name) for chunk in chunks]


class EventFilter:
    """Converts the provider's events to the encoded events that the SDK reads."""

    def __init__(self, completion_filter: CompletionFilter) -> None:
        self._completion_filter = completion_filter
        self.is_stopped = False
        """The last event has been returned early, so the upstream response should be closed."""

    def filter_event(self, event: ServerSentEvent) -> list[bytes]:
        """Return the events to send for `event`."""
        unchanged_event = _encode_event(event.data, event.event)
        if event.data.startswith(_DONE_DATA):
            return [*self.finish_stream(), unchanged_event]
        try:
            chunk = event.json()
        except ValueError:
            # The SDK raises the error, and closes the response.
            return [unchanged_event]
        if not isinstance(chunk, dict):
            return [unchanged_event]
        if chunk.get("error"):
            self._completion_filter.finish_turns("error")
        events = _encode_chunks(self._completion_filter.filter_chunk(chunk), event.event)
        if self._completion_filter.is_stopped:
            self.is_stopped = True
            events += _encode_chunks(self._completion_filter.create_stop_chunks())
            events.append(_encode_event(_DONE_DATA))
        return events

    def finish_stream(self) -> list[bytes]:
        """Return the last events. A choice without a finish reason counts as truncated."""
        return _encode_chunks(self._completion_filter.finish_turns("length"))
