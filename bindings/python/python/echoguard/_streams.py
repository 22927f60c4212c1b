"""The generators of `Turn.filter_stream`."""

from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

from ._types import Ending


class _Turn(Protocol):
    """The part of `Turn` that is used here. The native module imports this one."""

    @property
    def outcome(self) -> Any: ...
    @property
    def is_stopped(self) -> bool: ...
    def push(self, chunk: str, /) -> str: ...
    def finish(self, ending: Ending) -> Any: ...


def filter_stream(
    turn: _Turn, chunks: Iterable[str] | AsyncIterable[str]
) -> Generator[str, None, None] | AsyncGenerator[str, None]:
    """Return a generator of the same kind as `chunks`."""
    if isinstance(chunks, AsyncIterable):
        return _filter_async_chunks(turn, chunks)
    return _filter_chunks(turn, iter(chunks))


def _finish_turn(turn: _Turn, ending: Ending) -> str:
    """Return the last text to show. The source may have finished the turn with its own ending."""
    released: str = (turn.outcome or turn.finish(ending)).released
    return released


@contextmanager
def _abort_on_exception(turn: _Turn) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # GeneratorExit, CancelledError and KeyboardInterrupt are not subclasses of Exception.
        _finish_turn(turn, "error" if isinstance(error, Exception) else "cancel")
        raise


def _filter_chunks(turn: _Turn, chunks: Iterator[str]) -> Generator[str, None, None]:
    with _abort_on_exception(turn):
        try:
            for chunk in chunks:
                if released := turn.push(chunk):
                    yield released
                if turn.is_stopped:
                    break
        finally:
            if isinstance(chunks, Generator):
                chunks.close()
    if released := _finish_turn(turn, "stop"):
        yield released


async def _filter_async_chunks(
    turn: _Turn, chunks: AsyncIterable[str]
) -> AsyncGenerator[str, None]:
    with _abort_on_exception(turn):
        iterator = aiter(chunks)
        try:
            async for chunk in iterator:
                if released := turn.push(chunk):
                    yield released
                if turn.is_stopped:
                    break
        finally:
            if isinstance(iterator, AsyncGenerator):
                await iterator.aclose()
    if released := _finish_turn(turn, "stop"):
        yield released
