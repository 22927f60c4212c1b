"""The package's guard as an adapter, for `echoguard check -- python adapter.py`."""

from echoguard import Guard
from echoguard.testing import serve_adapter

serve_adapter(Guard())
