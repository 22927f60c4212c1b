"""`wrap_openai` with the real SDK. Each test runs with the sync and with the async client."""

import asyncio
import copy
import gzip
import inspect
import json
import subprocess
import sys
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openai
import pydantic
import pytest
from echoguard import Finding, Guard, wrap_openai
from openai.types.chat import ChatCompletionMessage
from provider import (
    DONE_EVENT,
    TIMEOUT_SECONDS,
    Provider,
    create_completion,
    encode_chunk,
    encode_delta,
)
from samples import (
    CHAIN,
    CLEANED_CHAIN,
    FIRST_COMMENT,
    HELD_TEXT,
    LOOP,
    SNAPSHOT_DIRECTORY,
    STOP_PROFILE,
    create_history,
)

RECORDINGS = sorted((SNAPSHOT_DIRECTORY / "recordings").glob("*.sse"))
REQUEST = {"model": "m", "messages": create_history()}
USAGE = {"prompt_tokens": 1, "completion_tokens": 2, "total_tokens": 3}
TOOL_CALL = {"id": "1", "type": "function", "function": {"name": "look", "arguments": CHAIN}}
TOOL_CALL_EVENT = encode_chunk({"index": 0, "delta": {"tool_calls": [{"index": 0, **TOOL_CALL}]}})


class Session:
    """Calls a sync or async client from sync code."""

    def __init__(self, original_client: Any) -> None:
        self.loop = asyncio.new_event_loop()
        self.findings: list[list[Finding]] = []
        self.original_client = original_client
        self.wrap_client(Guard(STOP_PROFILE))

    def wrap_client(self, guard: Guard, **options: Any) -> None:
        options.setdefault("on_findings", self.findings.append)
        self.client = wrap_openai(self.original_client, guard, **options)

    def resolve_result(self, result: Any) -> Any:
        return self.loop.run_until_complete(result) if inspect.isawaitable(result) else result

    def create_completion(self, **arguments: Any) -> Any:
        return self.resolve_result(self.client.chat.completions.create(**REQUEST | arguments))

    def iter_items(self, items: Any) -> Iterator[Any]:
        if not isinstance(items, AsyncIterable):
            yield from items
            return
        iterator: AsyncIterator[Any] = aiter(items)
        while (item := self.resolve_result(anext(iterator, None))) is not None:
            yield item

    def read_chunks(self, **arguments: Any) -> list[Any]:
        return list(self.iter_items(self.create_completion(stream=True, **arguments)))

    @contextmanager
    def enter_manager(self, manager: Any) -> Iterator[Any]:
        if hasattr(manager, "__enter__"):
            with manager as value:
                yield value
        else:
            yield self.resolve_result(manager.__aenter__())
            self.resolve_result(manager.__aexit__(None, None, None))

    def list_rules(self) -> list[list[str]]:
        return [[finding.rule for finding in findings] for findings in self.findings]


@pytest.fixture(params=[openai.OpenAI, openai.AsyncOpenAI])
def session(request: pytest.FixtureRequest, provider: Provider) -> Iterator[Session]:
    options = {"api_key": "unused", "max_retries": 0, "timeout": TIMEOUT_SECONDS}
    session = Session(request.param(base_url=provider.url, **options))
    yield session
    session.resolve_result(session.client.close())
    session.resolve_result(session.loop.shutdown_asyncgens())
    session.resolve_result(asyncio.sleep(0))
    session.loop.close()


def list_deltas(chunks: list[Any], index: int = 0) -> list[tuple[Any, Any]]:
    choices = [choice for chunk in chunks for choice in chunk.choices if choice.index == index]
    return [(choice.delta.content, choice.finish_reason) for choice in choices]


def join_text(chunks: list[Any], index: int = 0) -> str:
    return "".join(content or "" for content, _ in list_deltas(chunks, index))


@pytest.mark.parametrize("recording", RECORDINGS, ids=lambda path: path.stem)
def test_recording_shows_what_replay_shows(
    session: Session, provider: Provider, recording: Path
) -> None:
    snapshot = (SNAPSHOT_DIRECTORY / f"{recording.stem}.snap").read_text(encoding="utf-8")
    (shown,) = [line for line in snapshot.splitlines() if line.startswith("shown: ")]
    body = recording.read_bytes()
    provider.set_stream(body[start : start + 997] for start in range(0, len(body), 997))
    messages = json.loads(recording.with_suffix(".request.json").read_bytes())["messages"]
    chunks = session.read_chunks(messages=messages)
    assert join_text(chunks) == json.loads(shown.removeprefix("shown: "))
    assert chunks[-1].choices[0].finish_reason
    assert chunks[-1].timings
    assert "Screen comment" not in json.dumps(provider.requests)


def test_recordings_exist() -> None:
    assert RECORDINGS


def test_whole_response_is_filtered(session: Session, provider: Provider) -> None:
    completion = create_completion(CHAIN, FIRST_COMMENT + HELD_TEXT, None) | {"usage": USAGE}
    completion["choices"][2]["message"]["tool_calls"] = [TOOL_CALL]
    provider.set_body(completion)
    messages = create_history(dialog_source="proactive")
    messages += [ChatCompletionMessage(role="assistant", content=CHAIN), messages[0]]
    original_messages = copy.deepcopy(messages)

    response = session.create_completion(messages=messages, n=3)

    completion["choices"][0]["message"]["content"] = FIRST_COMMENT
    assert response.to_dict() == completion
    assert response._request_id == "request-1"
    assert messages == original_messages
    cleaned = create_history(CLEANED_CHAIN)
    assert provider.requests == [{"model": "m", "n": 3, "messages": [*cleaned, *cleaned[1::-1]]}]
    assert session.list_rules()[1:] == [["chain"]]
    assert {finding.message for finding in session.findings[0]} == {1, 3}


@pytest.mark.parametrize("finish_reason", ["stop", "length", "tool_calls", "eos"])
@pytest.mark.parametrize("is_finish_separate", [False, True])
def test_held_text_precedes_the_finish_chunk(
    session: Session, provider: Provider, finish_reason: str, is_finish_separate: bool
) -> None:
    text = FIRST_COMMENT + HELD_TEXT
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}
    if is_finish_separate:
        events = [encode_delta(text), encode_chunk(choice | {"delta": {}}, usage=USAGE)]
    else:
        events = [encode_chunk(choice, usage=USAGE)]
    provider.set_stream([*events, DONE_EVENT])
    *text_chunks, finish_chunk = session.read_chunks()
    assert join_text(text_chunks) == text
    assert not any(chunk.usage or chunk.choices[0].finish_reason for chunk in text_chunks)
    assert list_deltas([finish_chunk]) == [(None, finish_reason)]
    assert finish_chunk.usage.to_dict() == USAGE


@pytest.mark.parametrize("last_events", [[], [DONE_EVENT]])
def test_missing_finish_reason_loses_no_text(
    session: Session, provider: Provider, last_events: list[bytes]
) -> None:
    provider.set_stream([encode_delta(FIRST_COMMENT + HELD_TEXT), *last_events])
    assert list_deltas(session.read_chunks()) == [(FIRST_COMMENT, None), (HELD_TEXT, None)]


def test_tool_calls_usage_and_choices_pass_through(session: Session, provider: Provider) -> None:
    events = [encode_delta(character, index=index) for character in CHAIN for index in (0, 1)]
    events += [TOOL_CALL_EVENT, encode_delta(None, "tool_calls"), encode_delta(None, "stop", 1)]
    provider.set_stream([*events, encode_chunk(usage=USAGE), DONE_EVENT])
    chunks = session.read_chunks(n=2)
    assert [join_text(chunks, 0), join_text(chunks, 1)] == [FIRST_COMMENT, FIRST_COMMENT]
    assert chunks[-4].choices[0].delta.tool_calls[0].to_dict() == {"index": 0, **TOOL_CALL}
    assert chunks[-1].usage.to_dict() == USAGE


def test_content_parts_are_filtered(session: Session, provider: Provider) -> None:
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "plan"}]}
    provider.set_body(create_completion([thinking, {"type": "text", "text": CHAIN}]))
    content = session.create_completion().choices[0].message.content
    assert content == [thinking, {"type": "text", "text": FIRST_COMMENT}]


@pytest.mark.parametrize(
    ("last_events", "ending"),
    [
        ([b'data: {"error": {"message": "overloaded"}}\n\n', DONE_EVENT], "complete"),
        ([b"data: {invalid\n\n", DONE_EVENT], "complete"),
        ([], "disconnect"),
    ],
)
def test_error_releases_nothing(
    session: Session, provider: Provider, last_events: list[bytes], ending: str
) -> None:
    provider.set_stream([encode_delta(FIRST_COMMENT + HELD_TEXT), *last_events], ending)
    chunks = session.iter_items(session.create_completion(stream=True))
    assert join_text([next(chunks)]) == FIRST_COMMENT
    with pytest.raises((openai.APIError, json.JSONDecodeError)):
        next(chunks)
    assert session.list_rules()[-1] == ["withheld"]


def test_content_filter_releases_nothing(session: Session, provider: Provider) -> None:
    provider.set_stream([encode_delta(FIRST_COMMENT + HELD_TEXT, "content_filter"), DONE_EVENT])
    assert list_deltas(session.read_chunks()) == [(FIRST_COMMENT, "content_filter")]


def test_close_releases_nothing(session: Session, provider: Provider) -> None:
    # One write, so that the finish chunk is already buffered when the stream is closed.
    events = encode_delta(FIRST_COMMENT + HELD_TEXT) + encode_delta(None, "stop")
    provider.set_stream([events], "stall")
    stream = session.create_completion(stream=True)
    chunks = session.iter_items(stream)
    assert join_text([next(chunks)]) == FIRST_COMMENT
    session.resolve_result(stream.close())
    assert list(chunks) == []
    assert session.list_rules()[-1] == ["withheld"]
    assert provider.client_disconnected.wait(TIMEOUT_SECONDS)


@pytest.mark.parametrize("session", [openai.AsyncOpenAI], indirect=True)
def test_cancelled_task_releases_nothing(session: Session, provider: Provider) -> None:
    async def record_findings(findings: list[Finding]) -> None:
        await asyncio.sleep(0)
        session.findings.append(findings)

    session.wrap_client(Guard(), on_findings=record_findings)
    provider.set_stream([encode_delta(FIRST_COMMENT + HELD_TEXT)], "stall")
    stream = session.create_completion(stream=True)
    assert join_text([session.resolve_result(anext(stream))]) == FIRST_COMMENT
    with pytest.raises(asyncio.TimeoutError):
        session.resolve_result(asyncio.wait_for(anext(stream), 0.05))
    assert session.list_rules() == [["label", "chain"], ["withheld"]]
    assert provider.client_disconnected.wait(TIMEOUT_SECONDS)


def test_stop_pattern_closes_the_response(session: Session, provider: Provider) -> None:
    provider.set_stream([encode_delta("Yes.\nUs"), encode_delta("er: no")], "stall")
    deltas = list_deltas(session.read_chunks())
    assert deltas == [("Yes.\n", None), ("", None), (None, "stop")]
    assert session.list_rules()[-1] == ["pattern"]
    assert provider.client_disconnected.wait(TIMEOUT_SECONDS)


def test_stop_pattern_waits_for_other_choices(session: Session, provider: Provider) -> None:
    events = [encode_delta("Yes.\nUser: no"), encode_delta("Maybe.", "length", index=1)]
    provider.set_stream(events, "stall")
    chunks = session.read_chunks(n=2)
    assert list_deltas(chunks, 0) == [("Yes.\n", None), (None, "stop")]
    assert list_deltas(chunks, 1) == [("Maybe.", "length")]
    assert provider.client_disconnected.wait(TIMEOUT_SECONDS)


def test_stop_pattern_does_not_truncate_a_tool_call(session: Session, provider: Provider) -> None:
    events = [TOOL_CALL_EVENT, encode_delta("User: no"), encode_delta(None, "tool_calls")]
    provider.set_stream([*events, DONE_EVENT])
    assert list_deltas(session.read_chunks()) == [(None, None), ("", None), (None, "tool_calls")]


def test_loop_is_only_reported(session: Session, provider: Provider) -> None:
    provider.set_stream([encode_delta(LOOP), encode_delta("End.", "stop"), DONE_EVENT])
    assert join_text(session.read_chunks()) == LOOP + "End."
    assert session.list_rules()[-1] == ["loop"]


def test_connection_is_reused_as_without_the_guard(session: Session, provider: Provider) -> None:
    provider.set_stream([encode_delta("Hello", "stop"), DONE_EVENT])
    connection_counts = []
    for client in (session.client, session.original_client):
        session.client = client
        session.read_chunks()
        count_before = provider.connection_count
        session.read_chunks()
        connection_counts.append(provider.connection_count - count_before)
    assert connection_counts[0] == connection_counts[1]


@pytest.mark.parametrize(
    "send_request",
    [
        lambda client: client.chat.completions.parse(**REQUEST),
        lambda client: client.beta.chat.completions.create(**REQUEST),
        lambda client: client.with_options(timeout=9).copy().chat.completions.create(**REQUEST),
        lambda client: client.chat.completions.create(model="m", messages=iter(create_history())),
        lambda client: client.chat.completions.create(model="m", messages=[], extra_body=REQUEST),
        lambda client: client.post("chat/completions?a=1", body=REQUEST, cast_to=object),
        lambda client: client.with_raw_response.chat.completions.create(**REQUEST),
        lambda client: client.chat.with_raw_response.completions.parse(**REQUEST),
        lambda client: client.chat.completions.with_raw_response.create(**REQUEST),
    ],
)
def test_every_route_is_guarded(session: Session, provider: Provider, send_request: Any) -> None:
    provider.set_body(create_completion(CHAIN))
    response = session.resolve_result(send_request(session.client))
    text = str(getattr(response, "text", response))
    assert FIRST_COMMENT in text
    assert "gull" not in text
    assert provider.requests[0]["messages"] == create_history(CLEANED_CHAIN)


def test_stream_helper_and_raw_lines_are_guarded(session: Session, provider: Provider) -> None:
    role_event = encode_chunk({"index": 0, "delta": {"role": "assistant"}})
    provider.set_stream([role_event, encode_delta(CHAIN), encode_delta(None, "stop"), DONE_EVENT])
    completions = session.client.chat.completions
    with session.enter_manager(completions.stream(**REQUEST)) as stream:
        completion = session.resolve_result(stream.get_final_completion())
    assert completion.choices[0].message.content == FIRST_COMMENT

    manager = completions.with_streaming_response.create(**REQUEST, stream=True)
    with session.enter_manager(manager) as response:
        text = "".join(session.iter_items(response.iter_lines()))
    assert FIRST_COMMENT in text
    assert response.elapsed.total_seconds() > 0
    assert "gull" not in text + json.dumps(provider.requests)


def test_parse_reads_the_filtered_text(session: Session, provider: Provider) -> None:
    class Answer(pydantic.BaseModel):
        count: int

    provider.set_body(create_completion('<think>plan</think>{"count": 3}'))
    result = session.client.chat.completions.parse(**REQUEST, response_format=Answer)
    assert session.resolve_result(result).choices[0].message.parsed == Answer(count=3)


def test_stored_completions_are_filtered(session: Session, provider: Provider) -> None:
    provider.set_body(create_completion(CHAIN))
    stored = session.resolve_result(session.client.chat.completions.retrieve("c"))
    provider.set_body({"data": [create_completion(CHAIN)], "has_more": False})
    page = session.resolve_result(session.client.chat.completions.list())
    for completion in (stored, *page.data):
        assert completion.choices[0].message.content == FIRST_COMMENT


def test_compressed_response_is_filtered(session: Session, provider: Provider) -> None:
    provider.set_stream([gzip.compress(encode_delta(CHAIN, "stop") + DONE_EVENT)])
    provider.headers["content-encoding"] = "gzip"
    assert join_text(session.read_chunks()) == FIRST_COMMENT


def test_other_endpoints_and_the_original_are_unchanged(
    session: Session, provider: Provider
) -> None:
    provider.set_body(create_completion(CHAIN))
    other = session.resolve_result(session.client.post("/other", body=REQUEST, cast_to=object))
    assert other == create_completion(CHAIN)
    assert type(session.client) is type(session.original_client)
    session.client = session.original_client
    assert session.create_completion().choices[0].message.content == CHAIN
    assert provider.requests == [REQUEST, REQUEST]


def test_options_reach_the_view_and_the_turn(session: Session, provider: Provider) -> None:
    session.wrap_client(Guard(), quote=[1], reasoning="implicit")
    provider.set_body(create_completion("plan</think>" + CHAIN))
    assert session.create_completion().choices[0].message.content == CHAIN
    assert provider.requests == [REQUEST]


def test_invalid_input_sends_no_request(session: Session, provider: Provider) -> None:
    with pytest.raises(ValueError, match="message 0"):
        session.create_completion(messages=[{"content": 1}])
    with pytest.raises(TypeError, match="mapping"):
        session.resolve_result(session.client.post("/chat/completions", cast_to=object))
    with pytest.raises(TypeError, match="on_finding"):
        session.wrap_client(Guard(), on_finding=print)
    with pytest.raises(ValueError, match="reasoning"):
        session.wrap_client(Guard(), reasoning="hidden")
    with pytest.raises(TypeError, match="OpenAI or AsyncOpenAI"):
        wrap_openai(object(), Guard())
    assert provider.requests == []


def test_optional_dependencies_are_not_imported() -> None:
    code = "import sys, echoguard.testing; print({'openai', 'pytest'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
