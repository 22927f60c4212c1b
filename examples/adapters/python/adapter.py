"""Connects Pipecat's `TaggedLLMTextParser` to `echoguard check`.

To connect your own guard, replace the first part and keep the second.
"""

import json
import sys
from typing import Any

# ---- The guard under test ----
from pipecat.utils.text.tagged_llm_text_parser import (
    TaggedLLMTextParsedOutputChunkKind as Kind,
)
from pipecat.utils.text.tagged_llm_text_parser import TaggedLLMTextParser

NAME = "pipecat-ai"
CAPABILITIES = ["reasoning"]


class RoundFilter:
    """Filters one round: the text of one model call."""

    def __init__(self, is_implicit: bool) -> None:
        # Pipecat has no option to start inside a block, so `is_implicit` is unused.
        self.parser = TaggedLLMTextParser("<think>", "</think>")

    def feed_chunk(self, text: str) -> str:
        """Return the text that the chunk `text` releases."""
        parts = self.parser.parse_next_chunk(text)
        return "".join(part.text for part in parts if part.kind is Kind.TEXT)

    def flush_buffer(self) -> str:
        """Return the text that the end of the round releases."""
        parts = self.parser.flush()
        return "".join(part.text for part in parts if part.kind is Kind.TEXT)


# ---- The protocol ----


def run_turn(request: dict[str, Any]) -> list[str]:
    """Return the text released by each event, then by the ending."""
    is_implicit = request.get("reasoning") == "implicit"
    round_filter = RoundFilter(is_implicit)
    released = []
    for event in request["events"]:
        if isinstance(event, str):
            released.append(round_filter.feed_chunk(event))
        else:
            # A tool boundary ends the round; a retry discards it.
            should_flush = event["event"] == "tool"
            released.append(round_filter.flush_buffer() if should_flush else "")
            round_filter = RoundFilter(is_implicit)
    should_flush = request["end"] in ("stop", "length")
    released.append(round_filter.flush_buffer() if should_flush else "")
    return released


def handle_request(request: dict[str, Any]) -> dict[str, Any]:
    if request["op"] == "hello":
        return {"protocol": 1, "name": NAME, "capabilities": CAPABILITIES}
    if request["op"] == "turn":
        return {"released": run_turn(request)}
    return {"error": f"unsupported op {request['op']}"}


def main() -> None:
    # Bytes in and ASCII out, so that the locale's encoding does not matter.
    for line in sys.stdin.buffer:
        request = json.loads(line)
        reply = {"id": request["id"], **handle_request(request)}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
