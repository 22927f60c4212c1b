import copy
import dataclasses
import datetime
import enum
import random
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType, SimpleNamespace
from typing import Any

import pydantic
import pytest
from echoguard import Guard, inherit_summary, is_separator_echo
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import ParsedResponseOutputText
from samples import CHAIN, CLEANED_CHAIN, FIRST_COMMENT, create_history


@pytest.mark.parametrize("container", [list, tuple, iter])
def test_unchanged_messages_are_the_callers_objects(guard: Guard, container: Any) -> None:
    history = create_history()
    view = guard.view(container(history))
    assert view.messages == create_history(CLEANED_CHAIN)
    assert view.messages[0] is history[0]
    assert view.messages[2] is history[2]
    assert history == create_history()


def test_findings_locate_the_change(guard: Guard) -> None:
    label, chain = guard.view(create_history()).findings
    assert (label.rule, label.message, label.name) == ("label", 1, None)
    assert CHAIN[slice(*label.span)] == "Screen comment: "
    assert label.to_dict() == {"rule": "label", "message": 1, "span": [4, 20]}
    assert chain.rule == "chain"


def test_observations_are_optional(guard: Guard) -> None:
    history = [{"role": "system", "content": CHAIN}]
    assert guard.view(history).findings == []
    findings = Guard(include_observations=True).view(history).findings
    assert [finding.rule for finding in findings] == ["memory-chain"]


def test_quote_grants_the_view_and_the_turn(guard: Guard) -> None:
    history = create_history()
    view = guard.view(history, quote={1})
    assert view.granted == [1]
    assert view.messages[1] is history[1]
    grant = guard.grant(history, [1])
    assert (grant.messages, grant.allowance, grant.picker_request) == ([1], 2, None)
    for turn in (view.start_turn(), guard.turn(grant)):
        assert turn.push(CHAIN) + turn.finish().released == CHAIN


def test_context_options_apply(guard: Guard) -> None:
    view = guard.view(create_history(), budget=1, summary={"text": "They met.", "rounds": 1})
    assert (view.dropped_rounds, view.summarised_rounds, view.checkpoint_due) == (1, 1, True)
    (message,) = view.messages
    assert "They met." in message["content"]

    image = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}
    history = [image, {"role": "assistant", "content": "Nice."}, image]
    view = guard.view(history, images={"depth": 2, "captions": {0: "A red kite"}})
    assert "A red kite" in str(view.messages[0])
    assert view.messages[2] is image


def test_text_functions(guard: Guard) -> None:
    assert guard.count_labels(CHAIN) == {"labels": 2, "comments": 2, "protected": 0, "chain": True}
    summary = inherit_summary("mira", earlier_owner="mira", earlier_summary="They met.")
    assert summary == {"text": "They met.", "rounds": 0}
    assert inherit_summary("mira", earlier_owner="luna", earlier_summary="They met.") is None
    assert not is_separator_echo("They met.")
    assert is_separator_echo("--- [2] user ---")


def test_sdk_messages_are_read(guard: Guard) -> None:
    call = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    clean = ChatCompletionMessage(role="assistant", content="Hello")
    polluted = ChatCompletionMessage(role="assistant", content=CHAIN, tool_calls=[call], extra=1)
    view = guard.view([clean, {"role": "user", "content": "Go on"}, polluted])
    assert view.messages[0] is clean
    expected = {"role": "assistant", "content": CLEANED_CHAIN, "tool_calls": [call], "extra": 1}
    assert view.messages[2] == expected
    assert polluted.content == CHAIN


def test_field_that_the_sdk_adds_is_not_sent(guard: Guard) -> None:
    fields = {"type": "output_text", "annotations": []}
    part = ParsedResponseOutputText[int](text=CHAIN, parsed=1, **fields)
    (message,) = guard.view([{"role": "assistant", "content": [part]}]).messages
    assert message["content"] == [{**fields, "text": CLEANED_CHAIN}]


def test_role_may_be_a_default_or_an_enum(guard: Guard) -> None:
    class Role(str, enum.Enum):
        ASSISTANT = "assistant"

    class Reply(pydantic.BaseModel):
        role: Role = Role.ASSISTANT
        content: str

    messages = guard.view([Reply(content=CHAIN)]).messages
    assert messages == [{"role": "assistant", "content": CLEANED_CHAIN}]


def test_other_object_is_read_only_if_it_has_text(guard: Guard) -> None:
    reply_class = dataclasses.make_dataclass("Reply", ["role", "content", "author"], slots=True)
    author = SimpleNamespace(name="Mira")
    reply = reply_class("assistant", [SimpleNamespace(type="text", text=CHAIN)], author)
    (message,) = guard.view([reply]).messages
    assert message["content"] == [{"type": "text", "text": CLEANED_CHAIN}]
    assert message["author"] is author


@pytest.mark.parametrize("mapping_type", [OrderedDict, MappingProxyType])
def test_other_containers_are_read(guard: Guard, mapping_type: type) -> None:
    part = mapping_type({"type": "text", "text": CHAIN})
    (message,) = guard.view([mapping_type({"role": "assistant", "content": (part,)})]).messages
    assert message["content"] == [{"type": "text", "text": CLEANED_CHAIN}]


@pytest.mark.parametrize(
    "value",
    [2**63, 2**64 - 1, -(10**30), float("nan"), float("inf"), b"\xff", datetime.date.min, {1}],
)
def test_value_outside_json_survives_a_change(guard: Guard, value: object) -> None:
    message = guard.view(create_history(metadata={"items": [value]})).messages[1]
    assert message["content"] == CLEANED_CHAIN
    assert message["metadata"]["items"][0] is value


def test_keys_and_scalars_survive_a_change(guard: Guard) -> None:
    metadata = {1: True, "1": 1.0, None: -0.0, "\x000": 2**63 - 1, "\ud800": "\udc00", (): None}
    for _ in range(2):
        message = guard.view(create_history(metadata=metadata)).messages[1]
        assert repr(message["metadata"]) == repr(metadata)


@pytest.mark.parametrize("prefix", ["\ud83d ", "\ude00\ud83d\ude00 ", "\U000df800 ", "😀 "])
def test_every_code_point_is_one_character(guard: Guard, prefix: str) -> None:
    view = guard.view(create_history(prefix + CHAIN))
    assert view.messages[1]["content"] == prefix + CLEANED_CHAIN
    assert view.findings[0].span == (len(prefix) + 4, len(prefix) + 20)


def test_cycle_depth_and_size_are_refused(guard: Guard) -> None:
    cycle: list[Any] = []
    cycle += [cycle, cycle]
    deep: list[Any] = []
    for _ in range(5000):
        deep = [deep]
    for metadata in (cycle, deep):
        with pytest.raises(ValueError, match=r"message 1: .*cycle.*128 levels"):
            guard.view(create_history(metadata=metadata))
    with pytest.raises(ValueError, match="256 MiB"):
        guard.view(create_history(metadata=[["x" * 2**20] * 1000] * 1000))


@pytest.mark.parametrize(
    ("messages", "options", "error_type", "message"),
    [
        (None, {}, TypeError, "list of messages, not NoneType"),
        ("Hello", {}, TypeError, "not str"),
        ({"role": "user"}, {}, TypeError, "not dict"),
        ([None], {}, ValueError, "message 0"),
        ([object()], {}, ValueError, "message 0"),
        (create_history(CHAIN.encode()), {}, ValueError, "message 1"),
        (create_history("\ud800\U000df800"), {}, ValueError, "message 1: .*surrogate"),
        ([], {"budgett": 1}, TypeError, "budgett"),
        ([], {"budget": 0}, ValueError, "budget"),
        ([], {"budget": -1}, ValueError, "budget"),
        ([], {"budget": 10**30}, ValueError, "budget"),
        ([], {"budget": True}, ValueError, "budget"),
        ([], {"summary": {"text": "They met."}}, ValueError, "summary: .*rounds"),
        (create_history(), {"quote": [0]}, ValueError, "quote"),
    ],
)
def test_invalid_input_raises(
    guard: Guard, messages: Any, options: Any, error_type: type, message: str
) -> None:
    with pytest.raises(error_type, match=message):
        guard.view(messages, **options)


def generate_value(rng: random.Random, depth: int) -> object:
    kind = rng.randrange(3) if depth else 0
    if kind == 0:
        return rng.choice([None, True, 7, 0.5, 10**30, b"b", "", "text", "文字", "\ud800"])
    if kind == 1:
        return [generate_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    keys = rng.sample(["a", "b", "\x000", 0], rng.randrange(4))
    return {key: generate_value(rng, depth - 1) for key in keys}


def test_no_data_of_another_history_is_reused(guard: Guard) -> None:
    def check_histories(seed: int) -> None:
        rng = random.Random(seed)
        for _ in range(1000):
            metadata, count = generate_value(rng, 3), rng.randrange(3)
            expected = create_history(CLEANED_CHAIN, metadata=copy.deepcopy(metadata)) * count
            actual = guard.view(create_history(metadata=metadata) * count).messages
            assert repr(actual) == repr(expected)

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(check_histories, range(4)))


def test_large_history_is_viewed_and_outlived_by_its_turn(guard: Guard) -> None:
    history = [{"role": "user", "content": "word " * 300_000}, *create_history()[1:]]
    view = guard.view(history)
    assert view.messages[0] is history[0]
    turn = view.start_turn()
    del view, history
    assert turn.push(CHAIN) == FIRST_COMMENT
