import asyncio
from collections.abc import AsyncIterator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest
from echoguard import Guard, Turn
from samples import CHAIN, FIRST_COMMENT, HELD_TEXT, LOOP, STOP_PROFILE


@pytest.mark.parametrize(
    ("ending", "released", "status"),
    [
        ("stop", HELD_TEXT, "complete"),
        ("length", HELD_TEXT, "truncated"),
        ("cancel", "", "cancelled"),
        ("error", "", "failed"),
    ],
)
def test_ending_decides_on_held_text(guard: Guard, ending: str, released: str, status: str) -> None:
    turn = guard.turn()
    assert turn.push(FIRST_COMMENT + HELD_TEXT) == FIRST_COMMENT
    assert turn.outcome is None
    outcome = turn.finish(ending)
    assert (outcome.released, outcome.status) == (released, status)
    assert outcome.saved == [FIRST_COMMENT + released]
    assert turn.outcome is outcome


def test_tool_ends_a_round_and_retry_discards_one(guard: Guard) -> None:
    turn = guard.turn(reasoning="implicit")
    assert turn.push("plan</think>" + FIRST_COMMENT + HELD_TEXT) == FIRST_COMMENT
    assert turn.tool() == HELD_TEXT
    assert turn.push("plan</think>Wrong.") == "Wrong."
    turn.retry()
    assert turn.push("plan</think>Right.") == "Right."
    assert turn.finish().saved == [FIRST_COMMENT + HELD_TEXT, "Right."]


def test_loop_signals_cancel_but_does_not_stop(guard: Guard) -> None:
    turn = guard.turn()
    assert not turn.should_cancel
    assert turn.push(LOOP) == LOOP
    assert (turn.should_cancel, turn.is_stopped) == (True, False)


def test_invalid_calls_leave_the_turn_usable(guard: Guard) -> None:
    turn = guard.turn()
    for chunk in (None, b"text", 1):
        with pytest.raises(TypeError, match="chunk must be a str"):
            turn.push(chunk)
    with pytest.raises(ValueError, match=r"ending: .*tool_calls.*stop"):
        turn.finish("tool_calls")
    with pytest.raises(TypeError, match="not iterable"):
        turn.filter_stream(None)
    assert turn.push("Hello") == "Hello"
    assert turn.finish().saved == ["Hello"]


def test_finished_turn_raises(guard: Guard) -> None:
    turn = guard.turn()
    turn.finish()
    calls = [turn.tool, turn.retry, turn.finish, lambda: turn.push("")]
    for call in [*calls, lambda: turn.filter_stream([])]:
        with pytest.raises(RuntimeError, match="finished"):
            call()


def test_surrogates_pass_through_held_text(guard: Guard) -> None:
    turn = guard.turn()
    text = "\ud83d\ude00 " + FIRST_COMMENT + HELD_TEXT + "\ud83d"
    shown = "".join(map(turn.push, text))
    outcome = turn.finish()
    assert outcome.released == HELD_TEXT + "\ud83d"
    assert [shown + outcome.released] == outcome.saved == [text]


def test_threads_can_share_a_turn(guard: Guard) -> None:
    turn = guard.turn()
    chunks = [f"{number} " for number in range(20_000)]
    with ThreadPoolExecutor(4) as executor:
        assert list(executor.map(turn.push, chunks)) == chunks
    assert sorted(turn.finish().saved[0].split()) == sorted(map(str.strip, chunks))


async def iterate_async(chunks: Iterable[str]) -> AsyncIterator[str]:
    for chunk in chunks:
        yield chunk


def collect_stream(turn: Turn, chunks: Iterable[str], is_async: bool, shown: list[str]) -> None:
    async def collect_async_stream() -> None:
        async for text in turn.filter_stream(iterate_async(chunks)):
            shown.append(text)

    if is_async:
        asyncio.run(collect_async_stream())
    else:
        shown.extend(turn.filter_stream(chunks))


@pytest.mark.parametrize("is_async", [False, True])
class TestFilterStream:
    @pytest.mark.parametrize(
        ("reply", "expected", "status"),
        [
            (CHAIN, FIRST_COMMENT, "cut"),
            (FIRST_COMMENT + HELD_TEXT, FIRST_COMMENT + HELD_TEXT, "complete"),
            (LOOP + "End.", LOOP + "End.", "complete"),
        ],
    )
    def test_end_finishes_the_turn(
        self, guard: Guard, is_async: bool, reply: str, expected: str, status: str
    ) -> None:
        turn, shown = guard.turn(), []
        collect_stream(turn, list(reply), is_async, shown)
        assert all(shown)
        assert ("".join(shown), turn.outcome.status) == (expected, status)

    def test_error_releases_nothing(self, guard: Guard, is_async: bool) -> None:
        def generate_chunks() -> Iterator[str]:
            yield FIRST_COMMENT + HELD_TEXT
            raise ConnectionResetError

        turn, shown = guard.turn(), []
        with pytest.raises(ConnectionResetError):
            collect_stream(turn, generate_chunks(), is_async, shown)
        assert (shown, turn.outcome.status) == ([FIRST_COMMENT], "failed")

    def test_source_can_choose_the_ending(self, guard: Guard, is_async: bool) -> None:
        def generate_chunks() -> Iterator[str]:
            yield FIRST_COMMENT + HELD_TEXT
            turn.finish("length")

        turn, shown = guard.turn(), []
        collect_stream(turn, generate_chunks(), is_async, shown)
        assert (shown, turn.outcome.status) == ([FIRST_COMMENT, HELD_TEXT], "truncated")

    def test_stop_pattern_ends_the_stream(self, is_async: bool) -> None:
        turn, shown = Guard(STOP_PROFILE).turn(), []
        chunks = iter(["Yes.\n", "User: no", "unread"])
        collect_stream(turn, chunks, is_async, shown)
        assert (shown, list(chunks), turn.outcome.status) == (["Yes.\n"], ["unread"], "cut")
        assert turn.outcome.findings[0].name == "user-turn"


def test_closed_stream_cancels_the_turn_and_closes_the_source(guard: Guard) -> None:
    turn, source = guard.turn(), (text for text in [FIRST_COMMENT + HELD_TEXT, "unread"])
    stream = turn.filter_stream(source)
    assert next(stream) == FIRST_COMMENT
    stream.close()
    assert (turn.outcome.saved, turn.outcome.status) == ([FIRST_COMMENT], "cancelled")
    assert list(source) == []


def test_cancelled_task_cancels_the_turn(guard: Guard) -> None:
    async def generate_chunks() -> AsyncIterator[str]:
        yield FIRST_COMMENT + HELD_TEXT
        await asyncio.Event().wait()

    async def read_until_timeout() -> None:
        stream = turn.filter_stream(generate_chunks())
        assert await anext(stream) == FIRST_COMMENT
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(anext(stream), 0.01)

    turn = guard.turn()
    asyncio.run(read_until_timeout())
    assert (turn.outcome.saved, turn.outcome.status) == ([FIRST_COMMENT], "cancelled")
