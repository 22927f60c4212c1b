"""The types of the options and results that are plain strings and dictionaries."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

Ending: TypeAlias = Literal["stop", "length", "cancel", "error"]
Reasoning: TypeAlias = Literal["tagged", "implicit"]
Status: TypeAlias = Literal["complete", "cut", "truncated", "cancelled", "failed"]
FilePath: TypeAlias = str | os.PathLike[str]
ProfileSource: TypeAlias = FilePath | Mapping[str, Any] | None


class Summary(TypedDict):
    """The summary of the oldest `rounds` rounds."""

    text: str
    rounds: int


class Images(TypedDict, total=False):
    """When older images are replaced with text. `captions` is keyed by message index."""

    depth: int
    grace: int
    captions: Mapping[int, str | None]


class Switched(TypedDict, total=False):
    """The model has changed. `probes` names the tools that return the current state."""

    probes: Sequence[str]


class ViewOptions(TypedDict, total=False):
    """The keyword arguments of `Guard.view`. Each is off unless given."""

    quote: Iterable[int] | None
    budget: int | None
    summary: Summary | None
    images: Images | None
    switched: Switched | None


class LabelCounts(TypedDict):
    """The labels and comments of one text."""

    labels: int
    comments: int
    protected: int
    chain: bool
