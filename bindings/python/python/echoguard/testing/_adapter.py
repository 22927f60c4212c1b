"""Answers the requests of the adapter protocol with a guard object."""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import redirect_stdout
from typing import Any

from .._native import Guard
from .._objects import dump_json

_PROTOCOL_VERSION = 1
_TURN_FIELDS = ("saved", "status", "findings")
_VIEW_FIELDS = ("granted", "findings", "dropped_rounds", "summarised_rounds", "checkpoint_due")
_FINDING_FIELDS = ("rule", "message", "span", "name")


def _get_field(result: Any, name: str) -> Any:
    return result.get(name) if isinstance(result, Mapping) else getattr(result, name, None)


def _collect_fields(result: Any, names: Iterable[str]) -> dict[str, Any]:
    """Return the keys or attributes of `result` that are in `names` and are not `None`."""
    fields = {name: value for name in names if (value := _get_field(result, name)) is not None}
    if "findings" in fields:
        fields["findings"] = [_collect_fields(item, _FINDING_FIELDS) for item in fields["findings"]]
    return fields


def _get_released_text(outcome: Any) -> Any:
    return outcome if isinstance(outcome, str) else _get_field(outcome, "released")


class Adapter:
    """Calls the methods of a guard object, which have the names that `Guard` has."""

    def __init__(self, guard: Any, capabilities: Iterable[str] | None) -> None:
        declared = getattr(guard, "capabilities", None) if capabilities is None else capabilities
        if declared is None or isinstance(declared, str):
            raise TypeError(
                "give `capabilities`, as an argument or an attribute of the guard: "
                f"a list of names from {Guard.capabilities}"
            )
        self._capabilities = list(declared)
        if unknown := [name for name in self._capabilities if name not in Guard.capabilities]:
            raise ValueError(f"unknown capabilities {unknown}; expected {Guard.capabilities}")
        # `view.report` checks the observations.
        is_reference = isinstance(guard, Guard)
        self._guard = guard.with_options(include_observations=True) if is_reference else guard

    def handle_request(self, operation: str, request: dict[str, Any]) -> dict[str, Any]:
        """Return the reply. A `ValueError` is a refusal, and any other exception propagates."""
        if operation == "hello":
            name = getattr(self._guard, "name", type(self._guard).__name__)
            return {"protocol": _PROTOCOL_VERSION, "name": name, "capabilities": self._capabilities}
        try:
            return {"view": self._run_view, "turn": self._run_turn}[operation](request)
        except ValueError as error:
            return {"error": f"{type(error).__name__}: {error}"}

    def _run_view(self, request: dict[str, Any]) -> dict[str, Any]:
        if "captions" in request.get("images", {}):
            captions = request["images"]["captions"]
            request["images"]["captions"] = {int(key): text for key, text in captions.items()}
        view = self._guard.view(request.pop("messages"), **request)
        if isinstance(view, list | tuple):
            return {"messages": view}
        return _collect_fields(view, ("messages", *_VIEW_FIELDS))

    def _start_turn(self, request: dict[str, Any]) -> Any:
        options = _collect_fields(request, ["reasoning"])
        messages, quote_option = request.get("messages", []), _collect_fields(request, ["quote"])
        if not hasattr(self._guard, "turn"):
            return self._guard.view(messages, **quote_option).start_turn(**options)
        if hasattr(self._guard, "grant") and (messages or quote_option):
            options["grant"] = self._guard.grant(messages, **quote_option)
        return self._guard.turn(**options)

    def _run_turn(self, request: dict[str, Any]) -> dict[str, Any]:
        turn = self._start_turn(request)
        released = []
        outcome_fields: Iterable[str] = _TURN_FIELDS
        for event in request["events"]:
            if isinstance(event, str):
                released.append(turn.push(event))
                continue
            is_tool = event["event"] == "tool"
            if hasattr(turn, event["event"]):
                text = getattr(turn, event["event"])()
            else:
                # Each round is a turn of its own, so the last outcome does not cover the reply.
                text = _get_released_text(turn.finish("stop" if is_tool else "cancel"))
                turn, outcome_fields = self._start_turn(request), ()
            released.append(text if is_tool else "")
        outcome = turn.finish(request["end"])
        released.append(_get_released_text(outcome))
        return {"released": released, **_collect_fields(outcome, outcome_fields)}


def serve_adapter(guard: object, *, capabilities: Iterable[str] | None = None) -> None:
    """Serve `guard` on standard input and output, for `echoguard check -- python adapter.py`."""
    adapter = Adapter(guard, capabilities)
    output = sys.stdout.buffer
    # What the guard prints must not be read as a reply.
    with redirect_stdout(sys.stderr):
        for line in filter(bytes.strip, sys.stdin.buffer):
            request = json.loads(line)
            reply = {"id": request.pop("id"), **adapter.handle_request(request.pop("op"), request)}
            output.write(f"{dump_json(reply)}\n".encode(errors="backslashreplace"))
            output.flush()
