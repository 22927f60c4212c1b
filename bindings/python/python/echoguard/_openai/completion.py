"""Filters the JSON of one chat completion, whole or as chunks. It does no I/O."""

from collections.abc import Callable
from typing import Any, TypeAlias

from .._native import Finding, Turn
from .._types import Ending

JsonObject: TypeAlias = dict[str, Any]

# Every other finish reason means that the model stopped by itself.
_ENDINGS: dict[str, Ending] = {"length": "length", "content_filter": "error", "error": "error"}


def _list_objects(container: object, key: str) -> list[JsonObject]:
    items = container.get(key) if isinstance(container, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _get_ending(choice: JsonObject) -> Ending:
    return _ENDINGS.get(str(choice.get("finish_reason")).lower(), "stop")


def _push_content(turn: Turn, content: Any) -> Any:
    """Return what `turn` releases of `content`: text, or a list of parts, as Mistral sends."""
    if isinstance(content, str):
        return turn.push(content)
    if isinstance(content, list):
        return [_push_content(turn, part) for part in content]
    if isinstance(content, dict) and content.get("type", "text") == "text" and "text" in content:
        return {**content, "text": _push_content(turn, content["text"])}
    return content


def _append_text(message: JsonObject, text: str) -> None:
    content = message.get("content")
    if isinstance(content, list):
        content.append({"type": "text", "text": text})
    else:
        message["content"] = (content or "") + text


class CompletionFilter:
    """Runs one turn for each choice of a response."""

    def __init__(self, start_turn: Callable[[], Turn], choice_count: int) -> None:
        self._start_turn = start_turn
        self._choice_count = choice_count
        self._open_turns: dict[int, Turn] = {}
        self._finished_indexes: set[int] = set()
        self._tool_call_indexes: set[int] = set()
        self._last_chunk: JsonObject = {}
        self.pending_findings: list[list[Finding]] = []
        """The findings of each finished turn that has any, until the caller removes them."""

    def _finish_turn(self, turn: Turn, ending: Ending) -> str:
        outcome = turn.finish(ending)
        if findings := outcome.findings:
            self.pending_findings.append(findings)
        return outcome.released

    def filter_body(self, body: object) -> None:
        """Filter a whole completion, or a page of stored ones, in place."""
        for completion in [body, *_list_objects(body, "data")]:
            for choice in _list_objects(completion, "choices"):
                message = choice.get("message")
                if isinstance(message, dict) and message.get("content"):
                    turn = self._start_turn()
                    message["content"] = _push_content(turn, message["content"])
                    if released := self._finish_turn(turn, _get_ending(choice)):
                        _append_text(message, released)

    def filter_chunk(self, chunk: JsonObject) -> list[JsonObject]:
        """Return the chunks to send for `chunk`: two if a finish reason releases held text."""
        choices = _list_objects(chunk, "choices")
        if choices:
            self._last_chunk = chunk
        # A list, since every choice must be filtered.
        has_released_text = [self._filter_choice(choice) for choice in choices]
        if not any(has_released_text):
            return [chunk]
        text_choices = [{**choice, "finish_reason": None} for choice in choices]
        finish_choices: list[JsonObject] = [
            {**choice, "delta": {}, "logprobs": None}
            for choice in choices
            if choice.get("finish_reason")
        ]
        return [self._create_chunk(text_choices), {**chunk, "choices": finish_choices}]

    def _filter_choice(self, choice: JsonObject) -> bool:
        """Filter `choice` in place, and return whether its finish reason released held text."""
        index = choice.get("index") or 0
        delta = choice.get("delta") or {}
        if delta.get("tool_calls") or delta.get("function_call"):
            self._tool_call_indexes.add(index)
        if delta.get("content"):
            if index not in self._open_turns:
                self._open_turns[index] = self._start_turn()
            delta["content"] = _push_content(self._open_turns[index], delta["content"])
        if not choice.get("finish_reason"):
            return False
        self._finished_indexes.add(index)
        turn = self._open_turns.pop(index, None)
        released = self._finish_turn(turn, _get_ending(choice)) if turn else ""
        if released:
            _append_text(delta, released)
            choice["delta"] = delta
        return bool(released)

    def _create_chunk(self, choices: list[JsonObject]) -> JsonObject:
        fields = {key: value for key, value in self._last_chunk.items() if key != "usage"}
        return {**fields, "choices": choices}

    @property
    def is_stopped(self) -> bool:
        """Whether each unfinished choice has matched a `stop` pattern and has no tool call."""
        return (
            bool(self._open_turns)
            and all(turn.is_stopped for turn in self._open_turns.values())
            and self._tool_call_indexes.isdisjoint(self._open_turns)
            and len(self._finished_indexes | self._open_turns.keys()) >= self._choice_count
        )

    def create_stop_chunks(self) -> list[JsonObject]:
        """Finish the open turns, and return the chunks that the provider would have ended with."""
        choices = [
            {"index": index, "delta": {}, "finish_reason": "stop"} for index in self._open_turns
        ]
        return self.filter_chunk(self._create_chunk(choices))

    def finish_turns(self, ending: Ending) -> list[JsonObject]:
        """Finish the turns that got no finish reason, and return a chunk for any released text."""
        turns, self._open_turns = self._open_turns, {}
        choices = [
            {"index": index, "delta": {"content": released}, "finish_reason": None}
            for index, turn in turns.items()
            if (released := self._finish_turn(turn, ending))
        ]
        return [self._create_chunk(choices)] if choices else []
