import json
from pathlib import Path
from types import MappingProxyType

import pytest
from echoguard import Guard
from samples import CHAIN, STOP_PROFILE


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("path_type", [str, Path])
def test_profile_file_is_read(tmp_path: Path, encoding: str, path_type: type) -> None:
    path = tmp_path / "配置.json"
    path.write_text(json.dumps(STOP_PROFILE, indent=1), encoding=encoding, newline="\r\n")
    assert Guard(profile=path_type(path)).filter("Yes.\nUser: no") == "Yes.\n"


@pytest.mark.parametrize("mapping_type", [dict, MappingProxyType])
def test_profile_mapping_is_read(mapping_type: type) -> None:
    assert Guard(mapping_type(STOP_PROFILE)).filter("Yes.\nUser: no") == "Yes.\n"


def test_file_errors_name_the_file(tmp_path: Path) -> None:
    path = tmp_path / "profile.json"
    with pytest.raises(FileNotFoundError, match=r"profile\.json"):
        Guard(path)
    path.write_text('{\n"format": }')
    with pytest.raises(ValueError, match=r"profile\.json: line 2"):
        Guard(path)


@pytest.mark.parametrize(
    ("profile", "error_type", "message"),
    [
        (3, TypeError, "a path, a dict or None, not int"),
        ({**STOP_PROFILE, "markerz": []}, ValueError, "markerz"),
        ({**STOP_PROFILE, "name": object()}, TypeError, "object"),
        ({**STOP_PROFILE, "format": float("nan")}, ValueError, "float"),
        (
            {**STOP_PROFILE, "patterns": [{"name": "open", "regex": "(", "action": "stop"}]},
            ValueError,
            "open",
        ),
    ],
)
def test_invalid_profile_raises(profile: object, error_type: type, message: str) -> None:
    with pytest.raises(error_type, match=message):
        Guard(profile)


def test_disabled_guard_changes_no_text(guard: Guard) -> None:
    assert Guard(enabled=False).filter(CHAIN) == CHAIN
    assert guard.with_options(enabled=False).filter(CHAIN) == CHAIN
    assert guard.is_enabled
    assert not Guard(enabled=False).with_options(include_observations=True).is_enabled
