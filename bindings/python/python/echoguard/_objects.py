"""Converts the objects that the native module does not read itself."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import Any


def dump_fields(value: Any) -> dict[str, Any] | None:
    """Return the fields of a pydantic model or of an object with text, and otherwise `None`."""
    if hasattr(type(value), "model_dump"):
        return _dump_model(value)
    if dataclasses.is_dataclass(type(value)):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        fields = dict(getattr(value, "__dict__", {}))
    # It may be a message or a part, which must not pass the guard unread.
    return fields if "content" in fields or "text" in fields else None


def _dump_model(value: Any) -> dict[str, Any] | None:
    # The OpenAI and Anthropic SDKs list the fields that they add to a response in this attribute.
    options = {"by_alias": True, "exclude": getattr(value, "__api_exclude__", None)}
    # A provider may reject a null that the caller never set, while a default may be the role.
    set_fields = value.model_dump(exclude_unset=True, **options)
    non_null_fields = value.model_dump(exclude_none=True, **options)
    return {**set_fields, **non_null_fields} if isinstance(set_fields, dict) else None


def _convert_container(value: object) -> object:
    if (fields := dump_fields(value)) is not None:
        return fields
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise TypeError(f"an object of type {type(value).__name__} is not JSON serializable")


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_convert_container)


def dump_json(value: object) -> str:
    """Return `value` as JSON text. Any mapping, iterable or pydantic model is a container."""
    return _ENCODER.encode(value)
