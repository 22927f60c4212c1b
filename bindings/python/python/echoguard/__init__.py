"""A guard against chat models that copy labelled comments from their own history."""

from ._native import VERSION as __version__
from ._native import (
    Finding,
    Grant,
    Guard,
    Outcome,
    Turn,
    View,
    inherit_summary,
    is_separator_echo,
)
from ._openai import wrap_openai
from ._types import Ending, Images, LabelCounts, Reasoning, Status, Summary, Switched, ViewOptions

__all__ = [
    "Ending",
    "Finding",
    "Grant",
    "Guard",
    "Images",
    "LabelCounts",
    "Outcome",
    "Reasoning",
    "Status",
    "Summary",
    "Switched",
    "Turn",
    "View",
    "ViewOptions",
    "__version__",
    "inherit_summary",
    "is_separator_echo",
    "wrap_openai",
]
