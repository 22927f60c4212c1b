import os
import sysconfig
import threading
from collections.abc import Iterator

import pytest
from echoguard import Guard
from provider import Provider

pytest_plugins = ["pytester"]


@pytest.fixture(scope="session")
def guard() -> Guard:
    return Guard()


@pytest.fixture
def provider() -> Iterator[Provider]:
    with Provider() as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def configure_environment(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
