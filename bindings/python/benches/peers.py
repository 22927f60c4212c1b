"""Times `push` against two think-tag filters, and `view` against `json.dumps`.

The inputs have the shape of those in the crate's `benches/common`. `run` installs the peers.
"""

import itertools
import json
import random
import re
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from echoguard import Guard
from livekit.agents.llm.utils import ThinkingTokenFilter, strip_thinking_tokens
from pipecat.utils.text.tagged_llm_text_parser import TaggedLLMTextParser

TEXTS = json.loads((Path(__file__).parents[3] / "benches/text.json").read_bytes())
TEXT_KINDS = ("chinese", "english", "markdown")
REPLY_COUNT = 200
MESSAGE_COUNT = 200


def split_into_chunks(text: str, rng: random.Random) -> list[str]:
    chunks = []
    while text:
        length = rng.randint(1, 8)
        chunks.append(text[:length])
        text = text[length:]
    return chunks


def generate_replies(kind: str, has_reasoning: bool) -> list[list[str]]:
    rng = random.Random(1)
    texts = zip(itertools.cycle(TEXTS[kind]), itertools.cycle(TEXTS["reasoning"]))
    replies = []
    for answer, reasoning in itertools.islice(texts, REPLY_COUNT):
        block = ["<think>", *split_into_chunks(reasoning, rng), "</think>"]
        replies.append((block if has_reasoning else []) + split_into_chunks(answer, rng))
    return replies


def generate_history(kind: str) -> list[dict[str, str]]:
    """Return alternating messages, in which every tenth reply contains a chain."""
    rng = random.Random(2)
    source = "\n\n".join(TEXTS[kind])
    label = "。屏幕搭话 " if kind == "chinese" else ". Screen comment: "
    history = []
    for index in range(MESSAGE_COUNT):
        if index == 0 or index % 2 == 1:
            question = TEXTS["questions"][index // 2 % len(TEXTS["questions"])]
            history.append({"role": "user" if index else "system", "content": question})
            continue
        start, length = rng.randrange(len(source) - 400), rng.randint(100, 400)
        text = re.sub(r"(?=[.!?。！？])", str(index), source[start : start + length])[:length]
        if index % 20 == 10:
            words = re.sub(r"[^\w ,，]|_", "", text)
            text = label.join(re.findall(".{1,45}", words))[: max(length, 200)]
        history.append({"role": "assistant", "content": text})
    return history


def run_echoguard(guard: Guard, replies: list[list[str]]) -> None:
    for reply in replies:
        turn = guard.turn()
        for chunk in reply:
            turn.push(chunk)
        turn.finish("stop")


def run_livekit(replies: list[list[str]]) -> None:
    for reply in replies:
        state = ThinkingTokenFilter()
        for chunk in reply:
            strip_thinking_tokens(chunk, state)
        strip_thinking_tokens(None, state, final=True)


def run_pipecat(replies: list[list[str]]) -> None:
    for reply in replies:
        parser = TaggedLLMTextParser("<think>", "</think>")
        for chunk in reply:
            parser.parse_next_chunk(chunk)
        parser.flush()


def measure_medians(
    functions: list[Callable], create_input: Callable[[], object], sample_count: int
) -> list[float]:
    """Return the median CPU nanoseconds of each function. The samples are interleaved."""
    samples: list[list[int]] = [[] for _ in functions]
    for _ in range(sample_count):
        for function, durations in zip(functions, samples, strict=True):
            argument = create_input()
            start = time.thread_time_ns()
            function(argument)
            durations.append(time.thread_time_ns() - start)
    return [statistics.median(durations) for durations in samples]


def print_push_ratios(guard: Guard) -> None:
    print(f"{'push, ns per chunk':28}{'livekit':>10}{'pipecat':>10}{'echoguard':>10}{'ratio':>8}")
    functions = [run_livekit, run_pipecat, partial(run_echoguard, guard)]
    for kind, has_reasoning in itertools.product(TEXT_KINDS, (False, True)):
        replies = generate_replies(kind, has_reasoning)
        # A `str` caches its UTF-8, so each sample gets new objects, as a real stream does.
        medians = measure_medians(functions, partial(json.loads, json.dumps(replies)), 31)
        livekit, pipecat, own = (median / sum(map(len, replies)) for median in medians)
        name = f"{kind}, with reasoning" if has_reasoning else kind
        ratio = own / min(livekit, pipecat)
        print(f"{name:28}{livekit:10.0f}{pipecat:10.0f}{own:10.0f}{ratio:8.2f}")
    print("target: 0.25 of the faster peer\n")


def print_view_ratios(guard: Guard) -> None:
    print(f"{'view, µs for 200 messages':38}{'json.dumps':>10}{'view':>10}{'ratio':>8}")
    for kind, is_reloaded in itertools.product(TEXT_KINDS, (False, True)):
        history = generate_history(kind)
        create_input = partial(json.loads, json.dumps(history)) if is_reloaded else history.copy
        dumps, view = measure_medians([json.dumps, guard.view], create_input, 1001)
        name = f"{kind}, new objects each time" if is_reloaded else kind
        print(f"{name:38}{dumps / 1000:10.1f}{view / 1000:10.1f}{view / dumps:8.2f}")
    print("target: 1.0")


if __name__ == "__main__":
    print_push_ratios(Guard())
    print_view_ratios(Guard())
