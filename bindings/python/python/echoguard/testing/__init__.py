"""Checks a guard that is a Python object against the spec."""

from ._adapter import serve_adapter
from ._pytest import create_spec_test

__all__ = ["create_spec_test", "serve_adapter"]
