"""Texts and profiles that several test files use."""

from pathlib import Path
from typing import Any

SNAPSHOT_DIRECTORY = Path(__file__).parents[3] / "snapshots"

FIRST_COMMENT = "Hi! Screen comment: The kite is over the dunes. "
CHAIN = FIRST_COMMENT + "Screen comment: A gull took your sandwich."
CLEANED_CHAIN = "Hi! The kite is over the dunes."
# `turn.hold`: a second comment is held while it is too short to confirm a chain.
HELD_TEXT = "Screen comment: Oh"
STOP_PROFILE = {
    "format": 1,
    "name": "stop",
    "patterns": [{"name": "user-turn", "regex": "(?m)^User:", "action": "stop"}],
}
LOOP = "The tide is turning, so hold the line steady now. " * 12


def create_history(reply: Any = CHAIN, **fields: Any) -> list[Any]:
    return [
        {"role": "user", "content": "Hello"},
        {"role": "assistant", "content": reply, **fields},
        {"role": "user", "content": "Go on"},
    ]
